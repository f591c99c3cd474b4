"""An experiment's finished runs as a table, JSON and a plot."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean, stdev

import matplotlib
from matplotlib.figure import Figure

from nestner.analysis.experiment.plan import Run
from nestner.analysis.experiment.runs import Result, stored_result
from nestner.files import replacing
from nestner.scoring import Evaluation
from nestner.terminal import markdown_text, printable

_OF_EACH_SPLIT: dict[str, Callable[[Evaluation], float]] = {
    "f1": lambda scores: scores.f1,
    "precision": lambda scores: scores.precision,
    "recall": lambda scores: scores.recall,
    "macro_f1": lambda scores: scores.macro["f1"],
    "unseen_f1": lambda scores: scores.by_novelty["unseen"].f1,
}
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "nestner"}


@dataclass(frozen=True)
class Measure:
    mean: float
    #: The standard deviation between seeds. None for one seed.
    spread: float | None
    values: list[float]


@dataclass(frozen=True)
class Variant:
    name: str
    planned: int
    #: The ids of the finished runs.
    runs: list[str]
    measures: dict[str, Measure]


def summarise(runs: Sequence[Run], out: Path, *, name: str, title: str) -> str:
    """Write NAME.md, NAME.json and NAME.svg, and give back the table."""
    variants = [
        _variant([run for run in runs if run.variant == variant], out)
        for variant in dict.fromkeys(run.variant for run in runs)
    ]
    splits = [one for one in ("dev", "test") if any(f"{one}_f1" in v.measures for v in variants)]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in _rows(variants, splits or ["dev"]))
    summary = {"title": title, "variants": list(map(asdict, variants))}
    for suffix, text in {"md": table, "json": json.dumps(summary) + "\n"}.items():
        with replacing(out / f"{name}.{suffix}") as file:
            file.write(text.encode())
    if splits:
        with matplotlib.rc_context(_STYLE), replacing(out / f"{name}.svg") as file:  # type: ignore[arg-type]
            _plot(variants, splits, title).savefig(file, format="svg", metadata={"Date": None})
    return table


def _variant(runs: Sequence[Run], out: Path) -> Variant:
    finished = {run.id: result for run in runs if (result := stored_result(run, out))}
    values: dict[str, list[float]] = {}
    for result in finished.values():
        for measure, value in _measured(result):
            values.setdefault(measure, []).append(value)
    measures = {
        measure: Measure(fmean(own), stdev(own) if len(own) > 1 else None, own)
        for measure, own in values.items()
    }
    return Variant(runs[0].variant, len(runs), list(finished), measures)


def _measured(result: Result) -> Iterator[tuple[str, float]]:
    for split, scores in {"dev": result.dev, "test": result.test}.items():
        if scores:
            yield from ((f"{split}_{name}", get(scores)) for name, get in _OF_EACH_SPLIT.items())
    if result.cpu_seconds is not None:
        yield "cpu_minutes", result.cpu_seconds / 60


def _rows(variants: Sequence[Variant], splits: Sequence[str]) -> Iterator[list[str]]:
    columns = {f"{split.capitalize()} F1": f"{split}_f1" for split in splits}
    columns |= {"Macro F1": f"{splits[-1]}_macro_f1", "Unseen F1": f"{splits[-1]}_unseen_f1"}
    yield ["Variant", "Runs", *columns, "CPU minutes"]
    yield ["---", *["--:"] * (len(columns) + 2)]
    for variant in variants:
        n_runs, minutes = len(variant.runs), variant.measures.get("cpu_minutes")
        yield [
            markdown_text(variant.name),
            str(n_runs) if n_runs == variant.planned else f"{n_runs} of {variant.planned}",
            *(_percent(variant.measures.get(measure)) for measure in columns.values()),
            f"{minutes.mean:.1f}" if minutes else "",
        ]


def _percent(measure: Measure | None) -> str:
    if measure is None:
        return ""
    spread = "" if measure.spread is None else f" ± {100 * measure.spread:.1f}"
    return f"{100 * measure.mean:.1f}{spread}"


def _plot(variants: Sequence[Variant], splits: Sequence[str], title: str) -> Figure:
    figure = Figure(figsize=(7.5, 1.3 + 0.35 * len(variants)), layout="constrained")
    figure.suptitle(printable(title))
    for axes, split in zip(
        figure.subplots(1, len(splits), sharey=True, squeeze=False)[0], splits, strict=True
    ):
        for row, variant in enumerate(variants):
            if measure := variant.measures.get(f"{split}_f1"):
                seeds = [100 * value for value in measure.values]
                axes.plot(seeds, [row] * len(seeds), "o", color="tab:blue", alpha=0.6)
                axes.plot(100 * measure.mean, row, "|", color="black", markersize=16)
        axes.set_yticks(range(len(variants)), [printable(variant.name) for variant in variants])
        axes.set_ylim(len(variants) - 0.5, -0.5)
        axes.set_xlabel(f"{split.capitalize()} F1: each seed, and their mean")
        axes.grid(alpha=0.3)
    return figure
