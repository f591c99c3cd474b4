"""Why a model found an entity, or did not."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from nestner.analysis.context import in_context
from nestner.analysis.occlusion import Node, telling_nodes
from nestner.analysis.probe import Probed, Query, distances, mentions, probe
from nestner.codecs.arrays import Array
from nestner.codecs.span import SpanSpec
from nestner.decode import Candidate, decode
from nestner.document import Document, Span
from nestner.errors import NestnerError
from nestner.recognizer import Model, Proposal

Outcome = Literal[
    "found", "not_whole_words", "too_wide", "crosses_sentences", "filtered", "no_entity", "beaten"
]

_N_EXAMPLES = 3


@dataclass(frozen=True)
class Example:
    """An annotated mention, and its distance from the span."""

    text: str
    label: str
    distance: float
    context: str
    place: str


@dataclass(frozen=True)
class Explanation:
    start: int
    end: int
    text: str
    outcome: Outcome
    reason: str
    #: If it was found.
    label: str | None = None
    score: float | None = None
    #: The network's own, for each type, likeliest first. Empty if it was never classified.
    probabilities: dict[str, float] = field(default_factory=dict)
    runner_up: str | None = None
    #: To each type's prototype, nearest first.
    distances: dict[str, float] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)


def explain(
    model: Model, text: str, *, span: Span | None = None, examples: Iterable[Document] | None = None
) -> list[Explanation]:
    """For each entity of `text`, or for the characters `span` alone."""
    is_span_model = isinstance(model.spec, SpanSpec)
    if examples is not None and not is_span_model:
        raise NestnerError(
            "A word graph has no vectors for mentions, so it cannot find similar ones. "
            "Leave out --examples, or use a span model."
        )
    if span and not 0 <= span[0] < span[1] <= len(text):
        raise NestnerError(
            f"The span {span[0]}:{span[1]} does not fit a text of {len(text)} characters. "
            "Count code points from 0, end exclusive."
        )
    [proposal] = model.proposals([text])
    judge = _Judge(model, proposal)
    if span:
        explained = judge.asked(*span)
    else:
        explained = [(one[:2], judge.found(one)) for one in sorted(judge.chosen, key=_outer_first)]
    if not is_span_model:
        windows = list(model.codec.windows(proposal.document, proposal.words))
        return [
            replace(one, nodes=telling_nodes(model, proposal, windows, extent, label))
            if extent and (label := one.label or next(iter(one.probabilities), None))
            else one
            for extent, one in explained
        ]
    extents = {extent for extent, _ in explained if extent}
    [probed] = probe(model, [Query(proposal.document, proposal.words, extents)])
    similar = _similar(model, probed, examples or [])
    return [
        replace(one, distances=_to_prototypes(model, probed[extent]), examples=similar[extent])
        if extent in probed
        else one
        for extent, one in explained
    ]


class _Judge:
    """Retraces the steps from a text's spans to its entities."""

    def __init__(self, model: Model, proposal: Proposal) -> None:
        self._model, self._spec, self._proposal = model, model.spec, proposal
        self.chosen = proposal.choose(model.spec)
        self._likelihoods = proposal.likelihoods(model.spec)

    def found(self, span: Candidate) -> Explanation:
        reason = f"It passes the threshold of {self._spec.threshold:.2f}."
        score = float(self._spec.calibration(span.score))
        return replace(self._explained(span[:2], "found", reason, span.label), score=score)

    def asked(self, start: int, end: int) -> list[tuple[Span | None, Explanation]]:
        words, text = self._proposal.words, self._proposal.document.text[start:end]
        extent = first, last = words.index(start), words.index(end)
        if first == last or (words.starts[first], words.ends[last - 1]) != (start, end):
            reason = "An entity starts and ends with a whole word, and this span does not."
            return [(None, Explanation(start, end, text, "not_whole_words", reason))]
        if same := [span for span in self.chosen if span[:2] == extent]:
            return [(extent, self.found(span)) for span in same]
        return [(extent, self._explained(extent, *self._why_not(extent)))]

    def _why_not(self, extent: Span) -> tuple[Outcome, str]:
        spec, document, words = self._spec, self._proposal.document, self._proposal.words
        first, last = extent
        if last - first > spec.max_width:
            return (
                "too_wide",
                f"It has {last - first} words, and the model's limit is {spec.max_width}.",
            )
        if any(first < end < last for _, end in self._model.codec.sentences(document, words)):
            return "crosses_sentences", "It crosses the end of a sentence."
        if extent not in self._likelihoods and isinstance(spec, SpanSpec):
            [probed] = probe(self._model, [Query(document, words, [extent])])
            score = probed[extent].filter_score
            return (
                "filtered",
                f"The filter gives it {score:.2f}, under its cut of {spec.filter_cut:.2f}.",
            )
        for rival in self.chosen if extent in self._likelihoods and self._passes(extent) else []:
            if len(decode([rival, Candidate(first, last, "", 0)], spec.overlap)) == 1:
                start, end = self._proposal.offsets(rival)
                return "beaten", (
                    f"It overlaps {rival.label} {document.text[start:end]!r} at {start}:{end}, "
                    f"which scores higher, and overlap={spec.overlap} allows only one."
                )
        return (
            "no_entity",
            f"No type, or set of types, reaches the threshold of {spec.threshold:.2f}.",
        )

    def _passes(self, extent: Span) -> bool:
        spans = self._proposal.spans.agreeing(self._proposal.words.forms, self._spec.agreement)
        own = spans[(spans.extents == extent).all(axis=1)]
        return any(own.candidates(self._spec.classes, self._spec.threshold))

    def _explained(
        self, extent: Span, outcome: Outcome, reason: str, label: str | None = None
    ) -> Explanation:
        start, end = self._proposal.offsets(Candidate(*extent, "", 0))
        row = self._likelihoods.get(extent)
        probabilities = {} if row is None else _by_label(self._spec.labels, row, order=-row)
        others = [name for name, share in probabilities.items() if name != label and share]
        runner_up = others[0] if label and others else None
        text = self._proposal.document.text[start:end]
        return Explanation(start, end, text, outcome, reason, label, None, probabilities, runner_up)


def _outer_first(span: Candidate) -> tuple[int, int, str]:
    return span.start, -span.end, span.label


def _by_label(labels: list[str], values: Array, *, order: Array) -> dict[str, float]:
    return {labels[index]: round(float(values[index]), 4) for index in order.argsort(kind="stable")}


def _to_prototypes(model: Model, probed: Probed) -> dict[str, float]:
    assert isinstance(model.spec, SpanSpec)
    if (prototypes := model.spec.prototypes) is None:
        return {}
    own = distances(probed.vector, prototypes)
    return _by_label(model.spec.labels, own, order=own)


def _similar(
    model: Model, probed: dict[Span, Probed], examples: Iterable[Document]
) -> dict[Span, list[Example]]:
    """For each span, the nearest mentions that differ in their text or label."""
    nearest: list[list[Example]] = [[] for _ in probed]
    vectors = np.array([one.vector for one in probed.values()])
    bars = np.full(len(probed), np.inf)
    for document, entity, vector in mentions(model, examples if probed else []):
        own = distances(vector, vectors).astype(float).round(4)
        for row in np.flatnonzero(own < bars):
            context = in_context(document.text, entity.start, entity.end)
            place = entity.place or document.place
            example = Example(entity.text, entity.label, float(own[row]), context, place)
            best: dict[tuple[str, str], Example] = {}
            for one in sorted([*nearest[row], example], key=lambda one: one.distance):
                best.setdefault((one.text, one.label), one)
            nearest[row] = list(best.values())[:_N_EXAMPLES]
            if len(nearest[row]) == _N_EXAMPLES:
                bars[row] = nearest[row][-1].distance
    return dict(zip(probed, nearest, strict=True))
