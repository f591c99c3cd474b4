"""CoNLL columns: a word a line, with one column of tags for each layer of entities."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, dropwhile, pairwise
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
_BLANKS = {NO_TAG, "-"}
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
    """Prose may end in "B-cells" too, so it takes a column of tags, with an O or a B-X and I-X."""
    rows = [_cells(line) for line in lines if line.strip() and not _COMMENT.match(line)]
    columns = defaultdict(list)
    for cells in rows:
        for index in (index for index in range(1, len(cells)) if is_tag(cells[index])):
            columns[len(cells), index].append(cells[index])
    return any(
        len(tags) > max(len(rows) / 2, 1) and (OUTSIDE in tags or f"I{tags[0][1:]}" in tags[1:])
        for tags in columns.values()
    )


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
    return [cell for part in line.split("\t" if "\t" in line else " ") if (cell := part.strip(" "))]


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
    columns = _Columns(count, int(count > 2 and _are_numbered(table)))
    for index in range(columns.word + 1, count):
        values = [cells[index] for rows in table for cells in rows if cells[index] not in _BLANKS]
        types = [value[2:] for value in values if is_tag(value) and value != OUTSIDE]
        if index == count - 1 and not columns.layers:
            columns.layers.append(index)
        elif not values:
            columns.blank.append(index)
        elif 2 * sum(map(is_tag, values)) <= len(values):
            is_first = not (columns.tags or columns.layers)
            columns.tags["pos" if is_first else f"column{index + 1}"] = index
        # Unlike entities that happen to have such labels, chunks cover most words.
        elif 2 * sum(name in _CHUNK_TYPES for name in types) > len(values):
            columns.tags["chunk"] = index
        else:
            columns.layers.append(index)
    columns.is_iob1 = is_iob1(
        [cells[index] if is_tag(cells[index]) else OUTSIDE for cells in rows]
        for rows in table
        for index in columns.layers
    )
    return columns


def _are_numbered(table: list[list[list[str]]]) -> bool:
    """Whether the first column counts each sentence's words, and is not years or the like."""
    columns = [[cells[0] for cells in rows] for rows in table if rows]
    if not all(re.fullmatch("[0-9]{1,12}", value) for column in columns for value in column):
        return False
    steps = [int(b) - int(a) for column in columns for a, b in pairwise(column)]
    return 2 * steps.count(1) > len(steps) if steps else all(int(own[0]) < 2 for own in columns)


def _to_sentence(rows: _Rows, columns: _Columns, source: Source) -> Sentence:
    # A comment may end in what looks like a tag.
    rows = list(
        dropwhile(lambda row: row.cells[0] == "#" and len(row.cells) != columns.count, rows)
    )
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
            (place, OUTSIDE if cells[layer] in _BLANKS else cells[layer]) for place, cells in rows
        ]
        if layer in columns.blank and not all(is_tag(tag) for _, tag in tags):
            source.notes.not_kept(f"sentences' values in column {layer + 1}")
        else:
            entities += tagged_entities(tags, source.notes, is_iob1=columns.is_iob1)
    others = {name: [row.cells[index] for row in rows] for name, index in columns.tags.items()}
    return Sentence([row.cells[columns.word] for row in rows], entities, others)
