"""A move does little, and the short cuts that make it so change no answer."""

import pytest
from django.db.models.sql.compiler import SQLCompiler

from tests.tasks.board import act, create, hand_in, read, take

HANDOVER = {"notes", "notes_left_out", "hints", "inputs"}


@pytest.fixture
def compiled(monkeypatch):
    """The tables of the reads that the ORM has had to turn into SQL."""
    tables, as_sql = [], SQLCompiler.as_sql

    def note(compiler, *args, **kwargs):
        if not compiler.query.subquery:
            tables.append(compiler.query.model._meta.db_table)
        return as_sql(compiler, *args, **kwargs)

    monkeypatch.setattr(SQLCompiler, "as_sql", note)
    return tables


@pytest.mark.parametrize("review", ["none", "commissioner"])
def test_a_plain_tasks_moves_build_no_read_anew(manager, writer, compiled, review):
    def whole_task():
        task = create(manager, assignee="writer", review=review)
        take(writer, finish_notices=True)
        act(writer, "complete", task, summary="Done")

    whole_task()
    compiled.clear()
    whole_task()

    assert compiled == []
    writer.list("tasks")
    assert "tasks_task" in compiled


def test_one_task_is_shown_as_the_list_shows_it_to_every_kind_of_reader(boss, owner, outsider, hub, writer, editor):
    first = create(hub, assignee="writer", review="commissioner")
    hand_in(writer, first)
    act(hub, "return", first, feedback="Again, please")
    hand_in(writer, first)
    plan = create(editor, project="shop", notify=["blog/editor", "human"], depends_on=[first["id"]])
    hand_in(hub, create(hub, parent=plan["id"], review="human"))
    create(editor)

    seen = []
    for reader in (boss, owner, outsider, hub, writer, editor):
        listed = reader.list("tasks")
        seen.append(sum("title" in task for task in listed))
        for task in listed:
            assert {name: value for name, value in read(reader, task).items() if name not in HANDOVER} == task
        hidden = {one["id"] for one in boss.list("tasks")} - {task["id"] for task in listed}
        assert {reader.get(f"tasks/{pk}").status_code for pk in hidden} <= {404}
    assert seen == [4, 3, 2, 3, 1, 2]
