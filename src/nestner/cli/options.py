"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from nestner.errors import NestnerError

Model = Annotated[
    str | None,
    Option(
        "--model",
        metavar="DIR",
        help="The model folder, or a Hub id: OWNER/NAME[@REVISION]. Default: the starter model, "
        "for English PER, ORG and LOC.",
    ),
]
Out = Annotated[Path, Option("--out", metavar="DIR", help="The model folder to write.")]
Preset = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="span (default), span-light, span-large, paper-genia, paper-ace04, paper-ace05, "
        "word, word-autoencoder, word-node2vec, word-transe or word-gcn.",
    ),
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting. May be repeated.")
]
Resume = Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")]
Gazetteers = Annotated[
    Path | None, Option(metavar="DIR", help="A folder of lists of names, a .txt file a class.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
To = Annotated[
    str | None,
    Option(
        "--to",
        metavar="FORMAT",
        help="jsonl, tokens, conll, brat, spacy, label_studio, csv, parquet or html. "
        "Default: by the name.",
    ),
]
Output = Annotated[Path, Option(metavar="PATH", help="Where to write.")]


def refuse_overwriting(output: Path | None, inputs: Iterable[Path | None]) -> None:
    if output is None:
        return
    # Only brat writes a folder. Its texts stay as they are, but its annotations would not.
    at_risk = [output] if output.is_file() else output.rglob("*.ann")
    sources = [path.resolve() for path in inputs if path]
    for file in at_risk:
        twins = {file.resolve(), file.resolve().with_suffix(".txt") if output.is_dir() else file}
        if any(twin.is_relative_to(source) for twin in twins for source in sources):
            raise NestnerError(f"{file}: This file is part of the input. Name another output.")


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
