"""Named arrays: all that a codec and a back end know of each other."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Backend = Callable[[Arrays], Arrays]


def padded(rows: Sequence[Sequence[int] | Array], fill: int = 0) -> Array:
    """Rows of any lengths as one `[rows, longest]` array."""
    lengths = np.fromiter(map(len, rows), np.int64)
    array = np.full((len(rows), lengths.max()), fill, dtype=np.int64)
    values = np.fromiter(chain.from_iterable(rows), np.int64)
    array[np.arange(array.shape[1]) < lengths[:, None]] = values
    return array


def stacked(rows: Sequence[ArrayLike], dtype: DTypeLike) -> Array:
    """Rows `[words, size]` as one `[rows, longest, size]` array, padded with zeros."""
    arrays = [np.asarray(row) for row in rows]
    array = np.zeros((len(arrays), max(map(len, arrays)), arrays[0].shape[1]), dtype)
    for own, row in zip(array, arrays, strict=True):
        own[: len(row)] = row
    return array
