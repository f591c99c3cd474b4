"""What the formats with one JSON object a line have in common."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import from_json

from nestner.errors import NestnerError, located
from nestner.files import Line, replacing
from nestner.validation import validated

# JSON allows these raw, but terminals obey them and some programs end a line at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")


class Record(BaseModel):
    """Keeps fields that it does not know, unless one seems meant for a field that is absent."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    meta: dict[str, Any] = {}

    @model_validator(mode="after")
    def _refuse_misspellings(self) -> Self:
        for name, value in (self.model_extra or {}).items():
            absent = type(self).model_fields.keys() - self.model_fields_set
            meant = get_close_matches(name.lower(), absent, n=1, cutoff=0.85)
            if "entities" in absent and (name.lower().startswith("entit") or _holds_spans(value)):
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


AnyRecord = TypeVar("AnyRecord", bound=Record)


def field_names(line: str) -> list[str]:
    """The fields of a line that is a JSON object, or begins as one."""
    try:
        record = from_json(line, allow_partial=True)
    except ValueError:
        return []
    return list(record) if isinstance(record, dict) else []


def parse(lines: Iterable[Line], model: type[AnyRecord]) -> Iterator[tuple[str, AnyRecord]]:
    """The place and the record of each line that is not blank."""
    for place, line in lines:
        if not line.strip():
            continue
        with located(place):
            try:
                values = from_json(line.strip())
            except ValueError as error:
                cause = str(error).replace("line 1 ", "")
                raise NestnerError(
                    f"This is not valid JSON: {cause}. Write one whole object on each line."
                ) from None
            record = validated(model, values)
        yield place, record


def dump(records: Iterable[Mapping[str, object]], path: Path) -> None:
    with replacing(path) as file:
        for record in records:
            line = json.dumps(record, ensure_ascii=False)
            line = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
            file.write(f"{line}\n".encode())


def present(**fields: object) -> dict[str, object]:
    """The optional `fields` that hold something."""
    return {name: value for name, value in fields.items() if value not in (None, (), [], {})}


def _holds_spans(value: object) -> bool:
    match value:
        case [{"start": _} | {"start_offset": _} | [int(), int(), str()], *_]:
            return True
    return False
