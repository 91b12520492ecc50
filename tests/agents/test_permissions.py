import json

import pytest

from tests.agents.model import Shell
from tests.agents.programs import ClaudeCode, Codex, Gemini


# Codex runs commands in any trusted folder, inside its sandbox.
@pytest.mark.parametrize("office", [ClaudeCode, Gemini], indirect=True)
def test_connecting_does_not_allow_the_shell(office):
    office.connect("lead")

    def script():
        yield Shell("touch made")

    assert office.run(script).heard
    assert not (office.folder / "made").exists()


@pytest.mark.parametrize("office", [Codex], indirect=True)
def test_the_command_in_codexs_sandbox_points_to_the_tools(office):
    office.connect("lead")

    def script():
        yield Shell("portal whoami")

    [heard] = office.run(script).heard
    assert "sandbox" in heard.result
    assert "MCP" in heard.result


@pytest.mark.parametrize("office", [Codex, Gemini], indirect=True)
def test_doctor_sees_the_trust_that_is_given_in_the_program_itself(office):
    program = office.program
    assert json.loads(office.type(office.admin.line_for(program.name, office.project, "lead")))["steps"]
    assert program.type("portal doctor", office.folder).returncode == 1

    program.trust(office.folder)
    program.trust_hooks(office.folder)

    assert f"{office.project}/lead" in office.type("portal doctor")
