"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[Path | None, Option("--model", metavar="DIR", help="The model folder.")]
From = Annotated[
    str | None,
    Option("--from", metavar="FORMAT", help="jsonl, tokens, conll, brat or text. Default: detect."),
]
To = Annotated[
    str | None,
    Option("--to", metavar="FORMAT", help="jsonl, tokens, conll or brat. Default: by the name."),
]
