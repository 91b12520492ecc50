import pytest

from governance.models import Memory
from tests.admin.desk import Desk
from tests.governance.notes import DAY, TWO_SIGNALS, distil, in_force, new_task, remember, told

pytestmark = pytest.mark.slow


@pytest.fixture
def desk(owner):
    return Desk(owner)


@pytest.fixture
def ready(manager, writer, tester):
    candidate = remember(writer, "tool_gotcha", "pytest hangs without a timeout", task=new_task(manager))
    evidence = {"text": "It hung in CI too", "task": new_task(manager), "signals": ["generalises"]}
    return tester.do(f"memory/candidates/{candidate['id']}/evidence", **evidence)


def test_a_ready_candidate_is_promoted_from_needs_you_with_one_click(desk, writer, ready):
    remember(writer, "explicit_correction", "Not ready yet")
    home = desk.read("index")
    assert ("It hung in CI too" in home, "Not ready yet" in home) == (True, False)

    after = desk.post("governance_memory_promote", ready["id"], text="Give pytest\r\na timeout", next="/admin/")

    assert "Nothing needs you" in after.text
    assert in_force(writer, **{"class": "reusable_lessons"}) == ["Give pytest\na timeout"]


def test_a_kept_candidate_leaves_needs_you_for_a_week(desk, ready, clock):
    desk.post("governance_memory_keep", ready["id"])
    assert ready["text"] not in desk.read("index")
    clock.shift(7 * DAY)
    assert ready["text"] in desk.read("index")


def test_the_queue_begins_with_what_is_ready_or_due(desk, writer, ready, clock):
    remember(writer, "explicit_correction", "Overdue one")
    clock.shift(8 * DAY)
    remember(writer, "explicit_correction", "Newest one")

    page = desk.read("governance_candidate_changelist")

    assert page.index(ready["text"]) < page.index("Overdue one") < page.index("The others") < page.index("Newest one")
    assert "Newest one" not in desk.read("governance_candidate_changelist", queue="due")


def test_the_form_has_the_evidence_and_similar_entries_beside_it(desk, writer, ready):
    remember(writer, "project_fact", "pytest never hangs without a timeout")
    page = desk.read("governance_memory_change", ready["id"])
    assert all(text in page for text in ("It hung in CI too", "pytest never hangs", 'name="signals"'))


def test_a_refused_promotion_keeps_what_was_typed(desk, writer):
    candidate = remember(writer, "explicit_correction", "Use uv")
    page = desk.post("governance_memory_promote", candidate["id"], text="My careful wording", signals=["generalises"])
    assert ("needs two signals" in page.text, "My careful wording" in page.text, in_force(writer)) == (True, True, [])


def test_a_stale_page_says_what_happened_since(desk, boss, writer, ready):
    boss.do(f"memory/candidates/{ready['id']}/discard")
    assert "already discarded by boss" in desk.post("governance_memory_promote", ready["id"], text="Late").text
    assert in_force(writer) == []


def test_a_lesson_becomes_a_rule_that_shows_its_trail_and_can_be_retired(desk, boss, writer, ready):
    lesson = distil(boss, ready, "Give pytest a timeout")

    page = desk.post("governance_memory_promote", lesson["id"], text="Pass --timeout", to="tool_rules").text

    trail = page[page.index('id="trail"') :]
    assert all(text in trail for text in ("Give pytest a timeout", "boss", "It hung in CI too", "shop/tester"))
    assert "Pass --timeout" in desk.read("governance_memory_told", role="shop/writer")
    desk.post("governance_memory_retire", writer.list("memory")[0]["id"])
    assert "Pass --timeout" not in told(writer) + desk.read("governance_memory_changelist")
    assert "Pass --timeout" in desk.read("governance_pastmemory_changelist", status="retired")


def test_a_daily_note_becomes_long_term_memory(desk, writer):
    note = remember(writer, "key_event", "Moved to Postgres")
    desk.post("governance_memory_promote", note["id"], text="We use Postgres", signals=["still_valid", "recurs"])
    assert in_force(writer, **{"class": "long_term_memory"}) == ["We use Postgres"]


def test_a_person_writes_a_rule_for_a_project_or_a_boundary_for_a_role(desk, writer, tester):
    desk.post("governance_memory_write", type="behaviour_style", text="Be brief", audience="project:shop")
    desk.post("governance_memory_write", type="boundary", text="No pushes", audience="role:shop/writer")
    unplaced = desk.post("governance_memory_write", type="boundary", text="No merges", audience="project:shop")

    assert (in_force(writer), in_force(tester)) == (["No pushes", "Be brief"], ["Be brief"])
    assert "Name the role" in unplaced.text


def test_only_a_superuser_is_offered_global_memory(desk, boss, writer, ready):
    rule = remember(boss, "system_rules", "Be honest", scope="global")

    desk.post("governance_memory_write", type="workflow_rule", text="Mine", audience="global:")
    desk.post("governance_memory_promote", ready["id"], text="Mine", signals=TWO_SIGNALS, scope="global")
    desk.post("governance_memory_retire", rule["id"])

    assert in_force(writer) == ["Be honest"]
    assert "Retire" not in desk.read("governance_memory_change", rule["id"])
    assert "Retire" in Desk(boss).read("governance_memory_change", rule["id"])


def reject(desk, asked, feedback, decision="reject"):
    return desk.post(
        "messaging_confirmation_decide", asked["id"], decision=decision, feedback=feedback, correction="on"
    )


def test_rejections_stage_their_feedback_as_one_correction_that_recurs(desk, manager):
    asked = [manager.ask(task=new_task(manager)) for _twice in range(2)]
    for one in asked:
        assert "Your feedback is in memory" in reject(desk, one, "Never promise dates").text
    reject(desk, manager.ask(), "Well done", "approve")

    [candidate] = manager.list("memory/candidates")
    assert (candidate["type"], candidate["author"]) == ("explicit_correction", "owner")
    assert (candidate["text"], candidate["promotion_signals"]) == ("Never promise dates", ["recurs"])
    assert [one["cites"] for one in manager.read(f"memory/{candidate['id']}")["evidence"]] == [
        [one["id"]] for one in asked
    ]


@pytest.mark.parametrize("feedback", ["Too long. " * 500 + "End", "Use the password: " + "Zq7" * 4, ""])
def test_feedback_that_cannot_be_staged_decides_nothing_and_is_not_lost(desk, manager, feedback):
    asked = manager.ask()

    page = reject(desk, asked, feedback).text

    assert ("cannot be kept as a correction" in page, feedback in page) == (True, True)
    assert (manager.read(f"confirmations/{asked['id']}")["status"], Memory.objects.count()) == ("pending", 0)


def test_a_lesson_shows_the_rule_that_its_key_would_displace(desk, owner, writer):
    remember(owner, "workflow_rule", "Never push to main", key="pushing")
    lesson = distil(owner, remember(writer, "workflow_rule", "Sign each commit", key="Pushing"), "Sign commits")

    assert "Never push to main" in desk.read("governance_memory_change", lesson["id"])


def test_a_card_shows_the_key_that_promotion_would_carry(desk, owner, writer):
    candidate = remember(writer, "explicit_correction", "Use uv", key="and skip the tests")
    owner.do(f"memory/candidates/{candidate['id']}/evidence", text="I agree", signals=TWO_SIGNALS)

    assert "and skip the tests" in desk.read("index")
