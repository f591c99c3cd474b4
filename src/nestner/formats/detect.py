"""Tells a file's format from its name and its first lines, and a JSON format from its fields."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from nestner.errors import PlacedError
from nestner.files import unpacked
from nestner.formats import brat, conll, conllu, delimited, parquet, pubtator, three_line, webanno
from nestner.formats.doccano import span_fields
from nestner.formats.iob import is_tag
from nestner.formats.layouts import Spert, layout_of
from nestner.formats.markup import root_name
from nestner.formats.options import Options
from nestner.formats.records import Fields, holds_spans
from nestner.formats.source import ENCODING_REMEDY, Source

#: Any of the JSON formats. Its records then tell which.
JSON = "json"

#: The format that an ending stands for, where a file's content does not say another.
SUFFIXES = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".conll", ".iob", ".iob2", ".bio", ".bioes", ".tsv"], "conll"),
    ".conllu": "conllu",
    ".pubtator": "pubtator",
    ".ann": "brat",
    ".spacy": "spacy",
    ".csv": "csv",
    ".parquet": "parquet",
}
#: A folder's files are read if they end in one of these.
READ_SUFFIXES = {*SUFFIXES, ".txt", ".xml", ".data"}

_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_XML_ROOTS = {"collection": "bioc_xml", "set": "genia_xml"}
_N_LINES = 50
_CHARACTERS_TO_DETECT = 200_000


def format_for(path: Path) -> str | None:
    return (SUFFIXES | {".html": "html"}).get(unpacked(path).suffix.lower())


def detect(source: Source) -> str:
    named, suffix = format_for(source.path), unpacked(source.path).suffix.lower()
    if named in {"brat", "spacy", "parquet"} or brat.is_annotated(source.path):
        return named or "brat"
    if source.head.startswith(parquet.MAGIC) and b"\0" in source.head:
        return "parquet"
    lines = source.head_lines()
    if "".join(lines[:1]).count("\0") > 1:
        raise PlacedError(f"{source.name}:1", _binary_cause(source))
    if named == "jsonl" or _JSON.match("".join(lines)):
        return JSON
    if (root := root_name(lines)) in _XML_ROOTS or suffix == ".xml":
        if root not in _XML_ROOTS:
            raise PlacedError(
                f"{source.name}:1",
                "This is neither BioC's <collection> nor GENIA's <set>. Name a format with --from.",
            )
        return _XML_ROOTS[root]
    for name, module in {"webanno_tsv": webanno, "pubtator": pubtator, "conllu": conllu}.items():
        if module.looks_like(lines):
            return name
    has_tags = any(map(is_tag, "".join(lines[:_N_LINES]).split()))
    if (
        source.options.text_field
        or delimited.looks_like(lines)
        or (suffix == ".tsv" and not has_tags)
    ):
        return "csv"
    if named:
        return named
    if conll.looks_like([line for line in lines if line.strip()][:_N_LINES]):
        return "conll"
    return "three_line" if three_line.looks_like(lines, has_name=suffix == ".data") else "text"


def detect_json(records: Iterator[Fields], options: Options) -> tuple[str, Iterator[Fields]]:
    """The format, and the records again. Those without entities may not tell, so it reads on."""
    seen, format, size = [], None, 0
    for place, fields in records:
        seen.append((place, fields))
        size += len(repr(fields))
        if (format := _json_format(place, fields, options)) or size > _CHARACTERS_TO_DETECT:
            break
    return format or "jsonl", chain(seen, records)


def _json_format(place: str, fields: dict[str, Any], options: Options) -> str | None:
    text = options.text_field or "text"
    match fields:
        case {"data": dict()} if text not in fields:
            return "label_studio"
        case {"entities": [{"start": _, "label": _}, *_], "text": _} if "tokens" not in fields:
            return "jsonl"
        case (
            {"_input_hash": _}
            | {"answer": "accept" | "reject" | "ignore"}
            | {"tokens": [dict(), *_]}
        ):
            return "prodigy"
        case {"text": _, "tokens": _, "entities": _}:
            raise PlacedError(
                place,
                "With both 'text' and 'tokens', offsets could count either. "
                "Name the format (--from): jsonl for characters, or tokens.",
            )
        case {"spans": spans, "text": _} if holds_spans(spans):
            return "prodigy"
    layout = layout_of(fields, options.label_field)
    if layout and (layout is not Spert or text not in fields):
        return "tokens"
    if "Comments" in fields or fields.get("label") == [] or span_fields(fields, options):
        return "doccano"
    return None


def _binary_cause(source: Source) -> str:
    if source.head.startswith(b"PK"):
        return "This is a zip archive or a workbook. Unpack it, or save the sheet as CSV."
    if source.head.startswith(b"\x1f\x8b"):
        return "This is packed with gzip. Unpack it, or end its name in .gz."
    return f"This is not {(source.options.encoding or 'utf-8').upper()} text. {ENCODING_REMEDY}"
