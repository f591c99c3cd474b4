"""Writes the starter model's train, dev and test sets, from GUM and LitBank.

    python starter/corpus.py DATA OUT

DATA holds gum/ and litbank/ as `nestner download` writes them.

Both corpora mark every mention of a person, place or organisation. This keeps the names, and the
phrases that hold one.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import nestner
from nestner import Document, Entity
from nestner.training.corpus import excerpt

SPLITS = ("train", "dev", "test")
TYPES = {
    "person": "PER",
    "organization": "ORG",
    "place": "LOC",
    "PER": "PER",
    "ORG": "ORG",
    "GPE": "LOC",
    "LOC": "LOC",
    "FAC": "LOC",
}

WORD = re.compile(r"\w+|\S")
# A clause or an aside: "Cornell University[, where he studied]".
TAIL = re.compile(r"\s*(?:[(\[;:—]|–\s|--|,(?!\s+[A-Z])|\s(?:who|whom|whose|which|that|where)\b)")
POSSESSIVE = re.compile(r"\s?['’]s?$")
# As in "the voice of Dracula" or "a young Frenchman".
NOT_BEFORE_OWN_NAME = re.compile("an?|of|in|on|at|from|to|for|by|with|and|or|as|like")
# These stay part of a name, but are none alone.
TITLES = {
    *("I", "A", "St", "Mr", "Mrs", "Miss", "Sir", "Dr", "Lord", "Lady", "Madam", "Madame", "Ma"),
    *("Captain", "Colonel", "General", "Count", "Judge", "King", "Queen", "Doctor", "Majesty"),
}


def name_starts(document: Document, lower_case: Counter[str]) -> set[int]:
    """Where each word of a name begins: GUM's proper nouns, or by LitBank's capitals."""
    if tags := document.tags.get("pos"):
        tagged = zip(document.words, tags, strict=True)
        return {start for (start, _), tag in tagged if tag.startswith("NNP")}
    words = list(WORD.finditer(document.text))
    # A capital says nothing at the start of a line or a quotation, or in a heading.
    telling = {
        word.start()
        for word in words
        if re.fullmatch(r"[\w,] ", document.text[max(word.start() - 2, 0) : word.start()])
        and word[0].istitle()
    }
    named = Counter(word[0] for word in words if word.start() in telling)
    return {
        word.start()
        for word in words
        if word[0][0].isupper()
        and word[0] not in TITLES
        and (word.start() in telling or named[word[0].title()] >= lower_case[word[0].lower()])
    }


def trimmed(entity: Entity, text: str, starts: set[int]) -> Entity:
    """Without a trailing clause or possessive, or the article before a name."""
    tail = TAIL.search(text, entity.start + 1, entity.end)
    core = POSSESSIVE.sub("", text[entity.start : tail.start() if tail else entity.end])
    words = list(WORD.finditer(text, entity.start, entity.start + len(core.rstrip())))
    if not words:
        return entity
    has_article = len(words) > 1 and words[0][0].lower() == "the"
    last = next((word[0] for word in reversed(words) if word[0] != "."), "")
    if has_article and words[1].start() in starts and last[:1].isupper():
        words = words[1:]
    return Entity(words[0].start(), words[-1].end(), TYPES[entity.label])


def own_name(person: Entity, document: Document, starts: set[int]) -> Iterator[Entity]:
    """Neither corpus marks the name at the end of "English captain Harry Kane"."""
    words = list(WORD.finditer(document.text, person.start, person.end))
    n_before = max((at + 1 for at, word in enumerate(words) if word[0].islower()), default=0)
    if not 0 < n_before < len(words) or words[-1].start() not in starts:
        return
    start, before = words[n_before].start(), {word[0].lower() for word in words[:n_before]}
    is_marked = any(
        person.start < e.start and start < e.end <= person.end for e in document.entities
    )
    is_common = words[n_before - 1][0] == "the" or any(map(NOT_BEFORE_OWN_NAME.fullmatch, before))
    if words[n_before][0].istitle() and not is_marked and not is_common:
        yield Entity(start, person.end, "PER")


def mapped(document: Document, lower_case: Counter[str]) -> Document:
    starts = name_starts(document, lower_case)
    mentions = [
        trimmed(entity, document.text, starts)
        for entity in document.entities
        if entity.label in TYPES and not entity.fragments
    ]
    kept = [one for one in mentions if not starts.isdisjoint(range(one.start, one.end))]
    names = [name for one in kept if one.label == "PER" for name in own_name(one, document, starts)]
    # Of "[[Oslo] , which ...]", two mentions may be left on one span. The inner gives the type.
    by_span = {(one.start, one.end): one for one in [*names, *kept]}
    return replace(document, entities=list(by_span.values()), words=[], tags={}, meta={})


def lines_with_names(book: Document) -> Iterator[Document]:
    lines = (excerpt(book, *line.span()) for line in re.finditer(".+", book.text))
    return (line for line in lines if line.entities)


def main(data: Path, out: Path) -> None:
    for name in ("gum", "litbank"):
        splits = {split: list(nestner.read(data / name / split)) for split in SPLITS}
        texts = (document.text for document in splits["train"])
        lower_case = Counter(
            word for text in texts for word in WORD.findall(text) if word.islower()
        )
        for split, documents in splits.items():
            converted = [mapped(document, lower_case) for document in documents]
            if (name, split) == ("litbank", "train"):
                # Whole, the old novels would outweigh GUM's news by over two to one.
                converted = [line for book in converted for line in lines_with_names(book)]
            nestner.write(converted, out / split / f"{name}.jsonl")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
