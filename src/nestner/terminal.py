"""Standard error, where progress and warnings go, and text made safe for a terminal."""

import logging
import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

# Control characters, and those that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# An underscore within a word means nothing.
_MARKDOWN = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """`text`, one character for one, with nothing that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def markdown_text(text: str) -> str:
    """`text` as Markdown shows it literally."""
    return _MARKDOWN.sub(lambda match: f"&#{ord(match[0])};", printable(text))


def progress_bar() -> "Progress":
    """A bar with the time left, drawn only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    )


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar replaces the stream in order to stay at the bottom.
        print(printable(record.getMessage()), file=sys.stderr, flush=True)


def show_log(level: int) -> None:
    """Print the package's messages, from `level` up, on standard error."""
    logger = logging.getLogger("nestner")
    logger.setLevel(level)
    if not any(isinstance(handler, _Handler) for handler in logger.handlers):
        logger.addHandler(_Handler())
