"""Plain text: a file is one document."""

from collections.abc import Iterator

from nestner.document import Document
from nestner.files import STANDARD_STREAM, unpacked
from nestner.formats.source import Source


def read(source: Source) -> Iterator[Document]:
    name = None if source.path == STANDARD_STREAM else unpacked(source.path).stem
    with source.record(source.name):
        yield Document(source.text(is_limited=False), id=name, place=source.name)
