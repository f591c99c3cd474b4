"""The `Entity=` brackets of CoNLL-U, such as `(1-person(2-place)` and `1)`."""

import re
from collections import defaultdict
from typing import NamedTuple

from nestner.document import Entity, Span
from nestner.errors import PlacedError
from nestner.formats.offsets import at
from nestner.formats.source import Source

_BRACKET = re.compile(r"(\()?([^()]+)(\))?")
#: One part of a discontinuous mention, such as `e4[1/2]`.
_PART = re.compile(r"(.*)\[([0-9]{1,4})/([0-9]{1,4})\]")


class _Opened(NamedTuple):
    start: int
    values: dict[str, str]
    place: str


class Brackets:
    """Collects a document's mentions, with offsets that count words."""

    def __init__(self, fields: str, source: Source) -> None:
        self._fields = fields.split("-")
        self._source = source
        self._id_field = next((name for name in ("eid", "GRP") if name in self._fields), "")
        wanted = source.chooses("label_field", self._fields)
        names = [wanted] if wanted else ["etype", "entity"]
        self._label_field = next((name for name in names if name in self._fields), None)
        self._open: dict[str, list[_Opened]] = defaultdict(list)
        self._parts: dict[str, list[tuple[_Opened, Span]]] = defaultdict(list)
        self._entities: list[Entity] = []

    def read(self, brackets: str, extent: Span, place: str) -> None:
        """The brackets of the word at `extent`, which is empty for an empty node."""
        if _BRACKET.sub("", brackets):
            raise PlacedError(place, f"Entity={brackets} has an empty bracket. Mend it.")
        for opens, content, closes in _BRACKET.findall(brackets):
            if not (opens or closes):
                raise PlacedError(
                    place, f"Entity={brackets} neither opens nor closes. Add a bracket."
                )
            id = content
            if opens:
                parts = content.split("-", len(self._fields) - 1)
                values = dict(zip(self._fields, parts, strict=False))
                id = values.get(self._id_field, parts[0])
                self._open[id].append(_Opened(extent[0], values, place))
            elif id not in self._open:  # Older files repeat the whole bracket to close it.
                id = dict(zip(self._fields, content.split("-"), strict=False)).get(
                    self._id_field, id
                )
            if closes:
                self._close(id, extent[1], place)

    def entities(self) -> list[Entity]:
        unfinished = [one for own in self._open.values() for one in own]
        unfinished += [one for own in self._parts.values() for one, _ in own]
        if unfinished:
            raise PlacedError(
                unfinished[0].place, "This mention never ends. Close it, or add its last part."
            )
        return self._entities

    def _close(self, id: str, end: int, place: str) -> None:
        # Mentions may cross, so a bracket closes the latest mention with its id.
        if not self._open[id]:
            raise PlacedError(place, f"The bracket {id}) closes no mention. Open it, or remove it.")
        opened = self._open[id].pop()
        parts = [(opened, (opened.start, end))]
        if part := _PART.fullmatch(id):
            id = part[1]
            self._parts[id] += parts
            if part[2] != part[3]:
                return
            parts = self._parts.pop(id)
        self._add(parts[0][0], id, [span for _, span in parts if span[0] < span[1]])

    def _add(self, opened: _Opened, id: str, spans: list[Span]) -> None:
        if self._label_field is None:
            raise PlacedError(
                opened.place, f"Name the label's part, among {self._fields}, with --label-field."
            )
        values = opened.values | ({self._id_field: id} if self._id_field else {})
        label, notes = values.pop(self._label_field, ""), self._source.notes
        if not spans:
            notes.not_kept("mentions without words")
        elif not label:
            notes.doubt("no_label", opened.place, f"The mention {id} has no label.")
        else:
            meta = {name: value for name, value in values.items() if value}
            self._entities.append(at(spans, Entity(0, 0, label, meta=meta, place=opened.place)))
