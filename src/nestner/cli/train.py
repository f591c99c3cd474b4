import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nestner
from nestner.cli.options import Gazetteers, assignments
from nestner.cli.reading import Reader, with_reader
from nestner.terminal import show_log

logger = logging.getLogger(__name__)


@with_reader
def train(
    paths: Annotated[list[Path], Argument(metavar="TRAIN...", help="Annotated files or folders.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write.")],
    dev: Annotated[
        Path | None, Option(metavar="PATH", help="Data to choose on. Default: a tenth of TRAIN.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="span (default), span-light, paper-genia, paper-ace04, paper-ace05, word, "
            "word-autoencoder, word-node2vec, word-transe or word-gcn.",
        ),
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting. May be repeated.")
    ] = None,
    gazetteers: Gazetteers = None,
    init: Annotated[Path | None, Option(metavar="MODEL", help="A model to train further.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False,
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
