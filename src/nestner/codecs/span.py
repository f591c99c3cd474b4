"""The codec of the span-prototype graph."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize

import numpy as np

from nestner.codecs.arrays import Array, Arrays, padded, stacked
from nestner.codecs.base import Codec, Spec
from nestner.codecs.scored import ScoredSpans
from nestner.codecs.subwords import EncoderSpec, Subwords
from nestner.codecs.vocabulary import Vocabulary
from nestner.config.span import SpanConfig
from nestner.document import Document
from nestner.segment import Window, Words, cut_windows

#: A filter cut that every span passes.
NO_CUT = -1e30
#: How a table stores a prototype's numbers.
PROTOTYPE = np.dtype("<f4")
# A transformer is no faster on more, and small batches spread a short text over the cores.
_BATCH_SUBWORDS = 256


class SpanSpec(Spec, frozen=True):
    config: SpanConfig
    encoder: EncoderSpec | None = None
    pos_tags: list[str] = []
    #: Digests, like `words`.
    characters: list[str] = []
    filter_cut: float = NO_CUT
    is_int8: bool = False

    @property
    def prototypes(self) -> Array | None:
        """`[labels, span]`, if the model has them."""
        table = self.tables.get("prototypes")
        return np.frombuffer(table, PROTOTYPE).reshape(len(self.labels), -1) if table else None


class SpanCodec(Codec):
    spec: SpanSpec

    def __init__(self, spec: SpanSpec) -> None:
        super().__init__(spec)
        self._characters = Vocabulary(spec.characters)
        self._word_id = lru_cache(maxsize=2**16)(lambda form: self._words[form.lower()])
        self._spelling = lru_cache(maxsize=2**16)(
            lambda form: [self._characters[char] for char in normalize("NFC", form)]
        )
        self._subwords = spec.encoder and Subwords(
            spec.encoder, context_words=spec.config.context_words
        )

    def windows(self, document: Document, words: Words) -> Iterator[Window]:
        for sentence in self.sentences(document, words):
            yield from cut_windows(words, sentence, self.spec.max_width)

    def length(self, window: Window) -> int:
        return self._subwords.count(window) if self._subwords else len(window)

    @property
    def batch_length(self) -> int:
        if self.spec.is_int8:
            # Its scales come from all that it is given, so a window must go alone.
            return 1
        return _BATCH_SUBWORDS if self._subwords else super().batch_length

    def encode(self, windows: Sequence[Window]) -> Arrays:
        config = self.spec.config
        rows = [window.forms for window in windows]
        owned = [[w.owned.start - w.start, w.owned.stop - w.start] for w in windows]
        arrays = {"lengths": np.array([len(row) for row in rows], np.int64), "owned": padded(owned)}
        if config.use_filter:
            arrays["cut"] = np.full((1, 1, 1), self.spec.filter_cut, np.float32)
        if config.use_words:
            arrays["word_ids"] = padded([list(map(self._word_id, row)) for row in rows])
        if config.use_characters:
            arrays |= self._spell(rows)
        if self.gazetteers:
            arrays["gazetteers"] = stacked(list(map(self.gazetteers.match, rows)), np.float32)
        if self._subwords:
            arrays |= self._subwords.encode(windows)
        return arrays

    def scored(self, windows: Sequence[Window], outputs: Arrays) -> Iterator[ScoredSpans]:
        rows, firsts, extras = outputs["spans"].T
        starts = np.array([window.start for window in windows])[rows] + firsts
        spans = ScoredSpans(
            extents=np.stack([starts, starts + extras + 1], axis=1),
            probabilities=outputs["probabilities"],
            filter_scores=outputs["filter_scores"][rows, firsts, extras],
        )
        for first, last in pairwise(rows.searchsorted(range(len(windows) + 1))):
            yield spans[first:last]

    def _spell(self, rows: list[list[str]]) -> Arrays:
        """Spell each form once, however often the batch holds it."""
        forms: dict[str, int] = {}
        form_ids = padded([[forms.setdefault(form, len(forms)) for form in row] for row in rows])
        return {"form_ids": form_ids, "spellings": padded(list(map(self._spelling, forms)))}
