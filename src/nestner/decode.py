"""From scored spans to the entities that may stand together."""

from collections.abc import Iterable
from typing import NamedTuple

from nestner.config.base import Overlap


class Candidate(NamedTuple):
    """A label proposed for the words `start` to `end` of a document."""

    start: int
    end: int
    label: str
    score: float


def decode(candidates: Iterable[Candidate], overlap: Overlap) -> list[Candidate]:
    """Take the best first, and pass over any that overlap a taken one in a forbidden way."""
    ranked = sorted(candidates, key=lambda span: (-span.score, span.start, span.end, span.label))
    if overlap == "any":
        return ranked
    taken = []
    covered: set[int] = set()
    furthest_end: dict[int, int] = {}
    earliest_start: dict[int, int] = {}
    for candidate in ranked:
        start, end = candidate.start, candidate.end
        if overlap == "flat":
            if not covered.isdisjoint(range(start, end)):
                continue
            covered.update(range(start, end))
        else:
            if any(
                furthest_end.get(inside, end) > end or earliest_start.get(inside, start) < start
                for inside in range(start + 1, end)
            ):
                continue
            furthest_end[start] = max(furthest_end.get(start, end), end)
            earliest_start[end] = min(earliest_start.get(end, start), start)
        taken.append(candidate)
    return taken


def outermost(spans: Iterable[Candidate], overlap: Overlap) -> set[Candidate]:
    """The spans that may stand together if the longer always wins."""
    by_width = {span._replace(score=span.end - span.start): span for span in spans}
    return {by_width[span] for span in decode(by_width, overlap)}
