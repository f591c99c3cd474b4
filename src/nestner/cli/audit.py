import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from nestner.cli.options import Changes, assignments
from nestner.cli.reading import Reader, with_reader
from nestner.errors import NestnerError
from nestner.terminal import printable, progress_bar

if TYPE_CHECKING:
    from nestner.analysis.audit import Suspect


@with_reader
def audit(
    paths: Annotated[list[Path], Argument(metavar="FILES...", help="Annotated files or folders.")],
    model: Annotated[
        str | None, Option(metavar="DIR", help="A model of other data. Default: cross-validate.")
    ] = None,
    folds: Annotated[int, Option(metavar="N", min=2, max=100, help="For cross-validation.")] = 3,
    changes: Changes = None,
    kind: Annotated[
        Literal["wrong_type", "wrong_boundary", "missed", "spurious"] | None,
        Option(help="List only this kind."),
    ] = None,
    limit: Annotated[
        int | None,
        Option(metavar="N", min=1, help="How many to list. Default: 50, or all in JSON."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a finding a line.")] = False,
    *,
    reader: Reader,
) -> None:
    """List likely errors in annotated text, the likeliest first."""
    from nestner.analysis.audit import suspects
    from nestner.analysis.folds import cross_validated
    from nestner.hub import locate
    from nestner.recognizer import open_model

    if model is not None and changes:
        raise NestnerError("--set is for cross-validation. Give it or --model, not both.")
    documents = reader.annotated(*paths)
    if model is None:
        settings = assignments("--set", changes, example="epochs=5")
        found = list(cross_validated(documents, n_folds=folds, settings=settings))
    else:
        opened = open_model(locate(model))
        types = {entity.label for document in documents for entity in document.entities}
        if types.isdisjoint(opened.spec.labels):
            raise NestnerError(
                f"The files have none of the model's types: {', '.join(opened.spec.labels)}. "
                "Rename theirs with --label, or leave out --model."
            )
        with progress_bar() as bar:
            found = list(
                suspects(opened, bar.track(documents, description="Auditing"), types=types)
            )
    found = sorted((one for one in found if kind in {None, one.kind}), key=lambda one: -one.score)
    shown = found[: limit or (None if as_json else 50)]
    for suspect in shown:
        print(json.dumps(asdict(suspect)) if as_json else _described(suspect))
    if not as_json:
        print(f"{len(shown):,} of {len(found):,} findings.")


def _described(suspect: "Suspect") -> str:
    better = suspect.suggestion
    remedy = (
        f"{better.label} {better.text!r} at {better.start}:{better.end}" if better else "remove it"
    )
    lines = [
        f"{suspect.score:.3f} {suspect.kind.replace('_', ' ')}, {suspect.place}: "
        f"{suspect.label or 'unmarked'} {suspect.text!r} at {suspect.start}:{suspect.end}",
        f"  {suspect.context}",
        f"  Suggestion: {remedy}",
    ]
    return "".join(f"{printable(line)}\n" for line in lines)
