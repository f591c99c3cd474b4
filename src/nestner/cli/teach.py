from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nestner.cli.options import Out
from nestner.cli.reading import Reader, with_reader
from nestner.terminal import printable


@with_reader
def teach(
    paths: Annotated[
        list[Path], Argument(metavar="EXAMPLES...", help="Text with only the new type marked.")
    ],
    model: Annotated[str, Option(metavar="DIR", help="The model folder, or a Hub id.")],
    out: Out,
    compare_on: Annotated[
        Path | None,
        Option(metavar="PATH", help="Text on which to compare the old types. Default: EXAMPLES."),
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", min=1, help="How long to train. Default: 200.")
    ] = None,
    *,
    reader: Reader,
) -> None:
    """Add a type to a model from a few sentences, and keep its old types."""
    from nestner.training.teach import teach

    examples = reader.annotated(*paths)
    texts = list(reader.read_any_format(compare_on, text_only=True)) if compare_on else examples
    drift = teach(examples, model=model, out=out, texts=texts, n_steps=steps)
    print(f"The old types' entities in {printable(str(compare_on or 'the examples'))}:")
    for label, one in [*drift.by_type.items(), ("all", drift)]:
        lost, added = one.gold - one.correct, one.predicted - one.correct
        print(printable(f"  {label}: {one.correct:,} kept, {lost:,} lost, {added:,} added"))
    if drift.gold or drift.predicted:
        print(f"The two models agree to an F1 of {100 * drift.f1:.1f}.")
    if not compare_on:
        print("On other text they will differ more. Measure that with --compare-on PATH.")
