"""Rewrites a tokenised corpus as plain prose, to test a model on text as people type it.

Each document becomes one string, with no words or sentences given and no space before closing
punctuation or after an opening bracket. Hyphens and slashes are closed up too, because GENIA's
spaces around them ("TCR -mediated") give away where its entities end.

    python benchmarks/prose.py IN OUT.jsonl
"""

import re
import sys

import nestner
from nestner import Document, Entity

UNTYPED_SPACE = re.compile(r" (?=n't\b|[.,;:!?%)\]}/'-])|(?<=[(\[{/-]) (?!(?:and|or|to) )")


def as_prose(document: Document) -> Document:
    spaced = document.text.replace("\n", " ")
    removed = {match.start() for match in UNTYPED_SPACE.finditer(spaced)}
    kept = [index for index in range(len(spaced)) if index not in removed]
    moved = {old: new for new, old in enumerate(kept)}
    entities = [Entity(moved[e.start], moved[e.end - 1] + 1, e.label) for e in document.entities]
    return Document("".join(spaced[index] for index in kept), entities, document.id)


if __name__ == "__main__":
    source, target = sys.argv[1:]
    nestner.write(map(as_prose, nestner.read(source)), target)
