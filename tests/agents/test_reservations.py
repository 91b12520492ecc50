"""A real program meets a path that another role holds."""

import pytest

from tests.agents.model import Call, Shell, Write
from tests.agents.office import GIT
from tests.agents.programs import ClaudeCode

WHY = "Rewriting the login"
EDITING = {"claude-code": ["--permission-mode", "acceptEdits"], "gemini": ["--approval-mode", "auto_edit"]}


def reserve_as_another(office, *paths):
    office.person("POST", f"/projects/{office.project}/roles", name="peer")
    peer = office.portal.client(office.portal.token(f"{office.project}/peer"))
    return peer.post("/reservations", json={"paths": paths, "reason": WHY}).raise_for_status().json()


def test_an_edit_of_a_reserved_file_is_refused_until_it_is_released(office):
    office.connect("lead")
    held = reserve_as_another(office, "my src")
    taken, free = office.folder / "my src/вход.py", office.folder / "free.py"

    def script():
        yield Write(str(free), "free")
        refused = yield Write(str(taken), "early")
        assert WHY in refused.text
        assert held["holder"] in refused.text
        assert not taken.exists()
        yield Call("reserve", release=held["ref"])
        yield Write(str(taken), "late")

    office.run(script, shell=True, arguments=EDITING.get(office.program.name, ()))

    assert (free.read_text().strip(), taken.read_text().strip()) == ("free", "late")


@pytest.mark.parametrize("office", [ClaudeCode], indirect=True)
def test_in_another_worktree_both_an_edit_and_a_commit_of_a_reserved_file_are_refused(office):
    office.connect("lead")
    office.type("portal guard install")
    worktree = office.add_worktree("beside")
    reserve_as_another(office, "login.py")

    def script():
        edit = yield Write(str(worktree / "login.py"), "edited")
        assert WHY in edit.text
        yield Shell(f"touch free.py && git add free.py && {GIT} commit -m Free")
        commit = yield Shell(f"touch login.py && git add login.py && {GIT} commit -m Taken")
        assert WHY in commit.text

    office.program.run(worktree, script, shell=True, arguments=EDITING["claude-code"])

    assert office.type("git log --format=%s", worktree).split() == ["Free", "Begin"]
    assert (worktree / "login.py").read_text() == ""
