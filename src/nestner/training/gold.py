"""Gold entities as spans of words, and the reasons why a model cannot reach some."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nestner.codecs.span import SpanCodec
from nestner.decode import Candidate, decode
from nestner.document import Document, Entity, distinct
from nestner.segment import Words, find_words, word_interiors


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


def unreachable(aligned: Aligned, codec: SpanCodec) -> Iterator[Unreachable]:
    """The entities that not even a perfect network would give back as they are."""
    yield from aligned.unaligned
    spec, words, interiors = codec.spec, aligned.words, word_interiors(aligned.document)
    sentence_ends = [end for _, end in codec.sentences(aligned.document, words)]
    listed = {miss.entity for miss in aligned.unaligned}
    reasons = {}
    for span in aligned.spans:
        if span.end - span.start > spec.max_width:
            reasons[span] = f"wider than {spec.max_width} words (raise max_width)"
        elif span.end > sentence_ends[bisect_right(sentence_ends, span.start)]:
            reasons[span] = "crosses the end of a sentence"
        elif {words.starts[span.start], words.ends[span.end - 1]} & interiors:
            reasons[span] = "splits one of the document's own words, so is found only in raw text"
    possible = aligned.spans.keys() - reasons.keys()
    for span in sorted(possible - set(decode(possible, spec.overlap))):
        reasons[span] = f"overlaps another, which overlap={spec.overlap} forbids"
    for span, reason in reasons.items():
        if aligned.spans[span] not in listed:
            yield Unreachable(aligned.spans[span], aligned.document, reason)
