"""WebAnno TSV 3, as WebAnno and INCEpTION export it. A file is one document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from nestner.document import Document, Entity, Span, anchored
from nestner.errors import NestnerError, PlacedError, located
from nestner.files import Line, unpacked
from nestner.formats.offsets import Counting, at, recounted
from nestner.formats.source import MAX_RECORD_CHARACTERS, Source

_ROW = re.compile(
    r"[0-9]+-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t([^\t]*)\t?(.*)", re.DOTALL
)
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"((?:\\.|[^\\])*?)(?:\[([0-9]+)\])?")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_GRAMMAR = re.compile(r"dkpro\.core\.api\.(lexmorph|segmentation|syntax)")
_LABEL_FEATURES = ("value", "label", "entity", "type")
_UTF16 = Counting("utf-16")


class _Layer(NamedTuple):
    #: SP for spans, CH for chains, and RL for relations.
    kind: str
    type: str
    features: list[str]
    first_column: int

    @property
    def name(self) -> str:
        return self.type.rpartition(".")[2]

    def cells(self, row: "_Row") -> list[str]:
        return row.cells[self.first_column :][: len(self.features)]


class _Row(NamedTuple):
    #: Its offsets count UTF-16 units.
    token: Entity
    is_subtoken: bool
    cells: list[str]


def looks_like(lines: Sequence[str]) -> bool:
    return "".join(lines).lstrip().startswith("#FORMAT=WebAnno")


def read(source: Source) -> Iterator[Document]:
    lines = [(place, line.rstrip("\r\n")) for place, line in source.lines() if line.strip()]
    with source.record(source.name):
        if not (lines and lines[0][1].startswith("#FORMAT=WebAnno TSV 3")):
            raise PlacedError(
                f"{source.name}:1", "This is not WebAnno TSV 3. Export it in that format."
            )
        layers = _layers(lines)
        text, sentences, rows = _lay_out(lines, sum(len(layer.features) for layer in layers))
        entities = [] if source.options.text_only else _entities(layers, rows, source)
        tokens = [row.token for row in rows if not row.is_subtoken]
        reading = recounted(text, [*sentences, *tokens, *entities], _UTF16)
        if reading is None:
            raise NestnerError(
                "A token's offsets lie outside its #Text, or within a character. Mend them."
            )
        sentences, rest = reading.entities[: len(sentences)], reading.entities[len(sentences) :]
        for token in rest[: len(tokens)]:
            with located(token.place):
                anchored(token, text)
        yield source.document(
            text,
            rest[len(tokens) :],
            unpacked(source.path).stem,
            words=[token.spans[0] for token in rest[: len(tokens)]],
            sentences=[sentence.spans[0] for sentence in sentences],
            place=source.name,
        )


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPED.get(match[1], match[1]), value)


def _layers(lines: list[Line]) -> list[_Layer]:
    layers, column = [], 0
    for _, line in lines:
        if match := re.fullmatch(r"#T_(SP|CH|RL)=(.*)", line.rstrip()):
            type, *features = match[2].rstrip("|").split("|")
            layers.append(_Layer(match[1], type, features or [""], column))
            column += len(layers[-1].features)
    return layers


def _lay_out(lines: list[Line], n_columns: int) -> tuple[str, list[Entity], list[_Row]]:
    """The text, with spaces for what lies between sentences, and the sentences and rows."""
    parts, sentences, rows, length = [], [], [], 0
    waiting: list[str] = []
    for place, line in lines:
        if line.startswith("#Text="):
            waiting.append(_unescaped(line.removeprefix("#Text=")))
        elif not line.startswith("#"):
            rows.append(_row(place, line, n_columns))
            if not waiting:
                continue
            start, text, waiting = rows[-1].token.start, "\n".join(waiting).rstrip(), []
            if not length <= start <= MAX_RECORD_CHARACTERS:
                raise PlacedError(
                    place, f"A sentence cannot start at {start}, after one that ends at {length}."
                )
            parts += [" " * (start - length), text]
            length = start + _UTF16.length(text)
            sentences.append(Entity(start, length, "sentence"))
    if waiting:
        raise PlacedError(lines[-1][0], "This #Text has no tokens. The file may be cut short.")
    return "".join(parts), sentences, rows


def _row(place: str, line: str, n_columns: int) -> _Row:
    match = _ROW.fullmatch(line.rstrip(" \t"))
    cells = match[5].split("\t") if match and match[5] else []
    if not match or len(cells) != n_columns:
        raise PlacedError(
            place,
            f"Expected a token's number, offsets and text, then the header's {n_columns} columns.",
        )
    token = Entity(int(match[2]), int(match[3]), "token", _unescaped(match[4]), place=place)
    return _Row(token, bool(match[1]), cells)


def _label_column(layers: list[_Layer], wanted: str | None) -> tuple[_Layer, str] | None:
    spans = [
        one for one in layers if one.kind == "SP" and (wanted or not _GRAMMAR.search(one.type))
    ]
    choices = {
        f"{one.name}.{name}".rstrip("."): (one, name) for one in spans for name in one.features
    }
    fitting = [
        (layer, feature)
        for name, (layer, feature) in choices.items()
        if wanted in {None, name, layer.name, layer.type, feature}
    ]
    if wanted is None:
        fitting = [one for one in fitting if one[0].name == "NamedEntity"] or fitting
    if len({layer.type for layer, _ in fitting}) == 1:
        usual = [one for name in _LABEL_FEATURES for one in fitting if one[1] == name]
        fitting = usual[:1] or fitting
    if len(fitting) != 1 and (choices or wanted):
        raise NestnerError(
            f"Choose the entities' layer and feature with --label-field: {', '.join(choices)}."
        )
    return fitting[0] if fitting else None


def _entities(layers: list[_Layer], rows: list[_Row], source: Source) -> list[Entity]:
    chosen, feature = _label_column(layers, source.options.label_field) or (None, "")
    source.notes.used_options.add("label_field")  # One that fits nothing is an error.
    entities = []
    for layer in layers:
        annotations = _annotations(layer, rows)
        if layer != chosen:
            what = "relations" if layer.kind == "RL" else "annotations"
            source.notes.not_kept(f"{what} of the layer {layer.name}", len(annotations))
            continue
        for entity in annotations:
            if label := entity.meta.pop(feature, None) if feature else layer.name:
                entities.append(replace(entity, label=label))
            else:
                source.notes.doubt("no_label", entity.place, f"This {layer.name} has no {feature}.")
    return entities


def _annotations(layer: _Layer, rows: list[_Row]) -> list[Entity]:
    """Without labels as yet. Rows with one number in brackets are one annotation."""
    found: dict[object, Entity] = {}
    for row in rows:
        columns = [_STACKED.findall(cell) if cell != "_" else [] for cell in layer.cells(row)]
        for depth in range(max(map(len, columns))):
            values = [_VALUE.fullmatch(own[depth]) if depth < len(own) else None for own in columns]
            id = next((one[2] for one in values if one and one[2]), (row.token.place, depth))
            meta = {
                name: _unescaped(one[1])
                for name, one in zip(layer.features, values, strict=True)
                if one and one[1] not in {"*", "_"}
            }
            entity = found.setdefault(id, replace(row.token, text="", meta=meta))
            span: Span = min(entity.start, row.token.start), max(entity.end, row.token.end)
            found[id] = at([span], entity)
    return list(found.values())
