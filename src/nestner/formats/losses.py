"""Counts, by description, what a format cannot hold."""

from collections import Counter
from typing import Any, Literal

from nestner.document import Document, Entity

Extra = Literal["id", "meta", "words", "scores", "entity meta"]


def count_extras(document: Document, losses: Counter[str], *lost: Extra) -> None:
    entities = document.entities
    extras: dict[Extra, tuple[str, int]] = {
        "id": ("document ids", document.id is not None),
        "meta": ("the meta of documents", bool(document.meta)),
        "words": (
            "the words, sentences and tags of documents",
            bool(document.words or document.sentences),
        ),
        "scores": ("the scores of entities", sum(one.score is not None for one in entities)),
        "entity meta": ("the meta of entities", sum(bool(one.meta) for one in entities)),
    }
    for name in lost:
        description, count = extras[name]
        losses[description] += count


def continuous(document: Document, losses: Counter[str]) -> list[Entity]:
    entities = [entity for entity in document.entities if not entity.fragments]
    losses["discontinuous entities, which are left out"] += len(document.entities) - len(entities)
    return entities


def flat_fields(document: Document, losses: Counter[str]) -> dict[str, Any]:
    """The document's meta, under names that can stand beside its own fields."""
    fields = {}
    for name, value in document.meta.items():
        free = str(name)
        while free.strip().lower() in {"id", "text", "entities"} or (
            free != name and free in document.meta
        ):
            free = f"_{free}"
        losses["meta under the names id, text and entities, which get a _"] += free != name
        fields[free] = value
    return fields
