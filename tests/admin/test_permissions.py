"""A person decides a program's request, and keeps the standing permissions."""

import pytest

from tests.runs.permissions import PUSH, allow, at_work, confirmation_of, may

pytestmark = pytest.mark.slow


DECIDE = "messaging_confirmation_decide"


@pytest.fixture
def run(owner, manager):
    return at_work(owner, manager)


def number(asked):
    return int(asked["confirmation"].removeprefix("c:"))


def test_the_card_and_the_page_show_the_whole_call_as_plain_text(desk, run):
    asked = may(run, f"echo **a** <b>\u202e\n{'x' * 5000}\nlast", folder="/srv/\u200bshop")
    for shown in (desk.read("index"), desk.read("messaging_confirmation_change", number(asked))):
        assert f"echo **a** &lt;b&gt;<mark>⟨U+202E⟩</mark>\n{'x' * 5000}\nlast" in shown
        assert "\u202e" not in shown
        facts = ["/srv/<mark>⟨U+200B⟩</mark>shop", "Release", f"r:{run.id}"]
        assert all(words in shown for words in (*facts, "Allow once", "Deny", "<bdi>shop/manager</bdi> run exactly"))


def test_a_tool_cannot_be_allowed_always(desk, run):
    may(run, kind="tool", title="Edit /etc/hosts", details="-\told\n+\tnew")
    shown = desk.read("index")
    assert all(words in shown for words in ("Edit /etc/hosts", "-\told\n+\tnew", "Allow once"))
    assert "Always allow" not in shown


@pytest.mark.parametrize(
    ("button", "now", "next_time"),
    [("approve", "allowed", "pending"), ("always", "allowed", "allowed"), ("reject", "denied", "pending")],
)
def test_each_button_does_what_it_says(desk, run, button, now, next_time):
    desk.post(DECIDE, number(may(run, call="a")), decision=button, feedback="Mind the tag.")
    answer = may(run, call="a")
    assert (answer["status"], answer["feedback"], may(run)["status"]) == (now, "Mind the tag.", next_time)


def test_it_is_not_approved_with_several(desk, owner, run):
    asked = may(run)
    assert PUSH not in desk.read("messaging_confirmation_review_many")
    assert "its own card" in desk.post("messaging_confirmation_approve_many", chosen=[number(asked)]).text
    assert confirmation_of(owner, asked)["status"] == "pending"


def test_an_agents_imitation_says_that_it_is_one(desk, owner, run):
    copy = run.agent.ask(type="permission", subject="May it run this command?", body=PUSH)
    for shown in (desk.read("index"), desk.read("messaging_confirmation_change", copy["id"])):
        assert "The agent wrote this itself" in shown
        assert "Allow once" not in shown
    desk.post(DECIDE, copy["id"], decision="always")
    assert owner.read(f"confirmations/{copy['id']}")["status"] == "pending"


@pytest.mark.parametrize("holder", ["shop", "shop/manager"])
def test_a_person_adds_and_removes_a_standing_permission(desk, owner, run, holder):
    listed = desk.post("runs_standingpermission_add", holder=holder, command="git push", match="prefix").text
    [added] = owner.list("permissions")
    assert ">git push<" in listed
    assert (added["role"] or added["project"], may(run)["status"]) == (holder, "allowed")
    desk.post("runs_standingpermission_remove", added["id"])
    assert may(run)["status"] == "pending"
    assert ">git push<" not in desk.read("runs_standingpermission_changelist")
    assert "No longer in force" in desk.read("runs_standingpermission_change", added["id"])


def test_another_persons_are_out_of_reach(desk, outsider, editor, manager):
    theirs = allow(outsider, "make", project="blog")
    assert desk.post("runs_standingpermission_remove", theirs["id"]).status_code == 404
    desk.post("runs_standingpermission_add", holder="blog", command="ls", match="exact")
    assert outsider.list("permissions") == [theirs]
