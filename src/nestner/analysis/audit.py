"""Finds the annotations that a model most firmly disagrees with."""

import logging
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from nestner.analysis.context import in_context
from nestner.analysis.probe import Query, probe
from nestner.codecs.span import SpanSpec
from nestner.document import Document, Entity, Span
from nestner.recognizer import Model, Proposal
from nestner.scoring.matching import Verdict, judge
from nestner.training.gold import align, label_sets, unreachable

logger = logging.getLogger(__name__)

Kind = Literal["wrong_type", "wrong_boundary", "missed", "spurious"]

# Here the annotation is on trial, so what the model adds, the annotation missed.
_KINDS: dict[Verdict, Kind] = {
    "wrong_type": "wrong_type",
    "wrong_boundary": "wrong_boundary",
    "spurious": "missed",
    "missed": "spurious",
}
# The log odds that score a half, and how many more score about 0.9.
_MIDDLE, _SCALE = 4.0, 4.0
# The log odds of a span that a word graph did not even score.
_UNSCORED = -3.5
_SUREST = 1e-7


@dataclass(frozen=True)
class Suggestion:
    start: int
    end: int
    label: str
    text: str


@dataclass(frozen=True)
class Suspect:
    id: str | int | None
    #: Of the annotation in doubt, or of the entity that it missed.
    start: int
    end: int
    kind: Kind
    #: Orders the suspects. It is not calibrated.
    score: float
    text: str
    label: str | None
    #: None for a spurious annotation, which should go.
    suggestion: Suggestion | None
    context: str
    place: str


def suspects(
    model: Model, documents: Iterable[Document], *, types: Collection[str]
) -> Iterator[Suspect]:
    """`types` are those that the corpus marks. It has not missed any other."""
    n_unjudged, classes = 0, set(model.spec.classes)
    unknown: dict[str, str] = {}
    if unmarked := set(model.spec.labels).difference(types):
        logger.warning("The files have no %s, so none is missed.", " or ".join(sorted(unmarked)))
    for proposal in model.proposals(documents):
        document, aligned = proposal.document, align(proposal.document)
        beyond = {miss.entity for miss in unreachable(aligned, model.codec)}
        labels = label_sets(aligned.spans)
        beyond |= {one for span, one in aligned.spans.items() if labels[span[:2]] not in classes}
        for one in document.entities:
            if one.label not in model.spec.labels:
                unknown.setdefault(one.label, one.place)
        n_unjudged += len(beyond)
        disputes = [
            (_KINDS[verdict], gold and gold.entity, guess and guess.entity)
            for verdict, gold, guess in judge(document, proposal.annotate(model.spec), "exact")
            if verdict != "correct" and not (gold and gold.entity in beyond)
            if gold or (guess and guess.entity.label in types)
        ]
        entities = [entity for _, *pair in disputes for entity in pair if entity]
        log_odds = _log_odds(model, proposal, entities)
        for kind, given, proposed in disputes:
            changes = [sign * log_odds[one] for sign, one in [(-1, given), (1, proposed)] if one]
            yield _suspect(document, kind, given, proposed, sum(changes))
    for label, place in unknown.items():
        logger.warning("%s: The model lacks the type %r. Is it misspelt?", place, label)
    if n_unjudged:
        logger.warning(
            "%d entities are not judged: the model lacks their type or reach.", n_unjudged
        )


def moved(suspect: Suspect, offset: int) -> Suspect:
    """`suspect` of a passage, in the document where the passage starts at `offset`."""
    suggestion = suspect.suggestion and replace(
        suspect.suggestion,
        start=suspect.suggestion.start + offset,
        end=suspect.suggestion.end + offset,
    )
    return replace(
        suspect, start=suspect.start + offset, end=suspect.end + offset, suggestion=suggestion
    )


def _log_odds(model: Model, proposal: Proposal, entities: list[Entity]) -> dict[Entity, float]:
    """That each entity is one, by the model."""
    words, likelihoods = proposal.words, proposal.likelihoods(model.spec)
    extents = {entity: (words.index(entity.start), words.index(entity.end)) for entity in entities}
    unscored: dict[Span, float] = dict.fromkeys(extents.values() - likelihoods.keys(), _UNSCORED)
    if isinstance(model.spec, SpanSpec):
        [probed] = probe(model, [Query(proposal.document, words, unscored)])
        unscored |= {extent: one.filter_score for extent, one in probed.items()}
    log_odds = {}
    for entity, extent in extents.items():
        if extent in unscored:
            log_odds[entity] = unscored[extent]
        else:
            chance = float(likelihoods[extent][model.spec.labels.index(entity.label)])
            log_odds[entity] = math.log(max(chance, _SUREST) / max(1 - chance, _SUREST))
    return log_odds


def _suspect(
    document: Document, kind: Kind, given: Entity | None, proposed: Entity | None, log_odds: float
) -> Suspect:
    entity = given or proposed
    assert entity
    return Suspect(
        id=document.id,
        start=entity.start,
        end=entity.end,
        kind=kind,
        score=round((1 + math.tanh((log_odds - _MIDDLE) / _SCALE)) / 2, 6),
        text=entity.text,
        label=given.label if given else None,
        suggestion=Suggestion(proposed.start, proposed.end, proposed.label, proposed.text)
        if proposed
        else None,
        context=in_context(document.text, entity.start, entity.end),
        place=entity.place or document.place,
    )
