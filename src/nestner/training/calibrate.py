"""Chooses the agreement, the decision threshold and the calibration on dev."""

from collections.abc import Sequence

import numpy as np

from nestner.codecs.base import Spec
from nestner.codecs.calibration import fit_calibration
from nestner.recognizer import Proposal
from nestner.scoring import Scores, micro_scores

# Ties go to the first, so a small dev set leaves the threshold near a half.
_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.3)
_AGREEMENTS = (0.0, 0.5)


def calibrate(spec: Spec, proposals: Sequence[Proposal]) -> tuple[Spec, Scores]:
    """`spec` with all three chosen, and its scores on the proposals' documents."""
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
            kept = np.array([pair for pair in judged if pair[0] >= threshold]).reshape(-1, 2)
            scores = micro_scores(n_gold, len(kept), int(kept[:, 1].sum()))
            trials.append((scores, kept, {"agreement": agreement, "threshold": threshold}))
    scores, kept, choices = max(trials, key=lambda trial: trial[0].f1)
    return spec.model_copy(update={**choices, "calibration": fit_calibration(*kept.T)}), scores
