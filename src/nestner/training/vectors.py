"""Files of word vectors."""

from pathlib import Path

import numpy as np

from nestner.codecs.arrays import Array
from nestner.errors import NestnerError, PlacedError


def read_vectors(path: Path, *, limit: int) -> dict[str, Array]:
    """The first `limit` vectors of a GloVe or word2vec file, in its order."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    try:
        with open_compressed(path.resolve(), "rb") as file:
            first_line = file.readline().split()
        vectors = KeyedVectors.load_word2vec_format(
            path.resolve(),
            binary=".bin" in path.suffixes,
            no_header=not (len(first_line) == 2 and first_line[1].isdigit()),
            limit=limit,
        )
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise NestnerError(
            f"{path}: Cannot read word vectors: {error}. "
            "Give a GloVe or word2vec text file, or a word2vec file that ends in .bin."
        ) from None
    if not len(vectors):
        raise PlacedError(path, "There are no vectors in this file. Check that it is whole.")
    for row in np.flatnonzero(~np.isfinite(vectors.vectors).all(axis=1)):
        word = vectors.index_to_key[row]
        raise PlacedError(path, f"The vector of {word!r} is not all numbers. Remove it.")
    return {word: vectors[word] for word in vectors.index_to_key if word}
