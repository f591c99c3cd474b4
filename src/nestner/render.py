"""Draws entities for a terminal: under each line of text, one bar for each, inner below outer."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells
from rich.text import Text

from nestner.document import Document, Entity, Span
from nestner.terminal import printable

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_NARROWEST = 20


def draw(document: Document, width: int) -> Iterator[Text]:
    """The lines that show `document` in `width` columns."""
    # A label stands after its bar, so the text leaves room for the longest.
    margin = max((cell_len(entity.label) + 1 for entity in document.entities), default=0)
    upcoming = document.entities[::-1]
    current: list[Entity] = []
    for start, end in _wrap(document.text, max(width - margin, _NARROWEST)):
        while upcoming and upcoming[-1].start < end:
            current.append(upcoming.pop())
        current = [entity for entity in current if entity.end > start]
        line = printable(document.text[start:end]).rstrip()
        yield Text(line)
        yield from _bars(line, start, current)


def _wrap(text: str, width: int) -> Iterator[Span]:
    start = end = used = 0
    for match in re.finditer(r"\S+[^\S\n]*\n?|[^\S\n]+\n?|\n", text):
        for chunk in chop_cells(printable(match[0]), width):
            if used + cell_len(chunk.rstrip()) > width and chunk.strip():
                yield start, end
                start, used = end, 0
            end, used = end + len(chunk), used + cell_len(chunk)
        if match[0].endswith("\n") or end == len(text):
            yield start, end
            start, used = end, 0


def _bars(line: str, offset: int, entities: Sequence[Entity]) -> list[Text]:
    """Rows of bars for the line that begins at `offset`."""
    rows: list[Text] = []
    for entity in entities:
        left = cell_len(line[: max(entity.start - offset, 0)])
        right = cell_len(line[: entity.end - offset])
        # Below every row that reaches this far, and so below any entity that holds this one.
        depth = max((n + 1 for n, row in enumerate(rows) if row.cell_len >= left), default=0)
        if depth == len(rows):
            rows.append(Text())
        rows[depth].pad_right(left - rows[depth].cell_len)
        rows[depth].append(
            f"{'━' * max(right - left, 1)} {printable(entity.label)}",
            style=_COLOURS[sum(entity.label.encode()) % len(_COLOURS)],
        )
    return rows
