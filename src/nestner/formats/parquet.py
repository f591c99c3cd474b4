"""Parquet, through pyarrow: a document in each row, or the records of a JSON format."""

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from pydantic_core import to_jsonable_python

from nestner.document import Document
from nestner.errors import NestnerError, located, require
from nestner.files import STANDARD_STREAM, is_packed, replacing, spooled
from nestner.formats import tokens
from nestner.formats.jsonl import entity_records
from nestner.formats.layouts import HuggingFace, layout_of, tag_field
from nestner.formats.records import Fields, parse, to_json
from nestner.formats.source import MAX_RECORD_CHARACTERS, Source
from nestner.formats.table import Rows, other_cells

MAGIC = b"PAR1"

_BATCH_ROWS = 256
_GROUP_CHARACTERS = 4_000_000
_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}
#: In the file's metadata: the columns that hold JSON, because their values have no one plain type.
_JSON_COLUMNS = b"nestner.json_columns"


def read(source: Source) -> Iterator[Document]:
    require("parquet", "pyarrow", job=f"{source.name}: Reading Parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    with ExitStack() as stack, located(source.name):
        file: IO[bytes]
        if source.path == STANDARD_STREAM or is_packed(source.path):
            # Parquet is read from its end.
            shutil.copyfileobj(source.file, file := stack.enter_context(TemporaryFile()))
        else:
            file = stack.enter_context(source.path.open("rb"))
        try:
            yield from _documents(pq.ParquetFile(file), source)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise NestnerError(
                f"This is not a whole Parquet file: {cause}. Export it again."
            ) from None


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    require("parquet", "pyarrow", job="Writing Parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    kinds: dict[str, set[type]] = defaultdict(set, id=set(), text={str})

    def row(document: Document) -> dict[str, Any]:
        cells = other_cells(document, losses) | {"text": document.text}
        for name, value in cells.items():
            is_huge = isinstance(value, int) and abs(value) >= 2**63
            kinds[name] |= {object if is_huge else type(value)} - {type(None)}
        entities = [
            one | {"meta": to_json(one["meta"])} if "meta" in one else one
            for one in entity_records(document)
        ]
        return cells | {"entities": entities}

    with spooled(map(row, documents)) as rows, replacing(path) as file:
        plain = {
            name: _TYPES.get(next(iter(own), str)) for name, own in kinds.items() if len(own) < 2
        }
        as_json = [name for name in kinds if not plain.get(name)]
        fields = [(name, plain.get(name) or "string") for name in kinds]
        entity = pa.struct(
            [
                ("start", "int64"),
                ("end", "int64"),
                ("label", "string"),
                ("text", "string"),
                ("score", "float64"),
                ("fragments", pa.list_(pa.list_(pa.int64()))),
                ("meta", "string"),
            ]
        )
        fields.insert(2, ("entities", pa.list_(entity)))
        schema = pa.schema(fields, {_JSON_COLUMNS: json.dumps(as_json)})
        with pq.ParquetWriter(file, schema) as writer:
            for group in _groups(rows, as_json):
                writer.write_table(pa.Table.from_pylist(group, schema))


def _groups(rows: Iterable[dict[str, Any]], as_json: list[str]) -> Iterator[list[dict[str, Any]]]:
    group, size = [], 0
    for row in rows:
        group.append(
            row | {name: to_json(row[name]) for name in as_json if row.get(name) is not None}
        )
        if (size := size + len(repr(row))) > _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    yield from [group] if group else []


def _documents(file: Any, source: Source) -> Iterator[Document]:
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        if group.total_byte_size > max(group.num_rows, 1) * MAX_RECORD_CHARACTERS:
            raise NestnerError(
                f"A row is over the limit of {MAX_RECORD_CHARACTERS:,} bytes. Split it."
            )
    names, metadata = file.schema_arrow.names, file.schema_arrow.metadata or {}
    records = _records(file, source)
    options = source.options
    layout = layout_of({name: [] for name in names}, options.label_field)
    if layout and not options.text_field and ("text" not in names or layout is HuggingFace):
        if not options.tag_names:
            tag_names = _class_names(
                parse(metadata.get(b"huggingface", b"{}").decode()),
                tag_field({name: [] for name in names}, options.label_field),
            )
            source.options = source.options.model_copy(update={"tag_names": tag_names})
        yield from tokens.read(source, records)
        return
    table, as_json = Rows(names, source), parse(metadata.get(_JSON_COLUMNS, b"[]").decode())
    for place, cells in records:
        with source.record(place):
            cells |= {
                name: parse(cells[name]) for name in as_json if isinstance(cells.get(name), str)
            }
            if isinstance(cells.get("entities"), list):
                cells["entities"] = list(map(_entity_fields, cells["entities"]))
            yield table.document(cells, place)


def _records(file: Any, source: Source) -> Iterator[Fields]:
    batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
    for number, row in enumerate((row for batch in batches for row in _rows(batch)), start=1):
        yield (
            f"{source.name} (row {number})",
            to_jsonable_python(row, bytes_mode="base64", inf_nan_mode="null"),
        )


def _rows(batch: Any) -> list[dict[str, Any]]:
    import pyarrow as pa

    # Python's own times cannot hold nanoseconds.
    fields = [
        one.with_type(pa.string()) if pa.types.is_timestamp(one.type) else one
        for one in batch.schema
    ]
    rows: list[dict[str, Any]] = batch.cast(pa.schema(fields)).to_pylist()
    return rows


def _entity_fields(entity: Any) -> Any:
    if not isinstance(entity, dict):
        return entity
    fields = {name: value for name, value in entity.items() if value is not None}
    return fields | {"meta": parse(meta)} if isinstance(meta := fields.get("meta"), str) else fields


def _class_names(description: Any, column: str | None) -> list[str]:
    """The names that a Hugging Face data set gives a column's numbered tags."""
    match description:
        case {"info": {"features": dict(features)}}:
            match features.get(column):
                case {"feature": {"names": [*names]}} | [{"names": [*names]}]:
                    return list(map(str, names))
    return []
