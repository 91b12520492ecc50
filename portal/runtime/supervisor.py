"""Keeps child processes running, and sees to it that none outlives its parent.

A child's standard input is a pipe from the parent. It closes when the parent asks the child to stop and also when
the parent dies, however it dies, so there is one way to stop and it needs nothing particular to Linux.
"""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import click

GRACE_SECONDS = 3.5
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30
STEADY_SECONDS = 30
TICK_SECONDS = 0.1
TERMINAL_SIGNALS = {signal.SIGINT, signal.SIGHUP}


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str]
    folder: Path
    shared: tuple[int, ...] = ()
    process: subprocess.Popen[bytes] | None = None
    failures: int = 0
    starts_at: float = 0

    def start(self) -> subprocess.Popen[bytes]:
        # The mask is inherited: Ctrl-C reaches the whole group, and only the parent should act on it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, TERMINAL_SIGNALS)
        try:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.PIPE, env=self.environment, cwd=self.folder, pass_fds=self.shared
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.starts_at = time.monotonic()
        return self.process

    def ask_to_stop(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()

    def revive(self) -> None:
        now = time.monotonic()
        if self.process is None:
            if now >= self.starts_at:
                try:
                    self.start()
                except OSError as error:
                    self._pause(f"could not start ({error})")
        elif (status := self.process.poll()) is not None:
            self.ask_to_stop()
            if now - self.starts_at > STEADY_SECONDS:
                self.failures = 0
            self._pause(f"was killed by signal {-status}" if status < 0 else f"exited with status {status}")

    def _pause(self, what_happened: str) -> None:
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(self.failures, 10), LONGEST_PAUSE_SECONDS)
        self.process, self.starts_at = None, time.monotonic() + pause
        self.failures += 1
        with suppress(OSError):  # A full disk under the log must not end the portal.
            click.echo(f"The {self.name} process {what_happened}. Starting it again in {pause:g} s.", err=True)


class Supervisor:
    def __init__(self) -> None:
        self.children: list[Child] = []
        self.stopping = False

    def __enter__(self) -> Self:
        signal.signal(signal.SIGINT, self._stop)
        signal.signal(signal.SIGTERM, self._stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it on purpose.
            signal.signal(signal.SIGHUP, self._stop)
        return self

    def __exit__(self, *exception: object) -> None:
        for child in self.children:
            child.ask_to_stop()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in [child.process for child in self.children if child.process]:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            process.kill()
            process.wait()

    def _stop(self, *signal_and_frame: object) -> None:
        self.stopping = True

    def finish(self, child: Child) -> bool:
        """Run a child once, and say whether it succeeded."""
        self.children.append(child)
        process = child.start()
        while process.poll() is None and not self.stopping:
            time.sleep(TICK_SECONDS)
        if self.stopping:
            return False
        child.ask_to_stop()
        self.children.remove(child)
        return process.returncode == 0

    def keep(self, *children: Child) -> None:
        self.children.extend(children)

    def watch(self, until: Callable[[], bool] = lambda: False) -> None:
        """Start every child that is not running, until the condition holds or a signal says to stop."""
        while not self.stopping:
            for child in self.children:
                child.revive()
            if until():
                return
            time.sleep(TICK_SECONDS)


def stop_with_parent() -> None:
    """The child's half: once the pipe closes, stop as if by SIGTERM, and by force if that takes too long."""
    main_thread = threading.get_ident()

    def watch() -> None:
        os.read(0, 1)
        signal.pthread_kill(main_thread, signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
