"""What a word's letters say of it: its case, affixes and shape."""

import re
from collections.abc import Sequence
from unicodedata import normalize
from zlib import crc32

import numpy as np

from nestner.codecs.arrays import Array

CASES = ("Capitalized", "All Caps", "Acronym")
N_SPELLING_PARTS = 8

_ACRONYM = re.compile(r"(?:A\.)+A\.?")
_LONG_RUN = re.compile(r"(.)\1{4,}")


def letter_cases(forms: Sequence[str]) -> Array:
    """`[words, cases]`. Every letter and stop of "U.S." is part of an acronym."""
    flags = np.zeros((len(forms), len(CASES)), bool)
    flags[:, 0] = [form[0].isupper() for form in forms]
    flags[:, 1] = [form.isupper() for form in forms]
    outline = "".join(
        "." if form == "." else "A" if len(form) == 1 and form.isupper() else " " for form in forms
    )
    for match in _ACRONYM.finditer(outline):
        flags[match.start() : match.end(), 2] = True
    return flags


def spelling_ids(form: str, *, n_rows: int) -> list[int]:
    """The word's shape and affixes, hashed, so that a model lists none of them."""
    form = normalize("NFC", form)
    shape = "".join(
        "X" if char.isupper() else "x" if char.isalpha() else "0" if char.isdigit() else char
        for char in form
    )
    lower = form.lower()
    prefixes, suffixes = (lower[:n] for n in (1, 2, 3)), (lower[-n:] for n in (1, 2, 3, 4))
    parts = [_LONG_RUN.sub(r"\1\1\1\1", shape), *prefixes, *suffixes]
    return [crc32(f"{index}{part}".encode()) % n_rows for index, part in enumerate(parts)]
