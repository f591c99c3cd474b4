import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.text import Text
from typer import Argument, Option

import nestner
from nestner.cli.options import Model, Output, To
from nestner.cli.reading import Reader, with_reader
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.files import STANDARD_STREAM
from nestner.render import draw
from nestner.terminal import printable


@with_reader
def tag(
    text: Annotated[str | None, Argument(help="The text. Default: standard input.")] = None,
    input: Annotated[Path | None, Option(metavar="PATH", help="A file or folder to tag.")] = None,
    model: Model = None,
    output: Output = STANDARD_STREAM,
    to_format: To = None,
    *,
    reader: Reader,
) -> None:
    """Find the entities in a text, a file or a folder."""
    if text is not None and input is not None:
        raise NestnerError("Give either a text or --input, not both.")
    if text is None and input is None and sys.stdin.isatty():
        raise NestnerError("There is nothing to tag. Give a text, --input PATH or a pipe.")
    if input and output.is_file() and output.resolve().is_relative_to(input.resolve()):
        raise NestnerError(f"{output}: This file is part of the input. Name another output.")
    texts: Iterable[str | Document] = (
        reader.read(input or STANDARD_STREAM, text_only=True)
        if text in {None, "-"}
        else [str(text)]
    )
    documents = nestner.load(model).pipe(texts)
    if output == STANDARD_STREAM and to_format is None and sys.stdout.isatty():
        _draw(documents)
    else:
        from nestner.formats.detect import format_for

        nestner.write(documents, output, to_format or format_for(output) or "jsonl")


def _draw(documents: Iterable[Document]) -> None:
    console = Console()
    for number, document in enumerate(documents):
        if number:
            console.print()
        if document.id is not None:
            console.print(Text(printable(str(document.id)), style="bold"))
        for line in draw(document, console.width):
            console.print(line, soft_wrap=True)
