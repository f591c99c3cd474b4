"""Platt scaling: a line, in log odds, from a network's score to the chance that it is right."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from nestner.codecs.arrays import Array

# Scores have four decimals.
_EDGE = 5e-5
# Holds the line near the identity when dev has only a few entities.
_PRIOR_WEIGHT = 2.0
_N_STEPS = 500
_LEAST_SLOPE = 0.05


class Calibration(BaseModel, frozen=True):
    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, scores: ArrayLike) -> Array:
        return _sigmoid(self.slope * _log_odds(scores) + self.shift).round(4)


def fit_calibration(scores: ArrayLike, is_correct: ArrayLike) -> Calibration:
    """The likeliest line. It always rises, so entities keep their order."""
    log_odds = _log_odds(scores)
    inputs = np.stack([log_odds, np.ones_like(log_odds)], axis=1)
    line = identity = np.array([1.0, 0.0])
    # A bound on the curvature, with which no step can overshoot.
    step = np.linalg.inv(inputs.T @ inputs / 4 + _PRIOR_WEIGHT * np.eye(2))
    for _ in range(_N_STEPS):
        errors = _sigmoid(inputs @ line) - np.asarray(is_correct, float)
        line = line - step @ (inputs.T @ errors + _PRIOR_WEIGHT * (line - identity))
        line[0] = max(line[0], _LEAST_SLOPE)
    return Calibration(slope=line[0].round(4), shift=line[1].round(4))


def _log_odds(scores: ArrayLike) -> Array:
    clipped = np.asarray(scores, float).clip(_EDGE, 1 - _EDGE)
    return np.asarray(np.log(clipped / (1 - clipped)))


def _sigmoid(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
