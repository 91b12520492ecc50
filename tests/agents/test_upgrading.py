from tests.agents import first_release
from tests.agents.model import Call, Shell


def test_a_folder_of_the_first_release_works_untouched_and_a_new_connect_doubles_nothing(office):
    program, portal = office.program, office.portal
    portal.project(office.project, "lead")
    first_release.connect(program.name, office.folder, program.home, portal.url, portal.token(f"{office.project}/lead"))
    program.trust(office.folder)

    def work():
        [task] = (yield Call("claim_task", wait=0)).json["results"]
        yield Call("complete_task", ref=task["ref"], summary="Done.")

    before = office.add_task("Before the upgrade")
    office.run(work, arguments=first_release.ALLOWING[program.name])
    assert office.task(before)["status"] == "closed"

    office.paste(f"portal connect {program.name}")

    def work_until_paused():
        yield from work()
        office.pause("lead")
        yield Shell("touch made")

    after = office.add_task("After the upgrade")
    conversation = office.run(work_until_paused, shell=True)
    assert office.task(after)["status"] == "closed"
    assert not (office.folder / "made").exists()
    heading = portal.client(portal.token(f"{office.project}/lead")).get("/briefing").json()["text"].splitlines()[0]
    assert conversation.opening.count(heading) == 1
