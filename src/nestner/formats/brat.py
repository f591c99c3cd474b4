"""Reads brat standoff: a .txt file with the text, and beside it an .ann file with the entities."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from nestner.document import Document, Entity, fits
from nestner.errors import NestnerError, PlacedError
from nestner.files import STANDARD_STREAM, unpacked
from nestner.formats.offsets import Reading, at, countings, recounted, settle
from nestner.formats.source import Source

_ENTITY = re.compile(
    r"(T\S*)\s+(\S+) +([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*)(?:\s(.*))?", re.DOTALL
)
_EVENT = re.compile(r"E\S*\s+\S+:(T\S*)")
#: An attribute, a concept or a note: its kind, its name, what it is about, and any value.
_DETAIL = re.compile(r"([AMN#])\S*\s+(\S+) +(\S+)\s*(.*)", re.DOTALL)
_RELATION = re.compile(r"R\S*\s+\S+ +\S+:|\*\s")
_LINE_BREAK = re.compile(r"\r\n?|\n")


def partner(path: Path, suffix: str) -> Path | None:
    """The file of the same pair with that ending, packed or not."""
    endings = [one + packed for one in (suffix, suffix.upper()) for packed in ("", ".gz")]
    return next(filter(Path.is_file, map(unpacked(path).with_suffix, endings)), None)


def is_annotated(path: Path) -> bool:
    """Whether `path` is the text of a brat pair."""
    return unpacked(path).suffix.lower() == ".txt" and partner(path, ".ann") is not None


def refuse_stream(path: Path) -> None:
    if path == STANDARD_STREAM:
        raise NestnerError("brat needs pairs of files, not a stream. Name a folder.")


def read(source: Source) -> Iterator[Document]:
    refuse_stream(source.path)
    with source.record(source.name):
        name = unpacked(source.path).stem
        text_path, annotation_path = partner(source.path, ".txt"), partner(source.path, ".ann")
        if not (text_path and annotation_path):
            missing = f"{name}.txt" if annotation_path else f"{name}.ann"
            raise NestnerError(
                f"The other file of its pair, {missing}, is missing. Put it beside it."
            )
        with source.beside(text_path) as texts, source.beside(annotation_path) as annotations:
            text = texts.text()
            entities = [] if source.options.text_only else _entities(annotations, text)
        ways = list(countings(source.options, entities))
        if texts.head.startswith(codecs.BOM_UTF8) and all(entity.text for entity in entities):
            ways += [way._replace(lead=1) for way in ways]
        reading = settle((recounted(text, entities, way) for way in ways), Reading(text, entities))
        entities = [_rejoined(entity, text) for entity in reading.entities]
        yield source.document(text, entities, name, place=str(annotation_path))


def _entities(source: Source, text: str) -> list[Entity]:
    entities: list[tuple[str, Entity]] = []
    details: dict[str, dict[str, Any]] = defaultdict(dict)
    triggers = set()
    for place, line in source.lines():
        if match := _ENTITY.fullmatch(line := line.strip()):
            id, label, offsets, covered = match.groups("")
            spans = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            if spans != sorted(spans) and covered == " ".join(text[s:e] for s, e in spans):
                covered = " ".join(text[s:e] for s, e in sorted(spans))
            entities.append((id, at(spans, Entity(0, 0, label, covered, place=place))))
        elif match := _EVENT.match(line):
            triggers.add(match[1])
            source.notes.not_kept("events and their triggers")
        elif _RELATION.match(line):
            source.notes.not_kept("relations")
        elif match := _DETAIL.fullmatch(line):
            _add_detail(details[match[3]], kind=match[1], name=match[2], value=match[4])
        elif line and not line.startswith("#"):
            message = (
                "This is not a brat annotation. "
                "An entity is written: T1, a tab, LABEL START END, a tab, its text."
            )
            source.notes.bad_entity(PlacedError(place, message))
    kept = [(id, entity) for id, entity in entities if id not in triggers]
    orphans = details.keys() - {id for id, _ in kept}
    source.notes.not_kept("attributes and notes of other things than entities", len(orphans))
    return [replace(entity, meta=details.get(id, {})) for id, entity in kept]


def _add_detail(meta: dict[str, Any], *, kind: str, name: str, value: str) -> None:
    if kind == "N":
        name, value = "concept", "".join(value.split()[:1])
    elif kind == "#":
        name = "note"
    if name in meta:
        earlier = meta[name] if isinstance(meta[name], list) else [meta[name]]
        meta[name] = [*earlier, value or True]
    else:
        meta[name] = value or True


def _rejoined(entity: Entity, text: str) -> Entity:
    """brat splits an entity at each line break. That does not make it discontinuous."""
    if not (entity.fragments and fits(entity, text)):
        return entity
    spans = [entity.spans[0]]
    for start, end in entity.spans[1:]:
        gap = text[spans[-1][1] : start]
        if gap.isspace() and _LINE_BREAK.search(gap):
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    return at(spans, replace(entity, text=""))
