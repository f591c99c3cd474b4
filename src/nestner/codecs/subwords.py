"""A transformer's inputs, and the map from its subwords back to words."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np
from pydantic import BaseModel
from tokenizers import Tokenizer

from nestner.codecs.arrays import Arrays, padded
from nestner.segment import Window


class EncoderSpec(BaseModel, frozen=True):
    """All that is needed to feed an encoder and to build it again, offline."""

    tokenizer_json: str
    config_json: str
    #: The special tokens before and after every row.
    prefix: list[int]
    suffix: list[int]
    padding: int
    mask: int
    max_length: int


class Subwords:
    def __init__(self, spec: EncoderSpec, *, context_words: int) -> None:
        self._spec = spec
        self._context_words = context_words
        self._tokenizer = Tokenizer.from_str(spec.tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._pieces = lru_cache(maxsize=2**16)(self._split)

    def count(self, window: Window) -> int:
        return sum(map(len, map(self._pieces, window.forms)))

    def encode(self, windows: Sequence[Window]) -> Arrays:
        """`subword_ids` and `subword_mask` `[rows, subwords]`; `pieces` `[batch, words, pieces]`.

        A window that outgrows the encoder takes several rows. `pieces` counts from 1 through the
        flattened rows, and 0 is padding.
        """
        spec = self._spec
        room = spec.max_length - len(spec.prefix) - len(spec.suffix)
        rows: list[list[int]] = []
        places = []
        for batch, window in enumerate(windows):
            pieces = [self._pieces(form) for form in window.forms]
            before, after = self._context(window, room - sum(map(len, pieces)))
            ids = before
            for word, word_pieces in enumerate(pieces):
                for piece, subword in enumerate(word_pieces):
                    row, column = divmod(len(ids), room)
                    places.append((batch, word, piece, len(rows) + row, len(spec.prefix) + column))
                    ids.append(subword)
            ids += after
            rows += [
                spec.prefix + ids[at : at + room] + spec.suffix for at in range(0, len(ids), room)
            ]

        subword_ids = padded(rows, spec.padding)
        table = np.array(places, dtype=np.int64).T
        index = np.zeros(table[:3].max(axis=1) + 1, dtype=np.int64)
        index[tuple(table[:3])] = 1 + table[3] * subword_ids.shape[1] + table[4]
        mask = padded([[1] * len(row) for row in rows])
        return {"subword_ids": subword_ids, "subword_mask": mask, "pieces": index}

    def _split(self, form: str) -> list[int]:
        # Byte-level tokenizers mark the start of a word by its space; the others ignore it.
        encoding = self._tokenizer.encode(f" {normalize('NFC', form)}", add_special_tokens=False)
        ids: list[int] = encoding.ids
        return ids or [self._spec.padding]

    def _context(self, window: Window, room: int) -> tuple[list[int], list[int]]:
        """The subwords on each side of a window, as far as `room` allows."""
        half = max(room, 0) // 2
        before, after = (
            [subword for form in side for subword in self._pieces(form)]
            for side in window.context(self._context_words)
        )
        return before[max(len(before) - half, 0) :], after[:half]
