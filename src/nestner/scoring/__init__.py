"""Precision, recall and F1 of predicted entities, overall and by group."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import get_args

import numpy as np

from nestner.document import Entity
from nestner.errors import NestnerError, suggestion
from nestner.formats import Documents, gather
from nestner.scoring.matching import Match, Mention, Outcome, Verdict, judge, pair_documents
from nestner.scoring.reliability import calibration_error
from nestner.scoring.words import WordScores, word_scores

_N_RESAMPLES = 1000
#: Resampling fewer documents than this says nothing of the spread.
MIN_DOCUMENTS_FOR_INTERVAL = 5


@dataclass(frozen=True, slots=True)
class Scores:
    """Shares from 0 to 1, and the counts of entities behind them."""

    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int
    correct: int


@dataclass(frozen=True, slots=True)
class Evaluation(Scores):
    """The micro scores, and their breakdowns."""

    match: Match
    documents: int
    #: A 95% bootstrap interval over documents; None if there are too few.
    f1_interval: tuple[float, float] | None
    #: The mean over types of "precision", "recall" and "f1".
    macro: dict[str, float]
    by_type: dict[str, Scores]
    #: "nested" and "flat".
    by_nesting: dict[str, Scores]
    #: "seen" and "unseen"; empty unless the training data was given.
    by_novelty: dict[str, Scores]
    errors: dict[str, int]
    #: Single words, with "no entity" as a class. This does not compare with entity F1.
    word_level: WordScores
    #: The expected calibration error over ten bins; None unless every prediction has a score.
    calibration_error: float | None


def evaluate(
    gold: Documents, predicted: Documents, *, match: Match = "exact", train: Documents | None = None
) -> Evaluation:
    """Score `predicted` against `gold`. Each is documents, or paths to read them from."""
    if match not in get_args(Match):
        raise NestnerError(f"Unknown match {match!r}. {suggestion(match, get_args(Match))}")
    pairs = pair_documents(gather(gold), gather(predicted))
    by_document = [judge(truth, guess, match) for truth, guess in pairs]
    outcomes = [outcome for own in by_document for outcome in own]

    by_novelty = {}
    if train is not None:
        seen = {_spelling(entity) for document in gather(train) for entity in document.entities}
        by_novelty = _grouped(
            outcomes,
            lambda mention: "seen" if _spelling(mention.entity) in seen else "unseen",
            always=["seen", "unseen"],
        )
    by_type = dict(sorted(_grouped(outcomes, lambda mention: mention.entity.label).items()))
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    return Evaluation(
        **asdict(micro_scores(*_counts(outcomes))),
        match=match,
        documents=len(pairs),
        f1_interval=_interval(by_document),
        macro={
            name: fmean([getattr(scores, name) for scores in by_type.values()] or [0])
            for name in ("precision", "recall", "f1")
        },
        by_type=by_type,
        by_nesting=_grouped(
            outcomes,
            lambda mention: "nested" if mention.is_nested else "flat",
            always=["nested", "flat"],
        ),
        by_novelty=by_novelty,
        errors={name: verdicts[name] for name in get_args(Verdict) if name != "correct"},
        word_level=word_scores(pairs),
        calibration_error=calibration_error(outcomes),
    )


def _spelling(entity: Entity) -> str:
    return "".join(entity.text.split())


def _counts(outcomes: Sequence[Outcome]) -> tuple[int, int, int]:
    return (
        sum(outcome.gold is not None for outcome in outcomes),
        sum(outcome.predicted is not None for outcome in outcomes),
        sum(outcome.verdict == "correct" for outcome in outcomes),
    )


def micro_scores(gold: int, predicted: int, correct: int) -> Scores:
    f1 = 2 * correct / max(gold + predicted, 1)
    return Scores(correct / max(predicted, 1), correct / max(gold, 1), f1, gold, predicted, correct)


def _grouped(
    outcomes: Iterable[Outcome], group_of: Callable[[Mention], str], always: Iterable[str] = ()
) -> dict[str, Scores]:
    """A correct prediction counts in its gold entity's group, and a wrong one in its own."""
    groups: dict[str, list[Outcome]] = defaultdict(list, {name: [] for name in always})
    for verdict, gold, predicted in outcomes:
        if gold:
            groups[group_of(gold)].append(
                Outcome(verdict, gold, predicted if verdict == "correct" else None)
            )
        if predicted and verdict != "correct":
            groups[group_of(predicted)].append(Outcome(verdict, None, predicted))
    return {name: micro_scores(*_counts(own)) for name, own in groups.items()}


def _interval(by_document: Sequence[Sequence[Outcome]]) -> tuple[float, float] | None:
    if len(by_document) < MIN_DOCUMENTS_FOR_INTERVAL:
        return None
    counts = np.array([_counts(outcomes) for outcomes in by_document])
    random = np.random.default_rng(0)
    resampled = (
        counts[random.integers(len(counts), size=len(counts))] for _ in range(_N_RESAMPLES)
    )
    low, high = np.quantile(
        [micro_scores(*rows.sum(axis=0)).f1 for rows in resampled], [0.025, 0.975]
    )
    return float(low), float(high)
