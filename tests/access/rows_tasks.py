from tests.access.table import Row
from tests.tasks.board import act, create, hand_in, read
from tests.tasks.changes import COMMIT, a_change, cleared_to_land, pending


def opened(cast, **fields):
    """`tester` commissions it, and `writer` is to do it."""
    return {"task_id": create(cast.tester, assignee="writer", review="commissioner", **fields)["id"]}


def proposed(cast):
    return opened(cast, escalation=True)


def held(cast, then=None, **report):
    task = opened(cast)
    cast.writer.do("tasks/claim")
    if then:
        cast.writer.do(f"tasks/{task['task_id']}/{then}", **report)
    return task


def submitted(cast):
    return held(cast, "complete", summary="Done")


def blocked(cast):
    return held(cast, "block", blocker="Stuck")


def from_blog(cast):
    return {"task_id": create(cast.editor, project="shop")["id"]}


def an_input(cast):
    """A file from `blog`, which `writer` may open because it holds the task that builds on it."""
    file, draft = cast.editor.upload(), create(cast.editor)
    hand_in(cast.editor, draft, attachments=[file["id"]])
    act(cast.writer, "claim", create(cast.editor, project="shop", depends_on=[draft["id"]]))
    return {"file_id": file["id"]}


def hub_team(cast):
    cast.owner.patch("projects/shop", topology="hub")
    return {"task_id": create(cast.manager, assignee="writer")["id"]}


def a_step(parts):
    return {"title": "Fix", "parent": parts["task_id"]}


def a_plan(parts):
    return {"parent": parts["task_id"], "tasks": [{"title": "Fix"}]}


def held_by_a_member(cast):
    task = hub_team(cast)
    cast.writer.do("tasks/claim")
    return task


def for_a_peer(cast):
    task = create(cast.tester, assignee="writer", reviewer=cast.editor.address)
    hand_in(cast.writer, task)
    return {"task_id": task["id"]}


def step_of_a_members_task(cast):
    return {"task_id": create(cast.manager, assignee="tester", parent=hub_team(cast)["task_id"])["id"]}


def parent_of_a_members_step(cast):
    return {"task_id": read(cast.manager, {"id": step_of_a_members_task(cast)["task_id"]})["parent"]}


def parent_of_a_step_in_blog(cast):
    task = opened(cast)
    create(cast.tester, project="blog", parent=task["task_id"])
    return task


def without_its_change(cast):
    return {"task_id": pending(cast.tester, cast.writer)["id"]}


def landing(cast):
    return {"task_id": cleared_to_land(cast.tester, cast.writer)["id"]}


def a_diff(cast):
    change = a_change(cast.writer)
    held(cast, "complete", summary="Done", change=change)
    return {"file_id": change["diff"].removeprefix("f:")}


def a_members_diff(cast):
    change = a_change(cast.writer)
    cast.writer.do(f"tasks/{held_by_a_member(cast)['task_id']}/complete", summary="Done", change=change)
    return {"file_id": change["diff"].removeprefix("f:")}


# fmt: off
ROWS = [
    #                                        manager writer tester editor owner outsider boss
    Row("GET", "tasks",                     "200     200    200    200    200   200      200"),
    Row("POST", "tasks",                    "201     201    201    201    201   400      201",
        body={"title": "Fix", "assignee": "shop/writer"}),
    Row("POST", "tasks",                    "201     403    403    403    201   400      201", hub_team,
        {"title": "Fix", "assignee": "shop/writer"}),
    Row("GET", "tasks/<task_id>",           "200     200    200    200    200   404      200", opened),
    Row("GET", "tasks/<task_id>",           "200     200    404    200    200   404      200", hub_team),
    Row("GET", "tasks/<task_id>",           "200     200    200    200    200   200      200", from_blog),
    Row("PATCH", "tasks/<task_id>",         "200     403    200    403    200   404      200", opened,
        {"priority": 0}),
    Row("PATCH", "tasks/<task_id>",         "200     403    403    200    200   200      200", from_blog,
        {"priority": 0}),
    Row("PATCH", "tasks/<task_id>",         "200     403    404    403    200   404      200", hub_team,
        {"priority": 0}),
    Row("PATCH", "tasks/<task_id>",         "403     403    403    403    200   404      200", opened,
        {"review": "none"}),
    Row("GET", "tasks/<task_id>/notes",     "200     200    200    403    200   404      200", opened),
    Row("GET", "tasks/<task_id>/notes",     "200     200    404    403    200   404      200", hub_team),
    Row("POST", "tasks/<task_id>/notes",    "201     201    201    403    201   404      201", held, {"text": "Hi"}),
    Row("POST", "tasks/<task_id>/notes",    "201     201    404    403    201   404      201", hub_team,
        {"text": "Hi"}),
    Row("POST", "tasks/<task_id>/notes",    "201     201    201    201    201   201      201", from_blog,
        {"text": "Hi"}),
    Row("GET", "files/<file_id>",           "404     200    404    200    404   200      200", an_input),
    Row("POST", "tasks",                    "201     201    201    403    201   400      201", held, a_step),
    Row("POST", "tasks/plan",               "201     403    201    403    201   400      201", opened, a_plan),
    Row("POST", "tasks/plan",               "201     201    201    403    201   400      201", held, a_plan),
    Row("POST", "tasks/plan",               "201     403    403    403    201   400      201", held_by_a_member,
        a_plan),
    Row("GET", "tasks/<task_id>",           "200     404    200    200    200   404      200", step_of_a_members_task),
    Row("GET", "tasks/<task_id>",           "200     200    404    200    200   404      200",
        parent_of_a_members_step),
    Row("GET", "tasks/<task_id>",           "200     200    200    200    200   404      200",
        parent_of_a_step_in_blog),
    Row("POST", "tasks/<task_id>/accept",   "403     403    403    200    200   404      200", for_a_peer),
    Row("POST", "tasks/<task_id>/return",   "403     403    403    200    200   404      200", for_a_peer,
        {"feedback": "Again"}),
    Row("GET", "task-letters",              "200     200    200    200    200   200      200", opened),
    Row("POST", "tasks/claim",              "200     200    200    200    403   403      403", opened),
    Row("POST", "tasks/<task_id>/claim",    "403     200    403    403    403   403      403", opened),
    Row("POST", "tasks/<task_id>/extend",   "403     200    403    403    403   404      403", held),
    Row("POST", "tasks/<task_id>/release",  "403     200    403    403    403   404      403", held),
    Row("POST", "tasks/<task_id>/complete", "403     200    403    403    403   404      403", held,
        {"summary": "Done"}),
    Row("POST", "tasks/<task_id>/block",    "403     200    403    403    403   404      403", held,
        {"blocker": "Stuck"}),
    Row("POST", "tasks/<task_id>/approve",  "403     403    403    403    200   404      200", proposed),
    Row("POST", "tasks/<task_id>/reject",   "403     403    403    403    200   404      200", proposed),
    Row("POST", "tasks/<task_id>/accept",   "403     403    200    403    200   404      200", submitted),
    Row("POST", "tasks/<task_id>/return",   "403     403    200    403    200   404      200", submitted,
        {"feedback": "Again"}),
    Row("POST", "tasks/<task_id>/close",    "403     403    403    403    200   404      200", landing),
    Row("POST", "tasks/<task_id>/change",   "403     200    403    403    403   403      403", without_its_change,
        {"attempt": 1, "change": {"branch": "fix", "base": "main", "commit": COMMIT}}),
    Row("POST", "tasks/<task_id>/land",     "403     200    403    403    403   403      403", landing,
        {"attempt": 1, "commit": COMMIT, "outcome": "conflict"}),
    Row("GET", "me/changes",                "200     200    200    200    403   403      403", landing),
    Row("GET", "files/<file_id>",           "200     200    200    404    200   404      200", a_diff),
    Row("GET", "files/<file_id>",           "200     200    404    404    200   404      200", a_members_diff),
    Row("POST", "tasks/<task_id>/unblock",  "200     403    200    403    200   404      200", blocked),
    Row("POST", "tasks/<task_id>/cancel",   "200     403    200    403    200   404      200", held),
]
