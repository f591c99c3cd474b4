"""Writes a spaCy model's vectors as a word2vec file, the commonest words first.

The English models give all cases of a word one vector, so each word is written once, in lower case.
Keys that nestner would read as several words are left out.

    python benchmarks/spacy_vectors.py MODEL_FOLDER OUT.bin
"""

import sys
from pathlib import Path

from gensim.models import KeyedVectors
from spacy.vocab import Vocab

if __name__ == "__main__":
    model, target = sys.argv[1:]
    vocabulary = Vocab().from_disk(Path(model) / "vocab")
    rows = {}
    for key, row in vocabulary.vectors.key2row.items():
        word = vocabulary.strings[key].lower()
        if word.isalnum() or (len(word) == 1 and not word.isspace()):
            rows.setdefault(word, row)
    vectors = KeyedVectors(vocabulary.vectors_length)
    vectors.add_vectors(list(rows), vocabulary.vectors.data[list(rows.values())])
    vectors.save_word2vec_format(target, binary=True)
