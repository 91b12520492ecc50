"""What the frame does for every form, as a browser without scripts meets it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from messaging.models import Channel, Letter
from portal import jobs
from portal.models import Role, Submission, Token
from tasks.models import Task
from tests.admin.desk import Desk, url
from tests.cast import ok
from tests.governance.everywhere import tables_with
from tests.governance.notes import remember
from tests.tasks.board import act, create

WRITE = "messaging_letter_write"


def copy_of_a_page(desk):
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', desk.read("account"))[1]}


def hidden_in(answer):
    form = re.search(r"<form [^>]*data-no-draft.*?</form>", answer.text, re.DOTALL)[0]
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))


@pytest.fixture
def letter(manager):
    return {"to": Role.objects.get().pk, "body": "Go on"}


def test_a_form_acts_once_but_a_changed_one_acts_and_a_repeat_can_be_meant(desk, letter):
    page = copy_of_a_page(desk)
    first, second = (desk.post(WRITE, **letter, **page, follow=False) for _ in range(2))
    assert (first.url, Letter.objects.count()) == (second.url, 1)

    asked = desk.post(WRITE, **letter, **copy_of_a_page(desk))
    assert (f'href="{first.url}"' in asked.text, Letter.objects.count()) == (True, 1)
    for _ in range(2):
        desk.post(WRITE, **hidden_in(asked))
    assert Letter.objects.count() == 2

    desk.post(WRITE, **letter | {"body": "Stop"}, **page)
    for content in (b"one", b"two", b"two"):
        desk.post(WRITE, **letter, **page, attachments=SimpleUploadedFile("a.txt", content))
    assert Letter.objects.count() == 5


def test_a_repeat_is_one_persons_and_is_forgotten_after_a_day(desk, boss, letter, clock):
    for who in (desk, Desk(boss)):
        who.post(WRITE, **letter)
    clock.shift(86401)
    desk.post(WRITE, **letter)
    jobs.forget_idempotency_keys()
    assert (Letter.objects.count(), Submission.objects.count()) == (3, 1)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_double_click_that_arrives_twice_at_once_acts_once(owner, letter):
    desks = [Desk(owner) for _ in range(4)]
    page = copy_of_a_page(desks[0])

    def send(desk):
        try:
            return desk.post(WRITE, **letter, **page, follow=False).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert set(pool.map(send, desks)) <= {200, 302}
    assert Letter.objects.count() == 1


def test_a_button_works_again_on_a_new_page_and_after_a_refusal(desk, owner, manager):
    shop = owner.read("projects/shop")["id"]
    for button, paused in [("pause", True), ("resume", False), ("pause", True)]:
        desk.post(f"portal_project_{button}", shop, **copy_of_a_page(desk), follow=False)
        assert owner.read("projects/shop")["paused"] is paused

    task = {"title": "Count", "assignee": "shop", "review": "human", "priority": 2, **copy_of_a_page(desk)}
    task["depends_on"] = f"#{create(manager)['id'] + 1}"
    refused = desk.post("tasks_task_new", **task, attachments=SimpleUploadedFile("plan.txt", b"Hello")).text
    assert "Choose these files again, since a browser does not keep them: plan.txt" in refused
    create(manager)
    desk.post("tasks_task_new", **task, attachments=SimpleUploadedFile("plan.txt", b"Hello"))
    assert Task.objects.filter(title="Count").count() == 1


def test_no_secret_that_was_typed_or_shown_is_in_the_session(desk, manager):
    candidate = remember(manager, "tool_gotcha", "Wet labels do not scan")
    desk.post("governance_memory_promote", candidate["id"], text="The password is hunter2zebra9", follow=False)
    assert tables_with("hunter2zebra9") == set()
    assert "hunter2zebra9" not in str(desk.client.cookies)
    assert "hunter2zebra9</textarea>" in desk.read("index")

    hook = {"project": "shop", "kind": "webhook", "url": "https://hooks.example/hunter2zebra9", "events": "letter.held"}
    desk.post("messaging_channel_new", **hook, follow=False)
    asked = desk.post("messaging_channel_new", **hook).text
    assert ("hunter2zebra9" in asked, 'type="password"' in asked) == (False, True)
    shown = [re.search(r"portal_\w+_[\w-]{20,}", desk.post("portal_token_mine").text)[0], Channel.objects.get().secret]
    held = str([one.get_decoded() for one in Session.objects.all()]) + str(list(Submission.objects.values()))
    assert [secret for secret in ("hunter2zebra9", *shown) if secret in held] == []

    tokens = Token.objects.count()
    assert shown[0] not in desk.post("portal_token_mine").text
    assert Token.objects.count() == tokens


def test_a_button_pressed_after_the_login_ended_leads_back_to_its_page(desk, manager):
    asked = manager.ask()
    page = url("messaging_confirmation_change", asked["id"])
    desk.client.defaults["HTTP_REFERER"] = page
    Session.objects.all().delete()
    answer = desk.post("messaging_confirmation_decide", asked["id"], decision="approve")
    assert answer.context["next"] == page


def test_mark_done_sends_the_reply_that_was_typed(desk, manager):
    silent, answered = (manager.send(to="human", body=body) for body in ("One", "Two"))
    for page in (desk.read("index"), desk.read("messaging_letter_change", answered["id"])):
        assert f'formaction="{url("messaging_letter_done", answered["id"])}"' in page

    desk.post("messaging_letter_done", silent["id"], body="")
    desk.post("messaging_letter_done", answered["id"], body="Thank you")

    assert [(one["body"], one["in_reply_to"]) for one in manager.claim()] == [("Thank you", answered["id"])]
    assert {manager.read(f"letters/{one['id']}")["status"] for one in (silent, answered)} == {"done"}


def test_ticks_outlive_a_refusal(desk, manager):
    kept, withdrawn, _unticked = (manager.ask() for _ in range(3))
    manager.do(f"confirmations/{withdrawn['id']}/withdraw")
    desk.client.defaults["HTTP_REFERER"] = url("messaging_confirmation_review_many")
    page = desk.post("messaging_confirmation_approve_many", chosen=[kept["id"], withdrawn["id"]]).text
    assert re.findall(r'name="chosen" value="(\d+)"[^>]* checked', page) == [str(kept["id"])]


def test_cancelling_stands_apart_and_first_says_what_it_will_affect(desk, manager, writer, editor):
    task = create(manager, assignee=writer.address)
    step = create(manager, title="A step", parent=task["id"])
    deeper = create(manager, title="Its step", parent=step["id"])
    waiting = create(manager, title="It waits", depends_on=[deeper["id"]])
    foreign = create(editor, title="Private plans", depends_on=[task["id"]])
    act(manager, "cancel", create(manager, title="Over already", depends_on=[task["id"]]))
    assert 'value="cancel"' not in desk.read("tasks_task_change", task["id"])

    page = desk.read("tasks_task_cancel", task["id"])
    assert "2 steps are cancelled" in page
    assert "2 tasks wait for it" in page
    assert [title for title in ("Its step", "It waits", "Private plans", "Over already") if title in page] == [
        "Its step",
        "It waits",
    ]

    desk.post("tasks_task_decide", task["id"], decision="cancel", seen=re.search(r'"seen" value="(\w+)"', page)[1])
    statuses = [Task.objects.get(pk=one["id"]).status for one in (step, deeper, waiting, foreign)]
    assert statuses == ["cancelled", "cancelled", "blocked", "blocked"]


def test_archiving_first_counts_the_letters_and_requests_that_it_will_end(desk, owner, manager, writer):
    manager.send(to=writer.address), manager.send(to=writer.address), manager.ask()
    page = desk.read("portal_project_change", ok(owner.get("projects/shop"))["id"])
    assert "2 unfinished letters will fail back" in page
    assert "1 request that waits for you will be withdrawn" in page


def test_one_copy_of_a_page_pauses_resumes_and_pauses_again(desk, owner, manager, clock):
    shop, page = owner.read("projects/shop")["id"], copy_of_a_page(desk)
    for button, paused in [("pause", True), ("resume", False), ("pause", True)]:
        desk.post(f"portal_project_{button}", shop, **page, follow=False)
        assert owner.read("projects/shop")["paused"] is paused

    ok(owner.patch("projects/shop", paused=False))
    clock.shift(3600)
    desk.post("portal_project_pause", shop, **page, follow=False)
    assert owner.read("projects/shop")["paused"]


def test_the_same_words_an_hour_later_are_sent_or_from_the_same_copy_asked_about(desk, letter, clock):
    page = copy_of_a_page(desk)
    desk.post(WRITE, **letter, **page, follow=False)
    clock.shift(3600)
    asked = desk.post(WRITE, **letter, **page)
    assert (hidden_in(asked)["body"], Letter.objects.count()) == ("Go on", 1)
    desk.post(WRITE, **letter, follow=False)
    assert Letter.objects.count() == 2


def test_a_removal_that_is_sent_again_says_so(desk, boss, manager):
    hook = {"project": "shop", "kind": "webhook", "url": "https://hooks.example/a", "events": "letter.held"}
    desk.post("messaging_channel_new", **hook, follow=False)
    channel = Channel.objects.get().pk
    desk.post("messaging_channel_remove", channel, follow=False)
    assert "You have already sent this" in desk.post("messaging_channel_remove", channel).text
    assert Desk(boss).post("messaging_channel_remove", channel).status_code == 404
