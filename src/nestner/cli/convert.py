from pathlib import Path
from typing import Annotated

from typer import Argument

import nestner
from nestner.cli.options import From, To


def convert(
    source: Annotated[Path, Argument(metavar="IN", help="A file or folder to read.")],
    target: Annotated[Path, Argument(metavar="OUT", help="The file, or brat folder, to write.")],
    from_format: From = None,
    to_format: To = None,
) -> None:
    """Convert annotated text from one format to another."""
    nestner.write(nestner.read(source, from_format), target, to_format)
