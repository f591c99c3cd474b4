"""The one exception for mistakes that a user can put right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class NestnerError(Exception):
    """Bad input, settings or model. The message gives the place, the cause and the remedy."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` before the message of any `NestnerError` from the block."""
    try:
        yield
    except NestnerError as error:
        raise NestnerError(f"{place}: {error}") from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from {', '.join(choices)}."
