"""What is stored or sent to agents is English, whoever's click caused it."""

import json
import re

import pytest
from django.apps import apps
from django.utils import translation

from tests.admin.desk import Desk
from tests.cast import refused
from tests.governance.notes import TWO_SIGNALS, remember
from tests.messaging.test_notifications import add, sweep
from tests.tasks.board import create, decide, hand_in, last_letter, read
from tests.tasks.test_admin import filled_in

pytestmark = pytest.mark.slow


FOREIGN = re.compile("[\u0400-\u04ff\u4e00-\u9fff]")


def desk_in(language, person):
    desk = Desk(person)
    desk.client.defaults["HTTP_ACCEPT_LANGUAGE"] = language
    return desk


def foreign_rows():
    """A session holds what its own person is yet to be told."""
    tables = [model for model in apps.get_models() if model._meta.app_label != "sessions"]
    return [row for model in tables for row in model._base_manager.values() if FOREIGN.search(str(row))]


@pytest.mark.parametrize("language", ["ru", "zh-CN"])
def test_a_persons_language_reaches_no_letter_audit_row_or_notification(language, owner, manager, writer, receiver):
    channel = add(owner, receiver.url, events=["task.returned", "task.blocked", "memory.ready"])
    asked, task = manager.ask(), hand_in(writer, create(manager, review="human"))
    candidate = remember(writer, "tool_gotcha", "pytest hangs without a timeout")
    desk = desk_in(language, owner)

    desk.post("messaging_confirmation_decide", asked["id"], decision="reject", feedback="Back it up", correction="on")
    page = decide(desk, desk.read("index"), task, "return", "Add a test. " * 50)
    returned = last_letter(writer)
    desk.post("governance_memory_promote", candidate["id"], text="Give pytest a timeout", signals=TWO_SIGNALS)
    desk.post("messaging_channel_test", channel["id"])
    sweep()

    assert FOREIGN.search(page)
    assert manager.read(f"confirmations/{asked['id']}")["status"] == "rejected"
    assert writer.read(f"memory/candidates/{candidate['id']}")["status"] == "promoted"
    assert re.fullmatch(r'owner \(a person\) returned .*\n.* wrote: "Add a test.*…"', returned["body"])
    assert len(receiver.received) == 2
    assert foreign_rows() == []


def test_the_api_refuses_in_english_on_a_thread_that_last_served_russian(owner, manager):
    desk_in("ru", owner).read("index")
    manager.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "ru"

    assert translation.get_language() == "ru"
    assert (
        "not in the address book"
        in refused(manager.post("letters", to="x", body="Hi"), 400, "unknown_address")["detail"]
    )
    assert not FOREIGN.search(json.dumps(refused(manager.post("tasks"), 400, "invalid"), ensure_ascii=False))


def test_a_delivery_error_is_read_in_the_persons_language(owner, manager, receiver):
    channel = add(owner, receiver.url)
    receiver.answer = 301
    manager.ask()
    sweep()

    desk = desk_in("ru", owner)
    for page in (desk.read("index"), desk.read("messaging_channel_change", channel["id"])):
        assert "Получатель ответил: 301 Moved Permanently. Перенаправления не выполняются" in page
        assert "The receiver" not in page
    assert "The receiver answered 301" in Desk(owner).read("index")


def test_why_a_task_is_blocked_is_russian_for_the_person_and_english_for_agents(owner, manager, writer):
    first = create(manager)
    second = create(manager, depends_on=[first["id"]], assignee="writer")
    desk = desk_in("ru", owner)

    decide(desk, desk.read("tasks_task_cancel", first["id"]), first, "cancel")

    assert "Она зависит от отменённой задачи" in desk.read("tasks_task_change", second["id"])
    assert read(manager, second)["blocked_reason"].startswith(f"It depends on {first['ref']}, which was cancelled.")
    assert foreign_rows() == []


@pytest.mark.parametrize("language", ["ru", "zh-CN"])
def test_a_deadline_means_the_same_in_every_language(language, owner, manager):
    task, desk = create(manager), desk_in(language, owner)

    page = desk.post("tasks_task_edit", task["id"], **filled_in(desk, task) | {"deadline": "2040-02-03T04:05"})

    assert re.search(r"\((срок|截止时间)\)", page.text)  # The timeline names what was changed.
    assert read(manager, task)["deadline"].startswith("2040-02-03T04:05")
    assert 'value="2040-02-03T04:05"' in desk.read("tasks_task_edit", task["id"])
