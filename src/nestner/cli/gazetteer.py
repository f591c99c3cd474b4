from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nestner.cli.options import assignments
from nestner.errors import NestnerError


def gazetteer(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder for the lists.")],
    classes: Annotated[
        list[str] | None,
        Option(
            "--class",
            metavar="NAME=QID",
            help="A list and its Wikidata class. May be repeated. Default: the paper's 14.",
        ),
    ] = None,
    language: Annotated[str, Option(metavar="CODE", help="The language of the names.")] = "en",
    contact: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Your email or web address. Wikidata requires one."),
    ] = None,
    endpoint: Annotated[
        str | None, Option(metavar="URL", help="A SPARQL service. Default: Wikidata's own.")
    ] = None,
) -> None:
    """Build lists of names from Wikidata, for train --gazetteers. Repeat it to resume."""
    from nestner.wikidata.lists import PAPER_CLASSES, build_lists
    from nestner.wikidata.service import Service

    chosen = assignments("--class", classes, example="river=Q4022")
    if len(chosen) < len(classes or []):
        raise NestnerError("Two --class options have one name. Give each list its own.")
    build_lists(folder, chosen or PAPER_CLASSES, language, Service(endpoint, contact))
