import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nestner.cli.options import Model, Output, To, refuse_overwriting
from nestner.cli.reading import Reader, with_reader
from nestner.cli.tag import output_format, show
from nestner.errors import NestnerError
from nestner.files import STANDARD_STREAM
from nestner.terminal import progress_bar

logger = logging.getLogger(__name__)


@with_reader
def suggest(
    paths: Annotated[list[Path], Argument(metavar="FILES...", help="Unlabelled files or folders.")],
    model: Model = None,
    count: Annotated[int, Option(metavar="N", min=1, help="How many to choose.")] = 20,
    output: Output = STANDARD_STREAM,
    to_format: To = None,
    *,
    reader: Reader,
) -> None:
    """Choose the texts most worth annotating next, and mark what the model finds in them."""
    from nestner.analysis import suggest as analysis
    from nestner.hub import locate
    from nestner.recognizer import open_model

    refuse_overwriting(output, paths)
    output_format(output, to_format)
    opened = open_model(locate(model))
    texts = (document for path in paths for document in reader.read(path, text_only=True))
    with progress_bar() as bar:
        chosen = list(analysis.suggest(opened, bar.track(texts, description="Reading"), count))
    if not chosen:
        raise NestnerError("There is no text to choose from. Check the files.")
    if len(chosen) < count:
        logger.warning("Only %d texts differ in what they could teach. All are given.", len(chosen))
    show(chosen, output, to_format)
