import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nestner
from nestner.cli.options import Model, Output, To, refuse_overwriting
from nestner.cli.reading import Reader, with_reader
from nestner.document import Document, at_least
from nestner.errors import NestnerError, require
from nestner.files import STANDARD_STREAM
from nestner.terminal import printable

_BRIEF_CHARACTERS = 2000


@with_reader
def tag(
    text: Annotated[str | None, Argument(help="The text. Default: standard input.")] = None,
    input: Annotated[Path | None, Option(metavar="PATH", help="A file or folder to tag.")] = None,
    model: Model = None,
    output: Output = STANDARD_STREAM,
    to_format: To = None,
    min_score: Annotated[
        float, Option(metavar="P", min=0, max=1, help="Leave out entities that score lower.")
    ] = 0,
    threads: Annotated[
        int | None, Option(metavar="N", min=1, help="Default: one for each core.")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Tag a folder on a Ray cluster.")
    ] = None,
    *,
    reader: Reader,
) -> None:
    """Find the entities in a text, a file or a folder."""
    if text is not None and input is not None:
        raise NestnerError("Give either a text or --input, not both.")
    if text is None and input is None and sys.stdin.isatty():
        raise NestnerError("There is nothing to tag. Give a text, --input PATH or a pipe.")
    refuse_overwriting(output, [input])
    if ray is not None:
        if threads:
            raise NestnerError("--ray has a worker for each core. Leave out --threads.")
        require("ray", "ray", "pyarrow", "pandas", job="--ray")
        from nestner.integrations.ray import Job, tag_on_cluster

        job = Job(reader.format, reader.options, to_format, min_score)
        tag_on_cluster(ray, model, input, output, job)
        return
    from nestner.hub import locate
    from nestner.recognizer import open_model

    texts: Iterable[str | Document]
    if text is None or text == "-":
        texts, brief = reader.read(input or STANDARD_STREAM, text_only=True), False
    else:
        texts, brief = [text], len(text) <= _BRIEF_CHARACTERS
    documents = open_model(locate(model), n_threads=threads, brief=brief).tag(texts)
    show((at_least(min_score, document) for document in documents), output, to_format)


def show(documents: Iterable[Document], output: Path, to_format: str | None) -> None:
    """Draw on a terminal, and otherwise write a format."""
    if output == STANDARD_STREAM and to_format is None and sys.stdout.isatty():
        _draw(documents)
    else:
        nestner.write(documents, output, output_format(output, to_format))


def output_format(output: Path, to_format: str | None) -> str:
    from nestner.formats import writer_name
    from nestner.formats.detect import format_for

    return writer_name(to_format or format_for(output) or "jsonl")


def _draw(documents: Iterable[Document]) -> None:
    from rich.console import Console
    from rich.text import Text

    from nestner.render import draw

    console = Console()
    for number, document in enumerate(documents):
        if number:
            console.print()
        if document.id is not None:
            console.print(Text(printable(str(document.id)), style="bold"))
        for line in draw(document, console.width):
            console.print(line, soft_wrap=True)
