import pytest

from portal.models import Role
from portal.services.roles import settle_archived_roles
from tests.admin.desk import Desk
from tests.cast import ok
from tests.tasks.board import act, create, events, read


def archive(owner, path, archived=True):
    ok(owner.patch(f"projects/{path}", archived=archived))


def test_the_warning_names_the_tasks_that_will_be_blocked(owner, manager, writer):
    act(writer, "claim", create(manager, title="Held one"))
    create(manager, title="Assigned one", assignee="writer")
    create(manager, title="Free one")
    role, desk = Role.objects.get(name="writer"), Desk(owner)

    warning = desk.read("portal_role_change", role.pk).partition("Archive shop/writer")[2]

    assert [words in warning for words in ("2 tasks", "Held one", "Assigned one", "Free one")] == [True] * 3 + [False]
    assert "3 tasks will be blocked" in desk.read("portal_project_change", role.project_id)


def test_the_commissioner_and_the_lead_are_told_once_and_no_notice_dies(owner, manager, writer, tester):
    task = act(writer, "claim", create(tester, assignee="writer"))

    archive(owner, "shop/roles/writer")
    settle_archived_roles()

    [notice] = manager.claim()
    assert task["ref"] in notice["body"]
    assert events(tester, task) == ["blocked"]
    archive(owner, "shop/roles/writer", False)
    assert owner.list("letters", box="all", status="dead") == Desk(owner).get("index").context["cards"] == []


@pytest.mark.parametrize("path", ["shop", "shop/roles/writer"])
def test_the_reason_follows_each_archive_and_restore(owner, manager, writer, path):
    tasks = [create(manager, assignee="writer"), act(writer, "claim", create(manager))]
    archive(owner, path)
    archive(owner, path, False)
    assert all("archived" not in (why := read(owner, task)["blocked_reason"]) and "restored" in why for task in tasks)

    archive(owner, path)
    assert all("restored" not in (why := read(owner, task)["blocked_reason"]) and "archived" in why for task in tasks)


def test_restoring_the_project_leaves_the_reason_that_is_still_true(owner, manager, writer):
    task = create(manager, assignee="writer")
    archive(owner, "shop")
    archive(owner, "shop/roles/writer")
    archive(owner, "shop", False)
    assert read(owner, task)["blocked_reason"].startswith("Its assignee, shop/writer, was archived.")
