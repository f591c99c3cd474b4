"""Named arrays: all that a codec and a back end know of each other."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Backend = Callable[[Arrays], Arrays]


def padded(rows: Sequence[Sequence[int] | Array], fill: int = 0) -> Array:
    """Rows of any lengths as one `[rows, longest]` array."""
    array = np.full((len(rows), max(map(len, rows))), fill, dtype=np.int64)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row
    return array


def stacked(rows: Sequence[ArrayLike], dtype: DTypeLike) -> Array:
    """Rows `[words, size]` as one `[rows, longest, size]` array, padded with zeros."""
    arrays = [np.asarray(row) for row in rows]
    array = np.zeros((len(arrays), max(map(len, arrays)), arrays[0].shape[1]), dtype)
    for own, row in zip(array, arrays, strict=True):
        own[: len(row)] = row
    return array
