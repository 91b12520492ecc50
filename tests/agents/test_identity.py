import threading

from devtools.servers.portal import PATIENCE_SECONDS
from tests.agents.model import Call, Shell


def test_two_roles_in_a_folder_and_one_in_a_worktree_work_at_once_each_as_itself(office):
    roles = {name: office.connect(name) for name in ("lead", "worker", "fixer")}
    tasks = {name: office.add_task(f"Job of {name}", assignee=address) for name, address in roles.items()}
    places = {"lead": office.folder, "worker": office.folder, "fixer": office.add_worktree("fix")}
    holders = {}

    def all_have_claimed():
        holders.update({name: office.task(task)["holder"] for name, task in tasks.items()})
        office.pause("worker")

    together = threading.Barrier(len(roles), all_have_claimed, PATIENCE_SECONDS)

    def start(name):
        def script():
            [claimed] = (yield Call("claim_task", wait=0)).json["results"]
            together.wait()
            yield Shell(f"touch {name}.made")
            yield Call("complete_task", ref=claimed["ref"], summary=f"Done by {name}.")

        variables = {} if name == "lead" else {"PORTAL_ROLE": name}
        return office.program.start(places[name], script, shell=True, **variables)

    runs = {name: start(name) for name in roles}
    for run in runs.values():
        run.finish()

    assert holders == roles
    for name, task in tasks.items():
        assert office.summary_of(task) == f"Done by {name}."
    # The hooks are each role's own too: only the worker was stopped.
    assert {name for name, place in places.items() if (place / f"{name}.made").exists()} == {"lead", "fixer"}


def test_a_live_session_keeps_its_role_when_another_becomes_the_default(office):
    lead = office.connect("lead")
    line = office.admin.line_for(office.program.name, office.project, "worker").replace(" --beside", "")
    task, next_task = office.add_task("First"), office.add_task("Second")

    def first():
        yield Call("briefing")
        office.paste(line)
        office.pause("worker")
        yield Shell("touch lead.made")
        office.pause("worker", paused=False)
        yield Call("claim_task", ref=task["ref"])

    def second():
        yield Call("claim_task", ref=next_task["ref"])

    office.run(first, shell=True)
    office.run(second)

    assert (office.folder / "lead.made").exists()
    assert [office.task(one)["holder"] for one in (task, next_task)] == [lead, f"{office.project}/worker"]
