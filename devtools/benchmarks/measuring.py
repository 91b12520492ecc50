"""What a file of rows is written with."""

import json
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

import psutil

from devtools.servers.portal import Portal, eventually
from devtools.servers.stores import large_setup


@dataclass(frozen=True)
class Row:
    measure: str
    figure: float
    unit: str = "×"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""

    @property
    def target(self) -> str:
        if self.at_most is not None:
            return f"≤ {self.at_most:g}{self.unit}"
        return "" if self.at_least is None else f"≥ {self.at_least:g}{self.unit}"

    @property
    def met(self) -> bool:
        return (self.at_most is None or self.figure <= self.at_most) and (
            self.at_least is None or self.figure >= self.at_least
        )


Benchmark = Callable[[Portal], Iterable[Row]]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    """Register a function that is given a fresh portal and yields rows. Its name selects it on the command line."""
    BENCHMARKS[function.__name__] = function
    return function


# PostgreSQL's URL, while the benchmarks run on the large set-up.
POSTGRES: ContextVar[str | None] = ContextVar("postgres", default=None)


@contextmanager
def another_portal() -> Iterator[Portal]:
    """A fresh `portal up` on the set-up that is being measured."""
    url = POSTGRES.get()
    variables: dict[str, Any] = {
        "PORTAL_SETTINGS_MODULE": "devtools.benchmarks.floor.settings",
        "PORTAL_SWEEP_SECONDS": "30",
    }
    with ExitStack() as stack:
        if url:
            variables |= stack.enter_context(large_setup(url))
        portal = stack.enter_context(Portal(**variables))
        portal.manage("migrate", "--run-syncdb")  # The floor's table.
        eventually(lambda: portal.health()["status"] == "ok")
        yield portal


class Caller:
    """One kept-alive connection. It uses http.client, since a heavier client's own time would flatter every ratio."""

    def __init__(self, portal: Portal, token: str) -> None:
        self.connection = HTTPConnection("127.0.0.1", portal.port, timeout=90)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def ask(self, method: str, path: str, body: object = None) -> None:
        """Send a request and leave its answer for later. A path with no leading slash is under /api/v1."""
        url = path if path.startswith("/") else f"/api/v1/{path}"
        self.connection.request(method, url, None if body is None else json.dumps(body).encode(), self.headers)

    def answer(self) -> Any:
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{response.status}: {content[:300]!r}")
        return json.loads(content)

    def get(self, path: str) -> Any:
        self.ask("GET", path)
        return self.answer()

    def post(self, path: str, **body: object) -> Any:
        self.ask("POST", path, body)
        return self.answer()


def timed(action: Callable[[], object]) -> Callable[[], float]:
    def milliseconds() -> float:
        started = time.perf_counter()
        action()
        return (time.perf_counter() - started) * 1000

    return milliseconds


def medians(*samplers: Callable[[], float], rounds: int = 300) -> list[float]:
    """Take turns among the samplers, so that noise falls on all alike. A tenth more rounds come first, to warm up."""
    warm_up = max(rounds // 10, 1)
    samples = [[sampler() for sampler in samplers] for _ in range(warm_up + rounds)][warm_up:]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def compare(measure: str, milliseconds: float, baseline: float, *, at_most: float) -> Row:
    return Row(measure, milliseconds / baseline, at_most=at_most, detail=f"{milliseconds:.2f} ms / {baseline:.2f} ms")


def children(portal: Portal) -> dict[str, psutil.Process]:
    """`web`, `worker` and `beat`."""
    found = psutil.Process(portal.process.pid).children()
    return {name: child for child in found for name in ("web", "worker", "beat") if name in child.cmdline()}


def megabytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 2**20)
