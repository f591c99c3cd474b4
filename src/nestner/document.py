"""Documents and their entities. Every offset counts code points of the text, end exclusive."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nestner.errors import NestnerError

Span = tuple[int, int]

# How far from its offsets an error looks for an entity's text.
_NEAR = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Entity:
    """A labelled stretch of a document's text. The document fills in `text`."""

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = field(default=None, compare=False)
    meta: dict[str, Any] = field(default_factory=dict, hash=False, kw_only=True)
    #: The parts of a discontinuous entity; otherwise empty.
    fragments: tuple[Span, ...] = field(default=(), kw_only=True)
    #: The file and line that it was read from, for messages.
    place: str = field(default="", compare=False, repr=False, kw_only=True)

    @property
    def spans(self) -> tuple[Span, ...]:
        """The stretches that it covers: one, unless it is discontinuous."""
        return self.fragments or ((self.start, self.end),)


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its entities, ordered by start, the longer first, without repeats."""

    text: str
    entities: list[Entity] = field(default_factory=list)
    id: str | int | None = None
    meta: dict[str, Any] = field(default_factory=dict, kw_only=True)
    #: The words and sentences that the corpus came with, if any.
    words: list[Span] = field(default_factory=list, repr=False, kw_only=True)
    sentences: list[Span] = field(default_factory=list, repr=False, kw_only=True)
    #: Columns of one tag for each of `words`, by name, such as "pos".
    tags: dict[str, list[str]] = field(default_factory=dict, repr=False, kw_only=True)
    #: The file and line that it was read from, for messages.
    place: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise NestnerError(f"A text must be a str, not {type(self.text).__name__}.")
        if broken := _SURROGATE.search(self.text):
            raise NestnerError(
                f"The text has half a character (a lone surrogate) at offset {broken.start()}. "
                "Decode it again from its source."
            )
        _check_spans("word", self.words, len(self.text))
        _check_spans("sentence", self.sentences, len(self.text))
        for name, column in self.tags.items():
            if len(column) != len(self.words):
                raise NestnerError(
                    f"There are {len(column)} {name!r} tags for {len(self.words)} words. "
                    "Give one for each word."
                )
        if not all(isinstance(entity, Entity) for entity in self.entities):
            raise NestnerError("Give each entity as nestner.Entity(start, end, label).")
        entities = dict.fromkeys(anchored(entity, self.text) for entity in self.entities)
        ordered = sorted(entities, key=lambda entity: (entity.start, -entity.end, entity.label))
        object.__setattr__(self, "entities", ordered)

    def _repr_html_(self) -> str:
        """For Jupyter."""
        from nestner import bands

        no_maths = "tex2jax_ignore mathjax_ignore"  # Or "$5 to $10" would be typeset.
        return f'<style>{bands.style()}</style><div class="{no_maths}">{bands.draw(self)}</div>'


def anchored(entity: Entity, text: str) -> Entity:
    """`entity` with its text filled in, once its offsets are known to fit `text`."""
    is_plain = not entity.fragments and 0 <= entity.start < entity.end <= len(text)
    if is_plain and entity.text == text[entity.start : entity.end] and entity.label.strip():
        return entity
    _check_spans("entity", [(entity.start, entity.end)], len(text))
    _check_spans("fragment", entity.fragments, len(text))
    if not entity.label.strip():
        raise NestnerError(f"{_name(entity)} has an empty label. Give it one.")
    if (entity.spans[0][0], entity.spans[-1][1]) != (entity.start, entity.end):
        raise NestnerError(
            f"{_name(entity)} must start with its first fragment and end with its last."
        )
    covered = _covered(entity, text)
    if not fits(entity, text):
        raise NestnerError(
            f"{_name(entity)} is given as {entity.text!r}, but the text there is {covered!r}. "
            + _hint(entity, text)
        )
    fragments = entity.fragments if len(entity.fragments) > 1 else ()
    return replace(entity, text=covered, fragments=fragments)


def fits(entity: Entity, text: str) -> bool:
    """Whether its offsets lie in `text`, and hold any text that it came with, spacing aside."""
    return 0 <= entity.start < entity.end <= len(text) and (
        not entity.text or entity.text.split() == _covered(entity, text).split()
    )


def at_least(min_score: float, document: Document) -> Document:
    """`document` without the entities that score lower."""
    kept = [one for one in document.entities if (one.score or 0) >= min_score]
    return document if len(kept) == len(document.entities) else replace(document, entities=kept)


def distinct(entities: Iterable[Entity]) -> list[Entity]:
    """One entity for each extent and label, whatever else tells them apart."""
    return list({(entity.spans, entity.label): entity for entity in entities}.values())


def nested(entities: Sequence[Entity]) -> list[bool]:
    """For entities in a document's order, whether each holds another or lies inside one."""
    flags = [False] * len(entities)
    furthest_end = 0
    for index, entity in enumerate(entities):
        flags[index] = entity.end <= furthest_end
        furthest_end = max(furthest_end, entity.end)
    nearest_end = furthest_end + 1
    for index, entity in reversed(list(enumerate(entities))):
        flags[index] |= nearest_end <= entity.end
        nearest_end = min(nearest_end, entity.end)
    return flags


def _name(entity: Entity) -> str:
    return f"The entity at {entity.start}-{entity.end}"


def _covered(entity: Entity, text: str) -> str:
    return " ".join(text[start:end] for start, end in entity.spans)


def _hint(entity: Entity, text: str) -> str:
    for shift in sorted(range(-_NEAR, _NEAR), key=abs):
        if entity.start + shift >= 0 and text.startswith(entity.text, entity.start + shift):
            return f"That text starts at {entity.start + shift}. Mend the offsets."
    return "Offsets count code points from 0, end exclusive, and a CRLF counts as two."


def _check_spans(kind: str, spans: Iterable[Span], length: int) -> None:
    previous_end = 0
    for start, end in spans:
        if not 0 <= start < end <= length:
            raise NestnerError(
                f"The {kind} at {start}-{end} does not fit a text of {length} characters. "
                f"Offsets must satisfy 0 <= start < end <= {length}."
            )
        if start < previous_end:
            raise NestnerError(
                f"The {kind} at {start}-{end} starts before the previous one ends. "
                "List them in order, without overlap."
            )
        previous_end = end
