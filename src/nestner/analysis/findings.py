"""What `check` finds wrong, or worth a look, in annotated text."""

import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal

from nestner.document import Document, Entity
from nestner.errors import PlacedError
from nestner.formats.notes import Doubt, Notes
from nestner.segment import cuts_a_word

#: A type with fewer entities than this is too rare to learn or to score.
RARE = 10

_SHORT = reprlib.Repr()
_SHORT.maxstring = 70


@dataclass(frozen=True, slots=True)
class Finding:
    #: An error stops a file from being read. A warning does not.
    severity: Literal["error", "warning"]
    kind: str
    place: str
    message: str


class Listing(Notes):
    """Lists each fault of a file, and reads on."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(skip_bad=True)
        self._findings = findings

    def bad_record(self, error: PlacedError) -> None:
        self._findings.append(Finding("error", "bad_record", error.place, error.cause))

    def bad_file(self, error: PlacedError) -> None:
        self._findings.append(Finding("error", "bad_file", error.place, error.cause))

    def bad_entity(self, error: PlacedError) -> None:
        self._findings.append(Finding("error", "bad_entity", error.place, error.cause))

    def doubt(self, kind: Doubt, place: str, message: str) -> None:
        self._findings.append(Finding("warning", kind, place, message))


def edge_findings(document: Document) -> Iterator[Finding]:
    given = {edge for span in document.words for edge in span}
    for entity in document.entities:
        name = f"{entity.label} {_SHORT.repr(entity.text)} at {entity.start}-{entity.end}"
        place = entity.place or document.place
        if entity.text != entity.text.strip():
            yield Finding("warning", "edge_space", place, f"{name} has a space at its edge.")
        edges = [edge for span in entity.spans for edge in span if edge not in given]
        if cuts := [edge for edge in edges if cuts_a_word(document.text, edge)]:
            around = document.text[max(cuts[0] - 15, 0) : cuts[0] + 15]
            yield Finding("warning", "cuts_word", place, f"{name} cuts a word in {around!r}.")


class Comparison:
    """Finds what shows only across documents. It keeps no text but the entities' own."""

    def __init__(self) -> None:
        self._texts: dict[bytes, dict[int, str]] = defaultdict(dict)
        self._uses: dict[str, Counter[str]] = defaultdict(Counter)
        self._first_uses: dict[tuple[str, str], str] = {}
        self._labels: Counter[str] = Counter()
        self._first_labels: dict[str, str] = {}

    def add(self, document: Document, split: int) -> Iterator[Finding]:
        labels: dict[object, list[Entity]] = defaultdict(list)
        for entity in document.entities:
            labels[entity.spans].append(entity)
            self._labels[entity.label] += 1
            self._first_labels.setdefault(entity.label, entity.place or document.place)
        for own in labels.values():
            # A span that always bears the same two labels is labelled in one way.
            use = " ".join(own[0].text.split()), " and ".join(sorted({one.label for one in own}))
            self._uses[use[0]][use[1]] += 1
            self._first_uses.setdefault(use, own[0].place or document.place)

        if unspaced := "".join(document.text.split()):
            places = self._texts[blake2b(unspaced.encode(), digest_size=16).digest()]
            if other := next((place for at, place in places.items() if at != split), None):
                message = f"This text is also in another split, at {other}."
                yield Finding("warning", "shared_document", document.place, message)
            elif places:
                message = f"This text repeats {places[split]}."
                yield Finding("warning", "duplicate_document", document.place, message)
            places.setdefault(split, document.place)

    def findings(self) -> Iterator[Finding]:
        mixed = [(text, uses) for text, uses in self._uses.items() if len(uses) > 1]
        for text, uses in sorted(mixed, key=lambda item: -item[1].total()):
            (usual, n_usual), *others = uses.most_common()
            for label, count in others:
                message = (
                    f"{_SHORT.repr(text)} is {label} here ({count} in all), but {usual} at "
                    f"{self._first_uses[text, usual]} ({n_usual} in all)."
                )
                yield Finding("warning", "mixed_labels", self._first_uses[text, label], message)

        spellings: dict[str, str] = {}
        for label, count in self._labels.most_common():
            place = self._first_labels[label]
            usual = spellings.setdefault(label.strip().casefold(), label)
            if usual != label:
                message = f"{label!r} and {usual!r} are two types. Merge them with --label."
                yield Finding("warning", "similar_types", place, message)
            if count < RARE:
                message = f"The type {label!r} has only {count} entities."
                yield Finding("warning", "rare_type", place, message)
