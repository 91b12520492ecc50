import pytest

from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, read, take


@pytest.fixture
def approval(owner, manager):
    asked = manager.ask(subject="Raise prices?", body="Private reasoning", options=["5%", "10%"])
    return owner.decide(asked, "approve", option="5%", feedback="Not before March.")


def test_an_approval_goes_from_task_to_letter_to_task_and_still_shows_who_decided_what(
    outsider, manager, editor, approval
):
    intern, cites = outsider.add_role("blog/intern"), [approval["ref"]]
    news = outsider.add_project("news")
    refused(editor.post("letters", to="news", body="Go", cites=cites), 409, "not_ratified")

    create(manager, assignee="blog/editor", cites=cites)
    editor.send(to="news", cites=cites)
    passed_on = create(news, assignee="blog/intern", cites=cites)

    [cited] = take(intern)["cites"]
    for field in ("ref", "project", "subject", "decided_by", "decided_at", "option", "feedback"):
        assert cited[field] == approval[field]
    assert "Private reasoning" not in str(read(intern, passed_on))
    assert f"from news/main, cites {approval['ref']}" in intern.read("briefing")["text"]


def test_a_role_that_sees_only_the_card_is_not_shown_the_citation(manager, editor, approval):
    task = create(manager, cites=[approval["ref"]])
    assert "cites" not in read(editor, task)
    refused(editor.post("tasks", title="Raise ours too", cites=[approval["ref"]]), 409, "not_ratified")


def test_a_task_that_cites_anything_but_an_approval_is_neither_made_nor_changed(owner, outsider, manager, editor):
    pending, rejected, superseded, foreign = manager.ask(), manager.ask(), manager.ask(), editor.ask()
    owner.decide(rejected, "reject")
    manager.ask(supersedes=superseded["id"])
    outsider.decide(foreign, "approve")
    task = create(manager)

    for unfit in (pending, rejected, superseded, foreign):
        refused(manager.post("tasks", title="Go", cites=[unfit["ref"]]), 409, "not_ratified")
        refused(edit(manager, task, title="Go", cites=[unfit["ref"]]), 409, "not_ratified")
    assert [read(manager, one) for one in manager.list("tasks")] == [task]


def test_a_citation_opens_no_proposed_task_even_when_it_opened_another(owner, manager, writer):
    first = create(manager, escalation=True)
    approval = owner.decide(manager.ask(task=first["id"]), "approve")

    second = create(manager, escalation=True, cites=[approval["ref"]])

    assert [read(manager, task)["status"] for task in (first, second)] == ["open", "proposed"]
    refused(attempt_to(writer, "claim", second), 409, "not_ready")


def test_citations_are_part_of_the_wording_that_a_person_approves(owner, manager, approval):
    task = create(manager, escalation=True)
    cited = ok(edit(manager, task, cites=[approval["ref"]]))
    assert (cited["revision"], [one["ref"] for one in cited["cites"]]) == (2, [approval["ref"]])
    assert ok(edit(manager, task, cites=[approval["id"]])) == cited
    refused(attempt_to(owner, "approve", task, revision=1), 409, "stale_revision")

    act(owner, "approve", task, revision=2)

    refused(edit(manager, task, cites=[]), 403, "person_required")
    assert read(manager, task)["cites"] == cited["cites"]
    assert ok(edit(owner, task, cites=[]))["cites"] == []
