"""The agent that `portal run` starts in the crash run. It leaves a process behind, and notes whoever it meets."""

import fcntl
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from devtools.chaos.agent import Agent

STEPS = 5
# Longer than a transcript's batch takes to be sent.
_LONG_SECONDS = 2.5


class Script(Agent):
    # Its run may be ended under it.
    fair_refusals = Agent.fair_refusals | {"unauthenticated"}

    def work(self, prompt: str, journal: Path, run: str) -> None:
        if take_lock(journal.with_name("agent-lock")) is None:
            self.note(did="met agent", answer=run)
        if (lock := take_lock(journal.with_name("leftover-lock"))) is None:
            self.note(did="met leftover", answer=run)
        else:
            # It holds the lock while it lives. If nothing ends it, it goes when the crash run's folder does.
            daemon = ["sh", "-c", 'while [ -e "$0" ]; do sleep 1; done', str(journal)]
            quiet = subprocess.DEVNULL
            subprocess.Popen(daemon, pass_fds=[lock], start_new_session=True, stdout=quiet, stderr=quiet)
        claims = claims_in(prompt)
        self.note(did="began", answer={"run": run, "pid": os.getpid(), "refs": list(claims)})
        seconds = _LONG_SECONDS if run.endswith("1") else self.random.uniform(0.1, 0.5)
        for step in range(STEPS):
            print(f"{run} is at step {step}.", flush=True)
            time.sleep(seconds / STEPS)
        self.write("send", "letters", to="lead", body=next(self.marks))
        if task := os.environ.get("PORTAL_TASK"):
            self.write("complete", f"tasks/{task}/complete", attempt=claims[f"#{task}"], summary=next(self.marks))


def claims_in(prompt: str) -> dict[str, int]:
    """The ref and attempt of the task and of each letter."""
    found = re.findall(r"^(?:## Task|###) (#\d+|i:\d+), attempt (\d+)", prompt, re.MULTILINE)
    return {ref: int(attempt) for ref, attempt in found}


def take_lock(path: Path) -> int | None:
    """Its descriptor, or None if a living process has it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


if __name__ == "__main__":
    journal, run = Path(sys.argv[1]), os.environ["PORTAL_RUN"]
    port = urlsplit(os.environ["PORTAL_URL"]).port
    assert port
    Script(journal, os.environ["PORTAL_TOKEN"], [port], f"{sys.argv[2]}/{run}").work(sys.stdin.read(), journal, run)
