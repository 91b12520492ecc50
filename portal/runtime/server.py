"""The web server: uvicorn around `portal.asgi`."""

import gc
import socket

import uvicorn

from portal import limits
from portal.asgi import application
from portal.runtime.open_files import allow_many_sockets
from portal.web.connections import Connection
from portal.web.waiters import release_all


class Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        release_all()  # uvicorn waits for open requests, and a waiting one could take 50 s.
        await super().shutdown(sockets)


def serve(listener: socket.socket) -> None:
    allow_many_sockets()
    config = uvicorn.Config(
        application,
        loop="uvloop",
        http=Connection,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=limits.IDLE_SECONDS,
        timeout_graceful_shutdown=2,
    )
    gc.freeze()  # The collector need not walk the loaded code again on every full pass.
    Server(config).run([listener])
