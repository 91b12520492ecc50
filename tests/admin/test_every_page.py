"""What holds for every URL of the admin. A new one is found here by itself; a new model needs an object in `fill`."""

import re
from html.parser import HTMLParser

import pytest
from django.contrib import admin
from django.test import Client
from django.urls import URLResolver

from messaging.models import Letter, LetterStatus
from messaging.services import channels
from tests.admin.desk import CSRF, Desk, url
from tests.cast import ok
from tests.governance.furnishing import fill_memory

MARK = "zanzibar"
HOSTILE = (
    f'{MARK} <script>alert(1)</script><img src=x onerror=alert(1)> "><b x-init=alert(1)> </textarea></title><hostile> '
    "[a](javascript:alert(1)) ![a](https://evil.example/a.png)"
)


def fill(owner, address):
    """A project with one of everything that has a page, and hostile text in every field that takes text."""
    lead = owner.add_project(address, description=HOSTILE, qualified=HOSTILE)
    worker = owner.add_role(f'{address}/{MARK}"><hostile>', display_name=f"{MARK}<hostile>", description=HOSTILE)
    ok(owner.post("tokens", role=worker.address, label=HOSTILE), 201)
    text = {"subject": HOSTILE, "body": HOSTILE}
    fill_memory(owner, lead, HOSTILE)

    draft = lead.ask(**text, options=[HOSTILE])
    owner.decide(draft, "approve", option=HOSTILE, feedback=HOSTILE)
    lead.ask(subject=HOSTILE, body=f"{HOSTILE}\n<hostile>", options=[HOSTILE], supersedes=draft["id"])
    lead.ask(**text, attachments=[lead.upload(name=f"{MARK}<hostile>.html")["id"]])

    worker.send(in_reply_to=lead.send(to=worker.address, **text)["id"], **text)
    lead.send(to="human", **text)
    Letter.objects.filter(pk=lead.send(to=worker.address, **text)["id"]).update(status=LetterStatus.DEAD)

    cites = [ok(owner.post("decisions", project=address, **text), 201)["id"], draft["id"]]
    held = worker.send(in_reply_to=lead.send(to=worker.address, cites=cites, **text)["id"], cites=cites, **text)
    Letter.objects.filter(pk=held["id"]).update(status=LetterStatus.HELD, withheld=True)

    task = {"title": HOSTILE, "description": HOSTILE, "done_when": HOSTILE, "assignee": worker.address}
    ok(lead.post("tasks", **task, cites=cites, escalation=True), 201)
    reviewed = ok(lead.post("tasks", **task, review="human"), 201)["id"]
    worker.do(f"tasks/{reviewed}/claim")
    worker.do(f"tasks/{reviewed}/complete", summary=HOSTILE, deliverables=[HOSTILE], evidence=HOSTILE)

    hook = channels.check_destination(kind="webhook", url="https://hooks.example/portal")
    channels.add_channel(actor=owner.actor, project=address, destination=hook, name=f"{MARK}<hostile>")


def patterns(urls=None):
    for one in admin.site.urls[0] if urls is None else urls:
        yield from patterns(one.url_patterns) if isinstance(one, URLResolver) else [one]


def paths(person):
    """Every URL, and for one that takes an id, with each of the ids that this person can see."""
    found = {}
    for pattern in patterns():
        if not pattern.pattern.converters:
            found[url(pattern.name)] = None
            continue
        pages = pattern.callback.model_admin
        objects = list(pages.visible(person.actor))
        assert objects, f"Make a {pages.opts.verbose_name} in `fill`, so that {pattern.name} is tested."
        found |= {url(pattern.name, one.pk): one for one in objects}
    del found[url("login")], found[url("logout")]
    return found


def pages_of(desk, person):
    answers = {path: desk.client.get(path, {"q": MARK} if "search" in path else {}) for path in paths(person)}
    assert {answer.status_code for answer in answers.values()} <= {200, 302, 404, 405}
    return {
        path: answer
        for path, answer in answers.items()
        if "text/html" in answer["Content-Type"] and answer.status_code == 200
    }


def shown(path, answer):
    """A role's briefing lists the whole address book, which any agent may read."""
    is_briefing = path == url("governance_memory_told")
    return re.sub(f"<p>- {MARK}-shop/.*?</p>", "", answer.text) if is_briefing else answer.text


@pytest.fixture
def shop(owner):
    fill(owner, f"{MARK}-shop")


def test_an_outsider_finds_nothing_of_the_project_and_changes_nothing(shop, owner, outsider, editor, statements):
    desk = Desk(outsider)
    for path, subject in paths(owner).items():
        with statements() as made:
            answers = [desk.client.get(path), desk.client.post(path, {"csrfmiddlewaretoken": CSRF})]
        if subject:
            assert [answer.status_code for answer in answers] == [404, 404], path
            assert all(sql.startswith("SELECT") for sql in made), path
        assert not any(MARK in shown(path, answer) for answer in answers), path
        assert f"{MARK} &lt;" not in shown(path, desk.client.get(path, {"q": MARK})), path


def test_a_visitor_and_an_agent_are_sent_to_log_in(shop, owner, manager):
    for path in paths(owner):
        for client in (Client(), manager.client):
            assert client.get(path).url.startswith(url("login")), path
            assert client.post(path).url.startswith(url("login")), path


def test_a_post_without_the_csrf_token_is_refused(shop, boss):
    desk = Desk(boss)
    for path in paths(boss):
        answer = desk.client.post(path)
        assert (answer.status_code, "That page was out of date" in answer.text) == (403, True), path


def test_looking_changes_nothing(shop, boss, statements):
    desk = Desk(boss)
    with statements() as made:
        assert len(pages_of(desk, boss)) > 20
    assert [sql for sql in made if not sql.startswith("SELECT")] == []


def test_no_page_makes_more_queries_for_more_rows(shop, owner, boss, statements):
    desk = Desk(boss)
    visited = list(pages_of(desk, boss))

    def queries(path):
        with statements() as made:
            desk.client.get(path, {"q": MARK} if "search" in path else {})
        return len(made)

    before = {path: queries(path) for path in visited}
    for number in range(2):
        fill(owner, f"another-{number}")
    assert {path: queries(path) for path in visited} == before


class Inspector(HTMLParser):
    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        assert tag != "hostile"
        assert tag != "script" or found.get("src", "").startswith("/static/") or found.get("type") == "application/json"
        for name, value in attributes:
            assert not name.startswith("on")
            assert not (name.startswith("x-") and "alert" in (value or ""))
            assert name != "src" or value.startswith("/static/")
            assert name != "href" or not re.match(r"\s*(javascript|data):", value)


def test_hostile_text_is_inert_on_every_page(shop, boss):
    pages = pages_of(Desk(boss), boss)
    for path, page in pages.items():
        Inspector().feed(page.text)
        assert "script-src 'self'" in page["Content-Security-Policy"], path
        assert "no-store" in page["Cache-Control"], path
    assert sum("&lt;script&gt;" in page.text for page in pages.values()) > 10


@pytest.mark.parametrize(
    "query",
    [
        {"q": "\0"},
        {"q": " ".join(map(str, range(30)))},
        {"before": "9" * 30},
        {"project": "x", "role": "x", "to": "\0"},
    ],
)
def test_a_mangled_address_is_no_crash(shop, boss, query):
    desk = Desk(boss)
    for path in [path for path, subject in paths(boss).items() if subject is None]:
        assert desk.client.get(path, query).status_code < 500, path
    assert desk.get("messaging_letter_change", 10**30).status_code == 404
