"""A text and a list of spans, under any of the names that doccano and its like give them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from nestner.document import Document, Entity
from nestner.formats.offsets import in_code_points
from nestner.formats.records import Fields, Record, holds_spans, with_text, without_links
from nestner.formats.source import Source
from nestner.validation import validated

SPAN_FIELDS = ("entities", "label", "labels")


class SpanRecord(BaseModel):
    start: int = Field(validation_alias=AliasChoices("start", "start_offset"))
    end: int = Field(validation_alias=AliasChoices("end", "end_offset"))
    labels: Annotated[
        list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = Field(validation_alias=AliasChoices("label", "labels"))
    text: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_a_triple(cls, value: Any) -> Any:
        if isinstance(value, list):
            return dict(zip(("start", "end", "label"), value, strict=False))
        return value

    def entities(self, source: Source, place: str, **rest: Any) -> list[Entity]:
        if not self.labels:
            source.notes.doubt("no_label", place, f"The span {self.start}-{self.end} has no label.")
        return [
            Entity(self.start, self.end, label, self.text or "", place=place, **rest)
            for label in self.labels
        ]


class _TextRecord(Record):
    text: str = Field(validation_alias=AliasChoices("text", "data"))
    id: str | int | None = None
    entities: list[SpanRecord] = []


def read(source: Source, records: Iterable[Fields]) -> Iterator[Document]:
    for place, fields in records:
        with source.record(place):
            fields = without_links(with_text(fields, source.options.text_field), source)
            # A list of plain strings holds the classes of the whole text.
            names = [
                name
                for name in SPAN_FIELDS
                if fields.get(name) == [] or holds_spans(fields.get(name))
            ]
            if names:
                fields["entities"] = [span for name in names for span in fields.pop(name)]
            if fields.get("Comments") == []:
                del fields["Comments"]
            record = validated(_TextRecord, fields)
            spans = [] if source.options.text_only else record.entities
            entities = [entity for span in spans for entity in span.entities(source, place)]
            entities = in_code_points(record.text, entities, source.options)
            yield source.document(
                record.text, entities, record.id, meta=record.all_meta, place=place
            )
