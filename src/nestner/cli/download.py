from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def download(
    corpus: Annotated[Literal["genia", "litbank", "gum"], Argument(metavar="genia|litbank|gum")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write. Default: the corpus's name.")
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Stands in for https://raw.githubusercontent.com.")
    ] = None,
) -> None:
    """Fetch a public corpus with nested entities, split into train, dev and test."""
    from nestner.corpora.catalogue import describe
    from nestner.corpora.fetch import fetch

    for path in fetch(describe(corpus), out or Path(corpus), mirror=mirror):
        print(path)
