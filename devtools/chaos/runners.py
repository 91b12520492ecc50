"""Two `portal run` processes that race for one role, and what is seen of each run as it ends."""

import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil

from devtools.chaos.balancer import balancer
from devtools.chaos.script import claims_in, take_lock
from devtools.servers.portal import SOURCE_ROOT, Portal, eventually

ROLE = "chaos/night"
SETTINGS = {"PORTAL_RUN_LEASE_SECONDS": "4", "PORTAL_RUN_REST_SECONDS": "0.1"}


class Runners:
    def __init__(self, portal: Portal, journal: Path, *, seed: int, sabotage: bool) -> None:
        self._portal, self._journal = portal, journal
        script = shlex.join([sys.executable, "-m", "devtools.chaos.script", str(journal), str(seed)])
        program = "devtools.chaos.sabotage.runner" if sabotage else "portal"
        self._command = [sys.executable, "-m", program, "run", "--exec", script]
        self._token = portal.token(ROLE)
        self._processes: list[subprocess.Popen[bytes]] = []
        # Each answer that started a run, until that run has ended and been looked at.
        self.unseen: dict[int, Any] = {}
        # By a run's ref: what its token and claims were once it had ended, and the entries that the portal took.
        self.endings: dict[str, Any] = {}
        self.transcripts: dict[str, dict[int, str]] = {}

    @contextmanager
    def serving(self, ports: list[int]) -> Iterator[Self]:
        stop = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[stop])
        self._set_role(max_runs_per_day=None)
        with ExitStack() as stack:
            self._url = stack.enter_context(balancer(ports, self._note))
            stack.callback(self._kill_all)
            self._processes += [self._launch(), self._launch()]
            watcher.start()
            stack.callback(watcher.join)
            stack.callback(stop.set)
            yield self

    def victims(self, journal: Callable[[], list[Any]]) -> dict[str, Callable[[], object]]:
        """Each waits for an agent to be at work, so that the kill meets a run."""

        def kill(*, runner: bool) -> bool:
            with suppress(psutil.Error, StopIteration):
                latest = next(entry["answer"] for entry in reversed(journal()) if entry["did"] == "began")
                agent = psutil.Process(latest["pid"])
                above = {parent.pid for parent in agent.parents()}
                its_runner = next(process for process in self._processes if process.pid in above)
                if runner:
                    its_runner.kill()
                    its_runner.wait()
                    self._processes[self._processes.index(its_runner)] = self._launch()
                else:
                    agent.kill()
                return True
            return False

        return {
            "runner": lambda: eventually(lambda: kill(runner=True)),
            "run's agent": lambda: eventually(lambda: kill(runner=False)),
        }

    def left_a_process(self) -> bool:
        """Asked when no run is live."""
        for name in ("agent-lock", "leftover-lock"):
            if (lock := take_lock(self._journal.with_name(name))) is None:
                return True
            os.close(lock)
        return False

    def _launch(self) -> subprocess.Popen[bytes]:
        own = {"PORTAL_URL": self._url, "PORTAL_TOKEN": self._token, "XDG_CONFIG_HOME": str(self._portal.folder)}
        return subprocess.Popen(
            self._command, cwd=SOURCE_ROOT, env=self._portal.environment | own, stdout=subprocess.DEVNULL
        )

    def _kill_all(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def _note(self, path: str, asked: Any, answer: Any) -> None:
        if path.endswith("/runs/start") and answer["run"]:
            self.unseen[answer["run"]["id"]] = answer
        elif path.endswith("/transcript"):
            taken = self.transcripts.setdefault(f"r:{path.split('/')[-2]}", {})
            taken.update({entry["number"]: entry["text"] for entry in asked["entries"]})

    def _watch(self, stop: threading.Event) -> None:
        while not stop.is_set():
            time.sleep(0.3)
            with suppress(httpx.HTTPError):  # The portal is down, so it looks again later.
                for number, started in self.unseen.copy().items():
                    if (run := self._get(f"runs/{number}"))["status"] != "running":
                        self.endings[run["ref"]] = self._look_at(started)
                        del self.unseen[number]
                if self._get("projects/chaos/roles/night")["paused"]:  # Three of its agents in a row were killed.
                    self._set_role(paused=False)

    def _look_at(self, started: Any) -> Any:
        me = self._portal.person.get("me", headers={"Authorization": f"Bearer {started['token']}"})
        if me.status_code != 401:
            me.raise_for_status()
        held = []
        for ref, attempt in claims_in(started["prompt"]).items():
            now = self._get(f"tasks/{ref[1:]}" if ref.startswith("#") else f"letters/{ref[2:]}")
            held += [ref] if (now["status"], now["attempt"]) == ("in_progress", attempt) else []
        return {"token_works": me.is_success, "held": held}

    def _get(self, path: str) -> Any:
        return self._portal.person.get(path).raise_for_status().json()

    def _set_role(self, **fields: object) -> None:
        self._portal.person.patch("projects/chaos/roles/night", json=fields).raise_for_status()
