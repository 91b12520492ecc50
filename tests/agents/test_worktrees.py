"""A real program works in its task's worktree, with the settings that only the checkout has."""

import re
from pathlib import Path

from tests.agents.model import Call, Say, Write
from tests.agents.office import GIT
from tests.agents.overnight import play, runner, until


def test_a_program_edits_its_worktree_unasked_and_its_change_lands(office):
    office.type(f"{GIT} commit --quiet --allow-empty --message Begin")
    office.connect("dev")
    office.person("POST", f"/projects/{office.project}/roles", name="peer")
    peer = office.portal.client(office.portal.token(f"{office.project}/peer"))
    peer.post("/reservations", json={"paths": ["taken.py"], "reason": "Rewriting it"}).raise_for_status()
    task, own = office.add_task("Fix login", assignee=f"{office.project}/dev"), office.type("git status --porcelain")

    def script():
        folder = Path(re.search("You are in (.+), in a git worktree", conversation.opening)[1])
        yield Write(str(folder / "login.py"), "fixed")
        assert not (office.folder / "login.py").exists()
        if "Rewriting it" not in (yield Write(str(folder / "taken.py"), "mine")).text:
            assert "Rewriting it" in (yield Say("I may not.")).text  # Gemini CLI hears why only after its turn.
        completed = yield Call("complete_task", ref=task["ref"], summary="Fixed.")
        assert "login.py" in completed.json["git"]
        yield Say("Done.")

    conversation = play(office, "dev", script)
    with runner(office, "--worktrees", "--merge", "--check", "grep fixed login.py"):
        until(office, lambda: office.task(task)["status"] == "closed")
        until(office, lambda: len(office.type("git worktree list").splitlines()) == 1)

    assert office.type("git ls-files").split() == ["login.py"]
    assert (office.folder / "login.py").read_text().strip() == "fixed"
    assert office.type("git status --porcelain") == own
