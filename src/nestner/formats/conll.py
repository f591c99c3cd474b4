"""CoNLL columns: a word a line, with one column of tags for each layer of entities."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nestner.document import Document, Entity
from nestner.errors import NestnerError
from nestner.files import Line, replacing
from nestner.formats.iob import OUTSIDE, is_tag, read_tags, write_layers
from nestner.formats.tokenised import NO_TAG, Sentence, to_document, to_sentences

_DOCUMENT_START = "-DOCSTART-"
_COMMENT = re.compile(r"#+\s|#\S*=")
_CHUNK_TYPES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


class _Row(NamedTuple):
    place: str
    cells: list[str]


@dataclass(frozen=True)
class _Columns:
    word: int
    tags: dict[str, int]
    layers: list[int]


def looks_like(lines: Sequence[str]) -> bool:
    """Prose may end in "B-cells" too, so it takes a table of tags, with an O among them."""
    rows = [_cells(line) for line in lines if not _COMMENT.match(line)]
    tagged = [cells for cells in rows if len(cells) > 1 and is_tag(cells[-1])]
    n_alike = max(Counter(map(len, tagged)).values(), default=0)
    return n_alike > max(len(rows) / 2, 1) and any(OUTSIDE in cells[1:] for cells in tagged)


def read(path: Path, lines: Iterable[Line]) -> Iterator[Document]:
    documents = _group(lines)
    columns = _find_columns([rows for _, sentences in documents for rows in sentences])
    for place, sentences in documents:
        parsed = [_to_sentence(rows, columns) for rows in sentences]
        yield to_document(parsed, id=None, meta={}, place=place)


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    tables = []
    for document in documents:
        losses["document ids"] += document.id is not None
        losses["the meta of documents"] += bool(document.meta)
        for entity in document.entities:
            if entity.label != " ".join(entity.label.split()):
                raise NestnerError(f"The label {entity.label!r} would break a column. Rename it.")
            losses["the scores and meta of entities"] += bool(entity.score or entity.meta)
        sentences = to_sentences(document, losses)
        tables.append([(s, write_layers(s.entities, len(s.tokens))) for s in sentences])

    # Every line needs the same columns, so nothing is written until all is known.
    names = list(dict.fromkeys(name for table in tables for s, _ in table for name in s.tags))
    depth = max([1, *(len(layers) for table in tables for _, layers in table)])
    with replacing(path) as file:
        for table in tables:
            start = [_DOCUMENT_START, *["-X-"] * len(names), *[OUTSIDE] * depth]
            file.write(_block([start]))
            for sentence, layers in table:
                n_tokens = len(sentence.tokens)
                tags = [sentence.tags.get(name, [NO_TAG] * n_tokens) for name in names]
                spare = [[OUTSIDE] * n_tokens] * (depth - len(layers))
                file.write(_block(zip(sentence.tokens, *tags, *layers, *spare, strict=True)))


def _block(rows: Iterable[Sequence[str]]) -> bytes:
    return ("".join("\t".join(row) + "\n" for row in rows) + "\n").encode()


def _cells(line: str) -> list[str]:
    line = line.strip(" \t\r\n")
    return re.split(r" *\t[ \t]*" if "\t" in line else " +", line)


def _group(lines: Iterable[Line]) -> list[tuple[str, list[list[_Row]]]]:
    """Each document's place and sentences. Without -DOCSTART-, each sentence is a document."""
    documents: list[tuple[str, list[list[_Row]]]] = []
    is_marked = False
    rows: list[_Row] = []
    for place, line in lines:
        cells = _cells(line)
        if not line.strip():
            rows = []
        elif cells[0].startswith(_DOCUMENT_START):
            is_marked, rows = True, []
            documents.append((place, []))
        elif rows:
            rows.append(_Row(place, cells))
        elif not _COMMENT.match(line) or is_tag(cells[-1]):
            rows = [_Row(place, cells)]
            if not is_marked:
                documents.append((place, []))
            documents[-1][1].append(rows)
    return documents


def _find_columns(sentences: list[list[_Row]]) -> _Columns:
    """Tell the columns apart by what they hold."""
    rows = [row for sentence in sentences for row in sentence]
    if not rows:
        return _Columns(0, {}, [])
    [(n_columns, _)] = Counter(len(row.cells) for row in rows).most_common(1)
    for place, cells in rows:
        if len(cells) != n_columns or n_columns < 2:
            raise NestnerError(
                f"{place}: Expected {max(n_columns, 2)} columns, but found {len(cells)}. "
                "Give each word the same columns, set apart by tabs or spaces."
            )
    is_numbered = n_columns > 2 and all(row.cells[0].isdecimal() for row in rows)
    columns = _Columns(int(is_numbered), {}, [])
    for index in range(columns.word + 1, n_columns - 1):
        values = [row.cells[index] for row in rows if row.cells[index] != NO_TAG]
        types = [value[2:] for value in values if is_tag(value) and value != OUTSIDE]
        if 2 * sum(map(is_tag, values)) <= len(values):
            columns.tags["pos" if not columns.tags else f"column{index + 1}"] = index
        elif 2 * sum(name in _CHUNK_TYPES for name in types) > len(types):
            columns.tags["chunk"] = index
        else:
            columns.layers.append(index)
    columns.layers.append(n_columns - 1)
    return columns


def _to_sentence(rows: list[_Row], columns: _Columns) -> Sentence:
    entities = []
    for layer in columns.layers:
        column = [OUTSIDE if cells[layer] == NO_TAG else cells[layer] for _, cells in rows]
        for (place, _), tag in zip(rows, column, strict=True):
            if not is_tag(tag):
                raise NestnerError(
                    f"{place}: {tag!r} in column {layer + 1} is not an entity tag. "
                    "Write O, or B-, I-, E-, S-, L- or U- before a label."
                )
        entities += [
            Entity(start, end, label, place=rows[start].place)
            for start, end, label in read_tags(column)
        ]
    tags = {name: [row.cells[index] for row in rows] for name, index in columns.tags.items()}
    return Sentence([row.cells[columns.word] for row in rows], entities, tags)
