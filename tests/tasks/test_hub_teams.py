import json

import pytest

from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, last_letter, read, take

SECRET = "for-the-hub-only"


def all_that_it_can_read(caller):
    pages = [caller.read(path) for path in ("tasks", "confirmations")]
    return json.dumps([*pages, caller.read("letters", box="all"), caller.read("search", q=SECRET)["results"]])


def test_a_members_work_is_closed_only_by_the_hubs_acceptance(hub, writer):
    task = act(writer, "claim", create(hub, assignee="writer"))
    for action, body in [("complete", {"summary": "Done"}), ("block", {"blocker": "Stuck"})]:
        refused(attempt_to(hub, action, task, attempt=1, **body), 403, "not_holder")

    act(writer, "complete", task, summary="Done")
    refused(attempt_to(writer, "accept", task), 403, "forbidden")
    [report] = hub.claim()
    refused(writer.post(f"letters/{report['id']}/done"), 404, "not_found")

    assert hub.do(f"letters/{report['id']}/done")["task_status"] == "submitted"
    assert act(hub, "accept", task)["status"] == "closed"


def test_a_members_question_stays_with_the_hub_until_the_hub_settles_it(hub, writer):
    question = writer.send(to="manager", type="question", task=create(hub, assignee="writer")["id"])
    create(hub, assignee="tester")
    refused(writer.post(f"letters/{question['id']}/done"), 403, "forbidden")
    assert hub.read(f"letters/{question['id']}")["status"] == "unread"

    hub.send(in_reply_to=question["id"], settle=True)
    assert hub.read(f"letters/{question['id']}")["status"] == "done"


def test_the_hub_hears_of_a_members_report_on_a_persons_task(owner, hub, writer):
    task = hand_in(writer, create(owner, assignee="shop/writer"))
    assert (events(hub, task), task["reviewer"]) == (["submitted"], "human")


def test_a_member_sees_and_claims_only_its_own_tasks(hub, writer, editor):
    others = [create(hub), create(hub, assignee="tester"), create(editor)]
    own = create(hub, assignee="writer", priority=4)

    assert [task["id"] for task in writer.list("tasks")] == [own["id"]]
    for task in others:
        refused(writer.get(f"tasks/{task['id']}"), 404, "not_found")
        refused(attempt_to(writer, "claim", task), 404, "not_found")
        refused(writer.post("letters", to="manager", body="Status?", task=task["id"]), 400, "invalid")
    assert writer.list("tasks", assignee="tester") == []
    assert (take(writer)["id"], take(writer)) == (own["id"], None)


@pytest.mark.parametrize("fields", [{}, {"assignee": "tester"}, {"assignee": "manager"}, {"project": "blog"}])
def test_a_member_creates_no_task(hub, writer, editor, fields):
    assert refused(writer.post("tasks", title="Fix", **fields), 403, "hub_only")["hub"] == "shop/manager"


def test_a_member_does_not_steer_even_its_own_task(hub, writer):
    task = create(hub, assignee="writer")
    for response in (edit(writer, task, assignee="tester"), edit(writer, task, notify=["tester"])):
        refused(response, 403, "hub_only")
    refused(attempt_to(writer, "cancel", task), 403, "hub_only")


@pytest.mark.parametrize(
    ("caller", "fields"),
    [
        ("editor", {"assignee": "shop/writer"}),
        ("editor", {"notify": ["shop/writer"]}),
        ("hub", {"assignee": "writer", "notify": ["tester"]}),
        ("hub", {"assignee": "writer", "notify": ["blog"]}),
        ("hub", {"project": "blog", "notify": ["writer"]}),
        ("boss", {"assignee": "shop/writer", "notify": ["shop/tester"]}),
    ],
)
def test_no_task_joins_a_member_to_anyone_but_its_hub(request, hub, editor, caller, fields):
    answer = refused(request.getfixturevalue(caller).post("tasks", title="Fix", **fields), 403, "hub_only")
    assert answer["hub"] == "shop/manager"


def test_no_edit_does_either(hub, editor):
    foreign, followed, given = (
        create(editor, project="shop"),
        create(hub, notify=["blog"]),
        create(hub, assignee="writer"),
    )
    for caller, task in [(editor, foreign), (hub, foreign), (hub, followed)]:
        refused(edit(caller, task, assignee="writer"), 403, "hub_only")
    refused(edit(hub, given, notify=["tester"]), 403, "hub_only")


def test_the_next_member_learns_nothing_of_the_last(hub, writer, tester):
    task = act(writer, "claim", create(hub, assignee="writer"))
    file = writer.upload()
    act(writer, "block", task, blocker=SECRET, attachments=[file["id"]])

    ok(edit(hub, task, assignee="tester"))
    act(hub, "unblock", task)

    assert SECRET in all_that_it_can_read(hub)
    seen = all_that_it_can_read(tester)
    assert task["ref"] in seen
    assert SECRET not in seen
    assert "shop/writer" not in seen
    refused(tester.get(f"files/{file['id']}"), 404, "not_found")
    hand_in(tester, task)
    act(hub, "accept", task)
    assert events(writer, task) == ["created", "changed"]


def test_taking_the_assignee_off_a_members_task_takes_the_task_back(hub, writer):
    held = act(writer, "claim", create(hub, assignee="writer"))
    submitted = hand_in(writer, create(hub, assignee="writer"))

    assert ok(edit(hub, held, assignee=None))["status"] == "open"
    assert "You no longer hold it" in last_letter(writer)["body"]
    refused(edit(hub, submitted, assignee=None), 409, "wrong_status")


def test_a_dependency_carries_no_words_to_or_from_a_member(hub, writer, tester, editor):
    source = create(hub, assignee="writer", review="none")
    create(hub, assignee="tester", depends_on=[source["id"]])
    create(editor, depends_on=[source["id"]])
    foreign = create(editor, title=SECRET)
    create(hub, assignee="tester", depends_on=[foreign["id"]])

    hand_in(writer, source, summary=SECRET)
    assert last_letter(editor)["subject"].startswith("[event: ready]")
    assert "shop/writer" not in all_that_it_can_read(editor)
    act(editor, "cancel", foreign, reason=SECRET)

    assert SECRET not in all_that_it_can_read(tester)
    assert "shop/writer" not in all_that_it_can_read(tester)


def test_a_member_sees_only_its_own_confirmations(owner, hub, writer, tester):
    ok(owner.patch("projects/shop", human_contact="any"))
    question = writer.ask(subject=SECRET)
    owner.decide(question, "approve")

    assert SECRET in all_that_it_can_read(writer)
    assert SECRET in all_that_it_can_read(hub)
    assert SECRET not in all_that_it_can_read(tester)
    refused(tester.get(f"confirmations/{question['id']}"), 404, "not_found")


def test_tasks_from_before_the_project_became_a_hub_team_join_nobody(owner, manager, writer, tester, editor):
    foreign = create(editor, assignee="shop/writer", review="commissioner", notify=["shop/tester"])
    local = create(tester, review="commissioner")
    for task in (foreign, local):
        act(writer, "claim", task)
    ok(owner.patch("projects/shop", topology="hub"))

    for task in (foreign, local):
        assert act(writer, "complete", task, summary=SECRET)["reviewer"] == "human"
    refused(attempt_to(editor, "return", foreign, feedback="Psst"), 403, "person_required")
    refused(edit(editor, foreign, description="Psst"), 403, "hub_only")
    for task in (foreign, local):
        act(owner, "accept", task)

    assert SECRET not in all_that_it_can_read(editor) + all_that_it_can_read(tester)
    assert (read(editor, foreign)["status"], tester.list("letters")) == ("closed", [])
