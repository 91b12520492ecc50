"""Who waits for whom on PostgreSQL, and what they find afterwards."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest
from django.db import transaction
from django.utils import timezone

from devtools.servers.portal import eventually
from portal.db import transactions
from portal.models import Project
from tasks.jobs import recover_stale_tasks, unlink_boards
from tasks.models import Task
from tasks.services.locks import lock_boards
from tests.cast import ok, refused
from tests.racing import on_its_own_connection, overtaken, waiting_for_me
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, read

pytestmark = [pytest.mark.postgresql, pytest.mark.slow, pytest.mark.django_db(transaction=True)]


@pytest.fixture(autouse=True)
def _no_deadlock_is_forgiven(monkeypatch):
    monkeypatch.setattr(transactions, "_DEADLOCK_RETRIES", 0)


@pytest.fixture
def author(owner):
    return owner.add_project("docs", lead="author")


@contextmanager
def holding(address):
    """Gives a way to start calls on other connections, while this one holds the project's lock."""
    with ThreadPoolExecutor() as threads, transaction.atomic():
        lock_boards(Project.objects.get(key=address).pk)
        yield partial(threads.submit, on_its_own_connection)


def passes(call, *, held):
    """Whether the call ends while that project's lock is held. Otherwise it waits, and ends afterwards."""
    with holding(held) as start:
        answer = start(call)
        eventually(lambda: answer.done() or waiting_for_me())
        passed = answer.done()
    answer.result()
    return passed


def test_a_project_works_on_while_another_holds_its_lock(owner, manager, editor):
    create(editor, project="shop")  # Giving work is no link.

    def work():
        first = create(editor)
        plan = [{"title": "Draft", "key": "draft", "depends_on": [first["id"]]}, {"title": "Print"}]
        ok(editor.post("tasks/plan", tasks=plan), 201)
        hand_in(editor, first)
        act(editor, "cancel", create(editor))
        run = editor.do("runs/start", runner="laptop", program="claude")["run"]
        editor.do(f"runs/{run['id']}/end", outcome="clean")

    assert passes(work, held="shop")
    assert not passes(lambda: create(manager), held="shop")


@pytest.mark.parametrize("link", ["dependency", "step"])
def test_linked_projects_wait_for_each_other_until_the_work_between_them_ends(manager, editor, author, link):
    def linked(lead, address, other):
        if link == "step":
            return create(lead, project=address, parent=create(lead)["id"])
        create(lead, depends_on=[(needed := create(other))["id"]])
        return needed

    between = linked(manager, "blog", editor)
    linked(editor, "docs", author)
    unlink_boards()
    assert not passes(lambda: create(author), held="shop")
    assert not passes(lambda: create(manager), held="docs")

    hand_in(editor, between)
    unlink_boards()

    assert passes(lambda: create(author), held="shop")
    assert not passes(lambda: create(author), held="blog")


def test_a_sweep_passes_over_a_busy_project_and_comes_back_to_it(manager, editor):
    busy, free = (act(lead, "claim", create(lead)) for lead in (manager, editor))
    Task.objects.update(lease_expires_at=timezone.now())

    with holding("shop") as start:
        sweeps = start(lambda: [recover_stale_tasks(), recover_stale_tasks()])
        eventually(waiting_for_me)
        assert (read(manager, busy)["status"], read(editor, free)["status"]) == ("in_progress", "open")
        start(lambda: hand_in(editor, free)).result(timeout=60)

    sweeps.result()
    assert read(manager, busy)["status"] == "open"


def test_two_edits_that_share_no_project_cannot_each_add_half_of_a_cycle(owner, manager, editor, author):
    leads = [manager, editor, author, owner.add_project("ops", lead="chief")]
    a, b, c, d = map(create, leads)
    ok(edit(editor, b, depends_on=[c["id"]]))
    ok(edit(leads[3], d, depends_on=[a["id"]]))

    late = overtaken(lambda: edit(author, c, depends_on=[d["id"]]), lambda: edit(manager, a, depends_on=[b["id"]]))

    refused(late, 409, "dependency_cycle")


def test_a_task_that_ends_as_another_project_first_comes_to_wait_on_it_still_frees_that(manager, editor):
    needed, waiting = act(editor, "claim", create(editor)), create(manager)

    ok(
        overtaken(
            lambda: attempt_to(editor, "complete", needed, summary="Done"),
            lambda: edit(manager, waiting, depends_on=[needed["id"]]),
        )
    )

    assert read(manager, waiting)["ready"]
    assert events(manager, waiting)[-1] == "ready"


def test_a_task_that_comes_to_wait_on_one_that_is_just_ending_is_ready(manager, editor):
    needed = act(editor, "claim", create(editor))

    made = overtaken(
        lambda: create(manager, depends_on=[needed["id"]]),
        lambda: attempt_to(editor, "complete", needed, summary="Done"),
    )

    assert made["ready"]


def test_those_who_waited_on_both_sides_of_a_new_link_do_not_deadlock(manager, editor):
    needed = create(editor)

    with holding("shop") as start:
        create(manager, depends_on=[needed["id"]])
        late = [start(partial(create, lead)) for lead in (manager, editor)]
        eventually(lambda: waiting_for_me() == 2)

    assert [answer.result()["status"] for answer in late] == ["open", "open"]


def test_no_claim_succeeds_after_the_archive_or_pause_that_it_raced(owner, manager, writer):
    claims = {
        "inbox/claim": {},
        "tasks/claim": {},
        "tasks/{id}/claim": {},
        "runs/start": {"runner": "laptop", "program": "claude"},
    }
    writer.do("runs/start", **claims["runs/start"], look=True)
    for target in ("projects/shop/roles/writer", "projects/shop"):
        for change in ("paused", "archived"):
            for path, body in claims.items():
                task = create(manager)
                manager.send(to="writer")
                path = path.format(**task)

                late = overtaken(partial(writer.post, path, **body), partial(owner.patch, target, **{change: True}))

                answer, case = late.json(), (target, change, path)
                if path == "runs/start":
                    assert (answer["run"], answer["reason"]) == (None, "paused"), case
                elif change == "archived":
                    refused(late, 401, "unauthenticated")
                else:
                    assert answer["paused"], case
                    assert not answer.get("results"), case
                ok(owner.patch(target, **{change: False}))
    assert not Task.objects.filter(attempt__gt=0).exists()
