"""Flat entities as one class a word, and back from the classes' probabilities.

Class 0 is "no entity". Each label then has one class (`io`), or one for each place (`bioes`).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nestner.codecs.arrays import Array
from nestner.codecs.gazetteers import PLACES
from nestner.config.word import Scheme

# Well under any threshold, so that doubtful mentions still count in a document's agreement.
_FLOOR = 0.05


class Found(NamedTuple):
    #: `[spans, 2]`, in order: the first word, and the one after the last.
    extents: Array
    #: `[spans, 1 + labels]`
    probabilities: Array


def n_classes(n_labels: int, scheme: Scheme) -> int:
    return 1 + n_labels * (len(PLACES) if scheme == "bioes" else 1)


def word_classes(spans: Iterable[tuple[int, int, int]], n_words: int, scheme: Scheme) -> Array:
    """`[words]`, for spans given as start, end and the label's index."""
    classes = np.zeros(n_words, np.int64)
    for start, end, label in spans:
        classes[start:end] = n_classes(label, scheme)
        if scheme == "bioes":
            classes[start] += 2
            classes[end - 1] += 1
    return classes


def find_spans(probabilities: Array, is_first: Array, *, scheme: Scheme, max_width: int) -> Found:
    """The spans that some valid run of classes makes, each scored by its least sure word.

    `probabilities` is `[words, classes]`. `is_first` `[words]` marks where sentences begin.
    """
    places = _by_place(probabilities, is_first, scheme)
    starts, labels = np.nonzero(places[:, :, 1].max(axis=2) >= _FLOOR)
    scores = np.ones(len(starts), places.dtype)
    parts = []
    for extra in range(max_width):
        going_on, ending = np.minimum(scores, places[starts + extra, labels, int(extra == 0)].T)
        ends, live = ending >= _FLOOR, going_on >= _FLOOR
        parts.append((starts[ends] * max_width + extra, labels[ends], ending[ends]))
        starts, labels, scores = starts[live], labels[live], going_on[live]
        if not len(starts):
            break
    cells, labels, scores = map(np.concatenate, zip(*parts, strict=True))
    cells, rows = np.unique(cells, return_inverse=True)
    table = np.zeros((len(cells), 1 + places.shape[1]), places.dtype)
    table[rows, 1 + labels] = scores
    table[:, 0] = (1 - table.sum(axis=1)).clip(min=0)
    starts, extras = np.divmod(cells, max_width)
    return Found(np.stack([starts, starts + extras + 1], axis=1), table)


def _by_place(probabilities: Array, is_first: Array, scheme: Scheme) -> Array:
    """`[words, labels, is first, is last]`, such that nothing runs on across a break."""
    if scheme == "bioes":
        places = probabilities[:, 1:].reshape(len(probabilities), -1, 2, 2).copy()
    else:
        best = probabilities.argmax(axis=1)
        is_first = is_first | (np.diff(best, prepend=-1) != 0)
        places = np.zeros((*probabilities.shape, 2, 2), probabilities.dtype)
        places[np.arange(len(best)), best, 0, 0] = probabilities.max(axis=1)
        places = places[:, 1:]
    is_last = np.append(is_first[1:], True)
    places[is_first, :, 1] += places[is_first, :, 0]
    places[is_first, :, 0] = 0
    places[is_last, :, :, 1] += places[is_last, :, :, 0]
    places[is_last, :, :, 0] = 0
    return places
