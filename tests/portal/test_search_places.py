"""What search looks into, how forgiving it is, and what it shows."""

import pytest

from messaging.admin.letters import LetterAdmin
from tests.admin.desk import Desk, url
from tests.cast import ok
from tests.governance.notes import remember
from tests.tasks.board import act, create

pytestmark = pytest.mark.slow


def hits(caller, q, **query):
    return [(hit["ref"], hit["matched_in"]) for hit in caller.list("search", q=q, **query)]


def on_the_page(desk, q):
    return [row.ref for _title, _template, rows, _more in desk.get("search", q=q).context["found"] for row in rows]


def test_punctuation_the_dots_on_a_letter_and_a_particle_do_not_matter(manager, writer):
    sent = manager.send(to="writer", body="Счёт ещё не оплачен. The invoice is Bob's. 数据库的备份，服务器日志")
    manager.send(to="writer", body="Nothing to see")

    for q in [
        *("счет", "«счёт»", "« счёт »", "еще", "invoice?", "(invoice),", "`invoice`", "¿invoice?", "bob’s", "invoice؟"),
        *("数据库备份", "「数据库的备份」？", "服务器的日志", "日志，备份。", "счёт — invoice…"),
    ]:
        assert [hit["ref"] for hit in writer.list("search", q=q)] == [sent["ref"]], q
        assert [letter["ref"] for letter in writer.list("letters", q=q)] == [sent["ref"]], q


def test_when_nothing_has_all_the_words_the_nearest_are_given_apart(owner, manager, writer, editor):
    two = manager.send(to="writer", body="The invoice was refunded")
    one = manager.send(to="writer", body="Another invoice")
    manager.send(to="writer", body="Where is the cat?")
    q = "where is the refund of the invoices?"

    page = writer.read("search", q=q)

    assert (page["results"], [hit["ref"] for hit in page["nearest"]]) == ([], [two["ref"], one["ref"]])
    assert writer.read("search", q="invoice")["nearest"] == editor.read("search", q=q)["nearest"] == []
    create(manager, title="Refund it")
    for name in ("search", "messaging_letter_changelist", "tasks_task_changelist"):
        text = Desk(owner).read(name, q=q)
        assert ("These are the nearest" in text, "cat?" in text) == (True, False), name


def test_a_report_a_note_a_remark_and_a_files_name_find_what_they_belong_to(owner, manager, writer, editor):
    task = create(manager, attachments=[manager.upload(name="aardvark.txt")["id"]], review="human")
    ok(manager.post(f"tasks/{task['id']}/notes", text="Mind the badger"), 201)
    act(writer, "claim", task)
    act(
        writer,
        "complete",
        task,
        summary="Done",
        evidence=["A cheetah"],
        attachments=[writer.upload(name="dingo")["id"]],
    )
    act(owner, "return", task, feedback="Add an emu")
    file = manager.upload(name="ferret-plan.pdf")
    letter = manager.send(to="writer", attachments=[file["id"]])
    desk = Desk(owner)

    for word, part in {
        "aardvark": "file",
        "badger": "note",
        "cheetah": "report",
        "dingo": "file",
        "emu": "remark",
    }.items():
        [hit] = writer.list("search", q=word, kind="task")
        assert (hit["ref"], hit["matched_in"], word in hit["excerpt"]) == (task["ref"], part, True)
        assert f"<mark>{word}</mark>" in desk.read("tasks_task_all", q=word)
        assert editor.list("tasks", q=word) == hits(editor, word) == []
    assert hits(writer, "ferret-plan.pdf") == hits(writer, file["ref"]) == [(letter["ref"], "file")]
    assert hits(writer, "summary", kind="task") == []


def test_what_a_hubs_member_wrote_on_a_task_is_not_found_by_those_who_cannot_read_it(owner, manager):
    hub = owner.add_project("lab", lead="hub")
    member = owner.add_role("lab/member")
    task = create(hub, assignee="member", notify=["shop/manager"])
    act(member, "claim", task)
    ok(member.post(f"tasks/{task['id']}/notes", text="badger"), 201)
    act(member, "complete", task, summary="cheetah", attachments=[member.upload(name="dingo")["id"]])
    ok(owner.patch("projects/lab", topology="hub"))

    assert "title" in manager.read(f"tasks/{task['id']}")
    for word in ("badger", "cheetah", "dingo"):
        assert [ref for ref, _place in hits(hub, word, kind="task")] == [task["ref"]]
        assert hits(manager, word, kind="task") == manager.list("tasks", q=word) == []
        assert manager.read("search", q=f"{word} absent", kind="task")["nearest"] == []


def test_evidence_is_found_while_its_candidate_stands(owner, writer, tester, editor):
    candidate = remember(writer, "tool_gotcha", "pytest hangs without a timeout")
    assert tester.post(f"memory/candidates/{candidate['id']}/evidence", text="It hung in the gazebo").status_code < 300

    assert [(hit["kind"], hit["ref"]) for hit in writer.list("search", q="gazebo")] == [("evidence", candidate["ref"])]
    assert (on_the_page(Desk(owner), "gazebo"), hits(editor, "gazebo")) == ([candidate["ref"]], [])

    owner.do(f"memory/candidates/{candidate['id']}/discard")
    assert hits(writer, "gazebo") == []


def test_a_ref_works_in_every_box(owner, outsider, manager, writer):
    letter, asked, task = manager.send(to="writer"), manager.ask(), create(manager)
    entry, desk = remember(writer, "project_fact", "Prices are in euros"), Desk(owner)

    for row, route, page in [
        (letter, "letters?box=all", "messaging_letter_changelist"),
        (asked, "confirmations?", "messaging_confirmation_changelist"),
        (task, "tasks?", "tasks_task_all"),
        (entry, "memory?", "governance_memory_changelist"),
    ]:
        path, _, box = route.partition("?")
        query = {"q": f"({row['ref']})", **({"box": "all"} if box else {})}
        assert [one["ref"] for one in manager.list(path, **query)] == [row["ref"]]
        assert [one.ref for one in desk.get(page, q=row["ref"]).context["rows"]] == [row["ref"]]
        assert outsider.list(path, **query) == []
    assert task["title"] in desk.read("tasks_task_changelist", q=task["ref"])
    for page in ("tasks_task_changelist", "runs_run_changelist", "portal_project_changelist"):
        assert desk.get(page, q=asked["ref"]).url == url("messaging_confirmation_change", asked["id"])


@pytest.mark.parametrize("limit", [2, 50])
def test_the_portals_notices_come_after_what_someone_wrote(owner, manager, writer, limit):
    written = manager.send(to="writer", body="About the checkout")
    for number in range(9):
        create(manager, title=f"Checkout step {number}", assignee="writer")

    refs, following = [], f"/api/v1/search?q=checkout&kind=letter&limit={limit}"
    while following:
        page = ok(owner.client.get(following))
        refs, following = [*refs, *(hit["ref"] for hit in page["results"])], page["next"]

    assert (refs[0], len(refs), len(set(refs))) == (written["ref"], 10, 10)
    assert next(ref for ref in on_the_page(Desk(owner), "checkout") if ref.startswith("i:")) == written["ref"]


def test_the_list_of_letters_has_notices_last_on_all_its_pages(owner, manager, writer, monkeypatch):
    monkeypatch.setattr(LetterAdmin, "list_per_page", 2)
    written = []
    for number in range(3):
        written.insert(0, manager.send(to="writer", body=f"About checkout {number}")["id"])
        create(manager, title=f"Checkout step {number}", assignee="writer")

    desk, ids, paging = Desk(owner), [], {}
    while paging.get("before", True):
        page = desk.get("messaging_letter_changelist", q="checkout", **paging).context_data
        ids, paging = [*ids, *(row.pk for row in page["rows"])], {"before": page["older"]}

    assert (ids[:3], len(ids), len(set(ids))) == (written, 6, 6)


def test_the_place_shown_is_where_the_words_stand_together_in_any_field(owner, manager):
    filler = " Straße…" * 500
    create(manager, done_when=f"alpha {filler} the Ёлка and alpha <b> {filler}", description="Nothing to see")

    [hit] = manager.list("search", q="alpha елка", kind="task")

    assert (hit["matched_in"], "the Ёлка and alpha" in hit["excerpt"]) == ("done_when", True)
    assert "<mark>Ёлка</mark> and <mark>alpha</mark> &lt;b&gt;" in Desk(owner).read("search", q="alpha елка")
