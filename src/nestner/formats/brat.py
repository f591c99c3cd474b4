"""brat standoff: a .txt file with the text, and beside it an .ann file with the entities."""

import logging
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nestner.document import Document, Entity, Span, anchored
from nestner.errors import NestnerError, located
from nestner.files import STANDARD_STREAM, Line, read_lines, read_text, replacing

logger = logging.getLogger(__name__)

_ENTITY = re.compile(r"T\S*\s+(\S+) +(\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
# Relations, events, attributes, normalisations, notes and equivalences.
_OTHER = re.compile(r"[REAMN]\d+\s|[#*]")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_LONGEST_NAME = 60


def is_annotated(path: Path) -> bool:
    """Whether `path` is the text of a brat pair."""
    return path.suffix == ".txt" and path.with_suffix(".ann").is_file()


def read(path: Path, lines: Iterable[Line]) -> Iterator[Document]:
    _refuse_stream(path)
    text_path, annotation_path = path.with_suffix(".txt"), path.with_suffix(".ann")
    if not text_path.is_file():
        raise NestnerError(f"{path}: Its text, {text_path.name}, is missing. Put it beside it.")
    text = read_text(text_path)
    entities, n_others = [], 0
    for place, line in read_lines(annotation_path):
        if match := _ENTITY.fullmatch(line.strip()):
            label, offsets, covered = match.groups("")
            spans = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            if spans != sorted(spans) and covered == " ".join(text[s:e] for s, e in spans):
                covered = ""  # It is right, but would not be once the fragments are sorted.
            entities.append(_at(spans, Entity(0, 0, label, covered, place=place)))
        elif _OTHER.match(line):
            n_others += 1
        elif line.strip():
            raise NestnerError(
                f"{place}: This is not a brat annotation. "
                "An entity is written: T1, a tab, LABEL START END, a tab, its text."
            )
    if n_others:
        logger.warning("%s: Only entities are kept, not its %d other annotations.", path, n_others)
    has_mark = text_path.stat().st_size > len(text.encode())
    entities = [_rejoined(one, text) for one in _fitted(entities, text, has_mark=has_mark)]
    yield Document(text, entities, path.stem, place=str(annotation_path))


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    """Write pairs into the folder `path`, or one pair if it ends in .ann."""
    _refuse_stream(path)
    # A fault in a late document must not leave the earlier files rewritten.
    documents = list(documents)
    if path.suffix != ".ann":
        paths = [path / f"{name}.ann" for name in _file_names(documents, losses)]
    elif len(documents) == 1:
        paths = [path]
    else:
        raise NestnerError(
            f"{path}: An .ann file holds one document, not {len(documents)}. "
            "Name a folder, and brat as the format (--to)."
        )
    for document, annotation_path in zip(documents, paths, strict=True):
        text_path = annotation_path.with_suffix(".txt")
        if (
            text_path.is_file()
            and not is_annotated(text_path)
            and read_text(text_path) != document.text
        ):
            raise NestnerError(f"{text_path}: Another text is already here. Write somewhere else.")
    if n_others := len(set(path.glob("*.ann")) - set(paths)):
        logger.warning("%s already held %d other documents, which are still there.", path, n_others)
    for document, annotation_path in zip(documents, paths, strict=True):
        losses["the meta of documents"] += bool(document.meta)
        losses["the words, sentences and tags of documents"] += bool(
            document.words or document.sentences
        )
        with (
            replacing(annotation_path.with_suffix(".txt")) as text_file,
            replacing(annotation_path) as annotation_file,
        ):
            # Reading drops one byte-order mark, so a text that begins with one needs another.
            encoding = "utf-8-sig" if document.text.startswith("\ufeff") else "utf-8"
            text_file.write(document.text.encode(encoding))
            annotation_file.write("".join(_annotations(document, losses)).encode())


def _refuse_stream(path: Path) -> None:
    if path == STANDARD_STREAM:
        raise NestnerError("brat needs pairs of files, not a stream. Name a folder.")


def _at(spans: list[Span], entity: Entity) -> Entity:
    spans = sorted(spans)
    return replace(entity, start=spans[0][0], end=spans[-1][1], fragments=tuple(spans))


def _fitted(entities: list[Entity], text: str, *, has_mark: bool) -> list[Entity]:
    """Tools differ in how they count. The entities' own texts tell which way it was."""
    breaks = [match.start() - n for n, match in enumerate(re.finditer("\r\n", text))]

    def crlf_as_one(offset: int) -> int:
        return offset + bisect_left(breaks, offset)

    def with_byte_order_mark(offset: int) -> int:
        return offset - has_mark

    try:
        return _anchored(entities, text)
    except NestnerError:
        for move in (crlf_as_one, with_byte_order_mark):
            moved = [_at([(move(s), move(e)) for s, e in one.spans], one) for one in entities]
            with suppress(NestnerError):
                return _anchored(moved, text)
        raise


def _anchored(entities: list[Entity], text: str) -> list[Entity]:
    checked = []
    for entity in entities:
        with located(entity.place):
            checked.append(anchored(entity, text))
    return checked


def _rejoined(entity: Entity, text: str) -> Entity:
    """brat splits an entity at each line break. That does not make it discontinuous."""
    spans = [entity.spans[0]]
    for start, end in entity.spans[1:]:
        gap = text[spans[-1][1] : start]
        if gap.isspace() and _LINE_BREAK.search(gap):
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    return _at(spans, replace(entity, text=""))


def _annotations(document: Document, losses: Counter[str]) -> Iterator[str]:
    line_part = re.compile(r"[^\r\n]+")
    for number, entity in enumerate(document.entities, start=1):
        parts = [part for span in entity.spans for part in line_part.finditer(document.text, *span)]
        if not parts:
            losses["blank entities, which are left out"] += 1
            continue
        label = re.sub(r"\s", "_", entity.label)
        losses["spaces in a label, which become _"] += label != entity.label
        losses["line breaks at an entity's edge"] += entity.text != entity.text.strip("\r\n")
        losses["the scores and meta of entities"] += bool(entity.score or entity.meta)
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        yield f"T{number}\t{label} {offsets}\t{' '.join(part[0] for part in parts)}\n"


def _file_names(documents: list[Document], losses: Counter[str]) -> Iterator[str]:
    """Names from the ids that are distinct, whatever their case, and stay inside the folder."""
    taken: set[str] = set()
    for number, document in enumerate(documents, start=1):
        id = (
            str(document.id)
            if document.id is not None
            else str(number).zfill(len(str(len(documents))))
        )
        name = re.sub(r"^\.|[^\w.-]", "_", id)[:_LONGEST_NAME] or "_"
        while name.casefold() in taken:
            name += f"-{number}"
        taken.add(name.casefold())
        losses["ids that are no distinct file names, which are changed"] += name != id
        yield name
