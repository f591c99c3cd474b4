"""From probabilities to entities: agreement, and the choices made on dev."""

import numpy as np
import pytest
from support import found, marked

from nestner import folder
from nestner.codecs.scored import ScoredSpans
from nestner.training.calibrate import calibrate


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
    spec = spec.model_copy(
        update={"config": spec.config.model_copy(update={"filter_recall": 0.75})}
    )
    dev = [marked("[PER a] [PER b] [PER c] [PER d] [PER e] [PER f] [PER g] [PER h] i")]
    probabilities = np.zeros((9, len(spec.classes)))
    probabilities[:, spec.classes.index(("PER",))] = [0.42] * 8 + [0.37]

    def backend(arrays):
        return {
            "spans": np.array([[0, word, 0] for word in range(9)]),
            "filter_scores": np.array([-5, -4, -3, 0, 0, 0, 0, 0, 0]).reshape(1, 9, 1),
            "probabilities": probabilities,
        }

    chosen, [tagged] = calibrate(spec, backend, dev, lowest_cut=-9)
    assert (chosen.filter_cut, chosen.threshold, chosen.agreement) == (-3, 0.4, 0)
    assert found(tagged) == [(word, "PER") for word in "cdefgh"]
