"""What a model is shown of a claim that is far too big for it."""

import pytest

from portal.client.mcp.fitting import RESULT_CHARS, fitted, weight
from tests.cast import ok
from tests.tasks.board import act, create, hand_in

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("letter", ["x", "字"])
def test_the_task_itself_a_persons_note_and_the_newest_note_are_cut_last(owner, manager, writer, letter):
    needs = [hand_in(writer, create(manager), summary=letter * 60_000)["id"] for _ in range(20)]
    task = create(manager, description=letter * 2_000, done_when=letter * 1_000, depends_on=needs)
    notes = [(manager, letter * 8_000)] * 20
    for author, text in [*notes, (owner, "Keep the old route"), *notes, (manager, "Half done")]:
        ok(author.post(f"tasks/{task['id']}/notes", text=text), 201)

    shown, text = fitted({"results": [act(writer, "claim", task)]}, "{field}")

    [claim] = shown["results"]
    assert weight(text) <= RESULT_CHARS
    assert (claim["description"], claim["done_when"]) == (task["description"], task["done_when"])
    assert all(words in text for words in ("Keep the old route", "Half done", "more; notes]", "; notes.40.text]"))
