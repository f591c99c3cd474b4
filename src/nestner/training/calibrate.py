"""Chooses the agreement and the decision threshold on dev."""

from collections.abc import Sequence

from nestner.codecs.base import Spec
from nestner.recognizer import Proposal
from nestner.scoring import Scores, micro_scores

# Ties go to the first, so a small dev set leaves the threshold near a half.
_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.3)
_AGREEMENTS = (0.0, 0.5)


def calibrate(spec: Spec, proposals: Sequence[Proposal]) -> tuple[Spec, Scores]:
    """`spec` with both chosen, and its scores on the proposals' documents."""
    config = spec.config
    thresholds = _THRESHOLDS if config.threshold is None else [config.threshold]
    golds = [{(e.spans, e.label) for e in one.document.entities} for one in proposals]
    n_gold = sum(map(len, golds))
    trials = []
    for agreement in _AGREEMENTS if config.agreement is None else [config.agreement]:
        loosest = spec.model_copy(update={"agreement": agreement, "threshold": min(thresholds)})
        judged = [
            (span.score, ((proposal.offsets(span),), span.label) in gold)
            for proposal, gold in zip(proposals, golds, strict=True)
            for span in proposal.choose(loosest)
        ]
        for threshold in thresholds:
            kept = [is_correct for score, is_correct in judged if score >= threshold]
            chosen = loosest.model_copy(update={"threshold": threshold})
            trials.append((chosen, micro_scores(n_gold, len(kept), sum(kept))))
    return max(trials, key=lambda trial: trial[1].f1)
