from contextlib import ExitStack
from uuid import uuid4

from tests.agents.model import Call, Model, Say
from tests.agents.office import Office
from tests.agents.overnight import PUSH, Remote, agents_of, play, question, refused_push, runner, runs, until
from tests.agents.programs import ClaudeCode, Codex, Gemini

ROLES = {"lead": ClaudeCode, "builder": Codex, "writer": Gemini}


def test_a_team_of_three_programs_works_through_a_night(portal, admin, sign_in, tmp_path):
    with Model() as model, ExitStack() as stack:
        offices, project = {}, f"night-{uuid4().hex[:8]}"
        for role, program in ROLES.items():
            offices[role] = Office(
                portal, admin, program(model, tmp_path / role / "home"), tmp_path / role / "shop", project
            )
            offices[role].connect(role)
        office, remote, given = offices["lead"], Remote(offices["builder"]), {}

        def lead():
            for role in ("builder", "writer"):
                made = yield Call(
                    "create_task", title=f"Do the {role}'s part", assignee=f"{project}/{role}", review="none"
                )
                given[role] = made.json
            yield Say("Both parts are given out.")
            while office.task(given["builder"])["status"] != "closed":
                yield Say("The build is still to come.")
            yield Call("complete_task", ref=release["ref"], summary="2.0 is out.")
            yield Say("Good morning.")

        def held_by(role):
            return f"#{runs(office, role)[0]['task']}"

        def builder():
            yield from refused_push("Not yet")
            yield Say("I will wait.")
            yield PUSH
            yield Call("complete_task", ref=held_by("builder"), summary="Pushed.")
            yield Say("Done.")

        def writer():
            yield Call("complete_task", ref=held_by("writer"), summary="Written.")
            yield Say("Done.")

        def statuses(role):
            return [run["status"] for run in runs(office, role)]

        def nobody_works():
            return not office.person("GET", "/runs", project=project, status="running")["results"]

        for script in (lead, builder, writer):
            play(office, script.__name__, script)
            stack.enter_context(runner(offices[script.__name__], "--patience", "1"))
        release = office.add_task("Release 2.0", assignee=f"{project}/lead")

        # The writer's report starts the lead a second time, and then nothing can go on without the person.
        asleep = {"lead": ["waiting", "waiting"], "builder": ["waiting"], "writer": ["finished"]}
        until(office, lambda: len(statuses("lead")) == 2 and statuses("builder") and nobody_works())
        assert {role: statuses(role) for role in ROLES} == asleep
        assert PUSH.command in question(office)["body"]
        requests = len(model.log)
        page = sign_in(portal)
        assert ([agents_of(one) for one in offices.values()], remote.pushes) == ([[], [], []], 0)
        assert len(model.log) == requests

        card = page.locator("article", has_text=PUSH.command).filter(has_text=project)
        card.get_by_role("button", name="Allow once").click()
        until(office, lambda: office.task(release)["status"] == "closed" and nobody_works())

        assert (remote.pushes, remote.has_the_commit) == (1, True)
        summaries = [office.summary_of(task) for task in (given["builder"], given["writer"], release)]
        assert summaries == ["Pushed.", "Written.", "2.0 is out."]
        assert [statuses(role)[-1] for role in ROLES] == ["finished"] * 3
        assert [agents_of(one) for one in offices.values()] == [[], [], []]
