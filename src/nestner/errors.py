"""The one exception for mistakes that a user can put right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec


class NestnerError(Exception):
    """Bad input, settings or model. The message gives the place, the cause and the remedy."""


class PlacedError(NestnerError):
    """An error whose place, such as "train.jsonl:7", is known apart from its cause."""

    def __init__(self, place: object, cause: str) -> None:
        super().__init__(place, cause)
        self.place, self.cause = str(place), cause

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


def placed(error: NestnerError, place: object) -> PlacedError:
    """`error` at `place`, unless it already has a closer one."""
    return error if isinstance(error, PlacedError) else PlacedError(place, str(error))


@contextmanager
def located(place: object) -> Iterator[None]:
    try:
        yield
    except NestnerError as error:
        raise placed(error, place) from None


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from {', '.join(choices)}."


def require(extra: str, *modules: str, job: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise NestnerError(
            f"{job} needs {', '.join(missing)}. Install the extra: pip install 'nestner[{extra}]' "
            f"(in a clone: pip install '.[{extra}]')."
        )
