"""A text and a list of spans, under any of the names that doccano and its like give them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from nestner.document import Document, Entity
from nestner.formats.offsets import in_code_points
from nestner.formats.options import Options
from nestner.formats.records import Fields, Record, with_text, without_links
from nestner.formats.source import Source
from nestner.validation import validated

_SPAN_FIELDS = ("entities", "label", "labels")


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


def span_fields(fields: dict[str, Any], options: Options) -> list[str]:
    """The fields with spans, even broken ones. Plain values are classes of the whole text."""
    return [
        name
        for name in ([options.label_field] if options.label_field in fields else _SPAN_FIELDS)
        if name
        and isinstance(fields.get(name), list)
        and any(isinstance(item, list | dict) for item in fields[name])
    ]


def read(source: Source, records: Iterable[Fields]) -> Iterator[Document]:
    options = source.options
    for place, fields in records:
        with source.record(place):
            source.chooses("label_field", fields)
            if "annotator" in fields and source.is_by_another([str(fields["annotator"])]):
                source.notes.not_kept("records of other annotators")
                continue
            fields = without_links(with_text(fields, options.text_field), source)
            spans = [span for name in span_fields(fields, options) for span in fields.pop(name)]
            empty = [name for name in (*_SPAN_FIELDS, "Comments") if fields.get(name) == []]
            fields = {name: value for name, value in fields.items() if name not in empty}
            if spans or empty or options.text_only:
                fields["entities"] = [] if options.text_only else spans
            record = validated(_TextRecord, fields)
            entities = [one for span in record.entities for one in span.entities(source, place)]
            entities = in_code_points(record.text, entities, options)
            yield source.document(
                record.text, entities, record.id, meta=record.all_meta, place=place
            )
