"""Scores of single words, as the paper "NER as Graph Classification" measures them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from nestner.document import Document, Span
from nestner.segment import find_words

# Its authors' code leaves out the words that have these parts of speech.
_PUNCTUATION = {":", "''", "(", ")", ".", '"', ","}


@dataclass(frozen=True, slots=True)
class WordScores:
    """F1 over the entity types and "no entity", from 0 to 1."""

    micro_f1: float
    macro_f1: float
    words: int


def word_scores(pairs: Iterable[tuple[Document, Document]]) -> WordScores:
    """For gold and predicted documents. The words are the gold ones."""
    outcomes: Counter[tuple[str, str]] = Counter()
    for gold, predicted in pairs:
        words = _counted_words(gold)
        outcomes.update(zip(_classes(gold, words), _classes(predicted, words), strict=True))
    uses: Counter[str] = Counter()
    for (truth, guess), count in outcomes.items():
        uses[truth] += count
        uses[guess] += count
    return WordScores(
        micro_f1=sum(outcomes[name, name] for name in uses) / max(outcomes.total(), 1),
        macro_f1=fmean([2 * outcomes[name, name] / count for name, count in uses.items()] or [0]),
        words=outcomes.total(),
    )


def _counted_words(document: Document) -> list[Span]:
    words = document.words
    if not words:
        found = find_words(document)
        words = list(zip(found.starts, found.ends, strict=True))
    tags = document.tags.get("pos") or [document.text[start:end] for start, end in words]
    return [word for word, tag in zip(words, tags, strict=True) if tag not in _PUNCTUATION]


def _classes(document: Document, words: Sequence[Span]) -> list[str]:
    """For each word, the label of the longest entity that reaches it, or "" if none does."""
    classes = [""] * len(words)
    starts, ends = [start for start, _ in words], [end for _, end in words]
    for entity in sorted(document.entities, key=lambda entity: entity.end - entity.start):
        for start, end in entity.spans:
            first, last = bisect_left(ends, start + 1), bisect_left(starts, end)
            classes[first:last] = [entity.label] * (last - first)
    return classes
