"""Reading text, and writing files whole or not at all."""

import gzip
import io
import os
import pickle
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TypeVar, cast
from uuid import uuid4

from nestner.errors import PlacedError

StrPath = str | os.PathLike[str]
#: The place of a line, such as "train.jsonl:7", and its text.
Line = tuple[str, str]
Item = TypeVar("Item")

#: Stands for standard input or standard output.
STANDARD_STREAM = Path("-")

_UNDECODED = re.compile("[\udc80-\udcff]")


def name_of(path: Path) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked(path: Path) -> Path:
    """The name that a file would have if it were not compressed."""
    return path.with_suffix("") if is_packed(path) else path


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if its name ends in .gz, or standard input's."""
    if path == STANDARD_STREAM:
        yield sys.stdin.buffer
    else:
        with explained(path), gzip.open(path) if is_packed(path) else path.open("rb") as file:
            yield cast(IO[bytes], file)


def decode_lines(
    file: IO[bytes],
    name: str,
    *,
    encoding: str,
    remedy: str,
    longest: int = -1,
    skip: Callable[[PlacedError], None] | None = None,
) -> Iterator[Line]:
    """Each line, with its line end as it was saved. One over `longest` comes in parts.

    `skip` may pass over a line that cannot be decoded.
    """
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
    cause = f"This is not {encoding.upper()} text. {remedy}"
    for number in count(1):
        try:
            line = text.readline(longest)
        except UnicodeError:
            raise PlacedError(f"{name}:{number}", cause) from None
        if not line.isascii() and _UNDECODED.search(line):
            if skip is None:
                raise PlacedError(f"{name}:{number}", cause)
            skip(PlacedError(f"{name}:{number}", cause))
            continue
        if not line:
            return
        yield f"{name}:{number}", line.removeprefix("\ufeff") if number == 1 else line


def read_lines(path: Path) -> Iterator[Line]:
    """The lines of a file of settings or names, which is always UTF-8."""
    with reading(path) as file:
        yield from decode_lines(
            file, name_of(path), encoding="utf-8", remedy="Save the file as UTF-8."
        )


def read_text(path: Path) -> str:
    return "".join(line for _, line in read_lines(path))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block ends without an error."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with explained(path), ExitStack() as stack:
        # A device or a pipe, such as /dev/null, must be written to and not replaced.
        is_special = path.exists() and not path.is_file()
        file: IO[bytes] = stack.enter_context(path.open("wb") if is_special else _draft(path))
        if is_packed(path):
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        yield file


@contextmanager
def _draft(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def spooled(items: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """`items` again, from a temporary file, for a writer that must first see them all."""
    with explained(Path("the temporary folder")), TemporaryFile() as file:
        n_items = 0
        for item in items:
            pickle.dump(item, file)
            n_items += 1
        file.seek(0)
        yield (pickle.load(file) for _ in range(n_items))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the operating system's refusal to read or write `path` into a user's error."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise PlacedError(path, f"This is not a whole gzip file: {error}. Copy it again.") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PlacedError(path, f"{error.strerror or error}. Check the path.") from None
