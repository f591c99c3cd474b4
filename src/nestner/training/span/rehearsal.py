"""Puts random words into a lesson's few sentences, to rehearse more of what the model knows."""

import random

import numpy as np

from nestner.codecs.arrays import Array, Arrays
from nestner.codecs.vocabulary import N_RESERVED, UNKNOWN

_SHARE = 0.15
_SHARE_OF_MENTIONS = 0.2
# In a mention of up to so many words, the last tends to be what makes it one.
_SHORT = 3


def scramble_words(arrays: Arrays, n_words: int, chance: random.Random) -> None:
    ids, generator = arrays["word_ids"], np.random.default_rng(chance.getrandbits(64))
    is_chosen = _unmarked_share(arrays, generator)
    ids[is_chosen] = N_RESERVED + generator.integers(n_words, size=is_chosen.sum())


def scramble_subwords(arrays: Arrays, n_subwords: int, chance: random.Random) -> None:
    """A transformer's subwords are real words, so they also turn some mentions into near misses."""
    generator, gold = np.random.default_rng(chance.getrandbits(64)), arrays["gold"]
    is_chosen = _unmarked_share(arrays, generator)
    rows, firsts, extras, _ = gold.T
    is_spoiled = (extras < _SHORT) & (generator.random(len(gold)) < _SHARE_OF_MENTIONS)
    last_words = rows[is_spoiled], (firsts + extras)[is_spoiled]
    is_chosen[last_words] = True
    if "word_ids" in arrays:
        arrays["word_ids"][last_words] = UNKNOWN
    pieces = arrays["pieces"][is_chosen]
    pieces = pieces[pieces > 0] - 1
    arrays["subword_ids"].flat[pieces] = generator.integers(n_subwords, size=len(pieces))
    arrays["gold"] = gold[~is_chosen[rows, firsts + extras]]


def _unmarked_share(arrays: Arrays, generator: np.random.Generator) -> Array:
    """`[batch, words]`"""
    is_chosen = generator.random((len(arrays["lengths"]), arrays["lengths"].max())) < _SHARE
    for row, first, extra, _ in arrays["gold"]:
        is_chosen[row, first : first + extra + 1] = False
    return is_chosen
