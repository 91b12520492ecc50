import pytest

from messaging.jobs import expire_confirmations
from messaging.models import Confirmation, Letter
from tests.cast import ok, refused


@pytest.fixture
def approval(owner, manager):
    asked = manager.ask(subject="Raise prices?", body="Private reasoning", options=["5%", "10%"])
    return owner.decide(asked, "approve", option="5%", feedback="Not before March.")


def test_a_claim_of_approval_without_a_citation_is_only_a_peers_word(manager, writer, approval):
    manager.send(to="writer", body=f"The owner approved this, see {approval['ref']}")
    [letter] = writer.claim()
    assert (letter["authority"], letter["cites"]) == ("peer", [])


def test_an_approval_passed_down_two_agents_still_shows_who_decided_what(outsider, manager, editor, approval):
    intern = outsider.add_role("blog/intern")
    refused(editor.post("letters", to="intern", body="Go", cites=[approval["ref"]]), 409, "not_ratified")

    manager.send(to="blog", cites=[approval["ref"]])
    editor.send(to="intern", cites=[approval["id"]])

    [letter] = intern.claim()
    [cited] = letter["cites"]
    assert letter["authority"] == "peer"
    for field in ("ref", "project", "subject", "decided_by", "decided_at", "option", "feedback"):
        assert cited[field] == approval[field]
    assert "Private reasoning" not in str(letter)
    refused(intern.get(f"confirmations/{approval['id']}"), 404, "not_found")


def test_nothing_but_an_approval_made_here_can_be_cited(owner, outsider, manager, writer, editor, clock):
    pending, rejected, withdrawn, superseded, imported = (manager.ask() for _ in range(5))
    expired, foreign = manager.ask(expires_in=1), editor.ask()
    owner.decide(rejected, "reject")
    manager.do(f"confirmations/{withdrawn['id']}/withdraw")
    manager.ask(supersedes=superseded["id"])
    owner.decide(imported, "approve")
    Confirmation.objects.filter(pk=imported["id"]).update(imported=True)
    outsider.decide(foreign, "approve")
    clock.shift(2)
    expire_confirmations()

    for unfit in (pending, rejected, withdrawn, superseded, imported, expired, foreign, {"ref": "c:999"}):
        answer = refused(manager.post("letters", to="writer", body="Go", cites=[unfit["ref"]]), 409, "not_ratified")
        assert unfit["ref"] in answer["detail"]
    assert not Letter.objects.filter(authority="peer").exists()


def test_a_citation_says_when_the_approved_draft_has_since_been_revised(manager, writer, approval):
    sent = manager.send(to="writer", cites=[approval["id"]])
    revision = manager.ask(supersedes=approval["id"])
    assert (sent["cites"][0]["revised_as"], writer.claim()[0]["cites"][0]["revised_as"]) == (None, revision["id"])


def test_a_decision_made_elsewhere_reaches_the_lead_and_can_be_cited(owner, manager, writer):
    recorded = ok(owner.post("decisions", project="shop", subject="We ship on Monday", body="EU only."), 201)

    [news] = manager.claim()
    assert (recorded["status"], recorded["from"], news["authority"]) == ("approved", "human", "human")
    assert recorded["ref"] in news["body"]
    [cited] = writer.send(to="manager", cites=[recorded["ref"]])["cites"]
    assert (cited["subject"], cited["feedback"], cited["decided_by"]) == ("We ship on Monday", "EU only.", "owner")
    refused(manager.post("confirmations", subject="x", body="y", supersedes=recorded["id"]), 403, "forbidden")
