"""Varies a small corpus, so that a model learns more than its few sentences by heart."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nestner.codecs.arrays import Arrays
from nestner.codecs.span import SpanCodec
from nestner.codecs.vocabulary import UNKNOWN
from nestner.segment import Window, Words
from nestner.training.span.examples import Example, Gold, collate

# The automatic share falls from this, for the smallest corpus, to nothing at so many words.
_FULL_SHARE = 0.4
_ENOUGH_WORDS = 100_000


class _Piece(NamedTuple):
    """Part of a sentence: an outermost mention with all inside it, or the words between two."""

    forms: list[str]
    pos_ids: list[int]
    gold: list[Gold]


class Augmenter:
    """Swaps a share of mentions for others of their class, and hides half that share of words."""

    def __init__(self, examples: Sequence[Example], codec: SpanCodec) -> None:
        self._codec = codec
        n_words = sum(len(example.window) for example in examples)
        share = codec.spec.config.augmentation
        self.share = _FULL_SHARE * max(1 - n_words / _ENOUGH_WORDS, 0) if share is None else share
        self._mentions: dict[int, list[_Piece]] = defaultdict(list)
        for example in examples if self.share else []:
            for piece in _pieces(example):
                if piece.gold:
                    self._mentions[piece.gold[0].class_id].append(piece)

    def collate(self, examples: Sequence[Example], chance: random.Random) -> Arrays:
        if not self.share:
            return collate(examples, self._codec)
        arrays = collate([self._swapped(example, chance) for example in examples], self._codec)
        self._hide_words(arrays, np.random.default_rng(chance.getrandbits(64)))
        return arrays

    def _swapped(self, example: Example, chance: random.Random) -> Example:
        window = example.window
        if len(window.owned) < len(window):  # Its overlap with a neighbour has no gold.
            return example
        forms: list[str] = []
        pos_ids: list[int] = []
        gold: list[Gold] = []
        for piece in _pieces(example):
            if piece.gold and chance.random() < self.share:
                piece = chance.choice(self._mentions[piece.gold[0].class_id])
            gold += [span._replace(first=span.first + len(forms)) for span in piece.gold]
            forms += piece.forms
            pos_ids += piece.pos_ids
        before, after = window.context(self._codec.spec.config.context_words)
        own = range(len(before), len(before) + len(forms))
        words = Words(before + forms + after, starts=[], ends=[])
        return Example(Window(words, own.start, own.stop, own), gold, pos_ids)

    def _hide_words(self, arrays: Arrays, chance: np.random.Generator) -> None:
        """A hidden word keeps only its spelling and its context."""
        lengths, encoder = arrays["lengths"], self._codec.spec.encoder
        hidden = chance.random((len(lengths), lengths.max())) < self.share / 2
        if "word_ids" in arrays:
            arrays["word_ids"][hidden] = UNKNOWN
        if encoder:
            pieces = arrays["pieces"][hidden]
            arrays["subword_ids"].flat[pieces[pieces > 0] - 1] = encoder.mask


def _pieces(example: Example) -> Iterator[_Piece]:
    """The whole window, cut only where no gold span is."""
    inside = {at for span in example.gold for at in range(span.first + 1, span.end)}
    edges = {edge for span in example.gold for edge in (span.first, span.end)}
    ordered = sorted(example.gold, key=lambda span: (span.first, -span.extra))
    forms = example.window.forms
    for start, end in pairwise(sorted({0, len(forms), *edges} - inside)):
        gold = [
            one._replace(first=one.first - start) for one in ordered if start <= one.first < end
        ]
        yield _Piece(forms[start:end], example.pos_ids[start:end], gold)
