"""Reading text, and writing files whole or not at all."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from nestner.errors import NestnerError

StrPath = str | os.PathLike[str]
#: The place of a line, such as "train.jsonl:7", and its text.
Line = tuple[str, str]

#: Stands for standard input or standard output.
STANDARD_STREAM = Path("-")


def read_lines(path: Path) -> Iterator[Line]:
    """Each line of a UTF-8 file, with its line end as it was saved."""
    is_stream = path == STANDARD_STREAM
    name = "<stdin>" if is_stream else path
    with explained(path), nullcontext(sys.stdin.buffer) if is_stream else path.open("rb") as file:
        lines = (line for chunk in file for line in chunk.splitlines(keepends=True))
        for number, line in enumerate(lines, start=1):
            try:
                yield f"{name}:{number}", line.decode("utf-8-sig" if number == 1 else "utf-8")
            except UnicodeDecodeError:
                raise NestnerError(
                    f"{name}:{number}: This is not UTF-8 text. Save the file as UTF-8."
                ) from None


def read_text(path: Path) -> str:
    return "".join(line for _, line in read_lines(path))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/null, must be written to and not replaced.
        with explained(path), path.open("wb") as file:
            yield file
    else:
        target = path.resolve()
        draft = target.with_name(f".{uuid4().hex}.tmp")
        with explained(path):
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
def explained(path: Path) -> Iterator[None]:
    """Turn the operating system's refusal to read or write `path` into a user's error."""
    try:
        yield
    except OSError as error:
        raise NestnerError(f"{path}: {error.strerror or error}. Check the path.") from None
