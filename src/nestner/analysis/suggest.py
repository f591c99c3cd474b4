"""Chooses the texts that would teach a model most for the work of annotating them."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b

from nestner.analysis.probe import Query, distances, probe
from nestner.codecs.span import SpanSpec
from nestner.document import Document, Span
from nestner.recognizer import Model, Proposal

# The shortlist, which is held in memory, has this many texts for each that is wanted.
_SHORTLIST_FACTOR = 10
_SHORTEST_SHORTLIST = 200
_LEAST_DOUBT = 0.05
# Opening a text costs an annotator as much as reading this many words.
_OVERHEAD_WORDS = 50


@dataclass(frozen=True)
class _Choice:
    proposal: Proposal
    #: By the words of each doubtful span, how much there is to learn from it.
    lessons: dict[str, float]

    def worth(self, learned: set[str]) -> float:
        gain = sum(weight for name, weight in self.lessons.items() if name not in learned)
        return gain / (len(self.proposal.words) + _OVERHEAD_WORDS)


def suggest(model: Model, texts: Iterable[Document], count: int) -> Iterator[Document]:
    """Up to `count` of `texts`, the best first, with the model's entities."""
    proposals = model.proposals(document for document in texts if document.text.strip())
    choices = _distinct(_choice(proposal, _doubts(proposal)) for proposal in proposals)
    size = max(_SHORTLIST_FACTOR * count, _SHORTEST_SHORTLIST)
    shortlist = heapq.nlargest(size, choices, key=lambda choice: choice.worth(set()))
    shortlist = _weighed_by_strangeness(model, shortlist)
    learned: set[str] = set()
    # A text's worth only falls as others are taken, so a stale one is a bound.
    queue = [(-choice.worth(learned), index) for index, choice in enumerate(shortlist)]
    heapq.heapify(queue)
    while queue and count:
        _, index = heapq.heappop(queue)
        entry = -shortlist[index].worth(learned), index
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
            continue
        learned.update(shortlist[index].lessons)
        count -= 1
        yield shortlist[index].proposal.annotate(model.spec)


def _distinct(choices: Iterable[_Choice]) -> Iterator[_Choice]:
    """Texts with the same doubts count once, or copies would fill the shortlist."""
    seen = set()
    for choice in choices:
        words = sorted(choice.lessons) or choice.proposal.words.forms
        digest = blake2b("\n".join(words).encode(), digest_size=12).digest()
        if digest not in seen:
            seen.add(digest)
            yield choice


def _doubts(proposal: Proposal) -> dict[Span, float]:
    """For each span, the chance that its likeliest class is wrong."""
    spans = proposal.spans
    doubts = (1 - spans.probabilities.max(axis=1, initial=0)).tolist()
    return {
        (start, end): doubt
        for (start, end), doubt in zip(spans.extents.tolist(), doubts, strict=True)
        if doubt >= _LEAST_DOUBT
    }


def _choice(proposal: Proposal, weights: dict[Span, float]) -> _Choice:
    lessons: dict[str, float] = {}
    for (start, end), weight in weights.items():
        name = " ".join(proposal.words.forms[start:end]).lower()
        lessons[name] = max(lessons.get(name, 0), weight)
    return _Choice(proposal, lessons)


def _weighed_by_strangeness(model: Model, choices: list[_Choice]) -> list[_Choice]:
    """Scale each doubt by the span's distance from its nearest prototype."""
    prototypes = model.spec.prototypes if isinstance(model.spec, SpanSpec) else None
    if prototypes is None:
        return choices
    weighed = []
    for proposal in (choice.proposal for choice in choices):
        doubts = _doubts(proposal)
        [probed] = probe(model, [Query(proposal.document, proposal.words, doubts)])
        gaps = {at: float(distances(one.vector, prototypes).min()) for at, one in probed.items()}
        weighed.append(_choice(proposal, {at: doubts[at] * gap for at, gap in gaps.items()}))
    return weighed
