"""The breaker, when each letter brings nine more."""

import re

import pytest

from messaging.models import Letter, Notification
from tests.admin.desk import Desk
from tests.cast import ok

pytestmark = pytest.mark.slow


ANSWERS = {
    "a fresh letter": lambda letter: {"to": "shop/*"},
    "a reply with copies": lambda letter: {"in_reply_to": letter["id"], "cc": ["shop/*"]},
}


@pytest.fixture
def team(owner, manager):
    return [manager, *(owner.add_role(f"shop/agent{number}") for number in range(9))]


def answer_until_quiet(team, answer):
    busy = True
    while busy:
        busy = False
        for agent in team:
            for letter in agent.claim():
                busy = True
                agent.send(**answer(letter))
                assert Letter.objects.count() < 400


@pytest.mark.parametrize(
    ("starter", "answer"),
    [("manager", "a fresh letter"), ("manager", "a reply with copies"), ("owner", "a fresh letter")],
)
def test_a_team_that_answers_everyone_is_stopped_with_one_item(request, owner, team, starter, answer):
    ok(owner.post("channels", project="shop", kind="webhook", url="http://127.0.0.1:9/", events=["letter.held"]), 201)
    request.getfixturevalue(starter).send(to="shop/*")

    answer_until_quiet(team, ANSWERS[answer])

    assert Letter.objects.filter(withheld=False).count() < 40
    assert [card.source.name for card in Desk(owner).get("index").context["cards"]] == ["held-letter"]
    assert Notification.objects.count() == 1


def test_everyone_may_answer_the_sender_alone(team):
    team[0].send(to="shop/*")
    assert {agent.send(in_reply_to=agent.claim()[0]["id"])["hops"] for agent in team[1:]} == {2}


@pytest.mark.parametrize(("decision", "delivered", "notices"), [("release", 1, 0), ("drop", 0, 1)])
def test_a_person_settles_a_held_letter_for_all_its_recipients(
    owner, manager, writer, tester, decision, delivered, notices
):
    ok(owner.patch("projects/shop", max_hops=2))
    manager.send(to="shop/*")
    held = writer.send(in_reply_to=writer.claim()[0]["id"], cc=["tester"], body="Me too")
    desk = Desk(owner)
    assert held["status"] == "held"

    for page in (desk.read("index"), desk.read("messaging_letter_chain", held["id"])):
        assert "1 letter is held" in page
        assert "shop/tester" in page
    up_to = re.search(r'name="up_to" value="(\d+)"', page)[1]
    desk.post("messaging_letter_settle", held["id"], decision=decision, up_to=up_to)

    assert [len(agent.list("letters", **{"from": "writer"})) for agent in (manager, tester)] == [delivered] * 2
    assert len(writer.list("letters", type="event")) == notices
