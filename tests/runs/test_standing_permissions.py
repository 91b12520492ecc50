"""A person allows a command from now on."""

import pytest

from portal.models import Event
from tests.cast import ok
from tests.runs.permissions import PUSH, allow, at_work, confirmation_of, decide, may


@pytest.fixture
def run(owner, writer):
    return at_work(owner, writer)


def test_each_use_has_one_audit_row(owner, run):
    standing = allow(owner, "git push", match="prefix", role="shop/writer")
    for call in "aab":
        assert may(run, call=call) == {"status": "allowed", "confirmation": None, "feedback": ""}
    uses = Event.objects.filter(verb="used", ref=standing["ref"])
    assert [use.detail for use in uses] == [{"run": f"r:{run.id}", "command": PUSH}] * 2


def test_first_words_allow_nothing_chained_and_no_tool(owner, run):
    allow(owner, "git push", match="prefix", role="shop/writer")
    assert may(run, "git push && touch x")["status"] == "pending"
    assert may(run, kind="tool", title=PUSH, details=PUSH)["status"] == "pending"


def test_an_exact_command_may_be_anything_and_allows_only_itself(owner, run):
    allow(owner, "make | tee log", role="shop/writer")
    answers = [may(run, command)["status"] for command in ("make | tee log", "make | tee log x", "MAKE | tee log")]
    assert answers == ["allowed", "pending", "pending"]


def test_it_covers_its_role_or_its_project_and_no_other(owner, outsider, run, tester, editor):
    allow(owner, "make", role="shop/writer")
    allow(owner, "ls", project="shop")
    runs = [run, at_work(owner, tester), at_work(outsider, editor)]
    assert [may(one, "make")["status"] for one in runs] == ["allowed", "pending", "pending"]
    assert [may(one, "ls")["status"] for one in runs] == ["allowed", "allowed", "pending"]
    assert [one["command"] for one in owner.read("permissions", role="shop/tester")["results"]] == ["ls"]
    assert outsider.read("permissions")["results"] == []


def test_always_allows_that_command_for_that_role_until_it_is_removed(owner, run):
    decide(owner, may(run, call="a"), always=True)
    assert [may(run, call=call)["status"] for call in "abc"] == ["allowed"] * 3
    assert may(run, f"{PUSH} --force")["status"] == "pending"
    [standing] = owner.read("permissions")["results"]
    assert (standing["role"], standing["command"], standing["match"]) == ("shop/writer", PUSH, "exact")
    assert allow(owner, PUSH, role="shop/writer")["id"] == standing["id"]
    ok(owner.request("DELETE", f"permissions/{standing['ref']}"))
    assert may(run)["status"] == "pending"
    assert owner.read("permissions")["results"] == []


@pytest.mark.parametrize(("decision", "call"), [("reject", {}), ("approve", {"kind": "tool", "title": "Edit"})])
def test_always_goes_only_with_approving_a_command(owner, run, decision, call):
    asked = may(run, **call)
    refused = owner.post(f"confirmations/{asked['confirmation']}/decide", decision=decision, always=True)
    assert list(ok(refused, 400)["fields"]) == ["always"]
    assert confirmation_of(owner, asked)["status"] == "pending"


@pytest.mark.parametrize(
    "form",
    [
        {"command": " ", "project": "shop"},
        {"command": "cd x && make", "match": "prefix", "project": "shop"},
        {"command": "ls"},
        {"command": "ls", "project": "shop", "role": "shop/writer"},
        {"command": "ls", "project": "blog"},
    ],
)
def test_one_that_makes_no_sense_is_refused(owner, writer, editor, form):
    assert owner.post("permissions", **form).status_code == 400
    assert owner.read("permissions")["results"] == []


def test_spaces_typed_around_first_words_are_dropped(owner, writer):
    assert allow(owner, " git push ", match="prefix", role=writer.address)["command"] == "git push"
    assert may(at_work(owner, writer))["status"] == "allowed"
