"""Runs the application until a signal stops it."""

import logging
import signal
import socket
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from nestner.errors import NestnerError

logger = logging.getLogger(__name__)

# Bounds the memory of bodies that are still arriving. Past it, Uvicorn answers 503.
MAX_CONNECTIONS = 512


def listen(app: FastAPI, host: str, port: int, *, is_open: bool) -> None:
    is_ipv6 = ":" in host
    try:
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise NestnerError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from None
    # Small answers would otherwise wait for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    if is_open and not ip_address(address).is_loopback:
        logger.warning("Anyone who can reach this machine may use the model. Set NESTNER_TOKEN.")
    # The access log would show the query, in which a client might put text.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, limit_concurrency=MAX_CONNECTIONS
    )
    server = uvicorn.Server(config)
    # Uvicorn finishes what it has accepted and then raises the signal again, into this handler.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    logger.info("Serving on http://%s:%d", f"[{address}]" if is_ipv6 else address, port)
    server.run([listener])
