"""Nothing typed is lost and nothing happens twice, on any form of the admin, in a real browser."""

import re
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import pytest
from django.contrib.sessions.models import Session
from django.urls import resolve
from playwright.sync_api import expect

from messaging.models import Letter, Notification
from portal.models import Event
from tests.admin.desk import Desk, url
from tests.admin.every_page import fetch, paths, patterns
from tests.admin.furnishing import Furnished
from tests.e2e.forms.conftest import log_in
from tests.e2e.forms.table import FORMS, WORDS, File, Secret, Shop

pytestmark = pytest.mark.sqlite

# One that goes to the page that it is on. A list's only lends its CSRF token to the buttons in its rows.
OWN_FORM = re.compile(rb'<form (?![^>]*(?:action=|id="changelist-form"))[^>]*method="post"')
HANDS = Path(__file__).with_name("hands.js")


def traces():
    return Event.objects.count(), Notification.objects.count()


class Person:
    """Takes one form through its mishaps."""

    def __init__(self, page, form, path):
        self.page, self.form, self.path = page, form, path
        takes_id = next(one for one in patterns() if one.name == form.route).pattern.converters
        address = re.sub(r"\d+", r"\\d+", url(form.route, *[1] * len(takes_id)))
        self.row = {"address": f"{address}$", "value": form.button}
        self.not_kept = {name: value for name, value in form.typed.items() if isinstance(value, Secret | File)}
        # A card of "Needs you" is sent without a page load.
        self.stays = path == url("index")

    def do(self, what, argument=None):
        return self.page.evaluate(f"([row, argument]) => hands.{what}(row, argument)", [self.row, argument])

    def fill(self, typed):
        plain = {name: str(value) if isinstance(value, Secret) else value for name, value in typed.items()}
        found = self.do("fill", {name: vars(one) if isinstance(one, File) else one for name, one in plain.items()})
        if found and self.form.route == "imports":  # Its button comes with the preview.
            self.do("press")
            expect(self.page.locator("#preview")).to_be_focused()
            return self.page.locator("[name=store]").count()
        return found

    def press(self, spoiled=None):
        answered = partial(self.page.expect_response, re.compile(self.row["address"]))
        with answered() if self.stays else self.page.expect_navigation():
            return self.do("press", spoiled)

    def finds_it_as_left(self, held):
        """A file or a secret is still there, or the page asks for it again. A secret is stored nowhere."""
        now = self.do("look")
        assert now["held"] == held
        stored = now["stored"] + str([session.get_decoded() for session in Session.objects.all()])
        for name, value in self.not_kept.items():
            if isinstance(value, File):
                assert value.name in now["others"][name]
            else:
                assert now["others"][name] in (value, "Type this again. A secret is never kept.")
                assert value == "password" or value not in stored
        assert self.fill(self.not_kept)

    def reload(self):
        self.page.reload()

    def be_refused(self):
        self.press(spoiled=next(iter(self.form.typed)))
        self.page.wait_for_function("() => /Null char|valid|whole number/.test(document.body.textContent)")

    def lose_the_network(self):
        self.page.context.set_offline(True)
        failed = partial(
            self.page.expect_event, "requestfailed", lambda request: re.search(self.row["address"], request.url)
        )
        with failed() if self.stays else self.page.expect_event("load"):
            self.do("press")
        assert self.stays or self.page.url.startswith("chrome-error:")
        self.page.context.set_offline(False)
        self.page.goto(self.path)

    def lose_the_login(self):
        Session.objects.all().delete()
        self.press()
        if self.stays:
            self.page.reload()
        log_in(self.page, "boss")
        assert self.stays or "Your login had ended, so nothing was sent." in self.do("complaints")

    def send_it_three_times(self):
        """By its button, as a browser does when it retries, and after Back. Gives the traces after the first."""
        address, data = self.press()
        once = traces()
        assert self.do("complaints") == ""
        if not any(isinstance(value, File) for value in self.form.typed.values()):
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            body = urlencode([tuple(pair) for pair in data])
            assert self.page.request.post(address, data=body, headers=headers, max_redirects=0).status < 500
        self.page.reload() if self.stays else self.page.go_back()
        if self.fill(self.form.typed):
            self.press()
        return once


def go_through(page, form, shop):
    path = form.page(shop) if form.page else url(form.route)
    person, before = Person(page, form, path), traces()
    page.goto(path)
    assert person.fill(form.typed)
    if form.typed:  # A bare button has nothing to lose.
        held = person.do("look")["held"]
        for mishap in (person.reload, person.be_refused, person.lose_the_network, person.lose_the_login):
            mishap()
            person.finds_it_as_left(held)
            assert traces() == before, mishap.__name__
    once = person.send_it_three_times()
    assert once != before or not form.leaves_a_trace
    assert traces() == once


def test_every_form_outlives_every_mishap_and_acts_once(tab, boss, telegram):
    tab.add_init_script(path=HANDS)
    for number, form in enumerate(FORMS):
        try:
            go_through(tab, form, Shop(boss, f"shop{number}"))
        except Exception as error:
            error.add_note(f"In the form of {form.route}")
            raise


def test_no_form_is_missing_from_the_table(owner, boss):
    def takes_a_form(path):
        answer = fetch(desk, path)
        return answer.status_code == 405 or OWN_FORM.search(answer.body)

    Furnished(owner, "shop")
    desk, routes = Desk(boss), {resolve(path).url_name: path for path in paths(boss)}
    assert takes_a_form(routes["tasks_task_new"])
    assert takes_a_form(routes["tasks_task_note"])

    # Only a script sends `visit`.
    others = routes.keys() - {"visit", *(form.route for form in FORMS)}
    assert [route for route in others if takes_a_form(routes[route])] == []


def test_a_thread_shows_an_answer_by_itself_and_a_reply_whose_answer_was_lost_is_not_doubled(tab, manager):
    first = manager.send(to="human", body="Which day?")
    tab.goto(url("messaging_letter_change", first["id"]))
    reply = tab.get_by_label("Your reply")
    reply.fill(WORDS)
    manager.send(to="human", in_reply_to=first["id"], body="Friday is taken.")
    expect(tab.get_by_text("Friday is taken.")).to_be_visible()
    expect(reply).to_have_value(WORDS)
    expect(reply).to_be_focused()

    tab.evaluate("fetch(answer.action, {method: 'POST', body: new FormData(answer)}).then(() => {})")
    tab.context.clear_cookies(name=re.compile("taken-|messages"))
    tab.reload()
    expect(reply).to_have_value(WORDS)
    with tab.expect_navigation():
        tab.get_by_role("button", name="Send", exact=True).press("Enter")

    expect(tab.get_by_role("heading", name="You have already sent this")).to_be_visible()
    assert Letter.objects.filter(body=WORDS).count() == 1
    tab.get_by_role("link", name="See what came of it").click()
    expect(reply).to_have_value("")


def test_ticks_outlive_a_withdrawal_and_text_outlives_its_form(tab, boss, manager):
    kept, withdrawn, revised = (manager.ask(subject=name) for name in ("Kept", "Withdrawn", "Revised"))
    tab.goto(url("messaging_confirmation_change", withdrawn["id"]))
    tab.get_by_role("textbox", name="Feedback").fill(WORDS)
    tab.goto(url("messaging_confirmation_review_many"))
    tab.get_by_role("button", name="Tick all").click()
    manager.do(f"confirmations/{withdrawn['id']}/withdraw")
    manager.ask(subject="Revised", body="Now $9000", supersedes=revised["id"])
    with tab.expect_navigation():
        tab.get_by_role("button", name="Approve these").press("Enter")

    expect(tab.locator("output")).to_have_text(kept["ref"])
    expect(tab.locator(".pick", has_text="A revised draft").get_by_role("checkbox")).not_to_be_checked()
    assert manager.read(f"confirmations/{kept['id']}")["status"] == "pending"
    tab.goto(url("messaging_confirmation_change", withdrawn["id"]))
    expect(tab.get_by_label("a form that is no longer here")).to_have_value(WORDS)


def test_a_draft_is_not_shown_to_the_next_person_or_kept_once_it_is_sent(tab, owner, manager):
    record = url("messaging_confirmation_record")
    subject = tab.get_by_label("What you decided")
    tab.goto(record)
    subject.fill("We sell the shop")
    tab.goto(url("index"))
    Session.objects.all().delete()
    tab.go_back()
    log_in(tab, "owner")
    expect(subject).to_have_value("")
    assert "sell" not in str(tab.evaluate("({...sessionStorage})"))

    for words in ("We keep it", "We keep it and paint it"):
        subject.fill(words)
        with tab.expect_navigation():
            tab.get_by_role("button", name="Record the decision").press("Enter")
        expect(tab.get_by_role("heading", name=words, exact=True)).to_be_visible()
        tab.go_back()
        expect(subject).to_have_value(words)
    tab.goto(url("index"))
    tab.goto(record)
    expect(subject).to_have_value("")
