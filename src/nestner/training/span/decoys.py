"""Near misses for a new type, made from its few examples.

From "in the kitchen" alone a model learns that whatever follows "in the" is a room. A decoy keeps
the frame and swaps the telling word for one seen outside the mentions: "in the evening".
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from nestner.segment import Window, Words
from nestner.training.span.examples import Example


class Decoys:
    def __init__(self, examples: Sequence[Example]) -> None:
        inside, outside = Counter[str](), Counter[str]()
        places = []
        for example in examples:
            marked = {at for span in example.gold for at in range(span.first, span.end)}
            for at, form in enumerate(forms := example.window.forms):
                (inside if at in marked else outside)[form.lower()] += 1
                places.append((_before(forms, at), form))
        #: The lower-case words that stand more often in a mention than outside one.
        self.telling = {form for form, count in inside.items() if count > outside[form]}
        self._followers: dict[str, list[str]] = defaultdict(list)
        for before, form in dict.fromkeys(places):
            if form.lower() not in inside and form.isalnum():
                self._followers[before].append(form)
        self._plain = sorted({form for own in self._followers.values() for form in own})

    def mixed_in(self, example: Example, share: float, chance: random.Random) -> Example:
        """`example` with about that share of its mentions turned into decoys."""
        window, forms = example.window, example.window.forms
        changed = {
            at
            for span in example.gold
            if self._plain and chance.random() < share
            for at in range(span.first, span.end)
            if forms[at].lower() in self.telling
        }
        if not changed or len(window.owned) < len(window):
            return example
        for at in sorted(changed):
            forms[at] = chance.choice(self._followers.get(_before(forms, at)) or self._plain)
        gold = [span for span in example.gold if changed.isdisjoint(range(span.first, span.end))]
        words = Words(forms, starts=[], ends=[])
        return Example(Window(words, 0, len(forms), range(len(forms))), gold, example.pos_ids)


def _before(forms: Sequence[str], at: int) -> str:
    return forms[at - 1].lower() if at else ""
