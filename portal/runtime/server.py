"""The web server: uvicorn around `portal.asgi`."""

import resource
import socket
from contextlib import suppress

import uvicorn

from portal.asgi import application
from portal.web.parking import release_all

# Every parked waiter is an open socket, and a shell allows only 256 or 1,024. macOS refuses the larger figure.
OPEN_FILE_LIMITS = (10_240, 65_536)


class Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        release_all()  # uvicorn waits for open requests, and a parked one could take 50 s.
        await super().shutdown(sockets)


def allow_many_sockets() -> None:
    for wanted in OPEN_FILE_LIMITS:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))


def serve(listener: socket.socket) -> None:
    allow_many_sockets()
    config = uvicorn.Config(
        application,
        loop="uvloop",
        http="httptools",
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        # Longer than clients and proxies keep a connection, so that none is closed under a request.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    Server(config).run([listener])
