"""The codec of the word graphs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nestner.codecs.arrays import Array, Arrays, padded, stacked
from nestner.codecs.base import Codec, Spec
from nestner.codecs.gazetteers import PLACES
from nestner.codecs.schemes import find_spans
from nestner.codecs.scored import ScoredSpans
from nestner.codecs.spelling import CASES, letter_cases, spelling_ids
from nestner.codecs.vocabulary import KEY, key
from nestner.config.word import WordConfig
from nestner.document import Document, Span
from nestner.segment import Window, Words, cut_windows, find_paragraphs

#: The columns of a corpus that become tag nodes.
TAG_COLUMNS = ("pos", "chunk")
#: Edges between occurrences of a word stay within a passage of this many words.
PASSAGE_WORDS = 1024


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
        self._spelling_ids = lru_cache(maxsize=2**16)(
            partial(spelling_ids, n_rows=spec.config.n_spellings)
        )
        self._vector_id = lru_cache(maxsize=2**16)(self._find_vector)

    def sentences(self, document: Document, words: Words) -> list[Span]:
        # A network that reads across sentences knows better than a guess where an entity ends.
        if self.spec.config.use_same_word and not document.sentences:
            return find_paragraphs(document.text, words)
        return super().sentences(document, words)

    def windows(self, document: Document, words: Words) -> Iterator[Window]:
        sentences, width = self.sentences(document, words), self.spec.max_width
        if self.spec.config.use_same_word:
            breaks = frozenset(start for start, _ in sentences)
            for window in cut_windows(words, (0, len(words)), width, size=PASSAGE_WORDS):
                yield replace(window, breaks=breaks)
        else:
            for sentence in sentences:
                yield from cut_windows(words, sentence, width)

    def encode(self, windows: Sequence[Window]) -> Arrays:
        config = self.spec.config
        rows = [window.forms for window in windows]
        arrays = {
            "word_ids": padded([[self._words[form.lower()] for form in row] for row in rows]),
            "tags": stacked([self._tag_nodes(window) for window in windows], np.float32),
        }
        if config.use_spelling or self.spec.columns:
            spellings = [list(map(self._spelling_ids, row)) for row in rows]
            arrays["spelling_ids"] = stacked(spellings, np.int64)
        if self.spec.n_vectors:
            arrays["vector_ids"] = padded([list(map(self._vector_id, row)) for row in rows])
        if config.use_same_word:
            arrays["same_word"] = _first_occurrences(rows)
        return arrays

    def scored(self, windows: Sequence[Window], outputs: Arrays) -> Iterator[ScoredSpans]:
        rows = zip(outputs["probabilities"], windows, strict=True)
        is_first = [
            at == window.start or at in window.breaks
            for window in windows
            for at in range(window.start, window.end)
        ]
        extents, probabilities = find_spans(
            np.concatenate([row[: len(window)] for row, window in rows]),
            np.array(is_first),
            scheme=self.spec.config.scheme,
            max_width=self.spec.max_width,
        )
        offsets = np.cumsum([0, *map(len, windows)])
        for window, (offset, _) in zip(windows, pairwise(offsets), strict=True):
            shift = window.start - offset
            owned = [window.owned.start - shift, window.owned.stop - shift]
            own = slice(*extents[:, 0].searchsorted(owned))
            yield ScoredSpans(extents[own] + shift, probabilities[own], np.zeros(len(extents[own])))

    def _tag_nodes(self, window: Window) -> Array:
        """`[words, tags]`. Where a word has no tag of a column, the model's tagger gives one."""
        forms = window.forms
        nodes = np.zeros((len(forms), self._n_tags), bool)
        nodes[:, : len(CASES)] = letter_cases(forms)
        if self.gazetteers:
            matches = self.gazetteers.match(forms)
            nodes[:, len(CASES) : len(CASES) + matches.shape[1]] = matches
        for kind in self.spec.columns:
            for at, name in enumerate(window.tags(kind)):
                if (index := self._tags.get(Tag(kind, name))) is not None:
                    nodes[at, index] = True
        return nodes

    def _find_vector(self, form: str) -> int:
        """The row of a word as written, or else in another case. Row 0 is for neither."""
        for spelling in (form, form.capitalize() if form.isupper() else form, form.lower()):
            wanted = KEY.type(key(spelling))
            row = int(self._vector_keys.searchsorted(wanted))
            if self._vector_keys.take(row, mode="clip") == wanted:
                return row + 1
        return 0


def _first_occurrences(rows: Sequence[Sequence[str]]) -> Array:
    """`[batch, words]`: where in the flattened batch each word first stands in its own row."""
    longest = max(map(len, rows))
    firsts = np.arange(len(rows) * longest).reshape(len(rows), longest)
    for own, row in zip(firsts, rows, strict=True):
        seen: dict[str, int] = {}
        places = enumerate(row, start=int(own[0]))
        own[: len(row)] = [seen.setdefault(form.lower(), at) for at, form in places]
    return firsts
