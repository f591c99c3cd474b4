"""Scored spans: what a codec makes of a network's outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nestner.codecs.arrays import Array
from nestner.decode import Candidate


@dataclass(frozen=True, slots=True)
class ScoredSpans:
    #: `[spans, 2]`: the start and end, in words of the document.
    extents: Array
    #: `[spans, classes]`. The first class is "no entity".
    probabilities: Array
    #: `[spans]`. Zeros if the model has no filter.
    filter_scores: Array

    @staticmethod
    def joined(parts: Sequence["ScoredSpans"]) -> "ScoredSpans":
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return ScoredSpans(np.zeros((0, 2), np.int64), np.zeros((0, 2)), np.zeros(0))
        return ScoredSpans(
            np.concatenate([part.extents for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.filter_scores for part in parts]),
        )

    def __getitem__(self, rows: slice | Array) -> "ScoredSpans":
        return ScoredSpans(self.extents[rows], self.probabilities[rows], self.filter_scores[rows])

    def agreeing(self, forms: Sequence[str], weight: float) -> "ScoredSpans":
        """Move each span's probabilities towards the mean of the spans with the same words.

        Within one document a name tends to mean one thing, so clear mentions help unclear ones.
        """
        if not weight:
            return self
        names: dict[str, int] = {}
        spellings = (" ".join(forms[start:end]).lower() for start, end in self.extents.tolist())
        groups = np.array([names.setdefault(name, len(names)) for name in spellings], np.int64)
        sums = np.zeros((len(names), self.probabilities.shape[1]))
        np.add.at(sums, groups, self.probabilities)
        means = (sums / np.bincount(groups)[:, None]).astype(self.probabilities.dtype)[groups]
        return replace(self, probabilities=(1 - weight) * self.probabilities + weight * means)

    def candidates(self, classes: Sequence[Sequence[str]], threshold: float) -> Iterator[Candidate]:
        """The labels of each span's likeliest entity class, if that reaches `threshold`."""
        # Rounded, so that the last bits, which vary with the batch, do not settle a tie.
        scores = self.probabilities[:, 1:].max(axis=1).astype(np.float64).round(4)
        likely, scores = self[scores >= threshold], scores[scores >= threshold]
        best = 1 + likely.probabilities[:, 1:].argmax(axis=1)
        rows = zip(likely.extents.tolist(), best.tolist(), scores.tolist(), strict=True)
        for (start, end), index, score in rows:
            for label in classes[index]:
                yield Candidate(start, end, label, score)
