"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nestner.errors import NestnerError

Model = Annotated[Path | None, Option("--model", metavar="DIR", help="The model folder.")]
Gazetteers = Annotated[
    Path | None, Option(metavar="DIR", help="A folder of lists of names, a .txt file a class.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
To = Annotated[
    str | None,
    Option(
        "--to",
        metavar="FORMAT",
        help="jsonl, tokens, conll, brat, spacy, label_studio, csv or parquet. "
        "Default: by the name.",
    ),
]
Output = Annotated[Path, Option(metavar="PATH", help="Where to write.")]


def assignments(option: str, values: list[str] | None, *, example: str) -> dict[str, str]:
    """The KEY=VALUE pairs of a repeated option."""
    pairs = {}
    for assignment in values or []:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise NestnerError(
                f"{option} {assignment} has no value. Write KEY=VALUE, such as {example}."
            )
        pairs[name.strip()] = value.strip()
    return pairs
