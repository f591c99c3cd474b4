"""Pairs predicted documents and entities with gold ones."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from nestner.document import Document, Entity, distinct, nested
from nestner.errors import NestnerError

Match = Literal["exact", "overlap"]
Verdict = Literal["correct", "wrong_boundary", "wrong_type", "missed", "spurious"]


class Mention(NamedTuple):
    entity: Entity
    is_nested: bool


class Outcome(NamedTuple):
    """Each gold and each predicted entity is in exactly one outcome."""

    verdict: Verdict
    gold: Mention | None
    predicted: Mention | None


def pair_documents(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """By id if both sides have the same distinct ids, and otherwise in order."""
    if len(gold) != len(predicted):
        raise NestnerError(
            f"There are {len(gold)} gold documents and {len(predicted)} predicted ones. "
            "Give one prediction for each document, even if it has no entities."
        )
    by_id = {document.id: document for document in predicted}
    if len(by_id) == len(gold) and by_id.keys() == {document.id for document in gold}:
        predicted = [by_id[document.id] for document in gold]
    pairs = list(zip(gold, predicted, strict=True))
    for number, (truth, guess) in enumerate(pairs, start=1):
        if truth.text.rstrip() != guess.text.rstrip():
            raise NestnerError(
                f"{guess.place or f'Predicted document {number}'}: The text is not that of "
                f"{truth.place or 'its gold document'}. Tag the gold file itself, and keep the "
                "order or the ids."
            )
    return pairs


def judge(gold: Document, predicted: Document, match: Match) -> list[Outcome]:
    """Pair the entities one to one: first the right ones, then the near misses."""
    truths, guesses = _mentions(gold), _mentions(predicted)
    overlaps = sorted(_overlaps(truths, guesses))
    stages: list[tuple[Verdict, Callable[[Entity, Entity], bool]]] = [
        ("correct", lambda a, b: a.spans == b.spans and a.label == b.label),
        ("wrong_type", lambda a, b: a.spans == b.spans),
        ("wrong_boundary", lambda a, b: a.label == b.label),
    ]
    if match == "overlap":
        stages[1:] = [
            ("correct", lambda a, b: a.label == b.label),
            ("wrong_type", lambda a, b: True),
        ]
    outcomes = []
    for verdict, fits in stages:
        for _, i, j in overlaps:
            if i in truths and j in guesses and fits(truths[i].entity, guesses[j].entity):
                outcomes.append(Outcome(verdict, truths.pop(i), guesses.pop(j)))
    outcomes += [Outcome("missed", truth, None) for truth in truths.values()]
    outcomes += [Outcome("spurious", None, guess) for guess in guesses.values()]
    return outcomes


def _mentions(document: Document) -> dict[int, Mention]:
    entities = distinct(document.entities)
    return dict(enumerate(map(Mention, entities, nested(entities))))


def _overlaps(
    truths: dict[int, Mention], guesses: dict[int, Mention]
) -> Iterator[tuple[float, int, int]]:
    """For each gold and predicted pair that share a character, how far apart they are."""
    starting_in_guess = ((i, j) for j, i in _starting_inside(guesses, truths))
    for i, j in {*_starting_inside(truths, guesses), *starting_in_guess}:
        truth, guess = truths[i].entity, guesses[j].entity
        shared = sum(
            max(min(end, other_end) - max(start, other_start), 0)
            for start, end in truth.spans
            for other_start, other_end in guess.spans
        )
        if shared:
            total = sum(end - start for start, end in (*truth.spans, *guess.spans))
            yield 1 - shared / (total - shared), i, j


def _starting_inside(
    outer: dict[int, Mention], inner: dict[int, Mention]
) -> Iterator[tuple[int, int]]:
    starts = [mention.entity.start for mention in inner.values()]
    for i, (entity, _) in outer.items():
        for j in range(bisect_left(starts, entity.start), bisect_left(starts, entity.end)):
            yield i, j
