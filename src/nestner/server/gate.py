"""Turns a request away before its body is read, and keeps users' text out of the log."""

import logging
import traceback
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger(__name__)

_GUARDED = ("/v1/", "/page/draw")


class Gate:
    def __init__(self, app: ASGIApp, *, token: str | None, max_body: int) -> None:
        self._app, self._max_body = app, max_body
        self._token = token and token.encode(errors="surrogateescape")
        self._too_large = f"The body is over {max_body:,} bytes. Send less, or raise --max-body."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        n_bytes = 0

        async def counted() -> Message:
            nonlocal n_bytes
            message = await receive()
            n_bytes += len(message.get("body", b""))
            if n_bytes > self._max_body:
                raise HTTPException(413, self._too_large)
            return message

        try:
            return await (self._refusal(scope) or self._app)(scope, counted, send)
        except Exception as error:
            # Its message might quote the request.
            frames = traceback.extract_tb(error.__traceback__)
            logger.error(
                "%s at %s:%s", type(error).__name__, frames[-1].filename, frames[-1].lineno
            )
            return await JSONResponse({"detail": "The server failed."}, 500)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if (
            self._token
            and scope["path"].startswith(_GUARDED)
            and not (scheme.lower() == b"bearer" and compare_digest(given.strip(), self._token))
        ):
            detail = "Send the server's token in the header 'Authorization: Bearer TOKEN'."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > self._max_body:
            return JSONResponse({"detail": self._too_large}, 413)
        return None
