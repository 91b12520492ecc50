"""The board's routes, as the steps of a test. Each takes the caller first."""

import re

from tasks.services.recovery import recover_stale_tasks
from tests.cast import ok


def create(caller, **fields):
    return ok(caller.post("tasks", **{"title": "Fix login", **fields}), 201)


def attempt_to(caller, action, task, **body):
    return caller.post(f"tasks/{task['id']}/{action}", **body)


def act(caller, action, task, **body):
    return ok(attempt_to(caller, action, task, **body))


def edit(caller, task, **changes):
    return caller.patch(f"tasks/{task['id']}", **changes)


def read(caller, task):
    return caller.read(f"tasks/{task['id']}")


def take(caller, **body):
    """The next task, or None."""
    return next(iter(caller.do("tasks/claim", **body)["results"]), None)


def hand_in(caller, task, **report):
    attempt = act(caller, "claim", task)["attempt"]
    return act(caller, "complete", task, **{"summary": "Done", "attempt": attempt, **report})


def let_expire(caller, task, clock):
    claimed = act(caller, "claim", task, lease_seconds=60)
    clock.shift(61)
    recover_stale_tasks()
    return claimed


def events(caller, task):
    """The lifecycle events that the caller has been told of, oldest first."""
    letters = caller.list("letters", task=task["id"], type="event")
    return [re.match(r"\[event: (\S+)\]", letter["subject"])[1] for letter in reversed(letters)]


def last_letter(caller):
    return caller.list("letters", limit=1)[0]
