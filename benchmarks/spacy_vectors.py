"""Writes the vectors of a spaCy model's commonest words in GloVe's text format.

The English models give all cases of a word one vector, so each word is written once, in lower case.

    python benchmarks/spacy_vectors.py MODEL_FOLDER OUT.txt N
"""

import sys
from itertools import islice
from pathlib import Path

from spacy.vocab import Vocab

if __name__ == "__main__":
    model, target, limit = sys.argv[1:]
    vocabulary = Vocab().from_disk(Path(model) / "vocab")
    rows = {}
    for key, row in vocabulary.vectors.key2row.items():  # The commonest come first.
        word = vocabulary.strings[key].lower()
        if word.isalnum() or (len(word) == 1 and not word.isspace()):
            rows.setdefault(word, row)
    template = " %.4g" * vocabulary.vectors_length
    with Path(target).open("w", encoding="utf-8") as file:
        for word, row in islice(rows.items(), int(limit)):
            print(word + template % tuple(vocabulary.vectors.data[row].tolist()), file=file)
