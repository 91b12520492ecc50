"""Short ways to say what an agent or a person does with memory."""

from tests.cast import ok

TWO_SIGNALS = ["generalises", "affects_judgement"]
DAY = 24 * 3600


def remember(caller, type_, text, status=201, **more):
    return ok(caller.post("memory", type=type_, text=text, **more), status)


def in_force(caller, **query):
    return [entry["text"] for entry in caller.list("memory", **query)]


def told(agent, **query):
    return agent.read("briefing", **query)["text"]


def distil(person, candidate, text, **more):
    return person.do(f"memory/candidates/{candidate['id']}/promote", **{"text": text, "signals": TWO_SIGNALS, **more})


def new_task(commissioner, **fields):
    return ok(commissioner.post("tasks", **{"title": "Some work", **fields}), 201)["id"]


def closed_task(commissioner, worker):
    task = new_task(commissioner, assignee=worker.address)
    worker.do(f"tasks/{task}/claim")
    worker.do(f"tasks/{task}/complete", summary="Done")
    return task


def conflicts(person):
    return [(pair["older"]["id"], pair["newer"]["id"]) for pair in person.list("memory/conflicts", limit=200)]
