"""One seeded run: start everything, kill things while the agents work, let the portal catch up, and check."""

import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx
import psutil

from devtools.chaos.checker import Evidence, Finding, Rows, check
from devtools.chaos.runners import SETTINGS, Runners
from devtools.servers.cluster import PROCESSES, Cluster
from devtools.servers.portal import SOURCE_ROOT, Portal, eventually

AGENTS = ["lead", "worker-a", "worker-b", "worker-c", "person"]
_CATCH_UP_SECONDS = 300


@dataclass
class Outcome:
    kills: Counter[str]
    writes: int
    evidence: Evidence
    findings: list[Finding]


class Team:
    """The agent processes and their shared journal."""

    def __init__(self, portal: Portal, seed: int) -> None:
        portal.project("chaos", "lead", "worker", "night", max_hops=0)
        self.tokens = {part: portal.token(f"chaos/{part}") for part in ("lead", "worker")}
        self.tokens["person"] = portal.person_token
        self.ports = list(portal.ports.values()) if isinstance(portal, Cluster) else [portal.port]
        self.path = portal.folder / "journal"
        self.path.touch()
        self.seed, self.lives = seed, 0
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.entries: list[Any] = []
        self._read_to = 0

    def restart(self, name: str) -> None:
        self.kill(name)
        self.lives += 1
        part = name.partition("-")[0]
        arguments = [part, self.path, f"{self.seed}/{self.lives}", *self.ports]
        self.processes[name] = subprocess.Popen(
            [sys.executable, "-m", "devtools.chaos.agent", *map(str, arguments)],
            cwd=SOURCE_ROOT,
            env=os.environ | {"PORTAL_TOKEN": self.tokens[part]},
        )

    def kill(self, *names: str) -> None:
        for name in names:
            if process := self.processes.pop(name, None):
                process.kill()
                process.wait()

    def journal(self) -> list[Any]:
        with self.path.open("rb") as file:
            file.seek(self._read_to)
            whole, newline, _rest = file.read().rpartition(b"\n")
        self._read_to += len(whole + newline)
        for line in filter(None, whole.split(b"\n")):
            with suppress(ValueError):  # Its writer was killed in the middle of it.
                self.entries.append(json.loads(line))
        return self.entries


def run(*, large: bool, kills: int, writes: int, seed: int, sabotage: bool = False) -> Outcome:
    variables = {"PORTAL_NOTIFY_SECONDS": "3", "PORTAL_SWEEP_SECONDS": "1", **SETTINGS} | (
        {"PORTAL_SETTINGS_MODULE": "devtools.chaos.sabotage.settings"} if sabotage else {}
    )
    with ExitStack() as stack:
        portal = stack.enter_context(Cluster(**variables) if large else Portal(**variables))  # type: ignore[arg-type]
        url, notified = stack.enter_context(_webhook())
        team = Team(portal, seed)
        stack.callback(team.kill, *AGENTS)
        portal.person.post("channels", json={"project": "chaos", "kind": "webhook", "url": url}).raise_for_status()
        for title in ("First", "Second"):  # So that the runners begin with a race.
            lead = portal.client(team.tokens["lead"])
            lead.post("tasks", json={"assignee": "night", "title": title}).raise_for_status()
        runners = stack.enter_context(Runners(portal, team.path, seed=seed, sabotage=sabotage).serving(team.ports))
        for name in AGENTS:
            team.restart(name)

        dice, killed = random.Random(seed), Counter[str]()
        victims = _victims(portal) | {f"agent {name}": partial(team.restart, name) for name in AGENTS}
        victims |= runners.victims(team.journal)
        order: list[str] = []
        for share in range(1, kills + 2):  # Spread over the work, so that each kill meets traffic.
            eventually(lambda: len(team.journal()) >= writes * share / (kills + 1), _CATCH_UP_SECONDS)  # noqa: B023
            if share <= kills:
                time.sleep(dice.uniform(0, 0.3))
                order = order or dice.sample(sorted(victims), len(victims))
                killed[victim := order.pop()] += 1
                victims[victim]()

        team.kill("lead")
        settled = _catches_up(portal, runners)
        team.kill(*AGENTS)
        evidence = Evidence(
            journal=team.journal(),
            letters=_all(portal, "letters?box=all&limit=200"),
            tasks=_all(portal, "tasks?limit=200"),
            confirmations=_all(portal, "confirmations?limit=200"),
            notified=notified,
            runs=_all(portal, "runs?limit=200"),
            endings=runners.endings,
            acknowledged=runners.transcripts,
            transcripts=_transcripts(portal),
            process_left=runners.left_a_process(),
        )
    stuck = [] if settled else [Finding("stuck", f"work was still waiting after {_CATCH_UP_SECONDS} s")]
    written = sum("asked" in entry for entry in evidence.journal)
    return Outcome(killed, written, evidence, stuck + check(evidence))


def _victims(portal: Portal) -> dict[str, Callable[[], object]]:
    """Each kills something with SIGKILL, and sees to it that it comes back."""

    def restart(server: Any) -> None:
        server.kill()
        server.start()

    if isinstance(portal, Cluster):

        def restart_process(name: str) -> None:
            portal.kill_process(name)
            portal.launch_process(name)

        servers = {"postgresql": partial(restart, portal.postgres), "redis": partial(restart, portal.redis)}
        return {**servers, **{name: partial(restart_process, name) for name in PROCESSES}}

    def kill_child(name: str) -> bool:
        with suppress(psutil.Error, StopIteration):
            next(child for child in psutil.Process(portal.process.pid).children() if name in child.cmdline()).kill()
            return True
        return False

    children = {name: partial(eventually, partial(kill_child, name)) for name in ("web", "worker", "beat")}
    return {"everything": partial(restart, portal), **children}


def _catches_up(portal: Portal, runners: Runners) -> bool:
    waiting = [
        "letters?box=all&to=chaos/worker&status=unread",
        "letters?box=all&to=chaos/night&status=unread&from=chaos/lead",
        "runs?status=running",
        "letters?box=all&status=in_progress",
        "tasks?status=open",
        "tasks?status=in_progress",
        "confirmations?status=pending",
        "channels/1/deliveries?status=pending",
        "channels/1/deliveries?status=sending",
    ]

    def idle() -> bool:
        time.sleep(0.5)
        if runners.unseen:
            return False
        with suppress(httpx.TransportError):
            # Twice, since a row can move from a list not yet read to one already read.
            return all(portal.person.get(f"{path}&limit=1").json().get("results") == [] for path in waiting * 2)
        return False

    with suppress(TimeoutError):
        return eventually(idle, _CATCH_UP_SECONDS)
    return False


def _all(portal: Portal, url: str) -> Rows:
    rows: Rows = {}
    while url:
        page = portal.person.get(url).raise_for_status().json()
        rows |= {row["id"]: row for row in page["results"]}
        url = page["next"]
    return rows


def _transcripts(portal: Portal) -> dict[str, dict[int, str]]:
    """The API takes transcripts, and gives none out."""
    found: dict[str, dict[int, str]] = {}
    for row in json.loads(portal.manage("dumpdata", "runs.TranscriptEntry")):
        entry = row["fields"]
        found.setdefault(f"r:{entry['run']}", {})[entry["number"]] = entry["text"]
    return found


@contextmanager
def _webhook() -> Iterator[tuple[str, set[tuple[str, str]]]]:
    notified: set[tuple[str, str]] = set()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with suppress(ValueError, ConnectionError):  # The worker was killed as it sent this.
                payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                notified.add((payload["event"], payload["ref"]))
                self.send_response(200)
                self.end_headers()

        def log_message(self, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", notified
        finally:
            server.shutdown()
