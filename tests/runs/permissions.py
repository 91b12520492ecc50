"""A runner's questions about what its program may do."""

from itertools import count

from tests.cast import ok
from tests.runs.desk import start

PUSH = "git push origin main"
_calls = count(1)


def at_work(owner, role):
    """A live run that holds a new task."""
    ok(owner.post("tasks", project=role.address.partition("/")[0], title="Release", assignee=role.address), 201)
    return start(role)


def question(command=PUSH, **more):
    return {"call": f"call-{next(_calls)}", "kind": "command", "command": command, "folder": "/srv/shop", **more}


def may(run, command=PUSH, **more):
    return run.runner.do(f"runs/{run.id}/permissions", **question(command, **more))


def decide(person, asked, decision="approve", **more):
    return person.do(f"confirmations/{asked['confirmation']}/decide", decision=decision, **more)


def confirmation_of(caller, asked):
    return caller.read(f"confirmations/{asked['confirmation']}")


def allow(person, command, **more):
    return ok(person.post("permissions", command=command, **more), 201)


def fill_permissions(owner, role, text):
    """A standing permission that was used, a decided request and two pending ones, in a run that waits."""
    run = at_work(owner, role)
    decide(owner, may(run, text), always=True, feedback=text)
    for _once_and_then_standing in range(2):
        may(run, text)
    may(run, f"{text}\n\u202e", folder=text, call=text)
    may(run, kind="tool", title=text, details=text, folder=text)
    run.end()
