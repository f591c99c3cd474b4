"""GENIA's own XML: nested `<cons>` elements, labelled by `sem`, in the sentences of articles."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from nestner.document import Document, Entity
from nestner.formats.markup import Markup
from nestner.formats.source import Source

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

# What follows an operator in a coordination, such as "(AND G#cell_type G#cell_type)".
_COORDINATED = re.compile(r"\s([^\s()]+)")


def read(source: Source) -> Iterator[Document]:
    markup = Markup(source)
    for article in markup.records("article"):
        place = markup.place(article)
        with source.record(place):
            texts, sentences, offset = [], [], 0
            entities: list[Entity] = []
            for sentence in article.iter("sentence"):
                if text := "".join(sentence.itertext()):  # type: ignore[arg-type]
                    texts.append(text)
                    sentences.append((offset, _walk(sentence, offset, entities, markup)))
                    offset += len(text) + 1
            id = (article.findtext(".//bibliomisc") or "").strip() or None
            yield source.document("\n".join(texts), entities, id, sentences=sentences, place=place)


def _walk(element: "Element", start: int, entities: list[Entity], markup: Markup) -> int:
    """Add the entities in `element`, whose text begins at `start`, and give where it ends."""
    end = start + len(element.text or "")
    for child in element:
        end = _walk(child, end, entities, markup) + len(child.tail or "")
    # The parts of a coordination have no `sem`. The whole is one mention of their type.
    if element.tag == "cons" and (sem := element.get("sem")):
        labels = dict.fromkeys(_COORDINATED.findall(sem)) if sem.startswith("(") else [sem]
        entities += [Entity(start, end, label, place=markup.place(element)) for label in labels]
    return end
