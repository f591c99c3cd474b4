import json
from collections import defaultdict
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from nestner.cli.options import AsJson
from nestner.cli.reading import Reader, with_reader
from nestner.terminal import printable

if TYPE_CHECKING:
    from nestner.analysis.check import Counts, Report

_N_LISTED = 10


@with_reader
def check(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="A file or folder for each split.")
    ],
    strict: Annotated[bool, Option("--strict", help="Exit non-zero on warnings too.")] = False,
    verbose: Annotated[bool, Option("--verbose", help="List every finding.")] = False,
    as_json: AsJson = False,
    *,
    reader: Reader,
) -> None:
    """Count what annotated files hold, and list what is wrong with them."""
    from nestner.analysis import check as analysis
    from nestner.formats.options import Options
    from nestner.validation import validated

    report = analysis.check(paths, reader.format, validated(Options, reader.options, noun="option"))
    if as_json:
        print(json.dumps(asdict(report)))
    else:
        for counts in report.splits:
            _print_counts(counts)
        _print_findings(report, limit=None if verbose else _N_LISTED)
    if report.errors or (strict and report.warnings):
        raise Exit(1)


def _print_counts(counts: "Counts") -> None:
    print(
        f"{printable(counts.path)}: {counts.documents:,} documents, {counts.words:,} words, "
        f"{counts.entities:,} entities, {counts.nested:,} nested, "
        f"{counts.discontinuous:,} discontinuous"
    )
    if counts.entities:
        print("  Types:", printable(", ".join(f"{name} {n:,}" for name, n in counts.types.items())))
        totals = list(zip(counts.widths, accumulate(counts.widths.values()), strict=True))
        median, most, widest = (
            next(width for width, total in totals if total >= share * counts.entities)
            for share in (0.5, 0.99, 1)
        )
        print(f"  Widths in words: half up to {median}, 99% up to {most}, the widest {widest}")


def _print_findings(report: "Report", *, limit: int | None) -> None:
    by_kind = defaultdict(list)
    for finding in report.findings:
        by_kind[finding.kind].append(finding)
    for kind, findings in by_kind.items():
        print(
            f"\n{findings[0].severity.capitalize()}: {kind.replace('_', ' ')} ({len(findings):,})"
        )
        for finding in findings[:limit]:
            print(printable(f"  {finding.place}: {finding.message}"))
        if limit and len(findings) > limit:
            print(f"  and {len(findings) - limit:,} more, which --verbose lists")
    print(f"\n{report.errors:,} errors, {report.warnings:,} warnings")
