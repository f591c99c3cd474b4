"""Reading and writing annotated text. Each format is a module."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Unpack

from nestner.document import Document
from nestner.errors import NestnerError
from nestner.files import STANDARD_STREAM, StrPath
from nestner.formats import (
    brat_writer,
    conll,
    delimited,
    docbin,
    html,
    jsonl,
    label_studio,
    parquet,
    tokens,
)
from nestner.formats.detect import format_for
from nestner.formats.notes import Notes
from nestner.formats.options import Options, ReadArguments
from nestner.formats.reading import plain_name, read_path
from nestner.validation import validated

logger = logging.getLogger(__name__)

#: A file or folder, a document, or any number of them.
Documents = StrPath | Document | Iterable[StrPath | Document]

#: A writer counts, by description, whatever its format cannot hold.
WRITERS: dict[str, Callable[[Iterable[Document], Path, Counter[str]], None]] = {
    "jsonl": jsonl.write,
    "tokens": tokens.write,
    "conll": conll.write,
    "brat": brat_writer.write,
    "spacy": docbin.write,
    "label_studio": label_studio.write,
    "csv": delimited.write,
    "parquet": parquet.write,
    "html": html.write,
}


def read(
    path: StrPath, format: str | None = None, **options: Unpack[ReadArguments]
) -> Iterator[Document]:
    """The documents of a file, of a folder and those below it, or of standard input ("-").

    The keywords are the command line's options for reading.
    """
    chosen = validated(Options, options, noun="option")
    return read_path(Path(path), format, chosen, Notes(skip_bad=chosen.skip_bad))


def write(
    documents: Document | Iterable[Document], path: StrPath, format: str | None = None
) -> None:
    """Write to a file, a folder (brat) or standard output ("-"), and log what does not fit."""
    path = Path(path)
    format = format or ("jsonl" if path == STANDARD_STREAM else format_for(path))
    if format is None:
        raise NestnerError(
            f"{path}: The name does not tell the format. End it in .jsonl or .conll, "
            f"or name a format (--to): {', '.join(WRITERS)}."
        )
    name = writer_name(format)
    losses: Counter[str] = Counter()
    WRITERS[name]([documents] if isinstance(documents, Document) else documents, path, losses)
    for loss, count in (+losses).items():
        logger.warning("%s: The %s format cannot hold %s: %d.", path, name, loss, count)


def writer_name(format: str) -> str:
    name = plain_name(format)
    if name not in WRITERS or (name == "tokens" and format.lower() not in {name, "spert"}):
        raise NestnerError(f"Cannot write the format {format!r}. Choose from {', '.join(WRITERS)}.")
    return name


def gather(source: Documents) -> list[Document]:
    """All the documents that `source` holds or names."""
    if isinstance(source, Document):
        return [source]
    if isinstance(source, str) or not isinstance(source, Iterable):
        return list(read(source))
    return [document for item in source for document in gather(item)]
