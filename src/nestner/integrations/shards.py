"""The files of a large job: which are still to tag, and how each one's output is stored."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nestner.document import Document
from nestner.errors import NestnerError, PlacedError
from nestner.files import read_text, replacing, unpacked
from nestner.formats import write
from nestner.formats.notes import Notes
from nestner.formats.options import Options
from nestner.formats.reading import folder_files, read_path
from nestner.formats.records import dump

#: In the output folder. Readers pass over hidden folders, so they find only documents.
STATE = ".nestner"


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
        return (
            all(map(Path.exists, (self.target, self.receipt)))
            and read_text(self.receipt) == self.stamp
        )

    def store(self, items: Iterable[Document | PlacedError], format: str) -> int:
        """Write the documents, and set the bad records aside. Gives the number of those."""
        faults: list[PlacedError] = []

        def documents() -> Iterator[Document]:
            for item in items:
                if isinstance(item, Document):
                    yield item
                else:
                    faults.append(item)

        self.receipt.unlink(missing_ok=True)
        write(documents(), self.target, format)
        self.rejected.unlink(missing_ok=True)
        if faults:
            dump(({"place": one.place, "reason": one.cause} for one in faults), self.rejected)
        with replacing(self.receipt) as file:
            file.write(self.stamp.encode())
        return len(faults)


def find_shards(
    source: Path, out: Path, *, format: str | None, to: str, recipe: Any
) -> list[Shard]:
    """One for each file. `recipe` is all else that the output depends on."""
    if not source.exists():
        raise PlacedError(source, "There is no such file or folder. Check the path.")
    if out.is_file() or out.resolve().is_relative_to(source.resolve()):
        raise PlacedError(out, "The output must be a folder outside the input. Name another.")
    root, paths = (
        (source, folder_files(source, format)) if source.is_dir() else (source.parent, [source])
    )
    shards: dict[Path, Shard] = {}
    for path in paths:
        name = unpacked(path).relative_to(root).with_suffix(f".{to}")
        if name in shards:
            raise NestnerError(
                f"{shards[name].source} and {path} would both become {name}. Rename one."
            )
        target, receipt = out / name, out / STATE / f"{name}.done"
        if target.exists() and not (out / STATE).exists():
            raise PlacedError(target, "This file is not from an earlier run. Name another output.")
        stamp = json.dumps([path.stat().st_size, path.stat().st_mtime_ns, recipe])
        shards[name] = Shard(
            path.resolve(), target, out / STATE / f"{name}.rejected", receipt, stamp
        )
    return list(shards.values())


def read_shard(
    path: Path, format: str | None, options: Options
) -> Iterator[Document | PlacedError]:
    """Its documents, and a fault for each record, or rest of the file, that cannot be read."""
    notes = _SettingAside()
    try:
        for document in read_path(path, format, options, notes):
            yield document
            while notes.faults:
                yield notes.faults.pop(0)
    except PlacedError as error:
        notes.faults.append(
            PlacedError(error.place, f"{error.cause} The rest of the file is not read.")
        )
    yield from notes.faults


class _SettingAside(Notes):
    def __init__(self) -> None:
        super().__init__(skip_bad=True)
        self.faults: list[PlacedError] = []

    def bad_record(self, error: PlacedError) -> None:
        self.faults.append(error)
