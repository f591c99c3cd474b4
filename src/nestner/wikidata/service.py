"""A client that keeps the limits of the Wikidata Query Service.

One query runs at a time, which cannot use more than the allowed minute of processing a minute.
"""

import logging
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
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


class TooLargeError(Exception):
    """A query ran out of time, or its reply broke off. A smaller one may succeed."""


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

    def select(self, query: str) -> list[str]:
        """The values of a query with one variable: all of them, or an error."""
        for number in range(_N_TRIES):
            wait = _PAUSE_AFTER_ERROR * 2**number
            try:
                return self._ask(query)
            except TooLargeError:
                sleep(_PAUSE_AFTER_ERROR)
                raise
            except HTTPError as error:
                cause = f"HTTP {error.code} {error.reason}"
                if error.code == HTTPStatus.TOO_MANY_REQUESTS or "Retry-After" in error.headers:
                    wait = max(_seconds(error.headers.get("Retry-After", "")), _PAUSE_AFTER_ERROR)
                elif error.code < HTTPStatus.INTERNAL_SERVER_ERROR:
                    raise NestnerError(
                        f"{self.endpoint}: The service refused a query: {cause}. "
                        "Check --endpoint and --contact."
                    ) from None
            except (OSError, HTTPException) as error:
                cause = str(getattr(error, "reason", error))
            logger.warning("%s: %s. Waiting %.0f seconds.", self.endpoint, cause, wait)
            sleep(wait)
        raise NestnerError(
            f"{self.endpoint}: No answer in {_N_TRIES} tries: {cause}. "
            "Repeat the command later, and it goes on from here."
        )

    def _ask(self, query: str) -> list[str]:
        request = Request(self.endpoint, urlencode({"query": query}).encode(), self._headers)
        try:
            with urlopen(request, timeout=_TIMEOUT) as response:
                if "json" not in (kind := response.headers.get_content_type()):
                    raise NestnerError(
                        f"{self.endpoint}: The reply is {kind}, not SPARQL JSON. Check --endpoint."
                    )
                reply = _Reply.model_validate_json(response.read(_MAX_REPLY_BYTES))
        except HTTPError as error:
            is_timeout = error.code == HTTPStatus.GATEWAY_TIMEOUT or b"Timeout" in error.read(2**16)
            if is_timeout and error.code >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise TooLargeError from None
            raise
        except (ValidationError, IncompleteRead, TimeoutError):
            raise TooLargeError from None
        return [term.value for row in reply.results.bindings for term in row.values()]


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return int(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time()
    except ValueError:
        return _DEFAULT_WAIT
