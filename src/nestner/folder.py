"""A model folder: its file names, its format version, and how it is read and written whole."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import get_args
from zlib import crc32

from pydantic import BaseModel

from nestner.codecs.base import Spec, Table
from nestner.codecs.families import SPECS, Family, family_of
from nestner.errors import NestnerError, located
from nestner.files import explained, read_text, replacing
from nestner.validation import validated

FORMAT_VERSION = 1

_MANIFEST = "nestner.json"
_SPEC = "spec.json"
_GRAPH = "model.onnx"
_WEIGHTS = "model.safetensors"
_CARD = "README.md"
_TABLES = {table: f"{table}.bin" for table in get_args(Table)}

_REMEDY = "Copy the model folder again, or train it again."


class _Manifest(BaseModel):
    format_version: int
    family: Family
    #: The CRC-32 of every other file.
    files: dict[str, int]


def file_names(*, weights: bool, card: bool = False) -> list[str]:
    """All that tagging may read, and with `weights` all that training may."""
    return [_MANIFEST, _SPEC, _GRAPH, *_TABLES.values(), *[_WEIGHTS] * weights, *[_CARD] * card]


def checkpoint_path(folder: Path) -> Path:
    target = folder.resolve()
    return target.with_name(f"{target.name}.checkpoint")


def identity(folder: Path) -> dict[str, int]:
    """Differs between any two models."""
    return _read_manifest(folder).files


def read_spec(folder: Path) -> Spec:
    manifest, content = _read_manifest(folder), _read(folder, _SPEC)
    tables = {key: _read(folder, name) for key, name in _TABLES.items() if name in manifest.files}
    with located(folder / _SPEC):
        return validated(SPECS[manifest.family], json.loads(content) | {"tables": tables})


def read_graph(folder: Path) -> bytes:
    return _read(folder, _GRAPH)


def has_weights(folder: Path) -> bool:
    return (folder / _WEIGHTS).exists()


def read_weights(folder: Path) -> bytes:
    if not has_weights(folder):
        raise NestnerError(
            f"{folder}: Without {_WEIGHTS} this model can tag but not be trained further. "
            "Use the folder as training wrote it."
        )
    return _read(folder, _WEIGHTS)


def read_card(folder: Path) -> str:
    """Users may edit the card or delete it."""
    return read_text(folder / _CARD) if (folder / _CARD).exists() else ""


def pack(folder: Path) -> dict[str, bytes]:
    """The files that tagging needs, checked, to send elsewhere."""
    names = _read_manifest(folder).files.keys() & set(file_names(weights=False))
    contents = {name: _read(folder, name) for name in sorted(names)}
    return contents | {_MANIFEST: (folder / _MANIFEST).read_bytes()}


def unpack(contents: Mapping[str, bytes], folder: Path) -> None:
    for name in contents.keys() & set(file_names(weights=False)):
        with replacing(folder / name) as file:
            file.write(contents[name])


def check_writable(folder: Path, *, source: Path | None = None) -> None:
    """Refuse a place where saving would fail, or would cost anything but an earlier model.

    The model `source` must stay as it is.
    """
    target = folder.resolve()
    if source and target.is_relative_to(source.resolve()):
        raise NestnerError(f"{folder}: This would change the original model. Name a new folder.")
    with explained(folder):
        if target == Path.cwd() or os.path.ismount(target):
            raise NestnerError(
                f"{folder}: A model cannot replace the current folder or a mount point. "
                "Name a new folder inside it."
            )
        if target.exists() and (foreign := _foreign_files(target)):
            raise NestnerError(
                f"{folder}: This folder holds {foreign[0]!r}, which is not part of a model as "
                "training wrote it. Name a new or empty folder."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()


def write(folder: Path, *, spec: Spec, graph: bytes, weights: bytes | None, card: str) -> None:
    """Write a model beside `folder`, then move it into place."""
    contents = {
        _SPEC: spec.model_dump_json().encode(),
        _GRAPH: graph,
        **({} if weights is None else {_WEIGHTS: weights}),
        _CARD: card.encode(),
        **{_TABLES[key]: table for key, table in spec.tables.items()},
    }
    checksums = {name: crc32(content) for name, content in contents.items()}
    manifest = _Manifest(format_version=FORMAT_VERSION, family=family_of(spec), files=checksums)
    contents[_MANIFEST] = manifest.model_dump_json(indent=2).encode()

    check_writable(folder)
    target = folder.resolve()
    with explained(folder):
        staging = Path(tempfile.mkdtemp(prefix=f"{target.name}.saving-", dir=target.parent))
        for name, content in contents.items():
            with replacing(staging / "new" / name) as file:
                file.write(content)
        # No portable call swaps two folders. A kill between these steps leaves both in `staging`.
        if target.exists():
            target.rename(staging / "old")
        (staging / "new").rename(target)
        shutil.rmtree(staging)


def _read_manifest(folder: Path) -> _Manifest:
    path = folder / _MANIFEST
    if not path.is_file():
        cause = f"It has no {_MANIFEST}" if folder.is_dir() else "There is no such folder"
        raise NestnerError(
            f"{folder}: Not a model. {cause}. Give the folder that `nestner train` wrote."
        )
    try:
        with explained(path):
            values = json.loads(path.read_bytes())
        if (version := values["format_version"]) > FORMAT_VERSION:
            raise NestnerError(
                f"{folder}: This model has format version {version}, and this nestner reads "
                f"up to {FORMAT_VERSION}. Upgrade nestner."
            )
        return _Manifest.model_validate(values)
    except (ValueError, KeyError, TypeError):
        raise NestnerError(f"{path}: This file is damaged. {_REMEDY}") from None


def _read(folder: Path, name: str) -> bytes:
    checksum = _read_manifest(folder).files.get(name)
    path = folder / name
    if not path.is_file():
        raise NestnerError(f"{path}: This file of the model is missing. {_REMEDY}")
    with explained(path):
        content = path.read_bytes()
    if crc32(content) != checksum:
        raise NestnerError(f"{path}: This file is damaged: its checksum has changed. {_REMEDY}")
    return content


def _foreign_files(folder: Path) -> list[str]:
    """The names in `folder` that training did not write, or that were changed since."""
    names = sorted(path.name for path in folder.iterdir())
    if _MANIFEST not in names:
        return names
    checksums = _read_manifest(folder).files
    return [
        name
        for name in names
        if name != _MANIFEST
        and (name not in checksums or crc32((folder / name).read_bytes()) != checksums[name])
    ]
