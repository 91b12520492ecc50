import time
from collections.abc import Iterator

import psutil

from devtools.benchmarks.measuring import Row, benchmark, children, megabytes
from devtools.servers.portal import Portal

SECONDS = 10


@benchmark
def idle(portal: Portal) -> Iterator[Row]:
    processes = {"up": psutil.Process(portal.process.pid), **children(portal)}
    for process in processes.values():
        process.cpu_percent()
    time.sleep(SECONDS)
    load = {name: process.cpu_percent() for name, process in processes.items()}
    memory = {name: megabytes(process) for name, process in processes.items()}
    yield Row("Idle memory", sum(memory.values()), unit=" MB", at_most=300, detail=_parts(memory))
    yield Row("Idle share of one core", sum(load.values()), unit=" %", detail=_parts(load))


def _parts(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {figure:.3g}" for name, figure in figures.items())
