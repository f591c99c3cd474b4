import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nestner
from nestner.cli.options import Changes, Gazetteers, Out, Preset, Resume, assignments
from nestner.cli.reading import Reader, with_reader
from nestner.terminal import show_log

logger = logging.getLogger(__name__)


@with_reader
def train(
    paths: Annotated[list[Path], Argument(metavar="TRAIN...", help="Annotated files or folders.")],
    out: Out,
    dev: Annotated[
        Path | None, Option(metavar="PATH", help="Data to choose on. Default: a tenth of TRAIN.")
    ] = None,
    preset: Preset = None,
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")] = None,
    changes: Changes = None,
    gazetteers: Gazetteers = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="A model to train further.")] = None,
    resume: Resume = False,
    verbose: Annotated[bool, Option("--verbose", help="List every entity out of reach.")] = False,
    *,
    reader: Reader,
) -> None:
    """Train a model on annotated text."""
    if verbose:
        show_log(logging.DEBUG)
    settings = assignments("--set", changes, example="epochs=5")
    if gazetteers is not None:
        settings["gazetteers"] = str(gazetteers)
    try:
        nestner.train(
            (document for path in paths for document in reader.read(path)),
            out,
            dev=reader.read(dev) if dev else None,
            preset=preset,
            config=config,
            settings=settings,
            init=init,
            resume=resume,
        )
    except KeyboardInterrupt:
        logger.warning("Stopped. To go on, repeat the command with --resume.")
        raise
