"""The native format: one document a line, with offsets in code points."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nestner.document import Document, Entity, Span
from nestner.errors import NestnerError
from nestner.formats.records import Fields, Record, dump, present, with_text
from nestner.formats.source import Source
from nestner.validation import validated


class EntityRecord(Record):
    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None
    fragments: tuple[Span, ...] = ()

    def entity(self, place: str) -> Entity:
        return Entity(
            self.start,
            self.end,
            self.label,
            self.text,
            self.score,
            meta=self.all_meta,
            fragments=self.fragments,
            place=place,
        )


class _DocumentRecord(Record):
    text: str
    id: str | int | None = None
    entities: list[EntityRecord] = []
    words: list[Span] = []
    sentences: list[Span] = []
    tags: dict[str, list[str]] = {}


def read(source: Source, records: Iterable[Fields]) -> Iterator[Document]:
    for place, fields in records:
        with source.record(place):
            record = _record(with_text(fields, source.options.text_field), source)
            yield source.document(
                record.text,
                [entity.entity(place) for entity in record.entities],
                record.id,
                meta=record.all_meta,
                words=record.words,
                sentences=record.sentences,
                tags=record.tags,
                place=place,
            )


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    dump(map(to_record, documents), path)


def entity_records(document: Document) -> list[dict[str, object]]:
    return [
        {"start": entity.start, "end": entity.end, "label": entity.label, "text": entity.text}
        | present(score=entity.score, fragments=entity.fragments, meta=entity.meta)
        for entity in document.entities
    ]


def _record(fields: dict[str, Any], source: Source) -> _DocumentRecord:
    try:
        return validated(_DocumentRecord, fields)
    except NestnerError:
        if not source.options.text_only:
            raise
    # Text to tag may come with fields of its own that are called "tags" or "entities".
    own = {name: fields.pop(name) for name in ("text", "id") if name in fields}
    return validated(_DocumentRecord, own | {"meta": fields})


def to_record(document: Document) -> dict[str, object]:
    return (
        present(id=document.id)
        | {"text": document.text, "entities": entity_records(document)}
        | present(
            meta=document.meta,
            words=document.words,
            sentences=document.sentences,
            tags=document.tags,
        )
    )
