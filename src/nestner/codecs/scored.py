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
    #: `[spans]`
    filter_scores: Array

    @staticmethod
    def joined(parts: Sequence["ScoredSpans"]) -> "ScoredSpans":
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
        names: dict[str, int] = {}
        spellings = (" ".join(forms[start:end]).lower() for start, end in self.extents.tolist())
        groups = np.array([names.setdefault(name, len(names)) for name in spellings], np.int64)
        sums = np.zeros((len(names), self.probabilities.shape[1]))
        np.add.at(sums, groups, self.probabilities)
        means = (sums / np.bincount(groups)[:, None])[groups]
        return replace(self, probabilities=(1 - weight) * self.probabilities + weight * means)

    def candidates(self, classes: Sequence[Sequence[str]], threshold: float) -> Iterator[Candidate]:
        """The labels of each span's likeliest entity class, if that reaches `threshold`."""
        likely = self[self.probabilities[:, 1:].max(axis=1) >= threshold]
        for (start, end), row in zip(likely.extents.tolist(), likely.probabilities, strict=True):
            best = 1 + int(row[1:].argmax())
            for label in classes[best]:
                # Rounded, so that the last bits, which vary with the batch, do not settle a tie.
                yield Candidate(start, end, label, round(float(row[best]), 4))
