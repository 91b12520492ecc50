import os
import select
import shlex
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, cycle
from pathlib import Path

import psutil

from devtools.benchmarks.measuring import Caller, Row, benchmark, compare, medians, megabytes, timed
from devtools.benchmarks.rows.letters import send_letter, shop
from devtools.servers.portal import PATIENCE_SECONDS, Portal
from devtools.servers.runner import running

STREAMS = 50
# As the runner sends them, for an agent that says or does five things a second.
BATCH_SECONDS, BATCH_ENTRIES, BATCHES_PER_HEARTBEAT = 2, 10, 5
LINE = "tests/test_checkout.py::test_a_saved_address_is_offered_first PASSED\n" * 4


class Pipe:
    """A named pipe, by which an agent says at once where it has got to."""

    def __init__(self, path: Path) -> None:
        os.mkfifo(path)
        self.path, self._descriptor = str(path), os.open(path, os.O_RDWR)

    def read(self) -> str:
        if not select.select([self._descriptor], [], [], PATIENCE_SECONDS)[0]:
            raise TimeoutError("The agent did not report.")
        return os.read(self._descriptor, 4096).decode().strip()

    def write(self) -> None:
        os.write(self._descriptor, b"\n")

    def close(self) -> None:
        os.close(self._descriptor)


@benchmark
def runner(portal: Portal) -> Iterator[Row]:
    lead = shop(portal)
    with closing(Pipe(portal.folder / "said")) as said, closing(Pipe(portal.folder / "gate")) as gate:
        yield _start(portal, lead, said, gate)
        yield from _stop_and_idle(portal, said)


def _start(portal: Portal, lead: Caller, said: Pipe, gate: Pipe) -> Row:
    def start() -> float:
        time.sleep(0.2)  # For the runner to ask again, find nothing and begin to wait.
        began = time.perf_counter()
        lead.ask("POST", "letters", {"to": "reader", "body": "Please read the release notes."})
        run, token = said.read().split()
        milliseconds = (time.perf_counter() - began) * 1000
        lead.answer()
        send_letter(Caller(portal, token))  # A role whose runs change nothing is paused.
        gate.write()
        lead.get(f"runs/{run}?wait=50")
        time.sleep(0.1)
        return milliseconds

    def send() -> float:
        return medians(timed(lambda: send_letter(lead)), rounds=5)[0]

    script = shlex.join(["sh", "-c", 'echo "$PORTAL_RUN $PORTAL_TOKEN" > "$0"; read _ < "$1"', said.path, gate.path])
    with running(portal, ["shop/reader"], "--exec", script):
        started, letter = medians(start, send, rounds=20)
    return compare("From sending to a script's start / a send", started, letter, at_most=15)


def _stop_and_idle(portal: Portal, said: Pipe) -> Iterator[Row]:
    names = [f"agent{number}" for number in range(10)]
    portal.project("team", *names)
    person, stops = Caller(portal, portal.person_token), []
    agent = shlex.join([sys.executable, "-m", "devtools.benchmarks.waiting_agent", said.path])
    with running(portal, [f"team/{name}" for name in names], "--acp", agent) as launched:
        for name in names[:3]:
            person.post("tasks", title="Work until you are stopped", assignee=f"team/{name}")
            run = said.read()
            time.sleep(0.2)  # For the runner to begin listening for a stop.
            began = time.perf_counter()
            person.ask("POST", f"runs/{run}/stop", {})
            said.read()
            stops.append(time.perf_counter() - began)
            person.answer()
        yield Row("From Stop to the cancel, the slowest of 3", max(stops), unit=" s", at_most=2)
        time.sleep(2)
        process = psutil.Process(launched.pid)
        load = f"{process.cpu_percent(3):g} % of a core"
        memory = sum(map(megabytes, [process, *process.children(recursive=True)]))
        yield Row("An idle runner of ten roles", memory, unit=" MB", at_most=80, detail=load)


class Stream:
    """A live run, with the requests that its runner would make."""

    def __init__(self, portal: Portal, role: str) -> None:
        token = portal.token(role)
        portal.person.post("tasks", json={"title": "Run the tests", "assignee": role}).raise_for_status()
        self._caller, self._listener = Caller(portal, token), Caller(portal, token)
        self._run = self._caller.post("runs/start", runner="benchmark", program="script")["run"]["id"]
        self._numbers, self._batches = count(1), count(self._run)

    def listen(self) -> None:
        self._listener.ask("GET", f"runs/{self._run}?wait=50")

    def send(self) -> None:
        entries = [{"number": next(self._numbers), "kind": "output", "text": LINE} for _ in range(BATCH_ENTRIES)]
        self._caller.connection.close()  # The portal may have closed it while it was idle.
        self._caller.post(f"runs/{self._run}/transcript", entries=entries)
        if next(self._batches) % BATCHES_PER_HEARTBEAT == 0:
            self._caller.post(f"runs/{self._run}/heartbeat")


@benchmark
def transcripts(portal: Portal) -> Iterator[Row]:
    lead = shop(portal)
    names = [f"agent{number}" for number in range(STREAMS)]
    portal.project("crowd", *names)
    streams = [Stream(portal, f"crowd/{name}") for name in names]
    for stream in streams:
        stream.listen()
    turns, rates = cycle(streams), []

    def sends() -> float:
        end, times = time.monotonic() + BATCH_SECONDS, []
        while time.monotonic() < end:
            times.append(timed(lambda: send_letter(lead))())
        return statistics.median(times)

    def keep_streaming(stop: threading.Event) -> None:
        began, batches = time.monotonic(), 0
        while not stop.wait(began + batches * BATCH_SECONDS / STREAMS - time.monotonic()):
            next(turns).send()
            batches += 1
        rates.append(batches / (time.monotonic() - began))

    def sends_beside_streams() -> float:
        stop = threading.Event()
        with ThreadPoolExecutor() as threads:
            streaming = threads.submit(keep_streaming, stop)
            try:
                return sends()
            finally:
                stop.set()
                streaming.result()

    alone, beside = medians(sends, sends_beside_streams, rounds=5)
    yield compare(f"{STREAMS} runs stream transcripts: a send / with none", beside, alone, at_most=1.5)
    # If the portal could not keep up, the row above would be of a lighter load.
    due = STREAMS / BATCH_SECONDS
    yield Row("Batches of transcript taken", statistics.median(rates), unit="/s", at_least=0.95 * due)
