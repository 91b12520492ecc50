"""The runners' one address for the portal, as a load balancer gives. It shows the run each answer that they get."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@contextmanager
def balancer(ports: Sequence[int], acknowledged: Callable[[str, Any, Any], None]) -> Iterator[str]:
    """It keeps to one web process until that fails. `acknowledged` gets a POST's path, body and 2xx answer."""
    order = deque(ports)

    class Forwarder(BaseHTTPRequestHandler):
        def forward(self) -> None:
            body, port = self.rfile.read(int(self.headers.get("Content-Length", 0))), order[0]
            try:
                with closing(HTTPConnection("127.0.0.1", port, timeout=90)) as connection:
                    connection.request(self.command, self.path, body, dict(self.headers))
                    response = connection.getresponse()
                    status, content = response.status, response.read()
            except (OSError, HTTPException):
                status, content = 503, b""
                if order[0] == port:
                    order.rotate()
            if self.command == "POST" and status < 300:
                acknowledged(self.path, json.loads(body or "{}"), json.loads(content or "{}"))
            with suppress(ConnectionError):  # The caller was killed.
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = forward

        def log_message(self, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
