"""Writes brat standoff: a pair of files for each document."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from nestner.document import Document
from nestner.errors import PlacedError
from nestner.files import explained, replacing, spooled
from nestner.formats.brat import is_annotated, refuse_stream
from nestner.formats.losses import count_extras

logger = logging.getLogger(__name__)

_LONGEST_NAME = 60
_LINE_PART = re.compile(r"[^\r\n]+")


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    """Write pairs into the folder `path`, or one pair if it ends in .ann."""
    refuse_stream(path)
    taken: set[str] = set()

    def pair(number: int, document: Document) -> tuple[Path, bytes, bytes]:
        name = _file_name(document, number, taken, losses)
        if path.suffix == ".ann" and number > 1:
            raise PlacedError(
                path,
                "An .ann file holds one document. Name a folder, and brat as the format (--to).",
            )
        target = path if path.suffix == ".ann" else path / f"{name}.ann"
        count_extras(document, losses, "meta", "words", "scores")
        # Reading drops one byte-order mark, so a text that begins with one needs another.
        text = document.text.encode("utf-8-sig" if document.text.startswith("\ufeff") else "utf-8")
        text_path = target.with_suffix(".txt")
        with explained(text_path):
            if (
                text_path.is_file()
                and not is_annotated(text_path)
                and text_path.read_bytes().removeprefix(b"\xef\xbb\xbf") != document.text.encode()
            ):
                raise PlacedError(text_path, "Another text is already here. Write somewhere else.")
        return target, text, "".join(_annotations(document, losses)).encode()

    # A fault in a late document must not leave the earlier files rewritten.
    with spooled(map(pair, count(1), documents)) as pairs:
        if n_others := sum(one.stem.casefold() not in taken for one in path.glob("*.ann")):
            logger.warning(
                "%s already held %d other documents, which are still there.", path, n_others
            )
        for target, text, annotations in pairs:
            with replacing(target.with_suffix(".txt")) as text_file, replacing(target) as file:
                text_file.write(text)
                file.write(annotations)


def _annotations(document: Document, losses: Counter[str]) -> Iterator[str]:
    numbers = count(1)
    for number, entity in enumerate(document.entities, start=1):
        parts = [
            part for span in entity.spans for part in _LINE_PART.finditer(document.text, *span)
        ]
        if not parts:
            losses["blank entities, which are left out"] += 1
            continue
        label = re.sub(r"\s", "_", entity.label)
        losses["spaces in a label, which become _"] += label != entity.label
        losses["line breaks at an entity's edge"] += entity.text != entity.text.strip("\r\n")
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        covered = " ".join(part[0] for part in parts)
        yield f"T{number}\t{label} {offsets}\t{covered}\n"
        for name, value in entity.meta.items():
            if detail := _detail(str(name), value, f"T{number}", covered):
                yield f"{detail[0]}{next(numbers)}\t{detail[1]}\n"
            else:
                losses["meta of entities that is no attribute, concept or note"] += 1


def _detail(name: str, value: object, target: str, covered: str) -> tuple[str, str] | None:
    """The kind of line that holds a field of an entity's meta, and the line's content."""
    if name.split() != [name]:
        return None
    if value is True:
        return "A", f"{name} {target}"
    if not isinstance(value, str) or value.strip().splitlines() != [value]:
        return None
    if name == "note":
        return "#", f"AnnotatorNotes {target}\t{value}"
    if value.split() != [value]:
        return None
    if name == "concept" and ":" in value:
        return "N", f"Reference {target} {value}\t{covered}"
    return "A", f"{name} {target} {value}"


def _file_name(document: Document, number: int, taken: set[str], losses: Counter[str]) -> str:
    """A name from the id that is distinct, whatever its case, and stays inside the folder."""
    id = f"{number:06}" if document.id is None else str(document.id)
    name = re.sub(r"^\.|[^\w.-]", "_", id)[:_LONGEST_NAME] or "_"
    while name.casefold() in taken:
        name += f"-{number}"
    taken.add(name.casefold())
    losses["ids that are no distinct file names, which are changed"] += name != id
    return name
