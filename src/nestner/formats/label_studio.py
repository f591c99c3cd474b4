"""Label Studio: tasks with their annotations in, and tasks with predictions to correct out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from nestner.document import Document, Entity
from nestner.errors import NestnerError
from nestner.files import replacing
from nestner.formats.doccano import SpanRecord
from nestner.formats.losses import continuous, count_extras, flat_fields
from nestner.formats.offsets import in_code_points
from nestner.formats.records import Fields, present, to_json
from nestner.formats.source import Source
from nestner.validation import validated


class _Result(BaseModel):
    type: str
    id: str | int | None = None
    from_name: str = ""
    to_name: str = ""
    value: dict[str, Any] = {}
    score: float | None = None
    meta: dict[str, Any] = {}


class _Review(BaseModel):
    accepted: bool = True


class _Annotation(BaseModel):
    result: list[_Result] = []
    was_cancelled: bool | None = False
    ground_truth: bool | None = False
    completed_by: int | str | dict[str, Any] | None = None
    reviews: list[_Review] = []

    @property
    def is_finished(self) -> bool:
        return not self.was_cancelled and all(review.accepted for review in self.reviews[-1:])

    @property
    def authors(self) -> list[str]:
        """The id, and any email address, of who made it."""
        who = self.completed_by
        return list(map(str, [who.get("id"), who.get("email")] if isinstance(who, dict) else [who]))


class _Task(BaseModel):
    data: dict[str, Any]
    id: str | int | None = None
    meta: dict[str, Any] | None = None
    #: None in a file that is made for import.
    annotations: list[_Annotation] | None = Field(
        None, validation_alias=AliasChoices("annotations", "completions")
    )
    predictions: list[int | _Annotation] = []


def read(source: Source, records: Iterable[Fields]) -> Iterator[Document]:
    for place, fields in records:
        with source.record(place):
            task = validated(_Task, fields)
            annotations = [_Annotation()] if source.options.text_only else _usable(task, source)
            if not annotations:
                source.notes.not_kept("tasks without a finished annotation")
                continue
            versions = [_entities(annotation, source, place) for annotation in annotations]
            marks = {frozenset((e.spans, e.label) for e in own) for own in versions}
            if len(marks) > 1:
                raise NestnerError(
                    f"This task has {len(versions)} annotations that differ, by "
                    f"{', '.join(one.authors[0] for one in annotations)}. Choose whose to read "
                    "with --annotator, or mark one as the ground truth."
                )
            meta = (task.meta or {}) | task.data
            text = meta.pop(_text_field(task, source))
            id = meta.pop("id") if isinstance(meta.get("id"), str | int) else task.id
            entities = in_code_points(text, versions[-1], source.options)
            yield source.document(text, entities, id, meta=meta, place=place)


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    with replacing(path) as file:
        file.write(b"[")
        for number, document in enumerate(documents):
            file.write(f"{',' if number else ''}\n{to_json(_task(document, losses))}".encode())
        file.write(b"\n]\n")


def _usable(task: _Task, source: Source) -> list[_Annotation]:
    if task.annotations is None:
        predictions = [one for one in task.predictions if isinstance(one, _Annotation)]
        source.notes.counts["Tasks for import, read with their predictions"] += bool(predictions)
        return predictions[-1:] or [_Annotation()]
    finished = [one for one in task.annotations if one.is_finished]
    source.notes.not_kept(
        "cancelled or rejected annotations", len(task.annotations) - len(finished)
    )
    if source.options.annotator:
        return [one for one in finished if not source.is_by_another(one.authors)][-1:]
    return [one for one in finished if one.ground_truth] or finished


def _text_field(task: _Task, source: Source) -> str:
    names = [name for name, value in task.data.items() if isinstance(value, str) and name != "id"]
    name = source.options.text_field or (names[0] if len(names) == 1 else "text")
    if name not in names:
        raise NestnerError(f"Name the field that has the text, among {names}, with --text-field.")
    return name


def _entities(annotation: _Annotation, source: Source, place: str) -> list[Entity]:
    wanted = source.options.label_field
    regions = [one for one in annotation.result if one.type == "labels"]
    source.chooses("label_field", (one.from_name for one in regions))
    for one in regions:
        source.notes.not_kept(f"spans of {one.from_name!r}", wanted not in {None, one.from_name})
    regions = [one for one in regions if wanted in {None, one.from_name}]
    if len({one.to_name for one in regions}) > 1:
        raise NestnerError(
            "Several texts are labelled. Choose with --label-field and --text-field."
        )
    ids = {one.id for one in regions} - {None}
    attributes: dict[object, dict[str, Any]] = defaultdict(dict)
    for result in annotation.result:
        if result.type.endswith("labels") and result.type != "labels":
            raise NestnerError(f"Results of type {result.type!r} have no plain text offsets.")
        if result.type != "labels" and result.id in ids:
            value = result.value.get(result.type, result.value.get("text"))
            is_single = isinstance(value, list) and len(value) == 1
            attributes[result.id][result.from_name] = value[0] if is_single else value  # type: ignore[index]
        elif result.type != "labels":
            source.notes.not_kept("relations" if result.type == "relation" else "other results")
    return [
        entity
        for one in regions
        for entity in validated(SpanRecord, {"labels": []} | one.value).entities(
            source, place, score=one.score, meta=one.meta | attributes[one.id]
        )
    ]


def _task(document: Document, losses: Counter[str]) -> dict[str, object]:
    count_extras(document, losses, "words", "entity meta")
    results = [
        {"id": f"e{number}", "type": "labels", "from_name": "label", "to_name": "text"}
        | {"value": {"start": one.start, "end": one.end, "text": one.text, "labels": [one.label]}}
        | present(score=one.score)
        for number, one in enumerate(continuous(document, losses), start=1)
    ]
    data = {"text": document.text} | present(id=document.id) | flat_fields(document, losses)
    return {"data": data, "predictions": [{"model_version": "nestner", "result": results}]}
