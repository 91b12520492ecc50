"""uvicorn's HTTP protocol, with the limits that it lacks: on a request's head, and on clients that stand still."""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from portal import limits
from portal.api.errors import refusal_response
from portal.errors import HeadersTooLarge, Refusal, RequestTimeout


class Connection(HttpToolsProtocol):
    """No timer runs between a request's head and its answer, so a request may wait for as long as its route lets it."""

    # The bytes since the parser last gave a head or a piece of a body. It keeps them all, trailers too.
    _buffered = 0
    _is_refused = False
    _head_timer: asyncio.TimerHandle | None = None
    _write_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_expecting_head()
        if self._write_timer:
            self._write_timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return
        self._buffered += len(data)
        super().data_received(data)
        if self._buffered > limits.HEADER_BYTES:
            self._refuse(HeadersTooLarge())
        elif self._is_between_requests and not self.timeout_keep_alive_task:
            self._expect_head()

    def on_headers_complete(self) -> None:
        self._buffered = 0
        size = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        if size > limits.HEADER_BYTES or len(self.headers) > limits.HEADERS:
            self._refuse(HeadersTooLarge())
        elif len(self.pipeline) >= limits.PIPELINED_REQUESTS:
            self._is_refused = True
            self.transport.close()
        elif not self._is_refused:
            self._stop_expecting_head()
            self._unset_keepalive_if_required()
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._buffered = 0
        if not self._is_refused:
            super().on_body(body)

    def on_message_complete(self) -> None:
        if self._is_refused:
            return
        super().on_message_complete()
        if self._is_between_requests:  # The body of a refused request has gone by, and the connection is idle.
            self._stop_expecting_head()
            self._unset_keepalive_if_required()
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect_reading(None)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._write_timer:
            self._write_timer.cancel()

    @property
    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _expect_head(self) -> None:
        self._head_timer = self._head_timer or self.loop.call_later(limits.HEADER_SECONDS, self._head_is_late)

    def _stop_expecting_head(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def _head_is_late(self) -> None:
        if self._buffered:
            self._refuse(RequestTimeout(f"Send a request's headers within {limits.HEADER_SECONDS} s."))
        self.transport.close()

    def _expect_reading(self, unread_before: int | None) -> None:
        if (unread := self.transport.get_write_buffer_size()) == unread_before:
            self.transport.abort()
        else:
            self._write_timer = self.loop.call_later(limits.STALL_SECONDS, self._expect_reading, unread)

    def _refuse(self, refusal: Refusal) -> None:
        if self._is_refused or self.transport.is_closing():
            return
        self._is_refused = True
        if not self._is_between_requests:  # It would be taken for the answer to the request before.
            self.transport.close()
            return
        body = refusal_response(refusal).content
        head = f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}\r\nconnection: close\r\n"
        self.transport.write(f"{head}content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n".encode())
        self.transport.write(body)
        # Closed at once, the connection would be reset under a client that reads only after it has sent everything.
        self.transport.write_eof()
        self._expect_head()
