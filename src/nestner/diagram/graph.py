"""The graph around one word. The networks work on the same graphs as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

from nestner.codecs.word import Tag
from nestner.config.word import Shape


class Edge(NamedTuple):
    """From a word, by its index in the sentence, to another or to a tag."""

    head: int
    tail: int | Tag
    #: Empty in a star, whose edges have no types.
    type: str


class Graph(NamedTuple):
    centre: int
    #: By their indices in the sentence.
    words: dict[int, str]
    edges: list[Edge]
    #: The centre's tags, where they are not nodes.
    features: list[Tag]


def graph_of(
    forms: Sequence[str], centre: int, tags: Sequence[Tag], *, shape: Shape, radius: int
) -> Graph:
    """The graph of word `centre`, which has `tags`."""
    near = range(max(centre - radius, 0), min(centre + radius + 1, len(forms)))
    if shape == "star":
        edges = [Edge(centre, node, "") for node in (*near, *tags) if node != centre]
    else:
        edges = [Edge(index, index + 1, "next") for index in near[:-1]]
    if shape == "chain":
        edges += [Edge(centre, tag, tag.kind) for tag in tags]
    features = list(tags) if shape == "features" else []
    return Graph(centre, {index: forms[index] for index in near}, edges, features)
