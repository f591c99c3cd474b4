"""Chooses the filter's cut, the agreement and the decision threshold on dev."""

from collections.abc import Sequence
from dataclasses import replace

from nestner.codecs.arrays import Backend
from nestner.codecs.span import SpanCodec, SpanSpec
from nestner.document import Document
from nestner.recognizer import Proposal, propose
from nestner.scoring import micro_scores
from nestner.training.gold import align

# However easy dev is, a span with this filter score (a probability of 0.27) is classified.
_HIGHEST_CUT = -1.0
# Ties go to the first, so a small dev set leaves the threshold near a half.
_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35)
_AGREEMENTS = (0.0, 0.5)


def calibrate(
    spec: SpanSpec, backend: Backend, dev: Sequence[Document], *, lowest_cut: float
) -> tuple[SpanSpec, list[Document]]:
    """`spec` with all three chosen, and dev as it then tags it. The network runs once.

    The classifier has not been trained on spans below `lowest_cut`, so the cut goes no lower.
    """
    config = spec.config
    cut = min(lowest_cut, _HIGHEST_CUT)
    proposals = propose(SpanCodec(spec.model_copy(update={"filter_cut": cut})), backend, dev)

    scores = sorted(score for proposal in proposals for score in _gold_filter_scores(proposal))
    if n_lost := int((1 - config.filter_recall) * len(scores)):
        cut = min(scores[n_lost], _HIGHEST_CUT)
    proposals = [replace(one, spans=one.spans[one.spans.filter_scores >= cut]) for one in proposals]

    choices = (
        spec.model_copy(update={"filter_cut": cut, "agreement": agreement, "threshold": threshold})
        for agreement in (_AGREEMENTS if config.agreement is None else [config.agreement])
        for threshold in (_THRESHOLDS if config.threshold is None else [config.threshold])
    )
    trials = ((one, [proposal.annotate(one) for proposal in proposals]) for one in choices)
    return max(trials, key=lambda trial: micro_scores(dev, trial[1]).f1)


def _gold_filter_scores(proposal: Proposal) -> list[float]:
    gold = {(span.start, span.end) for span in align(proposal.document).spans}
    scored = zip(
        proposal.spans.extents.tolist(), proposal.spans.filter_scores.tolist(), strict=True
    )
    return [score for (start, end), score in scored if (start, end) in gold]
