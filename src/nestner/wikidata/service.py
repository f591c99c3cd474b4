"""A client that keeps the limits of the Wikidata Query Service.

One query runs at a time, which cannot use more than the allowed minute of processing a minute.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException
from importlib.metadata import version
from time import sleep, time
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from pydantic import BaseModel, ValidationError

from nestner.errors import NestnerError

logger = logging.getLogger(__name__)

WIKIDATA = "https://query.wikidata.org/sparql"

# The service gives a query 60 seconds, and a client 30 errors a minute.
_TIMEOUT = 90
_PAUSE_AFTER_ERROR = 2.5
_DEFAULT_WAIT = 60
_N_TRIES = 6
_MAX_REPLY_BYTES = 2**30


@dataclass
class _NoAnswerError(Exception):
    cause: str
    #: The seconds that the service asks for.
    wait: float = 0
    #: The query ran out of time, or its reply broke off. A smaller one may succeed.
    is_too_large: bool = False


class _Term(BaseModel):
    value: str


class _Results(BaseModel):
    bindings: list[dict[str, _Term]]


class _Reply(BaseModel):
    results: _Results


class Service:
    def __init__(self, endpoint: str | None, contact: str | None) -> None:
        self.endpoint = endpoint or WIKIDATA
        if not self.endpoint.startswith(("http://", "https://")):
            raise NestnerError(f"{self.endpoint}: Give an endpoint that begins with http(s)://.")
        if self.endpoint == WIKIDATA and not contact:
            raise NestnerError(
                "Wikidata requires a way to reach whoever runs a program. "
                "Add --contact with your email or web address."
            )
        address = quote(contact or "no contact", safe=" :/@+?=&#")
        self._headers = {
            "User-Agent": f"nestner/{version('nestner')} ({address})",
            "Accept": "application/sparql-results+json",
        }

    def select(self, query: str, *, may_split: bool) -> list[str] | None:
        """All the values of a query with one variable, or None if it is too large."""
        for number in range(1, _N_TRIES + 1):
            try:
                return self._ask(query)
            except _NoAnswerError as error:
                failure = error
            is_split = may_split and failure.is_too_large
            if is_split or number < _N_TRIES:
                wait = max(
                    failure.wait, _PAUSE_AFTER_ERROR * (1 if is_split else 2 ** (number - 1))
                )
                logger.warning("%s: %s. Waiting %.0f seconds.", self.endpoint, failure.cause, wait)
                sleep(wait)
            if is_split:
                return None
        raise NestnerError(
            f"{self.endpoint}: No answer in {_N_TRIES} tries: {failure.cause}. "
            "Repeat the command later, and it goes on from here."
        )

    def _ask(self, query: str) -> list[str]:
        request = Request(self.endpoint, urlencode({"query": query}).encode(), self._headers)
        has_begun = False
        try:
            with urlopen(request, timeout=_TIMEOUT) as response:
                has_begun = True
                if "json" not in (kind := response.headers.get_content_type()):
                    raise NestnerError(
                        f"{self.endpoint}: The reply is {kind}, not SPARQL JSON. Check --endpoint."
                    )
                reply = _Reply.model_validate_json(response.read(_MAX_REPLY_BYTES))
        except HTTPError as error:
            raise self._refusal(error) from None
        except (ValidationError, OSError, HTTPException) as error:
            if has_begun or isinstance(error, TimeoutError):
                raise _NoAnswerError("The reply broke off", is_too_large=True) from None
            raise _NoAnswerError(str(getattr(error, "reason", error))) from None
        return [term.value for row in reply.results.bindings for term in row.values()]

    def _refusal(self, error: HTTPError) -> Exception:
        cause, retry_after = f"HTTP {error.code} {error.reason}", error.headers.get("Retry-After")
        if error.code == HTTPStatus.TOO_MANY_REQUESTS:
            return _NoAnswerError(cause, wait=_seconds(retry_after or ""))
        if error.code < HTTPStatus.INTERNAL_SERVER_ERROR:
            return NestnerError(
                f"{self.endpoint}: The service refused a query: {cause}. "
                "Check --endpoint and --contact."
            )
        is_timeout = error.code == HTTPStatus.GATEWAY_TIMEOUT
        with suppress(OSError, HTTPException):
            is_timeout |= b"Timeout" in error.read(2**16)
        wait = _seconds(retry_after) if retry_after else 0
        return _NoAnswerError(cause, wait=wait, is_too_large=is_timeout)


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return int(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time()
    except ValueError:
        return _DEFAULT_WAIT
