import pytest

from portal.admin import registry
from portal.refs import Kind
from tests.admin.desk import Desk
from tests.cast import ok
from tests.governance.notes import remember
from tests.messaging.test_notifications import add
from tests.tasks.board import create
from tests.tasks.changes import start_run


def titles(desk):
    return {row.ref: row.title for row in desk.get("portal_event_changelist").context["rows"] if row.noun}


def test_each_row_of_the_trail_says_what_it_was_about(desk, owner, manager, writer, receiver):
    schedule = {"project": "shop", "cron": "0 9 * * *", "task": {"title": "Count the stock"}}
    file = manager.upload()
    made = {
        "New prices": manager.send(to="writer", subject="New prices", attachments=[file["id"]]),
        "May I ship?": manager.ask(subject="May I ship?"),
        "notes.txt": file,
        "Pager": add(owner, receiver.url, name="Pager"),
        "laptop": ok(owner.post("tokens", role="shop/writer", label="laptop"), 201),
        "git push": ok(owner.post("permissions", project="shop", command="git push"), 201),
        "src/cart.py": ok(manager.post("reservations", paths=["src/cart.py"]), 201),
        "Count the stock": ok(owner.post("schedules", **schedule), 201),
        "Prices are in euros": remember(manager, "project_fact", "Prices are in euros"),
        "Paint it": create(manager, title="Paint it", assignee="writer"),
    }
    start_run(writer)

    shown = titles(desk)

    assert {one["ref"]: title for title, one in made.items()}.items() <= shown.items()
    assert "shop/writer" in shown.values()
    assert all(shown.values())
    assert "May I ship?" in desk.read("portal_event_changelist")
    assert set(registry.ref_titles) == set(Kind)


@pytest.mark.sqlite
def test_the_trail_gives_away_no_title_that_its_reader_may_not_see(outsider, manager, editor):
    file = editor.upload(name="unsent-plans.txt")
    assert titles(Desk(outsider))[file["ref"]] == ""
