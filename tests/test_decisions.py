"""From probabilities to entities: agreement, and the choices made on dev."""

import numpy as np
import pytest
from support import found, marked

from nestner import folder
from nestner.codecs.scored import ScoredSpans
from nestner.codecs.span import SpanCodec
from nestner.recognizer import propose
from nestner.training.calibrate import calibrate
from nestner.training.span.trainee import highest_cut


def test_equal_spans_move_towards_their_mean():
    spans = ScoredSpans(
        extents=np.array([[0, 1], [1, 2], [2, 3]]),
        probabilities=np.array([[0.0, 1.0], [0.7, 0.3], [0.6, 0.4]]),
        filter_scores=np.zeros(3),
    )
    agreed = spans.agreeing(["Peru", "Lima", "PERU"], 0.5)
    assert agreed.probabilities[:, 1] == pytest.approx([0.85, 0.3, 0.55])


def test_dev_chooses_the_cut_for_recall_and_the_threshold_for_f1(model):
    spec = folder.read_spec(model)
    dev = [marked("[PER a] [PER b] [PER c] [PER d] [PER e] [PER f] [PER g] [PER h] i")]
    probabilities = np.zeros((9, len(spec.classes)))
    probabilities[:, spec.classes.index(("PER",))] = [0.42] * 8 + [0.37]

    def backend(arrays):
        return {
            "spans": np.array([[0, word, 0] for word in range(9)]),
            "filter_scores": np.array([-5, -4, -3, 0, 0, 0, 0, 0, 0]).reshape(1, 9, 1),
            "probabilities": probabilities,
        }

    [proposal] = propose(SpanCodec(spec), backend, dev)
    assert highest_cut([proposal], recall=0.75, lowest=-9) == -3
    chosen, scores = calibrate(spec, [proposal])
    assert (chosen.threshold, chosen.agreement, scores.f1) == (0.4, 0, 1)
    assert found(proposal.annotate(chosen)) == [(word, "PER") for word in "abcdefgh"]
