def test_those_with_a_part_in_a_task_see_whom_the_board_told_but_not_the_text(manager, writer, editor, outsider):
    bystander = outsider.add_project("wiki")
    task = editor.post("tasks", title="Fix", project="shop").json()
    editor.send(to="shop/writer", subject=f"[event: closed] {task['ref']}", type="event", task=task["id"])
    [told] = manager.list("letters")

    [envelope] = editor.list("task-letters", task=task["ref"])

    assert envelope == {
        name: told[name] for name in ("id", "ref", "to", "subject", "task", "task_status", "created_at")
    }
    assert writer.list("task-letters", letter=told["ref"]) == [envelope]
    assert writer.list("task-letters", letter=told["id"] + 1) == []
    assert bystander.list("task-letters") == []


def test_a_member_of_a_hub_team_sees_only_its_own_envelopes(owner, manager, writer):
    owner.patch("projects/shop", topology="hub")
    task = manager.post("tasks", title="Fix", assignee="writer").json()
    writer.do(f"tasks/{task['id']}/claim")
    writer.do(f"tasks/{task['id']}/complete", summary="Fixed")

    assert [one["to"] for one in manager.list("task-letters")] == ["shop/manager", "shop/writer"]
    assert [one["to"] for one in writer.list("task-letters")] == ["shop/writer"]
