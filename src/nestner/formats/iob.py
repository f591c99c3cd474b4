"""Entities as one tag a token: IOB1, IOB2, BIOES and BILOU."""

import re
from collections.abc import Iterator, Sequence

from nestner.document import Entity

OUTSIDE = "O"

_TAG = re.compile(r"O|[BIESLU]-\S.*")


def is_tag(value: str) -> bool:
    return _TAG.fullmatch(value) is not None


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
