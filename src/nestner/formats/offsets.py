"""Tools count offsets in different ways. The entities themselves tell which way it was."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from nestner.document import Entity, Span, fits
from nestner.errors import NestnerError
from nestner.formats.options import Options, Unit
from nestner.segment import cuts_a_word

_CODECS: dict[Unit, tuple[str, int]] = {
    "code-points": ("utf-32-le", 4),
    "utf-16": ("utf-16-le", 2),
    "utf-8": ("utf-8", 1),
}

LineEnds = Literal["as saved", "CRLF as one", "LF as two"]


class Counting(NamedTuple):
    unit: Unit = "code-points"
    #: Line ends are often changed between annotating and reading.
    line_ends: LineEnds = "as saved"
    #: What a byte-order mark before the text counts for.
    lead: int = 0

    def length(self, text: str) -> int:
        codec, width = _CODECS[self.unit]
        length = len(text.encode(codec)) // width
        if self.line_ends != "as saved":
            length -= text.count("\r\n")
        return length + text.count("\n") * (self.line_ends == "LF as two")


class Reading(NamedTuple):
    text: str
    entities: list[Entity]


def countings(options: Options, entities: Sequence[Entity], *units: Unit) -> Iterator[Counting]:
    """The ways worth trying, the likeliest first. Only entities with text can tell many apart."""
    units = (options.offsets,) if options.offsets else units or ("code-points", "utf-16")
    if all(entity.text for entity in entities):
        yield from (Counting(unit, ends) for ends in get_args(LineEnds) for unit in units)
    else:
        yield from map(Counting, units)
        if not options.offsets:
            yield from (Counting(unit, "CRLF as one") for unit in units)


def recounted(text: str, entities: Sequence[Entity], counting: Counting) -> Reading | None:
    """`entities` in code points, or None if some offset falls within a character."""
    if (
        not counting.lead
        and counting.length(text) == len(text)
        and counting.line_ends == "as saved"
    ):
        return Reading(text, list(entities))
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    widths = np.ones(len(codes), np.int64)
    for largest in {"utf-16": [0xFFFF], "utf-8": [0x7F, 0x7FF, 0xFFFF]}.get(counting.unit, []):
        widths += codes > largest
    if counting.line_ends != "as saved":
        widths[:-1] -= (codes[:-1] == ord("\r")) & (codes[1:] == ord("\n"))
    if counting.line_ends == "LF as two":
        widths += codes == ord("\n")
    positions = counting.lead + np.append(0, widths.cumsum())

    offsets = sorted({offset for entity in entities for span in entity.spans for offset in span})
    if offsets and not 0 <= offsets[0] <= offsets[-1] <= positions[-1]:
        return None
    indices = positions.searchsorted(offsets)
    if positions[indices].tolist() != offsets:
        return None
    moved = dict(zip(offsets, indices.tolist(), strict=True))
    return Reading(
        text, [at([(moved[s], moved[e]) for s, e in one.spans], one) for one in entities]
    )


def at(spans: Iterable[Span], entity: Entity) -> Entity:
    """`entity` on those stretches."""
    spans = sorted(spans)
    fragments = tuple(spans) if len(spans) > 1 else ()
    return replace(entity, start=spans[0][0], end=spans[-1][1], fragments=fragments)


def in_code_points(text: str, entities: Sequence[Entity], options: Options) -> list[Entity]:
    ways = countings(options, entities)
    return settle(
        (recounted(text, entities, way) for way in ways), Reading(text, list(entities))
    ).entities


def settle(readings: Iterable[Reading | None], as_given: Reading) -> Reading:
    """The one reading that fits. If none does, the closest, whose faults are then reported."""
    fitting: list[Reading] = []
    closest, fewest = as_given, len(as_given.entities) + 1
    for reading in filter(None, readings):
        n_faults = sum(not fits(entity, reading.text) for entity in reading.entities)
        if not n_faults and all(entity.text for entity in reading.entities):
            return reading
        if not n_faults and reading not in fitting:
            fitting.append(reading)
        if n_faults < fewest:
            closest, fewest = reading, n_faults
    if len(fitting) < 2:
        return closest
    on_words = [reading for reading in fitting if not any(_cuts(reading))]
    if len(on_words) == 1:
        return on_words[0]
    one, other = next(
        pair
        for pair in zip(fitting[0].entities, fitting[1].entities, strict=True)
        if pair[0] != pair[1]
    )
    text = as_given.text
    raise NestnerError(
        f"Tools count an emoji or a CRLF as one character or as two, so this {one.label} could be "
        f"{text[one.start : one.end]!r} or {text[other.start : other.end]!r}. "
        "Name the unit: --offsets utf-16 (a browser's) or --offsets code-points (Python's)."
    )


def _cuts(reading: Reading) -> Iterator[bool]:
    for entity in reading.entities:
        yield from (cuts_a_word(reading.text, edge) for edge in (entity.start, entity.end))
