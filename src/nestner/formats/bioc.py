"""BioC XML. Passages and annotations give their offsets from the start of the document."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from nestner.document import Document, Entity
from nestner.errors import PlacedError
from nestner.formats.markup import Markup
from nestner.formats.offsets import Counting, Reading, at, countings, recounted, settle
from nestner.formats.source import MAX_RECORD_CHARACTERS, Source

if TYPE_CHECKING:
    from lxml.etree import _Element as Element


def read(source: Source) -> Iterator[Document]:
    markup = Markup(source)
    for element in markup.records("document"):
        place = markup.place(element)
        with source.record(place):
            passages = sorted(
                (_number(one.findtext("offset"), markup.place(one)), text)
                for one in element.iter("passage", "sentence")
                if (text := one.findtext("text"))
                and not (one.tag == "sentence" and _is_covered(one))
            )
            annotations = () if source.options.text_only else element.iter("annotation")
            entities = [_entity(one, markup.place(one), source) for one in annotations]
            source.notes.not_kept("relations", len(element.findall(".//relation")))
            ways = countings(source.options, entities, "code-points", "utf-8", "utf-16")
            readings = (recounted(_joined(passages, way), entities, way) for way in ways)
            reading = settle(readings, Reading(_joined(passages, Counting()), entities))
            id = (element.findtext("id") or "").strip() or None
            yield source.document(*reading, id, meta=_infons(element), place=place)


def _is_covered(sentence: "Element") -> bool:
    passage = sentence.getparent()
    return passage is not None and bool(passage.findtext("text"))


def _joined(passages: list[tuple[int, str]], counting: Counting) -> str:
    """The passages at their offsets, with spaces between. None overwrites another."""
    parts, length = [], 0
    for offset, text in passages:
        parts += [" " * (offset - length), text]
        length = max(offset, length) + counting.length(text)
    return "".join(parts)


def _number(value: str | None, place: str) -> int:
    if (
        not re.fullmatch(r"\s*[0-9]{1,12}\s*", value or "")
        or int(value or 0) > MAX_RECORD_CHARACTERS
    ):
        raise PlacedError(
            place,
            f"An offset or length is {value!r}. Give a number from 0 to {MAX_RECORD_CHARACTERS:,}.",
        )
    return int(value or 0)


def _infons(element: "Element") -> dict[str, str]:
    return {one.get("key", ""): (one.text or "").strip() for one in element.iterfind("infon")}


def _entity(annotation: "Element", place: str, source: Source) -> Entity:
    meta, key = _infons(annotation), source.options.label_field or "type"
    source.chooses("label_field", meta)
    if key not in meta:
        raise PlacedError(
            place,
            f"This annotation has no {key!r} infon for its label. "
            f"Name one of {list(meta)} with --label-field.",
        )
    spans = []
    for location in annotation.iterfind("location"):
        offset, length = (_number(location.get(name), place) for name in ("offset", "length"))
        spans.append((offset, offset + length))
    if not spans:
        raise PlacedError(place, "This annotation has no <location>. Give it one.")
    label, text = meta.pop(key), annotation.findtext("text") or ""
    return at(spans, Entity(0, 0, label, text, meta=meta, place=place))
