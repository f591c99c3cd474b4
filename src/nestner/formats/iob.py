"""Entities as one tag a token: IOB1, IOB2, BIOES, BILOU and BMES."""

import re
from collections.abc import Iterable, Iterator, Sequence

from nestner.document import Entity
from nestner.errors import PlacedError
from nestner.formats.notes import Notes

OUTSIDE = "O"

_TAG = re.compile(r"O|[BIMESLU]-\S.*")


def is_tag(value: str) -> bool:
    return _TAG.fullmatch(value) is not None


def tagged_entities(
    tags: Sequence[tuple[str, str]], notes: Notes, *, is_iob1: bool = False
) -> list[Entity]:
    """The entities in a sentence's tags, each with its place. In IOB1, I- may begin one."""
    for place, tag in tags:
        if not is_tag(tag):
            raise PlacedError(
                place,
                f"{tag!r} is not an entity tag. "
                "Write O, or B-, I-, E-, S-, L- or U- before a label.",
            )
    column = [tag for _, tag in tags]
    has_ends = any(tag[0] in "ESLU" for tag in column)
    entities = []
    for start, end, label in read_tags(column):
        entities.append(Entity(start, end, label, place=tags[start][0]))
        if column[start][0] in ("EL" if is_iob1 else "IMEL"):
            before = column[start - 1] if start else "the start of a sentence"
            notes.doubt(
                "stray_tag",
                tags[start][0],
                f"{column[start]} follows {before}, and begins an entity.",
            )
        elif has_ends and column[end - 1][0] in "BIM":
            notes.doubt("stray_tag", tags[end - 1][0], f"{column[end - 1]} ends an entity.")
    return entities


def is_iob1(columns: Iterable[Sequence[str]]) -> bool:
    """Whether B- only parts neighbours of one type, and I- begins more than the odd entity."""
    firsts = [
        (tags[start][0], start > 0 and tags[start - 1][2:] == label)
        for tags in columns
        for start, _, label in read_tags(tags)
    ]
    return sum(mark == "I" for mark, _ in firsts) > firsts.count(("B", False)) + sum(
        mark in "SU" for mark, _ in firsts
    )


def read_tags(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The start, end and label of each entity. A stray tag begins one, as in conlleval."""
    start, label, is_closed = 0, "", True
    for index, tag in enumerate([*tags, OUTSIDE]):
        if is_closed or tag[0] in "OBSU" or tag[2:] != label:
            if label:
                yield start, index, label
            start, label = index, tag[2:]
        is_closed = tag[0] in "OESLU"


def write_layers(entities: Sequence[Entity], n_tokens: int) -> list[list[str]]:
    """As many IOB2 columns as the overlaps need. Each entity takes the first with room."""
    layers: list[list[str]] = []
    for entity in entities:
        extent = slice(entity.start, entity.end)
        layer = next((layer for layer in layers if set(layer[extent]) == {OUTSIDE}), None)
        if layer is None:
            layers.append(layer := [OUTSIDE] * n_tokens)
        n_inside = entity.end - entity.start - 1
        layer[extent] = [f"B-{entity.label}"] + [f"I-{entity.label}"] * n_inside
    return layers
