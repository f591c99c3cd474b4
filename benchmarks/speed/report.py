"""Prints compare.py's results as a table, and draws accuracy against speed.

python benchmarks/speed/report.py SPEED.json PLOT.svg
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

WAYS = {"one_core": "One core", "two_cores": "Two cores", "two_processes": "Two processes"}
COSTS = {
    "first_result_seconds": "First result, s",
    "sentence_milliseconds": "A sentence, ms",
    "peak_mb": "Memory, MB",
    "disk_mb": "Disk, MB",
}


def rows(results: list[dict]) -> Iterator[list[str]]:
    numeric = [*WAYS.values(), *COSTS.values()]
    yield ["Model", "Test F1", *numeric]
    yield ["---", "---", *["--:"] * len(numeric)]
    for one in results:
        speeds = one["words_a_second"]
        yield [
            one["name"],
            f"{100 * one['f1']:.1f} on {one['corpus']}" if one["corpus"] else "",
            *(f"{speeds[way]:,}" if way in speeds else "" for way in WAYS),
            *(f"{one[cost]:,}" for cost in COSTS),
        ]


def plot(results: list[dict]) -> Figure:
    corpora = list(dict.fromkeys(one["corpus"] for one in results if one["corpus"]))
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.supxlabel("Words a second on one core", fontsize="medium")
    for axes, corpus in zip(figure.subplots(1, len(corpora), sharex=True), corpora, strict=True):
        for one in results:
            if one["corpus"] == corpus:
                point = one["words_a_second"]["one_core"], 100 * one["f1"]
                axes.plot(*point, "o", color="tab:blue" if one["is_ours"] else "tab:gray")
                axes.annotate(one["name"], point, (5, 4), textcoords="offset points")
        axes.set(title=corpus, ylabel="Test F1", xscale="log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(0.2)
        axes.grid(alpha=0.3)
    return figure


def main(source: Path, picture: Path) -> None:
    results = json.loads(source.read_text())
    for cells in rows(results):
        print(f"| {' | '.join(cells)} |")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "nestner"}):
        plot(results).savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
