"""Draws entities in HTML: under the text a band for each, outer below inner, with its label."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

if TYPE_CHECKING:
    from nestner.document import Document, Entity

_N_COLOURS = 8

# HTML cannot hold these.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class _Band(NamedTuple):
    start: int
    end: int
    entity: "Entity"


def style() -> str:
    return (files("nestner") / "bands.css").read_text("utf-8")


def page_head(title: str, more_style: str = "") -> str:
    """The start of a page that loads nothing and runs nothing."""
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{literal(title)}</title><style>{style()}{more_style}</style>"
        '<body class="nestner-page">\n'
    )


def literal(text: object) -> str:
    """`text` as HTML shows it literally, in an element or an attribute."""
    return escape(_CONTROLS.sub("\ufffd", str(text)))


def colours(labels: Iterable[str]) -> dict[str, int]:
    """A label keeps its colour from text to text, unless another label there has taken it."""
    chosen: dict[str, int] = {}
    for label in sorted(set(labels)):
        liked = [(crc32(label.encode()) + step) % _N_COLOURS for step in range(_N_COLOURS)]
        free = [] if len(chosen) >= _N_COLOURS else [n for n in liked if n not in chosen.values()]
        chosen[label] = (free or liked)[0]
    return chosen


def draw(
    document: "Document",
    start: int = 0,
    end: int | None = None,
    *,
    buttons: bool = False,
    labels: Iterable[str] = (),
) -> str:
    """The text from `start` to `end`. With `buttons`, each label is one.

    Drawings with the same `labels` have the same colours.
    """
    end = len(document.text) if end is None else end
    bands = [
        _Band(max(first, start), min(last, end), entity)
        for entity in document.entities
        for first, last in entity.spans
        if first < end and last > start
    ]
    bands.sort(key=lambda band: (band.start, -band.end))
    edges = sorted({start, end, *(edge for band in bands for edge in band[:2])})
    levels = _levels(bands, edges)
    palette = colours([*labels, *(band.entity.label for band in bands)])
    tags = [
        (_opening(entity, level, palette[entity.label]), _label(entity, is_button=buttons))
        for (_, _, entity), level in zip(bands, levels, strict=True)
    ]
    parts = _parts(document.text, bands, edges, tags)
    depth = max(levels, default=0)
    return f'<div class="nestner" dir="auto" style="--depth:{depth}">{"".join(parts)}</div>'


def _levels(bands: Sequence[_Band], edges: Sequence[int]) -> list[int]:
    """Each band lies below every shorter one that it overlaps."""
    positions = {edge: index for index, edge in enumerate(edges)}
    heights, levels = [0] * len(edges), [0] * len(bands)
    for index in sorted(range(len(bands)), key=lambda at: (bands[at].end - bands[at].start, -at)):
        first, last = positions[bands[index].start], positions[bands[index].end]
        levels[index] = max(heights[first:last])
        heights[first:last] = [levels[index] + 1] * (last - first)
    return levels


def _parts(
    text: str, bands: Sequence[_Band], edges: Sequence[int], tags: Sequence[tuple[str, str]]
) -> Iterator[str]:
    upcoming = list(reversed(range(len(bands))))
    opened: list[int] = []
    for edge, next_edge in zip(edges, [*edges[1:], edges[-1]], strict=True):
        # Elements cannot cross, so a band that outlasts the one around it is closed and reopened.
        starting = []
        n_ending = sum(bands[index].end == edge for index in opened)
        while n_ending:
            if bands[index := opened.pop()].end == edge:
                n_ending -= 1
                yield tags[index][1]
            else:
                starting.append(index)
            yield "</span>"
        while upcoming and bands[upcoming[-1]].start == edge:
            starting.append(upcoming.pop())
        for index in sorted(starting, key=lambda at: -bands[at].end):
            opened.append(index)
            yield tags[index][0]
        yield literal(text[edge:next_edge])


def _opening(entity: "Entity", level: int, colour: int) -> str:
    return (
        f'<span class="band c{colour}" style="--level:{level}" '
        f'data-start="{entity.start}" data-end="{entity.end}" data-label="{literal(entity.label)}"'
        + ("" if entity.score is None else f' data-score="{literal(entity.score)}"')
        + ">"
    )


def _label(entity: "Entity", *, is_button: bool) -> str:
    # A real button could wrap to the next line without its word.
    role = ' role="button" tabindex="0"' if is_button else ""
    title = "" if entity.score is None else f' title="Score {entity.score:.2f}"'
    return f'<span class="label" dir="auto"{role}{title}>{literal(entity.label)}</span>'
