"""Counts what annotated files hold, and lists what is wrong with them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nestner.analysis.findings import Comparison, Finding, Listing, edge_findings
from nestner.document import Document, distinct, nested
from nestner.errors import PlacedError
from nestner.files import name_of
from nestner.formats.options import Options
from nestner.formats.reading import read_path
from nestner.segment import find_words


@dataclass
class Counts:
    """Of one file or folder."""

    path: str
    documents: int = 0
    words: int = 0
    entities: int = 0
    #: Those that hold another or lie inside one.
    nested: int = 0
    discontinuous: int = 0
    types: dict[str, int] = field(default_factory=dict)
    #: How many entities have each width, in words.
    widths: dict[int, int] = field(default_factory=dict)

    def add(self, document: Document) -> None:
        words, entities = find_words(document), distinct(document.entities)
        self.documents += 1
        self.words += len(words)
        self.entities += len(entities)
        self.nested += sum(nested(entities))
        for entity in entities:
            width = words.index(entity.end) - bisect_left(words.ends, entity.start + 1)
            self.discontinuous += bool(entity.fragments)
            self.types[entity.label] = self.types.get(entity.label, 0) + 1
            self.widths[width] = self.widths.get(width, 0) + 1


@dataclass(frozen=True)
class Report:
    splits: list[Counts]
    errors: int
    warnings: int
    findings: list[Finding]


def check(paths: Sequence[Path], format: str | None, options: Options) -> Report:
    """Each of `paths` is one split."""
    splits, comparison = [], Comparison()
    findings: list[Finding] = []
    for split, path in enumerate(paths):
        counts, notes = Counts(name_of(path)), Listing(findings)
        try:
            for document in read_path(path, format, options, notes):
                counts.add(document)
                findings += edge_findings(document)
                findings += comparison.add(document, split)
        except PlacedError as error:
            notes.bad_file(error)
        if not counts.entities:
            message = "No entity was read. If there are some, name the format with --from."
            findings.append(Finding("warning", "no_entities", counts.path, message))
        counts.types = dict(Counter(counts.types).most_common())
        counts.widths = dict(sorted(counts.widths.items()))
        splits.append(counts)
    findings += comparison.findings()
    n_errors = sum(finding.severity == "error" for finding in findings)
    findings.sort(key=lambda finding: finding.severity)
    return Report(splits, n_errors, len(findings) - n_errors, findings)
