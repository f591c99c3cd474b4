"""What the JSON formats have in common."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import from_json

from nestner.errors import NestnerError, PlacedError
from nestner.files import replacing
from nestner.formats.source import Source

#: The place of a record, and its fields.
Fields = tuple[str, dict[str, Any]]

MAX_DEPTH = 200  # The JSON parser's own limit.

# JSON allows these raw, but terminals obey them and some programs end a line at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")
_SPACE = re.compile(r"\s*")
_LINE_END = re.compile(r"\r\n?|\n")
_TOO_DEEP = f"It nests deeper than the limit of {MAX_DEPTH}"


class Record(BaseModel):
    """Keeps fields that it does not know, unless one seems meant for a field that is absent."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    meta: dict[str, Any] = {}

    @model_validator(mode="after")
    def _refuse_misspellings(self) -> Self:
        for name, value in (self.model_extra or {}).items():
            absent = frozenset(type(self).model_fields.keys() - self.model_fields_set)
            meant = _nearest(name[:40].lower(), absent)
            if "entities" in absent and (name.lower().startswith("entit") or holds_spans(value)):
                meant = ["entities"]
            if meant:
                raise ValueError(
                    f"Unknown field {name!r}. Did you mean {meant[0]!r}? "
                    "If it is a field of your own, move it into 'meta'."
                )
        return self

    @property
    def all_meta(self) -> dict[str, Any]:
        return {**(self.model_extra or {}), **self.meta}


def json_records(source: Source) -> Iterator[Fields]:
    """The objects of JSON Lines, of an array, or of a run of indented objects."""
    first, second, *_ = *(line.strip() for line in source.head_lines() if line.strip()), "", ""
    is_stray = first.endswith("]") and "{" not in first and second.startswith("{")
    is_whole = (first.startswith("[") and not is_stray) or first == "{"
    for place, text in _split(source) if is_whole else source.lines(are_records=True):
        if text := text.strip():
            fields = None
            with source.record(place):
                fields = parse_object(text)
            if fields is not None:
                yield place, fields


def parse(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        cause = _TOO_DEEP if "recursion" in str(error) else str(error).replace("line 1 ", "")
        raise NestnerError(f"This is not valid JSON: {cause}. Mend or remove it.") from None


def parse_object(text: str) -> dict[str, Any]:
    if not isinstance(fields := parse(text), dict):
        raise NestnerError("This is not a JSON object. Write each record as {...}.")
    return fields


def with_text(fields: dict[str, Any], name: str | None) -> dict[str, Any]:
    """`fields`, with the one called `name` as the text. A field called "text" makes way."""
    if name in {None, "text"}:
        return fields
    if name not in fields:
        raise NestnerError(f"There is no field {name!r} (--text-field) among {list(fields)}.")
    rest = {"_text" if key == "text" else key: one for key, one in fields.items() if key != name}
    return rest | {"text": fields[name]}


def without_links(fields: dict[str, Any], source: Source) -> dict[str, Any]:
    """`fields` without the annotations that link entities, which are counted."""
    links = {name: fields[name] for name in ("relations", "events", "clusters") if name in fields}
    for name, items in links.items():
        if name != "clusters" and "sentences" in fields and isinstance(items, list):
            items = [one for own in items if isinstance(own, list) for one in own]
        source.notes.not_kept(name, len(items) if isinstance(items, list | dict) else bool(items))
    return {name: value for name, value in fields.items() if name not in links}


def to_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def dump(records: Iterable[Mapping[str, object]], path: Path) -> None:
    with replacing(path) as file:
        file.writelines(f"{to_json(record)}\n".encode() for record in records)


def present(**fields: object) -> dict[str, object]:
    """The optional `fields` that hold something."""
    return {name: value for name, value in fields.items() if value not in (None, (), [], {})}


def holds_spans(value: object) -> bool:
    for item in value if isinstance(value, list) else []:
        match item:
            case {"start": _} | {"start_offset": _} | [int(), int(), str(), *_]:
                return True
    return False


@lru_cache
def _nearest(name: str, known: frozenset[str]) -> list[str]:
    return get_close_matches(name, known, n=1, cutoff=0.85)


def _split(source: Source) -> Iterator[tuple[str, str]]:
    """The place and the text of each value in an array, or in a run of values."""
    text = source.text()

    def skip(index: int, mark: str = "") -> tuple[int, bool]:
        index = _SPACE.match(text, index).end()  # type: ignore[union-attr]
        is_there = bool(mark) and text.startswith(mark, index)
        return skip(index + 1)[0] if is_there else index, is_there

    start, is_array = skip(0, "[")
    line, counted, number, goes_on = 1, 0, 0, not (is_array and skip(start, "]")[1])
    while goes_on:
        line += len(_LINE_END.findall(text, counted, start))
        counted, number = start, number + 1
        place = f"{source.name}:{line} (record {number})"
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
        except json.JSONDecodeError as error:
            raise PlacedError(
                f"{source.name}:{error.lineno} (record {number})",
                f"This is not valid JSON: {error.msg} at column {error.colno}. Mend it.",
            ) from None
        except (RecursionError, ValueError) as error:
            cause = _TOO_DEEP if isinstance(error, RecursionError) else "A number is too long"
            raise PlacedError(place, f"This is not valid JSON: {cause}. Mend it.") from None
        source.spend(place, end - start)
        yield place, text[start:end]
        start, goes_on = skip(end, ",")
        goes_on = goes_on if is_array else start < len(text)
    if is_array and skip(start, "]") != (len(text), True):
        raise PlacedError(
            f"{source.name}:{line + len(_LINE_END.findall(text, counted, start))}",
            f"This is not valid JSON: after record {number}, a comma or the last ] should follow.",
        )
