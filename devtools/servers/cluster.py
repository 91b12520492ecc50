"""The large set-up on one machine: PostgreSQL, Redis, two web processes, two workers and beat."""

import itertools
import re
import subprocess
from contextlib import ExitStack
from typing import Self

import httpx

from devtools.servers.portal import PATIENCE_SECONDS, Portal, eventually
from devtools.servers.stores import PgBouncer, Postgres, Redis, new_database

PROCESSES = ("web-1", "web-2", "worker-1", "worker-2", "beat")


class Cluster(Portal):
    """Its clients take the web processes in turn, as a load balancer would. Nothing restarts by itself."""

    def __init__(self, *, pooled: bool = False, **variables: str) -> None:
        super().__init__(**variables)  # type: ignore[arg-type]
        self._pooled = pooled
        self._servers = ExitStack()
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.ports: dict[str, int] = {}

    def start(self) -> Self:
        self.postgres = self._servers.enter_context(Postgres())
        self.redis = self._servers.enter_context(Redis())
        database = self._servers.enter_context(PgBouncer(self.postgres)) if self._pooled else self.postgres
        self.environment["PORTAL_DATABASE_URL"] = new_database(database.url)
        self.environment["PORTAL_BROKER_URL"] = self.redis.url
        webs = [name for name in PROCESSES if name.startswith("web")]
        for name in webs:  # Together, on an empty database: only one may migrate it.
            self.launch_process(name)
        self.ports = {name: self._port_of(name) for name in webs}
        self.port = self.ports[webs[0]]
        for name in PROCESSES[len(webs) :]:
            self.launch_process(name)
        eventually(lambda: self.health()["status"] == "ok")
        return self

    def launch_process(self, name: str) -> None:
        command = name.partition("-")[0]
        options = ["--port", str(self.ports.get(name, 0))] if command == "web" else []
        with (self.folder / name).open("a") as output:
            self.processes[name] = subprocess.Popen(
                [*self.program, command, *options],
                env=self.environment,
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def kill_process(self, name: str) -> None:
        self.processes[name].kill()
        self.processes[name].wait()

    @property
    def output(self) -> str:
        return "".join((self.folder / name).read_text() for name in self.processes)

    def client(self, token: str, *, through: str | None = None) -> httpx.Client:
        client = super().client(token)
        ports = itertools.cycle([self.ports[through]] if through else self.ports.values())

        def balance(request: httpx.Request) -> None:
            request.url = request.url.copy_with(port=next(ports))

        client.event_hooks["request"].append(balance)
        return client

    def close(self) -> None:
        with self._servers:
            for name in self.processes:
                self.kill_process(name)
        super().close()

    def _port_of(self, name: str) -> int:
        def serving() -> re.Match[str] | None:
            if self.processes[name].poll() is not None:
                raise RuntimeError(f"{name} did not start:\n{self.output}")
            return re.search(r"Serving on [\d.]+:(\d+)", (self.folder / name).read_text())

        found = eventually(serving, PATIENCE_SECONDS)
        return int(found[1]) if found else 0
