"""The board's routes, as the steps of a test. Each takes the caller first."""

import re

from messaging.models import Channel, Notification
from portal.models import Project
from tasks.events import NOTIFICATIONS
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


def listen(address):
    return Channel.objects.create(project=Project.objects.get(key=address), kind="webhook", events=list(NOTIFICATIONS))


def queued(channel):
    return [row.event.removeprefix("task.") for row in Notification.objects.filter(channel=channel).order_by("pk")]


def decide(desk, page, task, decision, feedback=""):
    """Press a button in the task's form on a page that was drawn earlier."""
    seen = re.search(rf'task/{task["id"]}/decide/.*?name="seen" value="(\w+)"', page, re.DOTALL)[1]
    return desk.post("tasks_task_decide", task["id"], decision=decision, feedback=feedback, seen=seen).text
