"""CSV, with commas, semicolons or tabs: a document in each row, or a word in each."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from nestner.document import Document
from nestner.errors import PlacedError, located
from nestner.files import replacing, spooled
from nestner.formats import word_rows
from nestner.formats.iob import is_tag
from nestner.formats.jsonl import entity_records
from nestner.formats.records import to_json
from nestner.formats.source import MAX_RECORD_CHARACTERS, Source
from nestner.formats.table import Rows, column, other_cells

Split = Callable[[Iterable[str]], Iterator[list[str]]]

_DELIMITERS = ",;\t"
#: Excel's way to name the delimiter.
_DECLARATION = re.compile(r"sep=[,;]?\s*")
# A spreadsheet would run these as formulas, and shows them as text after an apostrophe.
_FORMULA = re.compile(r"'*(?!-?[0-9.]+\Z)(?:[\t\r]|\s*[=+\-@])")


def looks_like(lines: Sequence[str]) -> bool:
    """Whether the first line is a header, in a file whose name does not say so."""
    names = _header(lines)[1]
    if word_rows.fits(names):
        return any(is_tag(cell) for line in lines for cell in re.split(r'[,;"\s]', line))
    return None not in (column(names, "text"), column(names, "id", "entities"))


def read(source: Source) -> Iterator[Document]:
    delimiter, names = _header(source.head_lines())
    is_words = word_rows.fits(names) and not source.options.text_field
    # A space after a delimiter is part of the text, unless the header has them too.
    is_spaced = any(name.startswith(" ") for name in names[1:])
    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    rows = (_single_lines if is_words else _rows)(source, split, delimiter)
    place, names = next((row for row in rows if row[1]), (source.name, []))
    names = [name.strip() for name in names]
    while names and not names[-1]:
        names.pop()
    if not names:
        return
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise PlacedError(place, f"Two columns are called {twice[0]!r}. Rename one.")
    if is_words:
        yield from word_rows.read(source, names, rows)
        return
    # Only a table of ours has apostrophes that guard its cells.
    is_ours = "entities" in names
    names = [_unguarded(name) if is_ours else name for name in names]
    with located(place):
        table = Rows(names, source)
    for place, cells in rows:
        with source.record(place):
            row = word_rows.by_name(names, cells)
            if is_ours:
                row = {name: _unguarded(cell) for name, cell in row.items()}
            yield table.document(row, place)


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    names = dict.fromkeys(["id", "text", "entities"])

    def row(document: Document) -> dict[str, Any]:
        cells = other_cells(document, losses)
        losses["the types of ids and meta, which become text"] += any(
            not isinstance(value, str | None) for value in cells.values()
        )
        names.update(dict.fromkeys(cells))
        return cells | {"text": document.text, "entities": entity_records(document)}

    with spooled(map(row, documents)) as rows, replacing(path) as file:
        file.write(_line(names))
        file.writelines(_line(map(cells.get, names)) for cells in rows)


def _line(values: Iterable[object]) -> bytes:
    cells = ("" if one is None else one if isinstance(one, str) else to_json(one) for one in values)
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(
        f"'{one}" if _FORMULA.match(one) else one for one in cells
    )
    return line.getvalue().encode()


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _header(lines: Iterable[str]) -> tuple[str, list[str]]:
    """The delimiter that gives the first line the most columns, and those columns."""
    full = (
        line
        for line in lines
        if line.strip(f'{_DELIMITERS}" \r\n') and not _DECLARATION.fullmatch(line)
    )
    first = next(full, "").strip(" \t\r\n")
    splits = [(one, next(csv.reader([first], delimiter=one), [])) for one in _DELIMITERS]
    return max(splits, key=lambda split: len(split[1]))


def _single_lines(source: Source, split: Split, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each line. An empty row has none."""
    for place, line in source.lines():
        try:
            cells = next(split([line := line.rstrip(" \t\r\n")]))
        except csv.Error:  # Nothing is quoted, and a quotation mark is a word.
            cells = line.split(delimiter)
        if not _DECLARATION.fullmatch(line or " "):
            yield place, cells if any(map(str.strip, cells)) else []


def _rows(source: Source, split: Split, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each row that is not empty. A cell may hold line breaks."""
    places: list[str] = []
    quoted = '"(?:[^"]|"")*+'
    cell = f'(?: *{quoted}"|(?! *")[^{delimiter}]*+){delimiter}'
    ends_in_quotes = re.compile(f"(?:{cell})*+ *{quoted}").fullmatch

    def lines() -> Iterator[str]:
        for place, line in source.lines():
            if places or not _DECLARATION.fullmatch(line):
                goes_on = ends_in_quotes(f'"{line}' if places else line)
                places.append(place)
                yield line if goes_on else line.rstrip(" \t\r\n")

    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    try:
        for cells in split(lines()):
            if any(map(str.strip, cells)):
                yield places[0], cells
            places.clear()
    except csv.Error as error:
        raise PlacedError(
            places[0],
            f"This row is not valid CSV: {error}. "
            'Put such a cell in quotes, and double each " in it.',
        ) from None
