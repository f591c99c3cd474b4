"""Vocabularies that store digests, so that a shared model does not list its training words."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from unicodedata import normalize

import numpy as np

PADDING = 0
UNKNOWN = 1
N_RESERVED = 2
#: How a table stores a `key`.
KEY = np.dtype("<u8")


@lru_cache(maxsize=2**16)
def digest(form: str) -> str:
    return blake2b(normalize("NFC", form).encode(), digest_size=8).hexdigest()


@lru_cache(maxsize=2**16)
def key(form: str) -> int:
    """The digest as a number."""
    return int(digest(form), 16)


def extended(digests: Iterable[str], forms: Iterable[str]) -> list[str]:
    """`digests`, each in its old position, and then those of the new `forms`."""
    # Sorted by digest, since the order of the text would spell out its first sentences.
    return list(dict.fromkeys([*digests, *sorted(map(digest, forms))]))


class Vocabulary:
    """Maps a form to its row in an embedding table."""

    def __init__(self, digests: Iterable[str]) -> None:
        self._rows = {key: row for row, key in enumerate(digests, start=N_RESERVED)}

    def __contains__(self, form: str) -> bool:
        return digest(form) in self._rows

    def __getitem__(self, form: str) -> int:
        return self._rows.get(digest(form), UNKNOWN)
