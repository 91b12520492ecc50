"""One agent process. It writes each acknowledged answer to its journal, and can be killed at any moment."""

import itertools
import json
import os
import random
import sys
import time
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

LEASE_SECONDS = 4


class Agent:
    # Its claim was lost while it, or the portal, was down.
    fair_refusals = frozenset({"stale_claim", "not_holder", "wrong_status"})

    def __init__(self, journal: Path, token: str, ports: list[int], seed: str) -> None:
        self.journal = os.open(journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.headers = {"Authorization": f"Bearer {token}"}
        self.connections = [HTTPConnection("127.0.0.1", port, timeout=60) for port in ports]
        self.random = random.Random(seed)
        self.marks = (f"{seed}/{number}" for number in itertools.count())
        self.parent = os.getppid()

    def request(self, method: str, path: str, body: object = None, key: str = "") -> tuple[int, Any]:
        """Try until there is an answer, as a careful client does."""
        while os.getppid() == self.parent:
            connection = self.random.choice(self.connections)
            try:
                headers = self.headers | ({"Idempotency-Key": key} if key else {})
                connection.request(method, f"/api/v1/{path}", json.dumps(body).encode() if body else None, headers)
                response = connection.getresponse()
                content = response.read()
                if response.status != 503:
                    return response.status, json.loads(content)
            except (OSError, HTTPException):
                connection.close()
            time.sleep(0.1)
        sys.exit()

    def write(self, did: str, path: str, **body: Any) -> Any:
        key = next(self.marks)
        if self.random.random() < 0.05:
            self.request("POST", path, body, key)  # As if its answer had been lost on the way back.
        status, answer = self.request("POST", path, body, key)
        if status < 300 and answer.get("results") != []:
            self.note(did=did, asked=body, answer=answer)
        elif status >= 300 and answer["code"] not in self.fair_refusals:
            self.note(did="failed", asked=path, answer=answer)
        return answer

    def note(self, **entry: Any) -> None:
        os.write(self.journal, b"\n" + json.dumps(entry).encode() + b"\n")

    def lead(self) -> None:
        mark, dice = next(self.marks), self.random.random()
        if dice < 0.025:
            self.write("send", "letters", to="night", body=mark)
        elif dice < 0.035:
            self.write("commission", "tasks", assignee="night", title=mark)
        elif dice < 0.85:
            self.write("send", "letters", to="worker", body=mark)
        elif dice < 0.95:
            self.write("commission", "tasks", assignee="worker", title=mark)
        else:
            self.write("ask", "confirmations", subject=mark, body="May I?")

    def worker(self) -> None:
        letters = self.write("claim_letters", "inbox/claim", limit=3, wait=1, lease_seconds=LEASE_SECONDS)
        for letter in letters.get("results", []):
            self.write("finish", f"letters/{letter['id']}/done", attempt=letter["attempt"])
        for task in self.write("claim_task", "tasks/claim", lease_seconds=LEASE_SECONDS).get("results", []):
            self.write("complete", f"tasks/{task['id']}/complete", attempt=task["attempt"], summary=next(self.marks))

    def person(self) -> None:
        time.sleep(0.5)
        for asked in self.request("GET", "confirmations?status=pending")[1]["results"]:
            decision = self.random.choice(["approve", "reject"])
            self.write("decide", f"confirmations/{asked['id']}/decide", decision=decision, feedback=next(self.marks))


if __name__ == "__main__":
    part, journal, seed, *ports = sys.argv[1:]
    agent = Agent(Path(journal), os.environ["PORTAL_TOKEN"], list(map(int, ports)), seed)
    while True:
        getattr(agent, part)()
