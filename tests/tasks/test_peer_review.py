import pytest

from portal.jobs import settle_archived_roles
from portal.models import Role
from runs.selectors.waking import due_for
from tests.cast import ok
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, listen, queued, read, take


def archive(owner, name):
    ok(owner.patch(f"projects/shop/roles/{name}", archived=True))


def test_a_peer_of_another_project_sees_the_task_is_woken_and_alone_judges_it(manager, writer, editor):
    task = create(manager, review="peer", reviewer=editor.address)
    assert read(editor, task)["reviewer"] == editor.address
    hand_in(writer, task)

    assert (events(editor, task), events(manager, task)) == (["submitted"], [])
    assert (editor.read("me/work")["reviews"], manager.read("me/work")["reviews"]) == ([task["ref"]], [])
    assert due_for(Role.objects.get(project__key="blog", is_lead=True)).letters
    assert attempt_to(manager, "accept", task).status_code == 403
    act(editor, "return", task, feedback="Add a test")
    hand_in(writer, task)
    assert act(editor, "accept", task)["status"] == act(editor, "accept", task)["status"] == "closed"


@pytest.mark.parametrize(
    "fields",
    [
        {"review": "peer"},
        {"review": "human", "reviewer": "tester"},
        {"reviewer": "writer", "assignee": "writer"},
        {"reviewer": "human"},
    ],
)
def test_a_reviewer_that_makes_no_sense_is_refused(manager, writer, tester, fields):
    assert "reviewer" in ok(manager.post("tasks", title="Fix", **fields), 400)["fields"]


def test_the_reviewer_never_comes_to_do_the_work_nor_the_worker_to_review_it(manager, writer, tester, owner):
    task = create(manager, reviewer="tester")
    assert (task["review"], take(tester), tester.read("me/work")["tasks"]) == ("peer", None, [])
    assert attempt_to(tester, "claim", task).status_code == 403
    assert edit(owner, task, assignee="tester").status_code == 400
    hand_in(writer, task)
    assert edit(owner, task, reviewer="writer").status_code == 400

    act(tester, "return", task, feedback="Again")
    ok(edit(owner, task, assignee="manager"))
    hand_in(manager, task)
    assert edit(owner, task, reviewer="writer").status_code == 400


def test_no_role_picks_its_own_judge_or_takes_a_review_from_a_person(manager, writer, tester, owner):
    own = act(manager, "claim", create(manager, reviewer="tester"))
    refused = [
        edit(manager, own, reviewer="writer"),
        edit(manager, own, review="commissioner"),
        edit(manager, create(manager, review="human"), reviewer="tester"),
        edit(manager, create(owner, project="shop", review="commissioner"), reviewer="tester"),
        edit(manager, create(writer, assignee="writer", review="commissioner"), reviewer="tester"),
    ]
    assert [ok(one, 403)["code"] for one in refused] == ["person_required"] * 5
    assert ok(edit(manager, own, review="human"))["reviewer"] is None


def test_a_new_reviewer_of_submitted_work_is_told(manager, writer, tester, editor):
    task = hand_in(writer, create(manager, reviewer="tester"))
    ok(edit(manager, task, reviewer=editor.address))
    assert events(editor, task) == ["review_passed"]
    assert attempt_to(tester, "accept", task).status_code == 403


def test_an_archived_peers_review_falls_to_the_commissioner_unless_that_did_the_work(manager, writer, tester, owner):
    theirs, own = (hand_in(doer, create(manager, reviewer="tester")) for doer in (writer, manager))
    archive(owner, "tester")
    settle_archived_roles()

    assert [read(owner, task)["reviewer"] for task in (theirs, own)] == ["shop/manager", "human"]
    assert events(manager, theirs) == ["review_passed"]
    assert ok(attempt_to(manager, "accept", own), 403)["code"] == "person_required"
    assert act(manager, "accept", theirs)["status"] == "closed"


def test_only_its_hub_reviews_a_member(hub, owner, editor):
    for reviewer in ("tester", editor.address):
        assert ok(hub.post("tasks", title="Fix", assignee="writer", reviewer=reviewer), 403)["code"] == "hub_only"
    assert create(owner, assignee="shop/writer", reviewer="manager")["reviewer"] == "shop/manager"


def test_a_peer_that_becomes_a_member_no_longer_reviews(manager, writer, tester, owner):
    task = hand_in(writer, create(manager, reviewer="tester"))
    ok(owner.patch("projects/shop", topology="hub"))
    assert (read(writer, task)["reviewer"], tester.read("me/work")["reviews"]) == ("shop/manager", [])
    assert attempt_to(tester, "accept", task).status_code == 404


def test_a_change_of_topology_tells_each_new_reviewer_and_no_other(manager, writer, tester, owner):
    peers, same = (
        hand_in(writer, create(manager, reviewer="tester")),
        hand_in(writer, create(tester, reviewer="manager")),
    )
    hand_in(writer, create(tester, review="commissioner"))
    channel = listen("shop")

    ok(owner.patch("projects/shop", topology="hub"))
    assert (events(manager, peers), events(manager, same)) == (["review_passed"], ["created", "submitted"])
    assert queued(channel) == ["review_passed", "needs_review"]

    ok(owner.patch("projects/shop", topology="open"))
    assert events(tester, peers) == ["submitted", "review_passed"]


def test_a_person_is_alerted_to_the_review_of_an_archived_commissioner(writer, tester, owner):
    hand_in(writer, create(tester, review="commissioner"))
    channel = listen("shop")
    archive(owner, "tester")
    assert queued(channel) == ["needs_review"]


def test_a_new_topology_and_lead_at_once_pass_a_review_on_once(manager, writer, tester, owner):
    task = hand_in(writer, create(manager, review="commissioner"))
    ok(owner.patch("projects/shop", topology="hub", lead="tester"))
    assert events(tester, task).count("review_passed") == 1
