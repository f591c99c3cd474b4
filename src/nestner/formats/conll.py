"""CoNLL columns: a word a line, with one column of tags for each layer of entities."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nestner.document import Document
from nestner.errors import NestnerError, PlacedError
from nestner.files import replacing, spooled
from nestner.formats.iob import OUTSIDE, is_iob1, is_tag, tagged_entities, write_layers
from nestner.formats.losses import count_extras
from nestner.formats.source import Source
from nestner.formats.tokenised import NO_TAG, Sentence, to_document, to_sentences

_DOCUMENT_START = "-DOCSTART-"
_COMMENT = re.compile(r"#+\s|#\S*=")
_TABS = re.compile(r" *\t[ \t]*")
_CHUNK_TYPES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
#: The columns' roles are taken from this many rows at the top, so that the rest can stream.
_N_SAMPLE_ROWS = 20_000


class _Row(NamedTuple):
    place: str
    cells: list[str]


_Rows = list[_Row]


@dataclass
class _Columns:
    count: int
    word: int
    tags: dict[str, int] = field(default_factory=dict)
    layers: list[int] = field(default_factory=list)
    #: Those that held only _ at the top of the file. They may yet hold entities.
    blank: list[int] = field(default_factory=list)
    is_iob1: bool = False


def looks_like(lines: Sequence[str]) -> bool:
    """Prose may end in "B-cells" too, so it takes a table of tags, with an O among them."""
    rows = [_cells(line) for line in lines if line.strip() and not _COMMENT.match(line)]
    tagged = [cells for cells in rows if len(cells) > 1 and is_tag(cells[-1])]
    n_alike = max(Counter(map(len, tagged)).values(), default=0)
    return n_alike > max(len(rows) / 2, 1) and any(OUTSIDE in cells[1:] for cells in tagged)


def read(source: Source) -> Iterator[Document]:
    documents, sample, n_rows = _documents(source), [], 0
    for document in documents:
        sample.append(document)
        if (n_rows := n_rows + 1 + sum(map(len, document[1]))) >= _N_SAMPLE_ROWS:
            break
    columns = _find_columns([rows for _, sentences in sample for rows in sentences])
    for place, sentences in chain(sample, documents):
        with source.record(place):
            parsed = [_to_sentence(rows, columns, source) for rows in sentences]
            yield to_document(source, parsed, place=place)


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    names: dict[str, object] = {}
    depths = {1}

    def table(document: Document) -> list[tuple[list[str], dict[str, list[str]], list[list[str]]]]:
        count_extras(document, losses, "id", "meta", "scores", "entity meta")
        for entity in document.entities:
            if entity.label != " ".join(entity.label.split()):
                raise NestnerError(f"The label {entity.label!r} would break a column. Rename it.")
        sentences = [
            (one.tokens, one.tags, write_layers(one.entities, len(one.tokens)))
            for one in to_sentences(document, losses)
        ]
        names.update(dict.fromkeys(document.tags))
        depths.update(len(layers) for _, _, layers in sentences)
        return sentences

    # Every line needs the same columns, so nothing is written until all is known.
    with spooled(map(table, documents)) as tables, replacing(path) as file:
        depth = max(depths)
        for sentences in tables:
            file.write(_block([[_DOCUMENT_START, *["-X-"] * len(names), *[OUTSIDE] * depth]]))
            for tokens, tags, layers in sentences:
                others = [tags.get(name, [NO_TAG] * len(tokens)) for name in names]
                spare = [[OUTSIDE] * len(tokens)] * (depth - len(layers))
                # Scorers read the last column, so that one has the outermost entities.
                file.write(_block(zip(tokens, *others, *spare, *reversed(layers), strict=True)))


def _block(rows: Iterable[Sequence[str]]) -> bytes:
    return ("".join("\t".join(row) + "\n" for row in rows) + "\n").encode()


def _cells(line: str) -> list[str]:
    line = line.strip(" \t\r\n")
    return _TABS.split(line) if "\t" in line else [cell for cell in line.split(" ") if cell]


def _documents(source: Source) -> Iterator[tuple[str, list[_Rows]]]:
    """Each document's place and sentences. Without -DOCSTART-, each sentence is a document."""
    marked: tuple[str, list[_Rows]] | None = None
    for block in source.blocks():
        rows: _Rows = []
        for place, line in block:
            cells = _cells(line)
            if cells[0] == _DOCUMENT_START and rows and not marked:
                yield rows[0].place, [rows]
            if cells[0].startswith(_DOCUMENT_START):
                yield from [marked] if marked else []
                marked, rows = (place, []), []
            elif rows or not _COMMENT.match(line) or is_tag(cells[-1]):
                if marked and not rows:
                    marked[1].append(rows)
                rows.append(_Row(place, cells))
        if rows and not marked:
            yield rows[0].place, [rows]
    yield from [marked] if marked else []


def _find_columns(sentences: list[_Rows]) -> _Columns:
    """Tell the columns apart by what they hold."""
    widths = Counter(len(row.cells) for rows in sentences for row in rows)
    count = max([2, *(width for width, _ in widths.most_common(1))])
    table = [[row.cells for row in rows if len(row.cells) == count] for rows in sentences]
    is_numbered = count > 2 and all(cells[0].isdecimal() for rows in table for cells in rows)
    columns = _Columns(count, int(is_numbered))
    for index in range(columns.word + 1, count - 1):
        values = [cells[index] for rows in table for cells in rows if cells[index] != NO_TAG]
        types = [value[2:] for value in values if is_tag(value) and value != OUTSIDE]
        if not values:
            columns.blank.append(index)
        elif 2 * sum(map(is_tag, values)) <= len(values):
            columns.tags["pos" if not columns.tags else f"column{index + 1}"] = index
        elif 2 * sum(name in _CHUNK_TYPES for name in types) > len(types):
            columns.tags["chunk"] = index
        else:
            columns.layers.append(index)
    columns.layers.append(count - 1)
    columns.is_iob1 = is_iob1(
        [cells[index] if is_tag(cells[index]) else OUTSIDE for cells in rows]
        for rows in table
        for index in columns.layers
    )
    return columns


def _to_sentence(rows: _Rows, columns: _Columns, source: Source) -> Sentence:
    for place, cells in rows:
        if len(cells) != columns.count:
            raise PlacedError(
                place,
                f"Expected {columns.count} columns, but found {len(cells)}. "
                "Give each word the same columns, set apart by tabs or spaces.",
            )
    entities = []
    for layer in columns.blank + columns.layers:
        tags = [
            (place, OUTSIDE if cells[layer] == NO_TAG else cells[layer]) for place, cells in rows
        ]
        if layer in columns.blank and not all(is_tag(tag) for _, tag in tags):
            source.notes.not_kept(f"sentences' values in column {layer + 1}")
        else:
            entities += tagged_entities(tags, source.notes, is_iob1=columns.is_iob1)
    others = {name: [row.cells[index] for row in rows] for name, index in columns.tags.items()}
    return Sentence([row.cells[columns.word] for row in rows], entities, others)
