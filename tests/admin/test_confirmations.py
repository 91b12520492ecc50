import pytest

from tests.admin.desk import Desk, url

PAGE, DECIDE = "messaging_confirmation_change", "messaging_confirmation_decide"
MANY = "messaging_confirmation_approve_many"


def now(manager, asked):
    return manager.read(f"confirmations/{asked['id']}")


def test_a_rejection_reaches_the_agent_with_its_feedback(desk, manager):
    asked = manager.ask(body="Drop **orders**?")
    assert "<strong>orders</strong>" in desk.read(PAGE, asked["id"])

    desk.post(DECIDE, asked["id"], decision="reject", feedback="No.\r\nBack it up first.")

    answer = now(manager, asked)
    assert (answer["status"], answer["feedback"]) == ("rejected", "No.\nBack it up first.")


def test_deciding_goes_on_to_the_next_and_then_home(desk, manager):
    first, second = manager.ask(), manager.ask()
    steps = [desk.post(DECIDE, one["id"], decision="approve", onward="1", follow=False).url for one in (first, second)]
    assert steps == [url(PAGE, second["id"]), url("index")]


def test_the_second_tab_is_told_what_happened_and_keeps_its_text(desk, boss, manager):
    asked = manager.ask()
    Desk(boss).post(DECIDE, asked["id"], decision="approve")

    page = desk.post(DECIDE, asked["id"], decision="reject", feedback="Wait for <Monday>").text

    assert "already approved by boss" in page
    assert "Wait for &lt;Monday&gt;</textarea>" in page
    assert (now(manager, asked)["status"], now(manager, asked)["feedback"]) == ("approved", "")


def test_approving_needs_one_of_the_options_exactly_as_offered(desk, manager):
    asked = manager.ask(options=["Now", "  Later\t"])
    for wrong in ["", "2"]:
        assert "choose one of" in desk.post(DECIDE, asked["id"], decision="approve", option=wrong).text
    desk.post(DECIDE, asked["id"], decision="approve", option="1")
    assert now(manager, asked)["option"] == "  Later\t"


def test_rejecting_ignores_a_ticked_option(desk, manager):
    asked = manager.ask(options=["Now", "Later"])
    desk.post(DECIDE, asked["id"], decision="reject", option="0")
    assert now(manager, asked)["status"] == "rejected"


@pytest.mark.parametrize(
    "elsewhere", ["https://evil.example/", "//evil.example", "javascript:1", "/\\evil.example", "/\nx"]
)
def test_next_never_leaves_the_portal(desk, manager, elsewhere):
    assert desk.post(DECIDE, manager.ask()["id"], decision="approve", next=elsewhere, follow=False).url == url("index")


def test_a_revision_shows_the_words_and_options_that_changed(desk, manager):
    first = manager.ask(body="Refund up to 50 euros.", options=["Today"])
    second = manager.ask(body="Refund up to 500 euros.", options=["Tomorrow"], supersedes=first["id"])

    page = desk.read(PAGE, second["id"])

    assert "<del> 50</del><ins> 500</ins>" in page
    assert "<del> Today</del><ins> Tomorrow</ins>" in page
    assert "newer draft" in desk.read(PAGE, first["id"])


def test_bulk_approval_takes_only_what_was_ticked(desk, manager):
    asked = [manager.ask() for _ in range(3)]
    manager.ask(subject="Needs a choice", options=["a", "b"])
    assert "Needs a choice" not in desk.read("messaging_confirmation_review_many")

    desk.post(MANY, chosen=[asked[0]["id"], asked[2]["id"]])

    assert [now(manager, one)["status"] for one in asked] == ["approved", "pending", "approved"]


def test_bulk_approval_of_a_stale_or_foreign_list_approves_nothing(desk, manager, editor):
    fine, withdrawn, foreign = manager.ask(), manager.ask(), editor.ask()
    manager.do(f"confirmations/{withdrawn['id']}/withdraw")

    assert "already withdrawn" in desk.post(MANY, chosen=[fine["id"], withdrawn["id"]]).text
    assert "that you can see" in desk.post(MANY, chosen=[fine["id"], foreign["id"]]).text

    assert (now(manager, fine)["status"], now(editor, foreign)["status"]) == ("pending", "pending")


@pytest.mark.sqlite
def test_a_draft_is_compared_with_the_last_one_that_a_person_decided(desk, owner, manager):
    draft = manager.ask(body="Spend $50")
    draft = manager.ask(body="Spend $100", supersedes=draft["id"])
    owner.decide(draft, "reject", feedback="Too dear")
    for body in ("Spend $9000", "Spend $9000."):
        draft = manager.ask(body=body, supersedes=draft["id"])

    for page in (desk.read(PAGE, draft["id"]), desk.read("index"), desk.read("messaging_confirmation_review_many")):
        assert "<del>100</del><ins>9000.</ins>" in page
        assert "Too dear" in page


@pytest.mark.sqlite
def test_none_of_these_and_an_answer_both_need_the_persons_words(desk, manager):
    choice, question = manager.ask(options=["Now", "Later"]), manager.ask(subject="Which colour?", needs="answer")
    assert "Which colour?" not in desk.read("messaging_confirmation_review_many")
    for asked, button, status in [(choice, "none", "rejected"), (question, "answer", "answered")]:
        assert f'name="decision" value="{button}"' in desk.post(DECIDE, asked["id"], decision=button).text
        desk.post(DECIDE, asked["id"], decision=button, option="0", feedback="Green")
        assert [now(manager, asked)[name] for name in ("status", "feedback", "option")] == [status, "Green", None]


def test_a_decision_that_is_sent_again_is_recorded_once(desk, manager):
    for terms in ("EU only.", "EU only.", "Everywhere."):
        desk.post("messaging_confirmation_record", project="shop", subject="Ship", body=terms, follow=False)
    assert [one["body"] for one in manager.list("confirmations")] == ["Everywhere.", "EU only."]
    assert len(manager.claim()) == 2
