"""Who can see a run."""

from tests.cast import ok, refused
from tests.runs.permissions import at_work, may


def test_a_hubs_member_sees_only_its_own_runs_and_another_project_none(owner, manager, writer, tester, editor):
    ok(owner.patch("projects/shop", topology="hub"))
    own, other = at_work(owner, writer), at_work(owner, tester)
    asked = may(other)["confirmation"]

    assert {run["id"] for run in manager.list("runs")} == {own.id, other.id}
    for caller, seen in ((writer, [own.id]), (own.agent, [own.id]), (editor, [])):
        assert [run["id"] for run in caller.list("runs")] == seen
        assert caller.list("runs", task=other.task) == []
        refused(caller.get(f"runs/{other.id}"), 404, "not_found")
        refused(caller.post(f"runs/{other.id}/heartbeat"), 404, "not_found")
        refused(caller.get(f"confirmations/{asked}"), 404, "not_found")
