"""The codec of the word graphs."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nestner.codecs.arrays import Array, Arrays
from nestner.codecs.base import Codec, Spec
from nestner.codecs.gazetteers import PLACES
from nestner.codecs.schemes import find_spans
from nestner.codecs.scored import ScoredSpans
from nestner.codecs.spelling import CASES, N_SPELLING_PARTS, case_marks, letter_cases, spelling_ids
from nestner.codecs.vocabulary import KEY, PADDING, key
from nestner.config.word import WordConfig
from nestner.document import Document, Span
from nestner.segment import Window, Words, cut_windows, find_paragraphs

#: The columns of a corpus that become tag nodes.
TAG_COLUMNS = ("pos", "chunk")
#: Edges between occurrences of a word stay within a passage of this many words.
PASSAGE_WORDS = 1024

# All that follows from a word's form alone. Padding is all zeros.
_FEATURES = np.dtype(
    [
        ("lower_key", KEY),
        ("folded_key", KEY),
        ("word_id", "<i8"),
        ("vector_id", "<i8"),
        ("spelling_ids", "<i8", N_SPELLING_PARTS),
        ("case_marks", "<i8", len(CASES)),
    ]
)
_PACKING = struct.Struct(f"<{_FEATURES.itemsize // 8}Q")


class Tag(NamedTuple):
    """A tag node. Its kind is the type of its edges."""

    kind: str
    name: str


class WordSpec(Spec, frozen=True):
    config: WordConfig
    #: The tags of each column that the model reads, and has a tagger for.
    columns: dict[str, list[str]] = {}

    @property
    def joins_neighbours(self) -> bool:
        return self.config.scheme == "io"

    @property
    def tags(self) -> list[Tag]:
        """In the order of the `tags` array."""
        classes = self.gazetteers.classes if self.gazetteers else []
        places = ["" if place == "whole" else f" ({place})" for place in PLACES]
        return [
            *(Tag("case", name) for name in CASES),
            *(Tag("gazetteer", name + place) for name in classes for place in places),
            *(Tag(kind, name) for kind, names in self.columns.items() for name in names),
        ]

    @property
    def kinds(self) -> dict[str, slice]:
        """Where each kind of tag lies in the `tags` array."""
        kinds = [tag.kind for tag in self.tags]
        starts = {kind: kinds.index(kind) for kind in kinds}
        return {kind: slice(start, start + kinds.count(kind)) for kind, start in starts.items()}

    @property
    def n_vectors(self) -> int:
        return len(self.tables.get("vectors", b"")) // KEY.itemsize


class WordCodec(Codec):
    spec: WordSpec

    def __init__(self, spec: WordSpec) -> None:
        super().__init__(spec)
        self._tags = {tag: index for index, tag in enumerate(spec.tags)}
        self._n_tags = len(spec.tags)
        self._vector_keys = np.frombuffer(spec.tables.get("vectors", b""), KEY)
        self._features = lru_cache(maxsize=2**16)(self._find_features)

    def sentences(self, document: Document, words: Words) -> list[Span]:
        # A network that reads across sentences knows better than a guess where an entity ends.
        if self.spec.config.use_same_word and not document.sentences:
            return find_paragraphs(document.text, words)
        return super().sentences(document, words)

    def windows(self, document: Document, words: Words) -> Iterator[Window]:
        sentences, width = self.sentences(document, words), self.spec.max_width
        if self.spec.config.use_same_word:
            breaks = [start for start, _ in sentences]
            for window in cut_windows(words, (0, len(words)), width, size=PASSAGE_WORDS):
                yield replace(window, breaks=breaks)
        else:
            for sentence in sentences:
                yield from cut_windows(words, sentence, width)

    def encode(self, windows: Sequence[Window]) -> Arrays:
        config = self.spec.config
        # A spare word of padding ends each row, so that no name runs on into the next.
        width, padding = 1 + max(map(len, windows)), bytes(_FEATURES.itemsize)
        packed = b"".join(
            b"".join(map(self._features, window.forms)) + padding * (width - len(window))
            for window in windows
        )
        rows = np.frombuffer(packed, _FEATURES).reshape(len(windows), width)
        words = rows[:, :-1]
        arrays = {"word_ids": words["word_id"].copy(), "tags": self._tag_nodes(windows, rows)}
        if config.use_spelling or self.spec.columns:
            arrays["spelling_ids"] = words["spelling_ids"].copy()
        if self.spec.n_vectors:
            arrays["vector_ids"] = words["vector_id"].copy()
        if config.use_same_word:
            arrays["same_word"] = _first_occurrences(words)
        return arrays

    def scored(self, windows: Sequence[Window], outputs: Arrays) -> Iterator[ScoredSpans]:
        rows = zip(outputs["probabilities"], windows, strict=True)
        offsets = np.cumsum([0, *map(len, windows)])
        is_first = np.zeros(offsets[-1], bool)
        for window, offset in zip(windows, offsets.tolist(), strict=False):
            is_first[offset:][window.beginnings()] = True
        extents, probabilities = find_spans(
            np.concatenate([row[: len(window)] for row, window in rows]),
            is_first,
            scheme=self.spec.config.scheme,
            max_width=self.spec.max_width,
        )
        for window, offset in zip(windows, offsets[:-1], strict=True):
            shift = window.start - offset
            owned = [window.owned.start - shift, window.owned.stop - shift]
            own = slice(*extents[:, 0].searchsorted(owned))
            yield ScoredSpans(extents[own] + shift, probabilities[own], np.zeros(len(extents[own])))

    def _tag_nodes(self, windows: Sequence[Window], rows: Array) -> Array:
        """`[batch, words, tags]`. Where a word lacks a column's tag, the tagger gives one."""
        words = rows.ravel()
        nodes = np.zeros((len(words), self._n_tags), bool)
        nodes[:, : len(CASES)] = letter_cases(words["case_marks"])
        if self.gazetteers:
            matches = self.gazetteers.match_keys(words["folded_key"])
            nodes[:, len(CASES) : len(CASES) + matches.shape[1]] = matches
        by_row = nodes.reshape(*rows.shape, self._n_tags)
        for kind in self.spec.columns:
            for own, window in zip(by_row, windows, strict=True):
                for at, name in enumerate(window.tags(kind)):
                    if (index := self._tags.get(Tag(kind, name))) is not None:
                        own[at, index] = True
        return by_row[:, :-1].astype(np.float32)

    def _find_features(self, form: str) -> bytes:
        lower = form.lower()
        return _PACKING.pack(
            key(lower),
            key(form.casefold()),
            self._words[lower],
            self._find_vector(form) if len(self._vector_keys) else 0,
            *spelling_ids(form, n_rows=self.spec.config.n_spellings),
            *case_marks(form),
        )

    def _find_vector(self, form: str) -> int:
        """The row of a word as written, or else in another case. Row 0 is for neither."""
        for spelling in (form, form.capitalize() if form.isupper() else form, form.lower()):
            wanted = KEY.type(key(spelling))
            row = int(self._vector_keys.searchsorted(wanted))
            if self._vector_keys.take(row, mode="clip") == wanted:
                return row + 1
        return 0


def _first_occurrences(words: Array) -> Array:
    """`[batch, words]`: where in the flattened batch each word first stands in its own row."""
    keys = words["lower_key"] + np.arange(len(words), dtype=KEY)[:, None]
    _, firsts, groups = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    places = np.arange(words.size)
    return np.where(words["word_id"].ravel() == PADDING, places, firsts[groups]).reshape(keys.shape)
