"""Named arrays: all that a codec and a back end know of each other."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Backend = Callable[[Arrays], Arrays]


def padded(rows: Sequence[Sequence[int]], fill: int = 0) -> Array:
    """Rows of any lengths as one `[rows, longest]` array."""
    array = np.full((len(rows), max(map(len, rows))), fill, dtype=np.int64)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row
    return array
