from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nestner.cli.options import Changes, Out, Resume, assignments
from nestner.cli.reading import Reader, with_reader


@with_reader
def distill(
    paths: Annotated[list[Path], Argument(metavar="TEXTS...", help="Unlabelled files or folders.")],
    model: Annotated[str, Option(metavar="DIR", help="The teacher.")],
    out: Out,
    train: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Annotated data too. May be repeated.")
    ] = None,
    dev: Annotated[Path | None, Option(metavar="PATH", help="Annotated data to choose on.")] = None,
    preset: Annotated[str, Option(metavar="NAME", help="The student's.")] = "span-light",
    changes: Changes = None,
    resume: Resume = False,
    *,
    reader: Reader,
) -> None:
    """Have an accurate model label plain text, and train a fast one on it."""
    from nestner.training.distill import distill

    distill(
        (document for path in paths for document in reader.read(path, text_only=True)),
        teacher=model,
        out=out,
        annotated=reader.annotated(*train or [], any_format=True),
        dev=reader.annotated(dev, any_format=True) if dev else None,
        preset=preset,
        settings=assignments("--set", changes, example="epochs=5"),
        resume=resume,
    )
