import pytest

from tests.governance.notes import new_task, remember, told

pytestmark = pytest.mark.slow

BEARING = "Invoices are rounded to whole cents"


@pytest.mark.parametrize(
    ("older", "newer", "mode", "held"),
    [
        ("project_fact", "project_fact", "startup", True),
        ("project_fact", "stable_fact", "startup", False),
        ("key_event", "project_fact", "recovery", True),
        ("tool_rules", "tool_rules", "startup", True),
    ],
)
def test_what_bears_on_the_task_goes_in_before_what_is_merely_newer(owner, manager, writer, older, newer, mode, held):
    author = owner if older == "tool_rules" else writer
    remember(author, older, BEARING)
    for number in range(14):
        remember(author, newer, f"The logo of brand {number} is in the footer of the page")
    assert BEARING not in told(writer, budget=1200, mode=mode)

    task = new_task(owner, title="Fix the rounding of an invoice", project="shop")
    if held:
        writer.do(f"tasks/{task}/claim")
    briefing = writer.read("briefing", budget=1200, mode=mode)

    assert (briefing["text"].count(BEARING), "brand 13" in briefing["text"]) == (1, True)
    assert len(briefing["text"]) <= 1200
    shown = briefing["text"].count("The logo") + 1
    assert sum(one["left_out"] for one in briefing["sections"] if one["name"] != "contacts") == 15 - shown
