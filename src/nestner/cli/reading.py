"""The options for reading files, which most commands share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import nestner
from nestner.cli.options import assignments
from nestner.document import Document
from nestner.errors import NestnerError


@dataclass(frozen=True)
class Reader:
    format: str | None
    #: The keywords of `nestner.read`.
    options: dict[str, Any]

    def read(self, path: Path, **more: Any) -> Iterator[Document]:
        return nestner.read(path, self.format, **self.options, **more)

    def annotated(self, *paths: Path, any_format: bool = False) -> list[Document]:
        read = self.read_any_format if any_format else self.read
        documents = [document for path in paths for document in read(path)]
        if paths and not any(document.entities for document in documents):
            raise NestnerError(f"{paths[0]}: There are no entities here. Give annotated text.")
        return documents

    def read_any_format(self, path: Path, **more: Any) -> Iterator[Document]:
        """For a file beside the one that --from describes."""
        return nestner.read(path, **self.options, **more)


def _reader(
    *,
    from_format: Annotated[
        str | None, Option("--from", metavar="FORMAT", help="The format to read. Default: detect.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Default: UTF-8.")] = None,
    label: Annotated[
        list[str] | None,
        Option(
            metavar="OLD=NEW",
            help="Rename a label, or leave it out with OLD=. In OLD, * is anything. "
            "May be repeated.",
        ),
    ] = None,
    genia_classes: Annotated[
        bool, Option("--genia-classes", help="Merge GENIA's G# labels into the usual five.")
    ] = False,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Skip and count broken records.")] = False,
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="The column or field that has the text.")
    ] = None,
    label_field: Annotated[
        str | None,
        Option(metavar="NAME", help="The layer, feature, infon, group or column of labels."),
    ] = None,
    annotator: Annotated[
        str | None,
        Option(metavar="ID", help="Whose annotations to read, of Label Studio's or Prodigy's."),
    ] = None,
    offsets: Annotated[
        Literal["code-points", "utf-16", "utf-8"] | None,
        Option(help="What offsets count, where the format leaves it open."),
    ] = None,
    tag_names: Annotated[
        str, Option(metavar="O,B-PER,...", help="The names of numbered tags.", show_default=False)
    ] = "",
) -> Reader:
    options = {
        "encoding": encoding,
        "labels": assignments("--label", label, example="GPE=LOC"),
        "genia_classes": genia_classes,
        "skip_bad": skip_bad,
        "text_field": text_field,
        "label_field": label_field,
        "annotator": annotator,
        "offsets": offsets,
        "tag_names": [name.strip() for name in tag_names.split(",") if tag_names],
    }
    return Reader(from_format, options)


def with_reader(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` those options in place of its parameter `reader`."""
    shared = signature(_reader).parameters
    own = [one for name, one in signature(command).parameters.items() if name != "reader"]

    @wraps(command)
    def run(**arguments: Any) -> None:
        reader = _reader(**{name: arguments.pop(name) for name in shared})
        command(**arguments, reader=reader)

    # Typer reads both.
    parameters = [*own, *shared.values()]
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
