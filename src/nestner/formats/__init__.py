"""Reading and writing annotated text. Each format is a module; this one chooses among them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from nestner.document import Document
from nestner.errors import NestnerError, suggestion
from nestner.files import STANDARD_STREAM, Line, StrPath, read_lines
from nestner.formats import brat, conll, jsonl, records, text, tokens

logger = logging.getLogger(__name__)

Reader = Callable[[Path, Iterable[Line]], Iterator[Document]]
#: A writer counts, by description, whatever its format cannot hold.
Writer = Callable[[Iterable[Document], Path, Counter[str]], None]
#: A file or folder, a document, or any number of them.
Source = StrPath | Document | Iterable[StrPath | Document]

READERS: dict[str, Reader] = {
    "jsonl": jsonl.read,
    "tokens": tokens.read,
    "conll": conll.read,
    "brat": brat.read,
    "text": text.read,
}
WRITERS: dict[str, Writer] = {
    "jsonl": jsonl.write,
    "tokens": tokens.write,
    "conll": conll.write,
    "brat": brat.write,
}

_SUFFIXES = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".conll", ".iob", ".iob2", ".bio", ".tsv"], "conll"),
    ".ann": "brat",
}
_LINES_TO_DETECT = 50


def read(path: StrPath, format: str | None = None) -> Iterator[Document]:
    """The documents of a file, of a folder and those below it, or of standard input ("-")."""
    path = Path(path)
    if format is not None and format not in READERS:
        raise NestnerError(f"Unknown format {format!r}. {suggestion(format, READERS)}")
    if path != STANDARD_STREAM and not path.exists():
        raise NestnerError(f"{path}: There is no such file or folder. Check the path.")
    if path.is_dir():
        return _read_folder(path, format)
    return _read_file(path, format)


def write(
    documents: Document | Iterable[Document], path: StrPath, format: str | None = None
) -> None:
    """Write to a file, a folder (brat) or standard output ("-"), and log what does not fit."""
    path = Path(path)
    format = format or ("jsonl" if path == STANDARD_STREAM else format_for(path))
    if format is None:
        raise NestnerError(
            f"{path}: The name does not tell the format. End it in .jsonl or .conll, "
            f"or name a format (--to): {', '.join(WRITERS)}."
        )
    if format not in WRITERS:
        raise NestnerError(f"Cannot write the format {format!r}. {suggestion(format, WRITERS)}")
    losses: Counter[str] = Counter()
    WRITERS[format]([documents] if isinstance(documents, Document) else documents, path, losses)
    for loss, count in (+losses).items():
        logger.warning("%s: The %s format cannot hold %s: %d.", path, format, loss, count)


def format_for(path: Path) -> str | None:
    """The format that a file's name stands for, if any."""
    return _SUFFIXES.get(path.suffix.lower())


def gather(source: Source) -> list[Document]:
    """All the documents that `source` holds or names."""
    if isinstance(source, Document):
        return [source]
    if isinstance(source, str) or not isinstance(source, Iterable):
        return list(read(source))
    return [document for item in source for document in gather(item)]


def _read_file(path: Path, format: str | None) -> Iterator[Document]:
    lines = read_lines(path)
    head = list(islice(lines, _LINES_TO_DETECT))
    yield from READERS[format or _detect(path, head)](path, chain(head, lines))


def _detect(path: Path, head: list[Line]) -> str:
    if brat.is_annotated(path):
        return "brat"
    lines = [line for _, line in head if line.strip()]
    format = format_for(path)
    if format in {None, "jsonl"} and lines and (fields := records.field_names(lines[0])):
        if {"text", "tokens", "entities"} <= set(fields):
            raise NestnerError(
                f"{head[0][0]}: With both 'text' and 'tokens', offsets could count either. "
                "Name the format (--from): jsonl for characters, or tokens."
            )
        return "tokens" if "tokens" in fields and "text" not in fields else "jsonl"
    return format or ("conll" if conll.looks_like(lines) else "text")


def _read_folder(folder: Path, format: str | None) -> Iterator[Document]:
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    files = [path for path in visible if path.suffix != ".conf"]  # Those are brat's own settings.
    if format == "text":
        files = [path for path in files if path.suffix != ".ann"]
    else:
        files = [path for path in files if not brat.is_annotated(path)]  # Read with its .ann file.
    chosen = [path for path in files if path.suffix.lower() in {*_SUFFIXES, ".txt"}]
    if not chosen:
        raise NestnerError(
            f"{folder}: No file here ends in {', '.join(_SUFFIXES)} or .txt. Name the files."
        )
    if skipped := sorted(set(files) - set(chosen)):
        logger.warning("Skipped %d files of unknown kinds, such as %s.", len(skipped), skipped[0])
    if any(path.suffix == ".ann" for path in chosen):
        for path in (path for path in chosen if path.suffix == ".txt"):
            logger.warning("%s has no .ann file, so it is read as having no entities.", path)
    for path in chosen:
        for document in _read_file(path, format):
            # A name alone would not tell 2019/a.txt from 2020/a.txt.
            is_named = path.suffix in {".txt", ".ann"} and document.id == path.stem
            name = path.relative_to(folder).with_suffix("").as_posix()
            yield replace(document, id=name) if is_named else document
