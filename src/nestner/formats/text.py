"""Plain text: a file is one document."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from nestner.document import Document
from nestner.files import STANDARD_STREAM, Line


def read(path: Path, lines: Iterable[Line]) -> Iterator[Document]:
    name = None if path == STANDARD_STREAM else path.stem
    yield Document("".join(line for _, line in lines), id=name, place=str(path))
