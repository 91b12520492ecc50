import json
import shutil
from pathlib import Path

import pytest

from tests.agents.first_release import PORTAL
from tests.agents.model import Call
from tests.agents.programs import ClaudeCode


@pytest.mark.parametrize("office", [ClaudeCode], indirect=True)
def test_claude_code_finds_a_portal_that_is_off_the_path_from_a_worktree_with_no_step(office):
    variables = office.program.environment
    line = office.admin.line_for("claude-code", office.project, "lead")
    variables["PATH"] = ":".join(part for part in variables["PATH"].split(":") if not shutil.which("portal", path=part))
    office.type("git init --quiet")
    office.paste(PORTAL + line[line.index(" connect ") :])
    assert (office.printed["steps"], office.printed["in_a_worktree"]) == ([], None)
    assert not Path(office.folder, ".mcp.json").exists()

    def script():
        yield Call("ask_human", subject="Here?", body="From the worktree.", wait=0)

    office.program.run(office.add_worktree("fix"), script)

    [asked] = office.person("GET", "/confirmations", project=office.project)["results"]
    assert f"{office.project}/lead" in json.dumps(asked)
