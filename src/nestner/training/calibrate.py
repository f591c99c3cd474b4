"""Chooses the filter's cut and the decision threshold on dev."""

from collections.abc import Sequence
from dataclasses import replace

from nestner.codecs.arrays import Backend
from nestner.codecs.span import SpanCodec, SpanSpec
from nestner.document import Document
from nestner.recognizer import Proposal, propose
from nestner.scoring import Evaluation, evaluate
from nestner.training.gold import align

# However easy dev is, a span with this filter score (a probability of 0.27) is classified.
_HIGHEST_CUT = -1.0
# Ties go to the first, so a small dev set leaves the threshold near a half.
_THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35)


def calibrate(
    spec: SpanSpec, backend: Backend, dev: Sequence[Document], *, lowest_cut: float
) -> tuple[SpanSpec, Evaluation]:
    """`spec` with both chosen, and its dev scores. The network runs once.

    The classifier has not been trained on spans below `lowest_cut`, so the cut goes no lower.
    """
    config = spec.config
    cut = min(lowest_cut, _HIGHEST_CUT)
    proposals = propose(SpanCodec(spec.model_copy(update={"filter_cut": cut})), backend, dev)

    scores = sorted(score for proposal in proposals for score in _gold_filter_scores(proposal))
    if n_lost := int((1 - config.filter_recall) * len(scores)):
        cut = min(scores[n_lost - 1], _HIGHEST_CUT)
    proposals = [
        replace(one, candidates=[span for span in one.candidates if span.filter_score >= cut])
        for one in proposals
    ]

    evaluations = {
        threshold: evaluate(
            dev, [one.annotate(threshold=threshold, overlap=spec.overlap) for one in proposals]
        )
        for threshold in ([config.threshold] if config.threshold else _THRESHOLDS)
    }
    best = max(evaluations, key=lambda threshold: evaluations[threshold].f1)
    return spec.model_copy(update={"filter_cut": cut, "threshold": best}), evaluations[best]


def _gold_filter_scores(proposal: Proposal) -> list[float]:
    scores = {(span.start, span.end): span.filter_score for span in proposal.candidates}
    gold = {(span.start, span.end) for span in align(proposal.document).spans}
    return [scores[extent] for extent in gold & scores.keys()]
