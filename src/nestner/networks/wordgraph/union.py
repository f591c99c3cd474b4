"""The union of many words' graphs, in which each distinct word and tag is one node."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nestner.codecs.arrays import Array, Arrays
from nestner.codecs.vocabulary import N_RESERVED, PADDING
from nestner.codecs.word import WordSpec


class Union(NamedTuple):
    """Words keep their ids, and the tags follow them."""

    n_nodes: int
    #: `[edges, 3]`: distinct rows of head, type and tail.
    edges: Array
    #: `[edges]`: how often each occurs.
    counts: Array


def union_of(batches: Iterable[Arrays], spec: WordSpec) -> Union:
    n_nodes = N_RESERVED + len(spec.words) + len(spec.tags)
    shape = (n_nodes, 1 + len(spec.kinds), n_nodes)
    codes = [np.ravel_multi_index(own, shape) for batch in batches for own in _edges(batch, spec)]
    distinct, counts = np.unique(np.concatenate(codes), return_counts=True)
    return Union(n_nodes, np.stack(np.unravel_index(distinct, shape), axis=1), counts)


def _edges(batch: Arrays, spec: WordSpec) -> Iterator[tuple[Array, int, Array]]:
    """Type 0 leads to a later word, and is a star's only type. Each kind of tag has another."""
    ids, is_star = batch["word_ids"], spec.config.shape == "star"
    for step in range(1, 1 + (spec.config.radius if is_star else 1)):
        is_edge = ids[:, step:] != PADDING
        earlier, later = ids[:, :-step][is_edge], ids[:, step:][is_edge]
        yield earlier, 0, later
        if is_star:
            yield later, 0, earlier
    if spec.config.shape != "features":
        for number, kind in enumerate(spec.kinds.values(), start=1):
            rows, words, tags = np.nonzero(batch["tags"][:, :, kind])
            nodes = N_RESERVED + len(spec.words) + kind.start + tags
            yield ids[rows, words], 0 if is_star else number, nodes
