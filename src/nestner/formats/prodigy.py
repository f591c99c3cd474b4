"""Prodigy's JSON Lines. Only accepted answers are gold, and those for one text are merged."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

from pydantic import BaseModel, Field

from nestner.document import Document, Entity
from nestner.errors import NestnerError
from nestner.formats.doccano import SpanRecord
from nestner.formats.offsets import in_code_points
from nestner.formats.records import Fields, Record, with_text, without_links
from nestner.formats.source import Source
from nestner.validation import validated

Answer = Literal["accept", "reject", "ignore"]


class _Span(SpanRecord):
    answer: Answer = "accept"
    kb_id: str | None = None


class _Token(BaseModel):
    text: str
    start: int
    end: int


class _Task(Record):
    text: str
    id: str | int | None = None
    spans: list[_Span] = []
    tokens: list[_Token] = []
    answer: Answer = "accept"
    view: str | None = Field(None, alias="_view_id")


def read(source: Source, records: Iterable[Fields]) -> Iterator[Document]:
    groups = ([one] for one in records) if source.options.text_only else _by_text(records)
    for group in groups:
        with source.record(group[0][0]):
            answers = [one for place, fields in group if (one := _read_task(source, place, fields))]
            if len({answer.text for answer in answers}) > 1:
                raise NestnerError(
                    "Records with this _input_hash have different texts. Hash again."
                )
            if answers:
                source.notes.counts["Merged into an earlier answer for the same text"] += (
                    len(answers) - 1
                )
                annotators = {str(fields.get("_annotator_id")) for _, fields in group}
                source.notes.counts["Texts with merged answers of several annotators"] += (
                    len(annotators) > 1
                )
                entities = [entity for answer in answers for entity in answer.entities]
                yield replace(answers[0], entities=entities)


def _by_text(records: Iterable[Fields]) -> Iterator[list[Fields]]:
    """The records with one input hash, in the order of the first. They wait on disk."""
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE answers (hash, record)")
        database.executemany(
            "INSERT INTO answers VALUES (?, ?)",
            ((str(one[1].get("_input_hash") or one[0]), json.dumps(one)) for one in records),
        )
        rows = database.execute(
            "SELECT first, record FROM answers"
            " JOIN (SELECT hash, min(rowid) AS first FROM answers GROUP BY hash) USING (hash)"
            " ORDER BY first, answers.rowid"
        )
        for _, group in groupby(rows, key=lambda row: row[0]):
            yield [json.loads(record) for _, record in group]


def _read_task(source: Source, place: str, fields: dict[str, Any]) -> Document | None:
    options, notes = source.options, source.notes
    with source.record(place):
        task = validated(_Task, without_links(with_text(fields, options.text_field), source))
        meta = {name: value for name, value in task.all_meta.items() if not name.startswith("_")}
        if options.text_only:
            return Document(task.text, [], task.id, meta=meta, place=place)
        annotators = [str(fields.get(name)) for name in ("_annotator_id", "_session_id")]
        spans = [span for span in task.spans if span.answer == "accept"]
        is_binary = task.view == "ner"
        if source.is_by_another(annotators):
            notes.not_kept("answers of other annotators")
        elif task.answer != "accept":
            notes.not_kept("rejected or ignored answers")
        elif is_binary and not spans:
            notes.not_kept("yes/no answers without an entity")
        else:
            notes.not_kept("rejected or ignored spans", len(task.spans) - len(spans))
            notes.counts["Yes/no answers, whose texts may hold unmarked entities"] += is_binary
            entities = _entities(source, place, task, spans)
            return source.document(task.text, entities, task.id, meta=meta, place=place)
    return None


def _entities(source: Source, place: str, task: _Task, spans: list[_Span]) -> list[Entity]:
    """A span may lack its text, but the tokens at its edges then show how offsets count."""
    entities = [
        entity
        for span in spans
        for entity in span.entities(
            source, place, meta={"concept": span.kb_id} if span.kb_id else {}
        )
    ]
    starts = {token.start: token for token in task.tokens}
    ends = {token.end: token for token in task.tokens}
    edges = [token for span in spans for token in (starts.get(span.start), ends.get(span.end))]
    witnesses = [Entity(one.start, one.end, "token", one.text) for one in edges if one]
    return in_code_points(task.text, entities + witnesses, source.options)[: len(entities)]
