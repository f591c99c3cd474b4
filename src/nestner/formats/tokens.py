"""Token JSON: a sentence a line. Consecutive lines with one `doc_id` are a document."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

from pydantic import AliasChoices, Field

from nestner.document import Document, Entity
from nestner.errors import NestnerError, located
from nestner.files import Line
from nestner.formats.records import Record, dump, parse, present
from nestner.formats.tokenised import Sentence, to_document, to_sentences


class _EntityRecord(Record):
    start: int
    end: int
    type: str = Field(validation_alias=AliasChoices("type", "label"), pattern=r"\S")
    score: float | None = None


class _SentenceRecord(Record):
    tokens: list[Annotated[str, Field(min_length=1)]]
    doc_id: str | int | None = None
    pos: list[str] = []
    entities: list[_EntityRecord] = []


def read(path: Path, lines: Iterable[Line]) -> Iterator[Document]:
    def document_key(item: tuple[str, _SentenceRecord]) -> object:
        place, record = item
        return place if record.doc_id is None else record.doc_id

    for _, group in groupby(parse(lines, _SentenceRecord), key=document_key):
        records = list(group)
        place, first = records[0]
        sentences = [_to_sentence(record, place) for place, record in records]
        yield to_document(sentences, id=first.doc_id, meta=_merged_meta(records), place=place)


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    dump(_to_records(documents, losses), path)


def _to_sentence(record: _SentenceRecord, place: str) -> Sentence:
    n_tokens = len(record.tokens)
    with located(place):
        if record.pos and len(record.pos) != n_tokens:
            raise NestnerError(
                f"There are {len(record.pos)} 'pos' tags for {n_tokens} tokens. Give one for each."
            )
        for entity in record.entities:
            if not 0 <= entity.start < entity.end <= n_tokens:
                raise NestnerError(
                    f"The entity at {entity.start}-{entity.end} does not fit a sentence of "
                    f"{n_tokens} tokens. Offsets count tokens from 0, end exclusive."
                )
    entities = [
        Entity(e.start, e.end, e.type, score=e.score, meta=e.all_meta, place=place)
        for e in record.entities
    ]
    return Sentence(record.tokens, entities, {"pos": record.pos} if record.pos else {})


def _merged_meta(records: list[tuple[str, _SentenceRecord]]) -> dict[str, object]:
    """A field's value if no later sentence differs, and otherwise the list of their values."""
    metas = [record.all_meta for _, record in records]
    names = dict.fromkeys(name for meta in metas for name in meta)
    columns = {name: [meta.get(name) for meta in metas] for name in names}
    return {
        name: values[0] if all(value in (values[0], None) for value in values) else values
        for name, values in columns.items()
    }


def _to_records(documents: Iterable[Document], losses: Counter[str]) -> Iterator[dict[str, object]]:
    previous_id = None
    for number, document in enumerate(documents, start=1):
        # Neighbours with one id would be read back as one document.
        id = document.id if document.id is not None else str(number)
        if id == previous_id:
            id = f"{id}-{number}"
            losses["the same id twice in a row, so the second is numbered"] += 1
        previous_id = id
        losses["tag columns other than 'pos'"] += len(document.tags.keys() - {"pos"})
        sentences = to_sentences(document, losses) or [Sentence([], [], {})]
        for sentence in sentences:
            meta = document.meta if sentence is sentences[0] else {}
            entities = [
                {"start": entity.start, "end": entity.end, "type": entity.label}
                | present(score=entity.score, meta=entity.meta)
                for entity in sentence.entities
            ]
            yield (
                {"doc_id": id, "tokens": sentence.tokens}
                | present(pos=sentence.tags.get("pos"), meta=meta)
                | {"entities": entities}
            )
