"""The codec of the span-prototype graph."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from unicodedata import normalize

import numpy as np
from pydantic import BaseModel

from nestner.codecs.arrays import Arrays, padded
from nestner.codecs.scored import ScoredSpans
from nestner.codecs.subwords import EncoderSpec, Subwords
from nestner.codecs.vocabulary import Vocabulary
from nestner.config import Overlap, SpanConfig
from nestner.document import Document, Span
from nestner.segment import Window, Words, cut_windows, find_sentences

#: A filter cut that every span passes.
NO_CUT = -1e30


class SpanSpec(BaseModel, frozen=True):
    """All of a span model but its weights: the settings, and what it took from the data."""

    config: SpanConfig
    encoder: EncoderSpec | None
    labels: list[str]
    #: The sets of labels that one span may bear. The first is empty: "no entity".
    classes: list[tuple[str, ...]]
    pos_tags: list[str]
    #: Digests of lower-case words, of characters, and of endings that do not end a sentence.
    words: list[str]
    characters: list[str]
    abbreviations: list[str]
    max_width: int
    overlap: Overlap
    filter_cut: float
    threshold: float
    agreement: float


class SpanCodec:
    def __init__(self, spec: SpanSpec) -> None:
        self.spec = spec
        self._words = Vocabulary(spec.words)
        self._characters = Vocabulary(spec.characters)
        self._abbreviations = Vocabulary(spec.abbreviations)
        self._subwords = spec.encoder and Subwords(
            spec.encoder, context_words=spec.config.context_words
        )

    def sentences(self, document: Document, words: Words) -> list[Span]:
        return find_sentences(
            document,
            words,
            language=self.spec.config.language,
            is_abbreviation=self._abbreviations.__contains__,
        )

    def windows(self, document: Document, words: Words) -> Iterator[Window]:
        for sentence in self.sentences(document, words):
            yield from cut_windows(words, sentence, self.spec.max_width)

    def encode(self, windows: Sequence[Window]) -> Arrays:
        """The network's inputs. `SpanGraph.forward` gives their shapes."""
        config = self.spec.config
        rows = [window.forms for window in windows]
        owned = [[w.owned.start - w.start, w.owned.stop - w.start] for w in windows]
        arrays = {"lengths": np.array([len(row) for row in rows], np.int64), "owned": padded(owned)}
        if config.use_filter:
            arrays["cut"] = np.array(self.spec.filter_cut, dtype=np.float32)
        if config.use_words:
            arrays["word_ids"] = padded([[self._words[f.lower()] for f in row] for row in rows])
        if config.use_characters:
            arrays |= self._spell(rows)
        if self._subwords:
            arrays |= self._subwords.encode(windows)
        return arrays

    def scored(self, windows: Sequence[Window], outputs: Arrays) -> Iterator[ScoredSpans]:
        """For each window, its spans that passed the filter."""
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
        spellings = [[self._characters[char] for char in normalize("NFC", f)] for f in forms]
        return {"form_ids": form_ids, "spellings": padded(spellings)}
