"""A real `portal up` on a free port and a throwaway data folder, for tests, the demo and the benchmark."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx

T = TypeVar("T")
PATIENCE_SECONDS = 240  # Beside the crash run, on two cores, a first start can take minutes.
SOURCE_ROOT = Path(__file__).resolve().parents[2]


def eventually(condition: Callable[[], T], seconds: float = PATIENCE_SECONDS) -> T:
    """Poll until the condition gives something true, and return that."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not true after {seconds} s: {condition}")
        time.sleep(pause := min(pause * 1.3, 0.3))
    return result


class Portal:
    """Use it as a context manager. Keyword arguments are environment variables, such as PORTAL_RATE_LIMIT."""

    def __init__(
        self, *, program: Sequence[str] = (sys.executable, "-m", "portal"), cwd: Path = SOURCE_ROOT, **variables: str
    ) -> None:
        self.program, self.cwd = program, cwd
        self.folder = Path(tempfile.mkdtemp(prefix="portal-")).resolve()
        self.home = self.folder / "home"
        self.port = 0
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("PORTAL_")},
            "PORTAL_HOME": str(self.home),
            "PORTAL_ADMIN_PASSWORD": secrets.token_hex(8),
            "PORTAL_SWEEP_SECONDS": "2",  # Each sweep takes a seventh of a second of CPU.
            "PORTAL_RATE_LIMIT": "1000000/min",
            "PORTAL_TELEGRAM_URL": "http://127.0.0.1:9",  # Never the real one.
            **variables,
        }
        self.password = self.environment["PORTAL_ADMIN_PASSWORD"]
        self._started: list[subprocess.Popen[bytes]] = []
        self._clients: list[httpx.Client] = []

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self) -> str:
        """All that the latest `portal up` and its children have printed."""
        return (self.folder / "output").read_text()

    def launch(self, *options: str) -> None:
        """Run `portal up`, on the same port as before, without waiting for it."""
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                [*self.program, "up", "--port", str(self.port), *options],
                env=self.environment,
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        # Stops the portal's process group when this process ends without cleaning up.
        guard = subprocess.Popen(["sh", "-c", "read _; kill 0"], stdin=subprocess.PIPE, process_group=self.process.pid)
        self._started += [guard, self.process]

    def start(self) -> Self:
        self.launch()
        eventually(lambda: "Ctrl-C stops it" in self.output or self.process.poll() is not None)
        if not (greeting := re.search(r"127\.0\.0\.1:(\d+)", self.output)) or self.process.poll() is not None:
            raise RuntimeError(f"`portal up` did not start:\n{self.output}")
        self.port = int(greeting[1])
        return self

    def stop(self) -> int:
        """Press Ctrl-C, and return the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self) -> None:
        """`kill -9` every process of the portal at once. `start` brings it back on the same data and port."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        for client in self._clients:
            client.close()
        if self._started and self.process.poll() is None:
            self.kill()
        for process in self._started:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=5)
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(
        self, *arguments: str, stdin: str = "", seconds: float = PATIENCE_SECONDS, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        """Run the `portal` command with this portal's data folder and address."""
        return subprocess.run(
            [*self.program, *arguments],
            env={**self.environment, "PORTAL_URL": self.url, **variables},
            cwd=self.cwd,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=seconds,
        )

    def manage(self, *arguments: str, seconds: float = PATIENCE_SECONDS) -> str:
        finished = self.run("manage", *arguments, seconds=seconds)
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        return finished.stdout

    def client(self, token: str) -> httpx.Client:
        """A client whose paths are relative to /api/v1. It may be shared among threads."""
        client = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            verify=False,  # Plain HTTP on loopback: loading the certificates would only cost time.
        )
        self._clients.append(client)
        return client

    @cached_property
    def person_token(self) -> str:
        return self.manage("person_token", "admin").splitlines()[-1]

    @cached_property
    def person(self) -> httpx.Client:
        """The API as the superuser `admin`."""
        return self.client(self.person_token)

    def _create(self, path: str, **fields: Any) -> Any:
        response = self.person.post(path, json=fields)
        if response.status_code != 201:
            raise RuntimeError(f"POST {path} gave {response.status_code}: {response.text}")
        return response.json()

    def project(self, address: str, lead: str = "lead", *others: str, **fields: Any) -> None:
        self._create("/projects", address=address, lead=lead, **fields)
        for name in others:
            self._create(f"/projects/{address}/roles", name=name)

    def token(self, role: str) -> str:
        """A new token for a role, such as "shop/writer"."""
        return str(self._create("/tokens", role=role)["token"])

    def team(self, address: str, *roles: str, **fields: Any) -> list[httpx.Client]:
        """Make a project whose first role is its lead, and return a client for each role."""
        self.project(address, *roles, **fields)
        return [self.client(self.token(f"{address}/{role}")) for role in roles]

    def health(self) -> Any:
        return httpx.get(f"{self.url}/healthz", timeout=PATIENCE_SECONDS, trust_env=False, verify=False).json()
