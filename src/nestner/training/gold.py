"""Gold entities as spans of words, and the reasons why a model cannot reach some."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nestner.codecs.base import Codec
from nestner.decode import Candidate, outermost
from nestner.document import Document, Entity, Span, distinct
from nestner.segment import Words, find_words, splits_a_word


class Unreachable(NamedTuple):
    entity: Entity
    document: Document
    reason: str


@dataclass(frozen=True)
class Aligned:
    """A document with its entities sorted by whether they are made of whole words."""

    document: Document
    words: Words
    spans: dict[Candidate, Entity]
    unaligned: list[Unreachable]


def align(document: Document) -> Aligned:
    words = find_words(document)
    aligned = Aligned(document, words, {}, [])
    for entity in distinct(document.entities):
        start = entity.end - len(entity.text.lstrip())
        end = entity.start + len(entity.text.rstrip())
        first, last = words.index(start), words.index(end)
        if entity.fragments:
            reason = "discontinuous"
        elif first >= last or (words.starts[first], words.ends[last - 1]) != (start, end):
            reason = "starts or ends inside a word"
        else:
            aligned.spans[Candidate(first, last, entity.label, score=1.0)] = entity
            if (start, end) == (entity.start, entity.end):
                continue
            reason = "has a space at its edge, and is learned without it"
        aligned.unaligned.append(Unreachable(entity, document, reason))
    return aligned


def label_sets(spans: Iterable[Candidate]) -> dict[Span, tuple[str, ...]]:
    """The labels of each extent, in order."""
    labels: dict[Span, tuple[str, ...]] = defaultdict(tuple)
    for span in sorted(spans):
        labels[span.start, span.end] += (span.label,)
    return labels


def unreachable(aligned: Aligned, codec: Codec) -> Iterator[Unreachable]:
    """The entities that not even a perfect network would give back as they are."""
    yield from aligned.unaligned
    spec, words = codec.spec, aligned.words
    sentence_ends = [end for _, end in codec.sentences(aligned.document, words)]
    listed = {miss.entity for miss in aligned.unaligned}
    reasons = {}
    for span in aligned.spans:
        edges = words.starts[span.start], words.ends[span.end - 1]
        if span.end - span.start > spec.max_width:
            reasons[span] = f"wider than {spec.max_width} words (raise max_width)"
        elif span.end > sentence_ends[bisect_right(sentence_ends, span.start)]:
            reasons[span] = "crosses the end of a sentence"
        elif any(splits_a_word(aligned.document, edge) for edge in edges):
            reasons[span] = "splits one of the document's own words, so is found only in raw text"
    possible = aligned.spans.keys() - reasons.keys()
    kept = outermost(possible, spec.overlap)
    for span in sorted(possible - kept):
        reasons[span] = f"overlaps another, and overlap={spec.overlap} keeps only the outermost"
    if spec.joins_neighbours:
        breaks = set(sentence_ends)
        ends = {(span.end, span.label) for span in kept if span.end not in breaks}
        for span in sorted(span for span in kept if (span.start, span.label) in ends):
            reasons[span] = "touches another of its type, and is joined to it (set scheme=bioes)"
    for span, reason in reasons.items():
        if aligned.spans[span] not in listed:
            yield Unreachable(aligned.spans[span], aligned.document, reason)
