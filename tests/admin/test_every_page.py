"""What holds for every URL of the admin. A new one is found by itself, and fails until `Furnished` fills it."""

import re

import pytest
from django.test import Client

from tests.admin.desk import CSRF, Desk, url
from tests.admin.every_page import answers_of, fetch, paths
from tests.admin.furnishing import MARK, Furnished

pytestmark = pytest.mark.slow


def shown(path, answer):
    """A role's briefing lists the whole address book, which any agent may read."""
    is_briefing, text = path == url("governance_memory_told"), answer.getvalue().decode()
    return re.sub(f"<p>- {MARK}-shop/.*?</p>", "", text) if is_briefing else text


def one_of_each(person):
    """A path for each URL, where which object it names does not matter."""
    return {re.sub(r"\d+", "", path): (path, subject) for path, subject in paths(person).items()}.values()


@pytest.fixture
def shop(owner):
    return Furnished(owner, f"{MARK}-shop")


def test_an_outsider_finds_nothing_of_the_project_and_changes_nothing(shop, owner, outsider, editor, statements):
    desk = Desk(outsider)
    for path, subject in one_of_each(owner):
        with statements() as made:
            answers = [desk.client.get(path), desk.client.post(path, {"csrfmiddlewaretoken": CSRF})]
        if subject:
            assert [answer.status_code for answer in answers] == [404, 404], path
            assert all(sql.startswith("SELECT") for sql in made), path
        assert not any(MARK in shown(path, answer) for answer in answers), path
        assert f"{MARK} &lt;" not in shown(path, desk.client.get(path, {"q": MARK})), path


def test_a_visitor_and_an_agent_are_sent_to_log_in(shop, owner, manager):
    for path, _subject in one_of_each(owner):
        for client in (Client(), manager.client):
            assert client.get(path).url.startswith(url("login")), path
            assert client.post(path).url.startswith(url("login")), path


def test_a_post_without_the_csrf_token_is_refused(shop, boss):
    desk = Desk(boss)
    for path, _subject in one_of_each(boss):
        answer = desk.client.post(path)
        assert (answer.status_code, "That page was out of date" in answer.text) == (403, True), path


@pytest.mark.sqlite
def test_looking_changes_nothing_and_takes_no_more_queries_for_more_rows(shop, owner, boss, statements):
    staff, superuser = Desk(owner), Desk(boss)
    with statements() as made:
        pages = list(answers_of(superuser, boss))
    assert [sql for sql in made if not sql.startswith("SELECT")] == []

    def queries(desk, path):
        with statements() as made:
            fetch(desk, path)
        return len(made)

    # Staff's lists are read project by project.
    subjects = paths(boss)
    visits = [(superuser, path) for path in pages]
    visits += [(staff, path) for path in pages if subjects[path] is None]
    before = {visit: queries(*visit) for visit in visits}
    shop.grow()
    shop.grow()
    Furnished(owner, "another")

    assert {visit[1]: (before[visit], now) for visit in visits if (now := queries(*visit)) > before[visit]} == {}


def test_a_mangled_address_is_no_crash(shop, boss):
    desk = Desk(boss)
    for query in [
        {"q": "\0"},
        {"q": " ".join(map(str, range(30)))},
        {"before": "9" * 30},
        {"project": "x", "role": "x", "to": "\0", "period": "\0"},
    ]:
        for path in [path for path, subject in one_of_each(boss) if subject is None]:
            assert desk.client.get(path, query).status_code < 500, (path, query)
    assert desk.get("messaging_letter_change", 10**30).status_code == 404
