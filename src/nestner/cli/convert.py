from pathlib import Path
from typing import Annotated

from typer import Argument

import nestner
from nestner.cli.options import To
from nestner.cli.reading import Reader, with_reader


@with_reader
def convert(
    source: Annotated[Path, Argument(metavar="IN", help="A file or folder to read.")],
    target: Annotated[Path, Argument(metavar="OUT", help="The file, or brat folder, to write.")],
    to_format: To = None,
    *,
    reader: Reader,
) -> None:
    """Convert annotated text from one format to another."""
    nestner.write(reader.read(source), target, to_format)
