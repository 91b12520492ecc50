import pytest

pytestmark = pytest.mark.sqlite


def test_beside_keeps_the_default_and_says_how_to_start_each(shell, connect, project, team):
    connect("claude-code", token=team.lead)

    result = connect("claude-code", "--beside")

    assert [role["start"] for role in result["roles"]] == ["PORTAL_ROLE=lead claude", "PORTAL_ROLE=writer claude"]
    assert (result["displaced"], shell("whoami")["address"]) == (None, f"{project}/lead")
    shell.variables["PORTAL_ROLE"] = "writer"
    assert shell("whoami")["address"] == f"{project}/writer"


def test_a_second_connect_says_whom_it_displaced_and_keeps_them(portal, shell, connect, project, team):
    connect("codex", token=team.lead)

    screen = shell.in_terminal("connect", "codex", "--url", portal.url, "--token", team.writer)

    assert f"displaces {project}/lead" in screen
    assert "PORTAL_ROLE=lead codex" in screen
    assert shell("whoami")["address"] == f"{project}/writer"
    shell.variables["PORTAL_ROLE"] = "lead"
    assert shell("whoami")["address"] == f"{project}/lead"


def test_a_new_token_for_the_same_role_displaces_nobody(portal, connect, project):
    connect("codex")

    result = connect("codex", token=portal.token(f"{project}/writer"))

    assert (result["displaced"], len(result["roles"])) == (None, 1)


def test_two_lines_that_run_at_once_both_count(portal, shell, team):
    line = ["connect", "gemini", "--beside", "--url", portal.url, "--token"]
    for process in [shell.start(*line, token) for token in (team.lead, team.writer)]:
        process.communicate()

    assert len(shell("connect", "gemini")["roles"]) == 2
