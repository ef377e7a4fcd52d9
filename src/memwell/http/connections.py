"""Closing connections that stall, and bounding how many are open.

Uvicorn times only the pause between two requests, and its own bound would let silent connections lock others out.
"""

import asyncio
import socket
import uuid
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any, cast

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from memwell.http.replies import STATUSES
from memwell.log import log
from memwell.operations.core.results import compact_json
from memwell.settings import HttpSettings

# Time is counted in checks, so that a moment in which the server itself stood still is not held against a client.
_CHECKS_PER_TIMEOUT = 20
# What the system may hold of an answer beyond what is on the wire. With megabytes there, a slow reader looks stalled.
_UNSENT_BYTES = 16 * 1024


def protocol(settings: HttpSettings) -> type[asyncio.Protocol]:
    """For the `http` option of Uvicorn."""
    return cast(type[asyncio.Protocol], partial(_Connection, settings))


class _Connection(H11Protocol):
    def __init__(self, settings: HttpSettings, **uvicorns: Any) -> None:
        super().__init__(**uvicorns)
        self._settings = settings
        self._interval = settings.client_timeout / _CHECKS_PER_TIMEOUT
        self._free_since = self.loop.time()
        self._seconds_to_send = self._seconds_to_read = settings.client_timeout
        self._unsent = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(self._interval, self._check)
        # Windows lacks the option.
        with suppress(AttributeError, OSError):
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
        if len(self.connections) > self._settings.max_connections:
            # The one that has gone longest without a request makes room. If all are at work, that is the new one.
            free = (one for one in self.connections if isinstance(one, _Connection) and one._is_free())
            min(free, key=lambda one: one._free_since, default=self)._refuse(
                "UNAVAILABLE", "The server has too many connections (MCP_MAX_CONNECTIONS). Try again shortly."
            )

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # Only a body that is wanted earns time, so headers cannot be trickled.
        if not self._is_free():
            earned = len(data) / self._settings.least_upload_rate
            self._seconds_to_send = min(self._settings.client_timeout, self._seconds_to_send + earned)
        before = self.cycle
        super().data_received(data)
        if self.cycle is not before:
            self._seconds_to_send = self._settings.client_timeout

    def on_response_complete(self) -> None:
        self._free_since, self._seconds_to_send = self.loop.time(), self._settings.client_timeout
        super().on_response_complete()

    def resume_writing(self) -> None:
        self._seconds_to_read = self._settings.client_timeout
        super().resume_writing()

    def _is_free(self) -> bool:
        return (self.cycle is None or self.cycle.response_complete) and not self.transport.get_write_buffer_size()

    def _owes_body(self) -> bool:
        is_held_up = self.flow.read_paused or self.cycle.waiting_for_100_continue
        return self.conn.their_state is h11.SEND_BODY and not is_held_up

    def _check(self) -> None:
        self._timer = self.loop.call_later(self._interval, self._check)
        before, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        if not self._unsent or self._unsent < before:
            self._seconds_to_read = self._settings.client_timeout
        else:
            self._seconds_to_read -= self._interval
        if self._is_free() or self._owes_body():
            self._seconds_to_send -= self._interval
        if self._seconds_to_read <= 0:
            self._drop("ANSWER_NOT_READ")
        elif self._seconds_to_send <= 0:
            self._refuse("REQUEST_TIMEOUT", "The request stalled or came too slowly (MCP_CLIENT_TIMEOUT_SECONDS).")

    def _refuse(self, code: str, message: str) -> None:
        request_id = uuid.uuid4().hex
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            status = HTTPStatus(STATUSES[code])
            body = compact_json({"error": message, "code": code, "requestId": request_id}).encode()
            headers = [
                ("Content-Type", "application/json"),
                ("Content-Length", str(len(body))),
                ("Connection", "close"),
                ("Retry-After", "1"),
                ("X-Request-Id", request_id),
            ]
            head = self.conn.send(h11.Response(status_code=status, headers=headers, reason=status.phrase))
            self.transport.write(head + body)
        self._drop(code, request_id=request_id)

    def _drop(self, reason: str, **fields: str) -> None:
        log("info", "connection_closed", reason=reason, **fields)
        self.connections.discard(self)
        if self.cycle and not self.cycle.response_complete:
            self.cycle.disconnected = True
        # `close` would wait for the client to read.
        self.transport.abort()
