"""Serves an application on a thread, which leaves signals to the main one."""

import contextlib
import logging
import socket
import threading
from collections.abc import Iterator

import uvicorn
from starlette.types import ASGIApp

from fleet.engine.logging import log


class _AsJson(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.warning("http_server", message=record.getMessage(), exc_info=record.exc_info)


@contextlib.contextmanager
def serving(app: ASGIApp, listener: socket.socket) -> Iterator[threading.Thread]:
    # asyncio sets this only on its own sockets. Without it, each response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    logging.getLogger("uvicorn").handlers = [_AsJson(logging.WARNING)]
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="cockpit", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join(10)
