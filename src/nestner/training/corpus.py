"""The training and dev documents."""

import logging
import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise

from nestner.config.base import Config
from nestner.document import Document, Span
from nestner.errors import NestnerError
from nestner.formats import Documents, gather
from nestner.segment import find_sentences, find_words

logger = logging.getLogger(__name__)

# Fewer documents than this are cut into passages, or one of them would be too much to hold out.
_MIN_DOCUMENTS = 5
_N_PASSAGES = 20
_MIN_SAMPLE_CHARACTERS = 20_000


@dataclass(frozen=True)
class Corpus:
    train: list[Document]
    dev: list[Document]

    def fingerprint(self) -> str:
        digest = sha256(str(len(self.train)).encode())
        for d in (*self.train, *self.dev):
            marks = [(entity.spans, entity.label) for entity in d.entities]
            digest.update(repr((d.text, marks, d.words, d.sentences, d.tags)).encode())
        return digest.hexdigest()

    def dev_sample(self) -> list[Document]:
        """As much of dev as can be scored every epoch at a small part of the epoch's cost."""
        budget = max(
            sum(len(document.text) for document in self.train) // 2, _MIN_SAMPLE_CHARACTERS
        )
        sample: list[Document] = []
        for document in random.Random(0).sample(self.dev, len(self.dev)):
            if budget <= 0:
                break
            sample.append(document)
            budget -= len(document.text)
        return sample


def read_corpus(train: Documents, dev: Documents | None, config: Config) -> Corpus:
    documents = _annotated(train, "training")
    if dev is not None:
        return Corpus(documents, _annotated(dev, "dev"))
    unit = "documents"
    if len(documents) < _MIN_DOCUMENTS:
        unit = "passages"
        documents = [part for whole in documents for part in passages(whole, config.language)]
    held = _hold_out(documents, share=config.dev_share, seed=config.seed)
    if not any(documents[index].entities for index in held):
        logger.warning("Too few entities to hold any out: the dev scores are on training data.")
        return Corpus(documents, documents)
    logger.info("No dev set was given: %d of %d %s are held out.", len(held), len(documents), unit)
    kept = [document for index, document in enumerate(documents) if index not in held]
    return Corpus(kept, [documents[index] for index in sorted(held)])


def _annotated(source: Documents, role: str) -> list[Document]:
    documents = gather(source)
    if not any(document.entities for document in documents):
        place = f"{documents[0].place}: " if documents and documents[0].place else ""
        raise NestnerError(
            f"{place}The {role} data has {len(documents)} documents and no entities. "
            "Give annotated files; in JSON the field is called 'entities'."
        )
    return documents


def _hold_out(documents: Sequence[Document], *, share: float, seed: int) -> set[int]:
    """Indices for dev: with at least one entity if possible, and never a type's last document."""
    labels = [{entity.label for entity in document.entities} for document in documents]
    remaining = Counter(label for own in labels for label in own)
    n_wanted = max(round(share * len(documents)), 1)
    held: set[int] = set()
    has_entities = False
    for index in random.Random(seed).sample(range(len(documents)), len(documents)):
        is_wanted = len(held) < n_wanted or (labels[index] and not has_entities)
        if is_wanted and all(remaining[label] > 1 for label in labels[index]):
            held.add(index)
            remaining.subtract(labels[index])
            has_entities |= bool(labels[index])
    return held


def passages(document: Document, language: str) -> Iterator[Document]:
    """Runs of whole sentences. No cut falls inside an entity."""
    words = find_words(document)
    sentences = find_sentences(document, words, language=language, is_abbreviation=lambda _: False)
    stride = len(sentences) // _N_PASSAGES + 1
    whole = [(entity.start, entity.end) for entity in document.entities]
    whole += document.words + document.sentences
    cuts = [words.starts[first] for first, _ in sentences[stride::stride]]
    cuts = [cut for cut in cuts if not any(start < cut < end for start, end in whole)]
    for start, end in pairwise([0, *cuts, len(document.text)]):
        yield excerpt(document, start, end)


def excerpt(document: Document, start: int, end: int) -> Document:
    def moved(spans: Sequence[Span]) -> list[Span]:
        return [(first - start, last - start) for first, last in spans if start <= first < end]

    first, last = (bisect_left(document.words, (offset, 0)) for offset in (start, end))
    return replace(
        document,
        text=document.text[start:end],
        entities=[
            replace(
                e, start=e.start - start, end=e.end - start, fragments=tuple(moved(e.fragments))
            )
            for e in document.entities
            if start <= e.start < end
        ],
        words=moved(document.words),
        sentences=moved(document.sentences),
        tags={name: column[first:last] for name, column in document.tags.items()},
    )
