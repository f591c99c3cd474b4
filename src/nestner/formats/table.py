"""A table with a document in each row: its text, any id and entities, and other fields."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from nestner.document import Document, Entity
from nestner.errors import NestnerError
from nestner.formats.doccano import SpanRecord
from nestner.formats.jsonl import EntityRecord
from nestner.formats.losses import count_extras, flat_fields
from nestner.formats.offsets import in_code_points
from nestner.formats.records import parse
from nestner.formats.source import Source
from nestner.validation import validated

_SPANS = re.compile(r'\[\s*\{.*"start"', re.DOTALL)


class _Row(BaseModel):
    text: str
    id: str | int | None = None
    entities: list[EntityRecord] | None = None


def column(names: Iterable[str], *wanted: str) -> str | None:
    """The first of `wanted` that some column is called, whatever its case and spacing."""
    plain = {_plain(name): name for name in reversed(list(names))}
    return next((plain[_plain(one)] for one in wanted if _plain(one) in plain), None)


def text_column(names: list[str], source: Source) -> str:
    wanted = source.options.text_field or "text"
    if (name := wanted if wanted in names else column(names, wanted)) is None:
        raise NestnerError(
            f"There is no column {wanted!r} among {names}. Put the header in the first row, "
            "and name the column of text with --text-field."
        )
    return name


class Rows:
    """Makes documents of the rows under one header."""

    def __init__(self, names: list[str], source: Source) -> None:
        self._source = source
        text = text_column(names, source)
        others = [name for name in names if name != text and not name.startswith("_")]
        roles = {"text": text, **{role: column(others, role) for role in ("id", "entities")}}
        self._roles = {role: name for role, name in roles.items() if name is not None}

    def document(self, cells: dict[str, Any], place: str) -> Document:
        fields = {role: cells.pop(name) for role, name in self._roles.items()}
        if self._source.options.text_only:
            fields |= {
                "text": fields["text"] if fields["text"] is not None else "",
                "entities": None,
            }
        elif isinstance(listed := fields.get("entities"), str):
            fields["entities"] = parse(listed) if listed.strip() else None
        row = validated(_Row, fields, noun="column")
        entities = [entity.entity(place) for entity in row.entities or []]
        entities += self._exported_spans(cells, row.text, place)
        meta = {name: value for name, value in cells.items() if value is not None}
        id = None if row.id == "" else row.id
        return self._source.document(row.text, entities, id, meta=meta, place=place)

    def _exported_spans(self, cells: dict[str, Any], text: str, place: str) -> list[Entity]:
        """Label Studio's CSV has its spans as JSON, in a column named for their control."""
        source = self._source
        name = source.chooses("label_field", cells) or "label"
        if source.options.text_only or not _SPANS.match(str(cells.get(name))):
            return []
        spans = [validated(SpanRecord, span) for span in parse(str(cells.pop(name)))]
        entities = [entity for span in spans for entity in span.entities(source, place)]
        return in_code_points(text, entities, source.options)


def other_cells(document: Document, losses: Counter[str]) -> dict[str, Any]:
    """What a document's row has besides its text and entities."""
    count_extras(document, losses, "words")
    return {"id": document.id} | flat_fields(document, losses)


def _plain(name: str) -> str:
    return "".join(char for char in name.casefold() if char.isalnum())
