"""Between documents and sentences of tokens, for the formats that have no character offsets."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from nestner.document import Document, Entity, Span
from nestner.errors import NestnerError
from nestner.formats.offsets import at
from nestner.formats.source import Source
from nestner.segment import find_words, guess_breaks, tags_at

#: Stands for a tag that a word lacks.
NO_TAG = "_"

_TOKEN = re.compile(r"\S+")


@dataclass(frozen=True, slots=True)
class Sentence:
    tokens: list[str]
    #: Their offsets count this sentence's tokens.
    entities: list[Entity]
    tags: dict[str, list[str]]

    def __post_init__(self) -> None:
        n_tokens = len(self.tokens)
        for name, column in self.tags.items():
            if len(column) != n_tokens:
                raise NestnerError(
                    f"There are {len(column)} {name!r} tags for {n_tokens} tokens. "
                    "Give one for each."
                )
        for entity in self.entities:
            if not 0 <= entity.start < entity.end <= n_tokens:
                raise NestnerError(
                    f"The {entity.label} on tokens {entity.start} to {entity.end - 1}, counted "
                    f"from 0, does not fit a sentence of {n_tokens} tokens. Check its offsets."
                )


def to_document(
    source: Source, sentences: Sequence[Sentence], id: str | int | None = None, **rest: Any
) -> Document:
    """Join tokens with spaces and sentences with line breaks."""
    words: list[Span] = []
    extents: list[Span] = []
    entities: list[Entity] = []
    tags: dict[str, list[str]] = {name: [] for sentence in sentences for name in sentence.tags}
    sentences = [sentence for sentence in sentences if sentence.tokens]
    offset = 0
    for sentence in sentences:
        own = []
        for token in sentence.tokens:
            own.append((offset, offset + len(token)))
            offset += len(token) + 1
        words += own
        extents.append((own[0][0], own[-1][1]))
        entities += [
            at([(own[start][0], own[end - 1][1]) for start, end in entity.spans], entity)
            for entity in sentence.entities
        ]
        for name, column in tags.items():
            column += sentence.tags.get(name) or [NO_TAG] * len(own)
    text = "\n".join(" ".join(sentence.tokens) for sentence in sentences)
    return source.document(text, entities, id, words=words, sentences=extents, tags=tags, **rest)


def to_sentences(document: Document, losses: Counter[str]) -> list[Sentence]:
    """Split a word, or join two sentences, wherever an entity needs it."""
    spans, breaks = _split(document)
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    entities = []
    for entity in document.entities:
        first, last = bisect_left(starts, entity.start), bisect_right(ends, entity.end)
        if entity.fragments or first >= last:
            losses["discontinuous or blank entities, which are left out"] += 1
            continue
        losses["spaces at an entity's edge"] += entity.text != entity.text.strip()
        entities.append(replace(entity, start=first, end=last))
    inside = {index for entity in entities for index in range(entity.start + 1, entity.end)}
    edges = sorted({0, len(spans), *(bisect_left(starts, offset) for offset in breaks)} - inside)

    tags = tags_at(document, starts)
    sentences = [
        Sentence(
            [document.text[start:end] for start, end in spans[first:last]],
            [],
            {name: column[first:last] for name, column in tags.items()},
        )
        for first, last in pairwise(edges)
    ]
    for entity in entities:
        index = bisect_right(edges, entity.start) - 1
        moved = replace(entity, start=entity.start - edges[index], end=entity.end - edges[index])
        sentences[index].entities.append(replace(moved, text=""))
    rebuilt = "\n".join(" ".join(sentence.tokens) for sentence in sentences)
    losses["the spacing of a document's text"] += rebuilt != document.text.strip()
    return sentences


def _split(document: Document) -> tuple[list[Span], list[int]]:
    """The spans of the tokens, and the offsets at which sentences begin."""
    words = find_words(document)
    breaks = [start for start, _ in document.sentences] or [
        words.starts[index] for index in guess_breaks(document.text, words, "en")
    ]
    units = document.words or list(zip(words.starts, words.ends, strict=True))
    marked = [span for entity in document.entities for span in entity.spans]
    cuts = sorted({0, len(document.text), *(edge for span in units + marked for edge in span)})
    spans = [
        match.span()
        for start, end in pairwise(cuts)
        for match in _TOKEN.finditer(document.text, start, end)
    ]
    return spans, breaks
