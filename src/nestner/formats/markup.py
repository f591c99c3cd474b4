"""Streams the records of an XML file. It expands no entity and opens no other file."""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from nestner.errors import PlacedError
from nestner.formats.source import ENCODING_REMEDY, Source

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

MAX_DEPTH = 256  # libxml2's own limit.

_PROLOGUE = re.compile(r"\s*(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*>)", re.DOTALL)
_CHUNK_BYTES = 2**16


def root_name(lines: Sequence[str]) -> str | None:
    """The first element of what begins as XML."""
    text, at = "".join(lines), 0
    while match := _PROLOGUE.match(text, at):
        at = match.end()
    root = re.match(r"\s*<(?:!DOCTYPE\s+)?(\w+)", text[at:])
    return root[1] if root else None


class Markup:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._n_blank_lines = 0

    def place(self, element: "Element") -> str:
        return self._place(element.sourceline or 1)  # type: ignore[arg-type]

    def records(self, tag: str) -> Iterator["Element"]:
        """Each element of that name, which is freed once the next is asked for."""
        from lxml import etree

        source = self._source
        parser = etree.XMLPullParser(
            ("end",),
            tag=tag,
            encoding=source.options.encoding and "utf-8",
            resolve_entities=False,
            remove_comments=True,
            remove_pis=True,
        )
        place = self._place(1)
        try:
            for chunk in self._chunks():
                source.spend(place, len(chunk))
                parser.feed(chunk) if chunk else parser.close()
                for _, element in cast("Iterator[tuple[str, Element]]", parser.read_events()):
                    place = self.place(element)
                    for entity in element.iter(etree.Entity):
                        raise PlacedError(
                            place, f"The entity {entity.text} is not expanded. Write its text."
                        )
                    yield element
                    element.clear()
                    if (parent := element.getparent()) is not None:
                        del parent[: parent.index(element)]
        except etree.XMLSyntaxError as error:
            raise PlacedError(self._place(error.lineno or 1), _cause(error.msg)) from None

    def _place(self, line: int) -> str:
        return f"{self._source.name}:{line + self._n_blank_lines}"

    def _chunks(self) -> Iterator[bytes]:
        """The bytes from the first tag on, and then none."""
        source = self._source
        chunks = iter(partial(source.file.read, _CHUNK_BYTES), b"")
        if source.options.encoding:
            chunks = (line.encode() for _, line in source.lines())
        for chunk in chunks:
            if content := chunk.removeprefix(codecs.BOM_UTF8).lstrip():
                self._n_blank_lines += chunk[: -len(content)].count(b"\n")
                if "<!ENTITY" in "".join(source.head_lines()):
                    raise PlacedError(
                        self._place(1),
                        "This XML declares entities, which are not expanded. Write their text.",
                    )
                yield content
                break
            self._n_blank_lines += chunk.count(b"\n")
        yield from chunks
        yield b""


def _cause(message: str) -> str:
    message = message.partition(", line ")[0].strip()
    if "encoding" in message.lower():
        return f"This is not in the encoding that it declares. {ENCODING_REMEDY}"
    if "depth" in message:
        return f"This XML nests deeper than the limit of {MAX_DEPTH}."
    return f"This is not valid XML: {message}. Mend it."
