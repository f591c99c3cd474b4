import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import nestner
from nestner.cli.options import AsJson, refuse_overwriting
from nestner.cli.reading import Reader, with_reader
from nestner.errors import NestnerError
from nestner.terminal import printable, progress_bar

if TYPE_CHECKING:
    from nestner.scoring import Evaluation, Scores


@with_reader
def evaluate(
    gold: Annotated[Path, Argument(help="The annotated file or folder.")],
    model: Annotated[
        str | None, Option(metavar="DIR", help="The model folder, or a Hub id.")
    ] = None,
    predicted: Annotated[
        Path | None, Option(metavar="PATH", help="Predictions for the same texts.")
    ] = None,
    match: Annotated[
        Literal["exact", "overlap"], Option(help="Whether the boundaries must be the same.")
    ] = "exact",
    train: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Training data, to score unseen mentions. May be repeated."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with plots and the errors.")
    ] = None,
    as_json: AsJson = False,
    *,
    reader: Reader,
) -> None:
    """Score a model, or its predictions, against annotated text."""
    if (model is None) == (predicted is None):
        raise NestnerError("Give either --model DIR or --predicted PATH.")
    truths = reader.annotated(gold)
    seen = (
        [document for path in train for document in reader.read_any_format(path)] if train else None
    )
    from nestner.hub import locate
    from nestner.recognizer import open_model

    refuse_overwriting(report, [gold, predicted, *(train or [])])
    opened = None if predicted else open_model(locate(model))
    with progress_bar() as bar:
        tagged = opened.tag(truths) if opened else nestner.read(predicted or "")
        guesses = list(bar.track(tagged, total=len(truths), description="Tagging"))
    evaluation = nestner.evaluate(truths, guesses, match=match, train=seen)
    if report:
        from nestner.analysis.report.page import write_report

        write_report(report, evaluation, truths, guesses, opened)
    if as_json:
        print(json.dumps(asdict(evaluation)))
    else:
        _print(evaluation)


def _print(evaluation: "Evaluation") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headers = ("Precision", "Recall", "F1", "Gold", "Predicted")
    table = Table(
        Column(f"{evaluation.match.capitalize()} match", overflow="fold"),
        *(Column(header, justify="right") for header in headers),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    table.add_row("micro", *_cells(evaluation), style="bold")
    table.add_row("macro", *(f"{100 * share:.2f}" for share in evaluation.macro.values()))
    for groups in (evaluation.by_type, evaluation.by_nesting, evaluation.by_novelty):
        table.add_section()
        for name, scores in groups.items():
            table.add_row(Text(printable(name)), *_cells(scores))
    Console().print(table)

    interval = "too few to give one"
    if evaluation.f1_interval:
        interval = " to ".join(f"{100 * end:.2f}" for end in evaluation.f1_interval)
    print(f"\n95% interval of micro F1, over {evaluation.documents} documents: {interval}")
    errors = (f"{count} {name.replace('_', ' ')}" for name, count in evaluation.errors.items())
    print(f"Errors: {', '.join(errors)}")
    if evaluation.calibration_error is not None:
        print(f"Expected calibration error: {evaluation.calibration_error:.3f}")
    words = evaluation.word_level
    print(
        f"Word-level F1 over {words.words:,} words, with O as a class (not entity F1): "
        f"micro {100 * words.micro_f1:.2f}, macro {100 * words.macro_f1:.2f}"
    )


def _cells(scores: "Scores") -> list[str]:
    shares = (scores.precision, scores.recall, scores.f1)
    return [*(f"{100 * share:.2f}" for share in shares), str(scores.gold), str(scores.predicted)]
