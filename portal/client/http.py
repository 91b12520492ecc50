"""The REST API over HTTP. It uses `http.client`, since importing a larger library would double a command's time."""

import os
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import IO, Any, Self
from urllib.parse import urlsplit

from portal import limits
from portal.client import identity, profiles
from portal.client.errors import Refused, Unreachable
from portal.client.rest import Json, Reply, Request, next_query

# Seconds before each further try. Together they outlast a restart of the web server.
PAUSES = (0.1, 0.5, 1.5, 3.0)
_SCHEMES: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}
BUSY = (502, 503, 504)
_BLOCK = 256 * 1024


class Outage(Unreachable):
    """No answer now, though a later try may get one. With `sent`, this try may have changed something."""

    def __init__(self, fact: str, *, sent: bool) -> None:
        doubt = " The request may have arrived: look before you repeat it." if sent else ""
        super().__init__(f"{fact} Start it with `portal up`.{doubt}")
        self.fact, self.sent = fact, sent


class Client:
    """Paths are relative to /api/v1/, and fields that are None are left out. Every failure is a `Refused`."""

    def __init__(self, profile: profiles.Profile, *, timeout: float = 30, pauses: tuple[float, ...] = PAUSES) -> None:
        if not (profile.token.isascii() and profile.token.isprintable()):
            raise Refused("unauthenticated", "The token has a character that no token has. Copy it again.")
        self.profile = profile
        self._timeout = timeout
        self._pauses = pauses
        self._connection: HTTPConnection | None = None
        self._hung_up = threading.Event()

    @classmethod
    def find(cls, token: str | None = None) -> Self:
        return cls(identity.find(token=token))

    def get(self, path: str, /, **query: Any) -> Json:
        return self.send(Request.of("GET", path, query)).json()

    def post(self, path: str, /, **body: Any) -> Json:
        return self.send(Request.of("POST", path, body)).json()

    def patch(self, path: str, /, **body: Any) -> Json:
        return self.send(Request.of("PATCH", path, body)).json()

    def put(self, path: str, /, **body: Any) -> Json:
        return self.send(Request.of("PUT", path, body)).json()

    def each(self, path: str, /, **query: Any) -> Iterator[Json]:
        """Every row of a list, newest first. A page is fetched when it is reached."""
        following: Json | None = {"limit": limits.PAGE, **query}
        while following:
            page = self.get(path, **following)
            yield from page["results"]
            following = next_query(page)

    def upload(self, name: str, content: IO[bytes] | bytes, /, path: str = "files", **fields: Any) -> Json:
        return self.send(Request.upload(path, name, content, fields)).json()

    def download(self, path: str, into: IO[bytes]) -> Reply:
        """`into` must be seekable, because a retry starts it again."""
        return self.send(Request.of("GET", path, {}), into).checked()

    def send(self, request: Request, into: IO[bytes] | None = None) -> Reply:
        """Tries again, under one idempotency key, when the connection drops or the portal is briefly unavailable."""
        headers = {"Authorization": f"Bearer {self.profile.token}"}
        if request.method == "POST":
            headers["Idempotency-Key"] = os.urandom(16).hex()
        headers |= request.headers
        pauses = iter(self._pauses)
        reached = False
        while True:
            try:
                with closing(self._connect()) as connection:
                    reached = True
                    reply = self._exchange(connection, request, headers, into)
                if reply.status not in BUSY or not self._pause(pauses):
                    return reply
            except (OSError, HTTPException) as error:
                if not reached or isinstance(error, TimeoutError) or not self._pause(pauses):
                    raise self._unreachable(error, sent=reached and request.method != "GET") from None

    def hang_up(self) -> None:
        """From another thread: end the request for good, so that the portal stops waiting on our behalf."""
        self._hung_up.set()
        if sock := self._connection and self._connection.sock:
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def _pause(self, pauses: Iterator[float]) -> bool:
        seconds = next(pauses, None)
        return seconds is not None and not self._hung_up.wait(seconds)

    def _connect(self) -> HTTPConnection:
        try:
            url = urlsplit(self.profile.url)
            kind = _SCHEMES[url.scheme]
            if not url.hostname or not url.path.isascii() or " " in self.profile.url:
                raise ValueError
            connection = kind(url.hostname, url.port or kind.default_port, timeout=self._timeout)
            connection.connect()
        except ssl.SSLError:
            raise  # A bad certificate is a ValueError too.
        except (KeyError, ValueError):
            detail = f"“{self.profile.url}” is not a portal's URL. One looks like {profiles.DEFAULT_URL}."
            raise Refused("invalid", detail) from None
        self._connection = connection
        return connection

    def _exchange(
        self, connection: HTTPConnection, request: Request, headers: dict[str, str], into: IO[bytes] | None
    ) -> Reply:
        if self._hung_up.is_set():
            raise ConnectionAbortedError
        connection.sock.settimeout(self._timeout + max(0, min(request.wait, limits.WAIT_SECONDS)))
        target = urlsplit(self.profile.url).path + request.target
        # The portal refuses a body that is too large before it has all been sent. Its answer is still there to read.
        with suppress(BrokenPipeError, ConnectionResetError):
            connection.request(request.method, target, request.body or None, headers)
        response = connection.getresponse()
        received = {name.lower(): value for name, value in response.getheaders()}
        if into is None or response.status != 200:
            return Reply(response.status, received, response.read())
        into.seek(0)
        into.truncate()
        while block := response.read(_BLOCK):
            into.write(block)
        if response.length:
            raise ConnectionResetError("the download was cut short")
        return Reply(response.status, received, b"")

    def _unreachable(self, error: Exception, *, sent: bool) -> Unreachable:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if isinstance(error, ssl.SSLCertVerificationError):
            return Unreachable(f"The certificate of {self.profile.url} is not trusted ({cause}). Check the URL.")
        if isinstance(error, PermissionError):
            return Unreachable(
                f"This process may not connect to {self.profile.url} ({cause}). A sandbox, such as Codex's, blocks "
                "the network for shell commands. Use the portal's MCP tools, which run outside it."
            )
        return Outage(f"The portal at {self.profile.url} does not answer ({cause}).", sent=sent)
