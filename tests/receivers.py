"""A webhook receiver and a mail server on loopback, and fixtures that run them."""

import base64
import email
import email.policy
import hashlib
import hmac
import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def is_signed_with(self, secret):
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode() + self.body
        digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, hashlib.sha256)
        return self.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


class Receiver:
    """Keeps every request in `received`. `answer` is a status, or a function of the handler that answers itself."""

    def __init__(self):
        self.received = []
        self.answer = 200
        self.port = 0
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/hook"

    @property
    def payloads(self):
        return [request.json for request in self.received]

    @property
    def events(self):
        return [payload["event"] for payload in self.payloads]

    def hang(self, handler):
        """An `answer` that never comes."""
        self.stopped.wait()

    def drip(self, handler):
        """An `answer` whose headers never end, a byte at a time."""
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not self.stopped.wait(0.05):
            handler.wfile.write(b"z")

    def start(self):
        """After `stop`, it comes back on the same port."""
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                answer = receiver.answer
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                receiver.received.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
                with suppress(ConnectionError):
                    if callable(answer):
                        answer(self)
                    else:
                        self.send_response(answer)
                        self.end_headers()

            do_GET = do_PUT = do_POST

            def log_message(self, *arguments):
                pass

        self.stopped = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()


class MailServer:
    """Keeps every message in `messages`, parsed. `url` is the Apprise URL that reaches it without TLS."""

    def __init__(self, **options):
        self.messages = []
        self.recipients = []
        self.answer = "250 OK"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="localhost", **options
        )
        self._controller.ready_timeout = 60
        self._controller.start()

    @property
    def url(self):
        return f"mailto://127.0.0.1:{self.port}?from=portal@example.com&to=owner@example.com"

    @property
    def texts(self):
        return [message.get_body(["plain"]).get_content() for message in self.messages]

    async def handle_DATA(self, server, session, envelope):
        self.recipients += envelope.rcpt_tos
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.answer

    def stop(self):
        self._controller.stop()


@pytest.fixture
def receivers():
    """Call it for one more receiver."""
    started = []

    def start():
        started.append(Receiver())
        return started[-1]

    yield start
    for one in started:
        one.stop()


@pytest.fixture
def receiver(receivers):
    return receivers()


@pytest.fixture
def mail_server():
    server = MailServer()
    yield server
    server.stop()
