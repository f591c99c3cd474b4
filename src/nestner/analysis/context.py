"""The text around a span, for people to read."""

from nestner.document import Span

_REACH = 60


def surroundings(text: str, start: int, end: int) -> Span:
    """A stretch that holds the span, cut at spaces where there are some."""
    first, last = max(start - _REACH, 0), min(end + _REACH, len(text))
    if first and (space := text.find(" ", first, start)) >= 0:
        first = space + 1
    if last < len(text) and (space := text.rfind(" ", end, last)) >= 0:
        last = space
    return first, last


def in_context(text: str, start: int, end: int) -> str:
    first, last = surroundings(text, start, end)
    return f"{text[first:start]}«{text[start:end]}»{text[end:last]}"
