"""Compares what agents and runners were told with what the portal holds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from devtools.chaos.agent import LEASE_SECONDS
from devtools.chaos.script import STEPS

Rows = dict[int, Any]


class Finding(NamedTuple):
    kind: str
    detail: str


@dataclass
class Evidence:
    journal: list[Any]
    letters: Rows
    tasks: Rows
    confirmations: Rows
    # The event and ref of each notification that the webhook got.
    notified: set[tuple[str, str]]
    runs: Rows
    # By a run's ref: whether its token worked and what it held, just after it had ended.
    endings: dict[str, Any]
    # By a run's ref, each entry's text by its number: as the portal acknowledged it, and as it holds it now.
    acknowledged: dict[str, dict[int, str]]
    transcripts: dict[str, dict[int, str]]
    process_left: bool

    def answers(self, did: str) -> list[Any]:
        return [entry["answer"] for entry in self.journal if entry["did"] == did]


def check(evidence: Evidence) -> list[Finding]:
    checks = (_failures, _lost, _doubled, _two_holders, _missing_letters, _unnotified)
    of_runs = (_two_runs, _outlived, _work_skipped, _transcripts_lost)
    return [finding for one in (*checks, *of_runs) for finding in one(evidence)]


def _failures(evidence: Evidence) -> Iterator[Finding]:
    for answer in evidence.answers("failed"):
        yield Finding("failed", str(answer))


def _lost(evidence: Evidence) -> Iterator[Finding]:
    lasting = [
        ("send", evidence.letters, ["body", "to"]),
        ("finish", evidence.letters, ["status", "attempt"]),
        ("commission", evidence.tasks, ["title"]),
        ("complete", evidence.tasks, ["status", "attempt", "reports"]),
        ("ask", evidence.confirmations, ["subject"]),
        ("decide", evidence.confirmations, ["status", "feedback"]),
    ]
    for did, rows, fields in lasting:
        for answer in evidence.answers(did):
            if any(rows.get(answer["id"], {}).get(field) != answer[field] for field in fields):
                yield Finding("lost", f"{did} of {answer['ref']} was acknowledged, and is not there")


def _doubled(evidence: Evidence) -> Iterator[Finding]:
    marks = Counter(letter["body"] for letter in evidence.letters.values() if letter["authority"] == "peer")
    marks.update(task["title"] for task in evidence.tasks.values())
    marks.update(asked["subject"] for asked in evidence.confirmations.values())
    yield from (Finding("doubled", f"{mark} is there {count} times") for mark, count in marks.items() if count > 1)
    for task in evidence.tasks.values():
        if len(task["reports"]) > 1:
            yield Finding("doubled", f"{task['ref']} was completed {len(task['reports'])} times")


def _two_holders(evidence: Evidence) -> Iterator[Finding]:
    """No agent here gives a claim back, so the next may begin only when the last one's lease has run out."""
    claims = defaultdict(list)
    for batch in evidence.answers("claim_letters") + evidence.answers("claim_task"):
        for held in batch["results"]:
            claims[held["ref"]].append((datetime.fromisoformat(held["lease_expires_at"]), held["attempt"]))
    for ref, leases in claims.items():
        for (end, attempt), (next_end, next_attempt) in pairwise(sorted(leases)):
            if next_attempt <= attempt or next_end - timedelta(seconds=LEASE_SECONDS) < end:
                yield Finding("two holders", f"{ref} was claimed as attempt {next_attempt} during attempt {attempt}")
    for ended in evidence.answers("finish") + evidence.answers("complete"):
        if any(attempt > ended["attempt"] for _end, attempt in claims[ended["ref"]]):
            yield Finding("two holders", f"{ended['ref']} was claimed again after it was finished")


def _missing_letters(evidence: Evidence) -> Iterator[Finding]:
    expected: Counter[tuple[str, str]] = Counter()
    for asked in evidence.confirmations.values():
        expected["chaos/lead", f"[decision: {asked['status']}] {asked['ref']}"] = asked["status"] != "pending"
    for task in evidence.tasks.values():
        name = f"{task['ref']} {task['slug']}"
        expected[task["assignee"], f"[event: created] {name}"] = 1
        expected["chaos/lead", f"[event: closed] {name}"] = task["status"] == "closed"
        expected["chaos/lead", f"[event: blocked] {name}"] = task["status"] == "blocked"
    sent = Counter((letter["to"], letter["subject"]) for letter in evidence.letters.values())
    for (to, subject), count in expected.items():
        if sent[to, subject] != count:
            yield Finding("letter", f"{to} has {sent[to, subject]} of “{subject}”, not {count:d}")
    for task in evidence.tasks.values():
        # Every claim but the last expired. The last may have too, before its late result came in.
        told = sent["chaos/lead", f"[event: expired] {task['ref']} {task['slug']}"]
        # A run whose start never reached its runner gives its task back, which is no expiry.
        given_back = sum(run["task"] == task["id"] and run["status"] == "stopped" for run in evidence.runs.values())
        if told + given_back not in (task["attempt"] - 1, task["attempt"]):
            yield Finding("letter", f"{task['ref']} took {task['attempt']} claims, with {told} letters of expiry")


def _unnotified(evidence: Evidence) -> Iterator[Finding]:
    due = {("confirmation.asked", asked["ref"]) for asked in evidence.confirmations.values()}
    due |= {("task.created", task["ref"]) for task in evidence.tasks.values()}
    due |= {("task.closed", task["ref"]) for task in evidence.tasks.values() if task["status"] == "closed"}
    yield from (Finding("notification", f"{event} of {ref} never came") for event, ref in due - evidence.notified)


def _two_runs(evidence: Evidence) -> Iterator[Finding]:
    """All are of one role."""
    for run, following in pairwise(sorted(evidence.runs.values(), key=lambda run: run["id"])):
        began = datetime.fromisoformat(following["started_at"])
        if not run["ended_at"] or began < datetime.fromisoformat(run["ended_at"]):
            yield Finding("two runs", f"{following['ref']} started during {run['ref']}")
    for ref in evidence.answers("met agent"):
        yield Finding("two agents", f"the agent of {ref} began while another was alive")


def _outlived(evidence: Evidence) -> Iterator[Finding]:
    for ref, ending in evidence.endings.items():
        if ending["token_works"]:
            yield Finding("token", f"the token of {ref} worked after its end")
        for held in ending["held"]:
            yield Finding("claim", f"{ref} held {held} after its end")
    for ref in evidence.answers("met leftover"):
        yield Finding("process", f"a process of an earlier run was alive when {ref} began")
    if evidence.process_left:
        yield Finding("process", "a process was alive after the last run")


def _work_skipped(evidence: Evidence) -> Iterator[Finding]:
    """A letter is done only if an agent was given it, and its run then finished."""
    finished = {run["ref"] for run in evidence.runs.values() if run["status"] == "finished"}
    read = {ref for began in evidence.answers("began") if began["run"] in finished for ref in began["refs"]}
    for letter in evidence.letters.values():
        if letter["to"] == "chaos/night" and letter["status"] == "done" and letter["ref"] not in read:
            yield Finding("skipped", f"{letter['ref']} is done, and no agent saw it through")


def _transcripts_lost(evidence: Evidence) -> Iterator[Finding]:
    for ref, entries in evidence.acknowledged.items():
        for number, text in entries.items():
            if evidence.transcripts.get(ref, {}).get(number) != text:
                yield Finding("transcript", f"entry {number} of {ref} was acknowledged, and is not there")
    for run in evidence.runs.values():
        said = "".join(evidence.transcripts.get(run["ref"], {}).values())
        if run["status"] == "finished" and said.count(f"{run['ref']} is at step") != STEPS:
            yield Finding("transcript", f"{run['ref']} finished, and its transcript lacks a line or has one twice")
