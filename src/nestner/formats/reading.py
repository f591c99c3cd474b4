"""Opens files and folders, and hands each file to the reader of its format."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from nestner.document import Document
from nestner.errors import NestnerError, PlacedError, suggestion
from nestner.files import STANDARD_STREAM, name_of, reading, unpacked
from nestner.formats import (
    bioc,
    brat,
    conll,
    conllu,
    delimited,
    docbin,
    doccano,
    genia,
    jsonl,
    label_studio,
    parquet,
    prodigy,
    pubtator,
    text,
    three_line,
    tokens,
    webanno,
)
from nestner.formats.detect import JSON, READ_SUFFIXES, detect, detect_json
from nestner.formats.notes import Notes
from nestner.formats.options import Options
from nestner.formats.records import Fields, json_records
from nestner.formats.source import Source

logger = logging.getLogger(__name__)

_READERS: dict[str, Callable[[Source], Iterator[Document]]] = {
    "brat": brat.read,
    "conll": conll.read,
    "conllu": conllu.read,
    "webanno_tsv": webanno.read,
    "three_line": three_line.read,
    "pubtator": pubtator.read,
    "bioc_xml": bioc.read,
    "genia_xml": genia.read,
    "spacy": docbin.read,
    "csv": delimited.read,
    "parquet": parquet.read,
    "text": text.read,
}
_JSON_READERS: dict[str, Callable[[Source, Iterable[Fields]], Iterator[Document]]] = {
    "jsonl": jsonl.read,
    "doccano": doccano.read,
    "prodigy": prodigy.read,
    "label_studio": label_studio.read,
    "tokens": tokens.read,
}
_ALIASES = {
    **dict.fromkeys(["spert", "dygie", "w2ner", "gliner", "huggingface"], "tokens"),
    "columns": "conll",
}


def plain_name(format: str) -> str:
    """A format's own name, for one that a user gave."""
    name = format.lower().replace("-", "_")
    return _ALIASES.get(name, name)


def check_source(path: Path, format: str | None) -> None:
    known = _READERS | _JSON_READERS | _ALIASES
    if format is not None and plain_name(format) not in known:
        raise NestnerError(f"Unknown format {format!r}. {suggestion(format, known)}")
    if path != STANDARD_STREAM and not path.exists():
        raise PlacedError(path, "There is no such file or folder. Check the path.")


def read_path(path: Path, format: str | None, options: Options, notes: Notes) -> Iterator[Document]:
    """Check the arguments now, and read as the documents are asked for."""
    check_source(path, format)
    read = _read_folder if path.is_dir() else _read_file
    return _noted(read(path, format and plain_name(format), options, notes), path, options, notes)


def _noted(
    documents: Iterator[Document], path: Path, options: Options, notes: Notes
) -> Iterator[Document]:
    name, is_empty = name_of(path), True
    for document in documents:
        is_empty = False
        yield document
    notes.log(name)
    if is_empty:
        logger.warning("%s: No document was read.", name)
    if options.text_only:
        return
    if unused := options.labels.keys() - notes.used_rules:
        logger.warning("%s: No label is %s.", name, " or ".join(map(repr, sorted(unused))))
    for option in sorted({"label_field", "annotator"} - notes.used_options):
        if value := getattr(options, option):
            logger.warning("%s: --%s %s matches nothing.", name, option.replace("_", "-"), value)


def _read_file(
    path: Path, format: str | None, options: Options, notes: Notes
) -> Iterator[Document]:
    with reading(path) as file:
        source = Source(path, file, options, notes)
        format = format or detect(source)
        if format in _READERS:
            yield from _READERS[format](source)
            return
        records = json_records(source)
        if format == JSON:
            format, records = detect_json(records, options)
        yield from _JSON_READERS[format](source, records)


def _read_folder(
    folder: Path, format: str | None, options: Options, notes: Notes
) -> Iterator[Document]:
    files = folder_files(folder, format)
    is_mixed = len({unpacked(path).suffix.lower() for path in files}) > 1
    for path in files:
        try:
            for document in _read_file(path, format, options, notes):
                is_bare = unpacked(path).suffix.lower() == ".txt" and _is_named(path, document)
                if is_mixed and is_bare and not options.text_only:
                    logger.warning(
                        "%s has no .ann file, so it is read as having no entities.", path
                    )
                yield named_within(folder, path, document)
        except PlacedError as error:
            notes.bad_file(error)


def named_within(folder: Path, path: Path, document: Document) -> Document:
    """A file's name alone would not tell 2019/a.txt from 2020/a.txt."""
    if not _is_named(path, document):
        return document
    return replace(document, id=unpacked(path).relative_to(folder).with_suffix("").as_posix())


def _is_named(path: Path, document: Document) -> bool:
    plain = unpacked(path)
    return plain.suffix.lower() in {".txt", ".ann", ".tsv"} and document.id == plain.stem


def folder_files(folder: Path, format: str | None) -> list[Path]:
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    suffixes = {path: unpacked(path).suffix.lower() for path in visible}
    files = [path for path in visible if suffixes[path] != ".conf"]  # brat's own settings.
    if format == "text":
        files = [path for path in files if suffixes[path] != ".ann"]
    else:
        files = [path for path in files if not brat.is_annotated(path)]  # Read with its .ann file.
    chosen = [path for path in files if suffixes[path] in READ_SUFFIXES]
    if not chosen:
        raise PlacedError(
            folder, f"No file here ends in {', '.join(sorted(READ_SUFFIXES))}. Name the files."
        )
    if skipped := sorted(set(files) - set(chosen)):
        logger.warning("Skipped %d files of unknown kinds, such as %s.", len(skipped), skipped[0])
    return chosen
