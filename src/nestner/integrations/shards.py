"""The files of a large job: which are still to tag, and how each one's output is stored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from nestner.document import Document
from nestner.errors import NestnerError, PlacedError
from nestner.files import read_text, replacing, unpacked
from nestner.formats import write
from nestner.formats.notes import Notes
from nestner.formats.options import Options
from nestner.formats.reading import folder_files, named_within, read_path
from nestner.formats.records import dump

#: In the output folder. Readers pass over hidden folders, so they find only documents.
STATE = ".nestner"


class UnreadableError(PlacedError):
    """A fault of a whole file, which is then left without an output."""


class _Receipt(BaseModel):
    """Claims an output before it is written, and gains the stamp once it is whole."""

    source: str
    target: str
    stamp: str = ""


@dataclass(frozen=True)
class Shard:
    source: Path
    target: Path
    rejected: Path
    receipt: Path
    #: Changes with the source, the model and the options.
    stamp: str

    @property
    def is_done(self) -> bool:
        return self.target.exists() and self._stored() == self._receipt(self.stamp)

    def check(self) -> None:
        """Refuse to replace anything but this source's own earlier output, or to double it."""
        stored = self._stored()
        earlier = self.target.with_name(stored.target) if stored else self.target
        if earlier.exists() and not (stored and stored == self._receipt(stored.stamp)):
            raise PlacedError(
                earlier,
                f"This file is not from an earlier run on {self.source} in this format. "
                "Delete it, or name another output.",
            )

    def store(self, items: Iterable[Document | PlacedError]) -> None:
        """Write the documents, and set the bad records aside."""
        faults: list[PlacedError] = []

        def documents() -> Iterator[Document]:
            n_documents = 0
            for item in items:
                if isinstance(item, UnreadableError):
                    raise item
                if isinstance(item, Document):
                    n_documents += 1
                    yield item
                else:
                    faults.append(item)
            if faults and not n_documents:
                raise UnreadableError(faults[0].place, f"No record is good. {faults[0].cause}")

        self._keep(self._receipt(""))
        write(documents(), self.target)
        self.rejected.unlink(missing_ok=True)
        if faults:
            dump(({"place": one.place, "reason": one.cause} for one in faults), self.rejected)
        self._keep(self._receipt(self.stamp))

    def _receipt(self, stamp: str) -> _Receipt:
        return _Receipt(source=ascii(str(self.source)), target=self.target.name, stamp=stamp)

    def _stored(self) -> _Receipt | None:
        try:
            text = read_text(self.receipt) if self.receipt.exists() else None
            return _Receipt.model_validate_json(text) if text else None
        except ValidationError:
            raise PlacedError(
                self.receipt, "This file is damaged. Delete it and its output."
            ) from None

    def _keep(self, receipt: _Receipt) -> None:
        with replacing(self.receipt) as file:
            file.write(receipt.model_dump_json().encode())


def find_shards(
    source: Path, out: Path, *, format: str | None, to: str, recipe: object
) -> list[Shard]:
    """One for each file. `recipe` is all else that the output depends on."""
    if out.is_file() or out.resolve().is_relative_to(source.resolve()):
        raise PlacedError(out, "The output must be a folder outside the input. Name another.")
    shards: dict[Path, Shard] = {}
    for path in folder_files(source, format) if source.is_dir() else [source]:
        name = (
            unpacked(path).relative_to(source if source.is_dir() else source.parent).with_suffix("")
        )
        if name in shards:
            raise NestnerError(
                f"{shards[name].source} and {path} would both become {name}.{to}. Rename one."
            )
        shards[name] = Shard(
            source=path.absolute(),
            target=out / f"{name}.{to}",
            rejected=out / STATE / f"{name}.rejected",
            receipt=out / STATE / f"{name}.receipt",
            stamp=repr((path.stat().st_size, path.stat().st_mtime_ns, recipe)),
        )
        shards[name].check()
    return list(shards.values())


def read_shard(
    path: Path, root: Path, format: str | None, options: Options
) -> Iterator[Document | PlacedError]:
    """The documents of a file in `root`, and a fault for each record that cannot be read."""
    notes = _SettingAside()
    try:
        for document in read_path(path, format, options, notes):
            yield document if path == root else named_within(root, path, document)
            yield from notes.faults
            notes.faults.clear()
    except PlacedError as error:
        notes.faults.append(UnreadableError(error.place, error.cause))
    yield from notes.faults


class _SettingAside(Notes):
    def __init__(self) -> None:
        super().__init__(skip_bad=True)
        self.faults: list[PlacedError] = []

    def bad_record(self, error: PlacedError) -> None:
        self.faults.append(error)
