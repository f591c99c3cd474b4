"""Where each corpus is, under what terms, and which files it has."""

from importlib.resources import files
from typing import NamedTuple


class File(NamedTuple):
    #: Where it goes in the corpus's folder. The name is also the one that it has at the source.
    target: str
    #: Its git blob id, which is a SHA-1.
    checksum: str


class Corpus(NamedTuple):
    #: The repository, the commit and the folder.
    source: str
    terms: str
    files: list[File]


_CORPORA = {
    "genia": (
        "XSiling/W2NER/b5ba81f67165a8cf1756ab6d1959dfeeb48ba091/data/genia",
        "GENIA is by the GENIA Project (Tsujii Laboratory, University of Tokyo). "
        "Its annotations are "
        "under CC BY 3.0. Its abstracts are from PubMed, under the terms of the U.S. National "
        "Library of Medicine. This is the standard split, in the W2NER layout.",
    ),
    "litbank": (
        "dbamman/litbank/3e50db0ffc033d7ccbb94f4d88f6b99210328ed8/entities/brat",
        "LitBank is by David Bamman, Sejal Popat and Sheng Shen, under CC BY 4.0. Of its books in "
        "order of file name, the fifth of every ten is dev and the tenth is test.",
    ),
    "gum": (
        "amir-zeldes/gum/72ce5ac14978a324c2fd18d49484e65292cbe316/dep",
        "GUM is by Amir Zeldes and the annotators named in its LICENSE.txt, at "
        "https://github.com/amir-zeldes/gum. Its annotations are under CC BY 4.0. These are the "
        "six genres whose texts are under CC BY or CC BY-SA, in GUM's own split.",
    ),
}


def describe(name: str) -> Corpus:
    lines = files(__package__).joinpath(f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return Corpus(*_CORPORA[name], [File(*line.split("\t")) for line in lines])
