"""The native format: one document a line, with offsets in code points."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from nestner.document import Document, Entity, Span
from nestner.errors import located
from nestner.files import Line
from nestner.formats.records import Record, dump, parse, present


class _EntityRecord(Record):
    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None
    fragments: tuple[Span, ...] = ()


class _DocumentRecord(Record):
    text: str
    id: str | int | None = None
    entities: list[_EntityRecord] = []
    words: list[Span] = []
    sentences: list[Span] = []
    tags: dict[str, list[str]] = {}


def read(path: Path, lines: Iterable[Line]) -> Iterator[Document]:
    for place, record in parse(lines, _DocumentRecord):
        entities = [
            Entity(
                entity.start,
                entity.end,
                entity.label,
                entity.text,
                entity.score,
                meta=entity.all_meta,
                fragments=entity.fragments,
                place=place,
            )
            for entity in record.entities
        ]
        with located(place):
            document = Document(
                record.text,
                entities,
                record.id,
                meta=record.all_meta,
                words=record.words,
                sentences=record.sentences,
                tags=record.tags,
                place=place,
            )
        yield document


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    dump(map(_to_record, documents), path)


def _to_record(document: Document) -> dict[str, object]:
    entities = [
        {"start": entity.start, "end": entity.end, "label": entity.label, "text": entity.text}
        | present(score=entity.score, fragments=entity.fragments, meta=entity.meta)
        for entity in document.entities
    ]
    return (
        present(id=document.id)
        | {"text": document.text, "entities": entities}
        | present(
            meta=document.meta,
            words=document.words,
            sentences=document.sentences,
            tags=document.tags,
        )
    )
