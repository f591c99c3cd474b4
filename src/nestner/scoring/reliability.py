"""Whether predictions are right as often as their scores say."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from nestner.scoring.matching import Outcome

_N_BINS = 10


class Bin(NamedTuple):
    mean_score: float
    share_correct: float
    size: int


def judged_scores(outcomes: Iterable[Outcome]) -> list[tuple[float, bool]]:
    """Each prediction's score and whether it is right, best first; none unless all have one."""
    judged = []
    for verdict, _, predicted in outcomes:
        if predicted:
            if (score := predicted.entity.score) is None or not 0 <= score <= 1:
                return []
            judged.append((score, verdict == "correct"))
    return sorted(judged, reverse=True)


def reliability(judged: Iterable[tuple[float, bool]]) -> list[Bin]:
    """The bins of equal width that hold any score."""
    bins = defaultdict(list)
    for score, is_correct in judged:
        bins[min(int(score * _N_BINS), _N_BINS - 1)].append((score, is_correct))
    return [
        Bin(fmean(score for score, _ in own), fmean(right for _, right in own), len(own))
        for _, own in sorted(bins.items())
    ]


def calibration_error(outcomes: Iterable[Outcome]) -> float | None:
    if not (bins := reliability(judged_scores(outcomes))):
        return None
    gaps = [abs(one.mean_score - one.share_correct) for one in bins]
    return fmean(gaps, [one.size for one in bins])
