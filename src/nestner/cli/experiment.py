import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nestner.cli.options import Changes, Preset, assignments
from nestner.cli.reading import Reader, with_reader
from nestner.errors import NestnerError, located, require, suggestion

logger = logging.getLogger(__name__)

_Split = Annotated[Path | None, Option(metavar="PATH", help="In place of the file's.")]


@with_reader
def experiment(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The variants and seeds.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    train: _Split = None,
    dev: _Split = None,
    test: _Split = None,
    preset: Preset = None,
    changes: Changes = None,
    only: Annotated[
        list[str] | None, Option(metavar="VARIANT", help="Run just this one. May be repeated.")
    ] = None,
    max_runs: Annotated[
        int | None, Option(metavar="N", min=0, help="Stop after so many new runs.")
    ] = None,
    keep_models: Annotated[bool, Option("--keep-models", help="Keep them in DIR/models.")] = False,
    *,
    reader: Reader,
) -> None:
    """Train variants of a model with several seeds, and compare them."""
    require("train", "torch", "matplotlib", "filelock", job="An experiment")
    from nestner.analysis.experiment.plan import Splits, planned_runs, read_plan
    from nestner.analysis.experiment.runs import make_run, stored_result
    from nestner.analysis.experiment.summary import summarise

    plan = read_plan(file)
    for name in set(only or []) - plan.variants.keys():
        raise NestnerError(
            f"{file}: There is no variant {name!r}. {suggestion(name, plan.variants)}"
        )
    paths = [
        given or (named and file.parent / named)
        for given, named in [(train, plan.train), (dev, plan.dev), (test, plan.test)]
    ]
    if not paths[0] or not any(paths[1:]):
        raise NestnerError(f"{file}: Name the data: --train, and --dev or --test or both.")
    splits = Splits(*(reader.annotated(Path(path)) if path else [] for path in paths))
    settings = assignments("--set", changes, example="epochs=5")
    with located(file):
        runs = planned_runs(plan, splits, preset=preset, settings=settings)

    def report() -> str:
        return summarise(runs, out, name=file.stem, title=plan.title or file.stem)

    chosen = {run.id: run for run in runs if not only or run.variant in only}
    unfinished = [run for run in chosen.values() if not stored_result(run, out)]
    logger.info("%d of %d runs are finished.", len(chosen) - len(unfinished), len(chosen))
    n_made = 0
    for run in unfinished:
        if n_made == max_runs:
            break
        report()
        n_made += make_run(run, splits, out, keep_model=keep_models)
    print(report(), end="")
