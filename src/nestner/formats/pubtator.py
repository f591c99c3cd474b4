"""PubTator: a title, an abstract, and a line for each mention or relation."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from nestner.document import Document, Entity
from nestner.errors import PlacedError
from nestner.files import Line
from nestner.formats.offsets import Reading, countings, recounted, settle
from nestner.formats.records import present
from nestner.formats.source import Source

_ID = re.compile(r"[^|\t]*")
_PASSAGE = re.compile(r"[^|\s]+\|([ta])\|(.*)", re.DOTALL)
_OFFSET = re.compile(r"[0-9]{1,12}")


def looks_like(lines: Sequence[str]) -> bool:
    return bool(re.match(r"[^|\s]+\|t\|", "".join(lines).lstrip()))


def read(source: Source) -> Iterator[Document]:
    for block in source.blocks():
        for id, lines in groupby(block, key=lambda line: _ID.findall(line[1])[0]):
            own = list(lines)
            with source.record(own[0][0]):
                yield _document(source, id, own)


def _document(source: Source, id: str, lines: list[Line]) -> Document:
    passages, entities = [], []
    for place, line in lines:
        cells = [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")]
        if match := _PASSAGE.fullmatch(line):
            passages.append(match[2])
        elif len(cells) >= 5 and all(map(_OFFSET.fullmatch, cells[1:3])):
            meta = present(
                **{n: v or None for n, v in zip(("concept", "detail"), cells[5:], strict=False)}
            )
            start, end = map(int, cells[1:3])
            entities.append(Entity(start, end, cells[4], cells[3], meta=meta, place=place))
        elif len(cells) >= 4 and cells[1][:1].isalpha():
            source.notes.not_kept("relations")
        else:
            raise PlacedError(
                place,
                "This is not a PubTator line. "
                "A mention has, between tabs: id, start, end, text, type.",
            )
    if not passages:
        raise PlacedError(lines[0][0], f"No title line, {id}|t|..., stands before these mentions.")
    # An editor may have left spaces after the title, which the offsets do not count.
    texts = [" ".join(filter(None, own)) for own in (passages, map(str.rstrip, passages))]
    ways = list(countings(source.options, entities, "code-points", "utf-8"))
    readings = (recounted(text, entities, way) for text in texts for way in ways)
    return source.document(*settle(readings, Reading(texts[0], entities)), id, place=lines[0][0])
