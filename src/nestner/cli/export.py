from pathlib import Path
from typing import Annotated

from typer import Option

from nestner.cli.options import Out
from nestner.cli.reading import Reader, with_reader
from nestner.errors import NestnerError


@with_reader
def export(
    model: Annotated[str, Option(metavar="DIR", help="The trained model.")],
    out: Out,
    int8: Annotated[bool, Option("--int8", help="Quantise its network. Needs --dev.")] = False,
    dev: Annotated[
        Path | None, Option(metavar="PATH", help="Annotated data that judges --int8.")
    ] = None,
    *,
    reader: Reader,
) -> None:
    """Copy a model with only what tagging needs, and perhaps make it smaller and faster."""
    if int8 != (dev is not None):
        raise NestnerError("Give --int8 and --dev together: int8 is kept only if it scores well.")
    from nestner.training.shrink import shrink

    shrink(model, out, int8_dev=reader.annotated(dev) if dev else None)
