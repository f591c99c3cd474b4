"""What a word's letters say of it: its case, affixes and shape."""

import re
from functools import lru_cache
from unicodedata import normalize
from zlib import crc32

import numpy as np

from nestner.codecs.arrays import Array

CASES = ("Capitalized", "All Caps", "Acronym")
N_SPELLING_PARTS = 8

# Each part is hashed after its number.
_SEEDS = [crc32(str(index).encode()) for index in range(N_SPELLING_PARTS)]
_ACRONYM = re.compile(rb"(?:A\.)+A\.?")
_LONG_RUN = re.compile(r"(.)\1{4,}")


def case_marks(form: str) -> tuple[bool, bool, int]:
    """Whether it is capitalized, whether all caps, and its character in an acronym's outline."""
    outline = "." if form == "." else "A" if len(form) == 1 and form.isupper() else " "
    return form[0].isupper(), form.isupper(), ord(outline)


def letter_cases(marks: Array) -> Array:
    """`[words, cases]` from their `case_marks`. Each letter and stop of "U.S." is an acronym's."""
    flags = marks == 1
    for match in _ACRONYM.finditer(marks[:, 2].astype(np.uint8).tobytes()):
        flags[match.start() : match.end(), 2] = True
    return np.asarray(flags)


def spelling_ids(form: str, *, n_rows: int) -> list[int]:
    """The word's shape and affixes, hashed, so that a model lists none of them."""
    form = normalize("NFC", form)
    shape, lower = _shortened("".join(map(_shape, form))), form.lower()
    parts = shape, lower[:1], lower[:2], lower[:3], lower[-1:], lower[-2:], lower[-3:], lower[-4:]
    return [crc32(part.encode(), seed) % n_rows for part, seed in zip(parts, _SEEDS, strict=True)]


@lru_cache(maxsize=2**12)
def _shape(char: str) -> str:
    return "X" if char.isupper() else "x" if char.isalpha() else "0" if char.isdigit() else char


@lru_cache(maxsize=2**12)
def _shortened(shape: str) -> str:
    return _LONG_RUN.sub(r"\1\1\1\1", shape)
