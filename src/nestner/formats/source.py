"""One open file, as every reader sees it."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Literal

from nestner.document import Document, Entity, anchored
from nestner.errors import NestnerError, PlacedError, placed
from nestner.files import Line, decode_lines, name_of, reading
from nestner.formats.notes import Notes
from nestner.formats.options import Options

#: The most that one document may take up in its file. Plain text has no limit.
MAX_RECORD_CHARACTERS = 100_000_000
MAX_RECORD_LINES = 3_000_000
#: The most for a format that is read whole: a JSON array or a DocBin.
MAX_WHOLE_CHARACTERS = 500_000_000

ENCODING_REMEDY = "Name its encoding with --encoding, such as cp1252 or utf-16."

_HEAD_BYTES = 2**16


class Source:
    def __init__(self, path: Path, file: IO[bytes], options: Options, notes: Notes) -> None:
        self.path, self.name = path, name_of(path)
        self.options, self.notes = options, notes
        #: The first bytes, which `file` still holds.
        self.head = file.read(_HEAD_BYTES)
        self.file = io.BufferedReader(_Rejoined(self.head, file), _HEAD_BYTES)
        self._n_characters = self._n_lines = 0

    @contextmanager
    def beside(self, path: Path) -> Iterator["Source"]:
        """Another file of the same document."""
        with reading(path) as file:
            yield Source(path, file, self.options, self.notes)

    def head_lines(self) -> list[str]:
        """The first lines, to tell the format by. The last may be cut short."""
        text = self.head.decode(self.options.encoding or "utf-8", errors="replace")
        return list(io.StringIO(text.removeprefix("\ufeff"), newline=""))

    def lines(self, *, are_records: bool = False) -> Iterator[Line]:
        for place, line in self._decoded(MAX_RECORD_CHARACTERS + 1, are_records=are_records):
            self._n_lines += 1
            self.spend(place, len(line))
            yield place, line

    def blocks(self) -> Iterator[list[Line]]:
        """The runs of lines between blank ones, without their line ends."""
        block: list[Line] = []
        for place, line in self.lines():
            if line.strip():
                block.append((place, line.rstrip("\r\n")))
            elif block:
                yield block
                block = []
        if block:
            yield block

    def text(self, *, is_limited: bool = True) -> str:
        parts, size = [], 0
        for place, part in self._decoded(MAX_RECORD_CHARACTERS):
            parts.append(part)
            if is_limited and (size := size + len(part)) > MAX_WHOLE_CHARACTERS:
                raise PlacedError(
                    place,
                    f"This format is read whole, up to a limit of {MAX_WHOLE_CHARACTERS:,} "
                    "characters. Split the file, or write a record on each line.",
                )
        return "".join(parts)

    def spend(self, place: str, n_characters: int) -> None:
        """Count characters towards the record that is being read."""
        self._n_characters += n_characters
        if self._n_characters > MAX_RECORD_CHARACTERS or self._n_lines > MAX_RECORD_LINES:
            raise PlacedError(
                place,
                f"This record is over the limit of {MAX_RECORD_CHARACTERS:,} characters or "
                f"{MAX_RECORD_LINES:,} lines. Split it into several documents.",
            )

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """A fault in the block is that of one record, which may be skipped."""
        self._n_characters = self._n_lines = 0
        try:
            yield
        except NestnerError as error:
            self.notes.bad_record(placed(error, place))

    def document(
        self,
        text: str,
        entities: Iterable[Entity],
        id: str | int | None,
        *,
        place: str,
        **rest: Any,
    ) -> Document:
        """The document, once each entity is checked against the text and renamed."""
        kept, seen = [], set()
        for entity in () if self.options.text_only else entities:
            try:
                entity = anchored(entity, text)
            except NestnerError as error:
                self.notes.bad_entity(placed(error, entity.place or place))
                continue
            if (key := (entity.spans, entity.label)) in seen:
                message = f"{entity.label} {entity.text!r} is given twice."
                self.notes.doubt("duplicate", entity.place or place, message)
            seen.add(key)
            kept += self._renamed(entity) if self.options.renames else [entity]
        return Document(text, kept, id, place=place, **rest)

    def chooses(
        self, option: Literal["label_field", "annotator"], names: Iterable[str]
    ) -> str | None:
        """The option's value if it is among `names`. One that never is gets a warning."""
        wanted: str | None = getattr(self.options, option)
        if wanted is None or wanted not in names:
            return None
        self.notes.used_options.add(option)
        return wanted

    def is_by_another(self, authors: Iterable[str]) -> bool:
        """Whether an annotator was asked for, and is none of `authors`."""
        is_asked = self.options.annotator and not self.options.text_only
        return bool(is_asked and not self.chooses("annotator", authors))

    def _renamed(self, entity: Entity) -> list[Entity]:
        if (rule := self.options.rule_for(entity.label)) is None:
            return [entity]
        self.notes.used_rules.add(rule)
        if label := self.options.renames[rule]:
            return [replace(entity, label=label)]
        self.notes.counts[f"Left out as asked: {rule}"] += 1
        return []

    def _decoded(self, longest: int, *, are_records: bool = False) -> Iterator[Line]:
        encoding = self.options.encoding or "utf-8"
        return decode_lines(
            self.file,
            self.name,
            encoding=encoding,
            remedy=ENCODING_REMEDY,
            longest=longest,
            skip=self.notes.bad_record if are_records else None,
        )


class _Rejoined(io.RawIOBase):
    """A stream with its first bytes put back, since standard input cannot be opened twice."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
