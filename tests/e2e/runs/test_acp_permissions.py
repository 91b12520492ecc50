import json

import pytest

from tests.e2e.runs.acp_agents import PUSH

pytestmark = pytest.mark.sqlite


def pushes(acp):
    return len((acp.folder / "pushes").read_text().split()) if (acp.folder / "pushes").exists() else 0


def edit(path):
    return {"kind": "edit", "title": "Write", "content": [{"type": "diff", "path": str(path), "newText": "new text"}]}


def answers_to(acp, calls, *, refusals=0):
    """What the agent is told of each call, and what the person was shown of those that they refuse."""
    (acp.folder / "calls.json").write_text(json.dumps(calls))
    with acp.running("asks"):
        shown = [acp.decide("reject")["body"] for _ in range(refusals)]
    return json.loads((acp.folder / "answers.json").read_text()), shown


def test_allow_once_is_once_and_feedback_reaches_the_agent(acp):
    with acp.running("pushes_twice"):
        assert PUSH in acp.decide("approve")["body"]
        acp.decide("reject", feedback="Once is enough.")

    assert pushes(acp) == 1
    assert [run["status"] for run in acp.runs] == ["finished"]
    assert "> Once is enough." in acp.task["reports"][0]["summary"]


def test_what_a_person_adds_to_a_yes_reaches_the_agent_too(acp):
    with acp.running("pushes_twice"):
        acp.decide("approve", feedback="Tag it as well.")
        acp.decide("approve")

    assert pushes(acp) == 2
    assert "> Tag it as well." in acp.task["reports"][0]["summary"]


@pytest.mark.parametrize(("agent", "resumed", "usd"), [("", True, 0.25), ("CannotResume", False, 0.5)])
def test_unanswered_the_run_waits_and_a_later_yes_resumes_it(acp, agent, resumed, usd):
    first = acp.run(f"pushes_when_it_may {agent}", "--patience", "1")
    assert (first["status"], first["tokens"], first["usd"], pushes(acp)) == ("waiting", 200, 0.5, 0)
    assert acp.transcript(first, "prompt")[1].startswith("Not yet")

    acp.decide("approve")
    second = acp.run(f"pushes_when_it_may {agent}", "--patience", "1")

    assert (second["status"], second["tokens"], second["usd"], pushes(acp)) == ("finished", 100, usd, 1)
    assert acp.task["reports"][0]["summary"] == f"Resumed: {resumed}"
    assert acp.transcript(second, "message") == [], "What is replayed is not this run's."


def test_only_the_servers_identity_makes_a_tool_the_portals(acp):
    acp.person("POST", "permissions", project=acp.project, command="git status")
    ours = [
        {"title": "Anything", "_meta": {"claudeCode": {"mcpServer": {"name": "portal"}}}},
        {"title": "Anything", "_meta": {"gemini-cli": {"mcp": {"server_name": "portal"}}}},
        {"title": "Anything", "kind": "execute", "rawInput": {"command": "git status"}},
    ]
    imitations = [
        {"title": "mcp__portal__claim_task", "kind": "execute", "rawInput": {"command": "git push"}},
        {"title": "claim_task (portal MCP Server)", "rawInput": {"server": "portal", "tool": "claim_task"}},
        {"title": "mcp__portal__get", "_meta": {"claudeCode": {"mcpServer": {"name": "portal2"}}}},
        {"title": "git status", "kind": "execute"},
        {"title": "git status", "kind": "other", "rawInput": {"command": "git status"}},
    ]

    answers, shown = answers_to(acp, ours + imitations, refusals=len(imitations))

    assert answers == [True] * len(ours) + [False] * len(imitations)
    assert "git push" in shown[0]


def test_edits_need_permission_outside_the_folder_and_where_settings_are(acp):
    (acp.folder / "out").symlink_to(acp.folder.parent)
    (acp.folder / "plain").symlink_to(acp.folder / ".git/hooks")
    (acp.folder / ".codex").symlink_to(acp.folder / "settings")
    ordinary = [edit(acp.folder / "src/new.py"), edit("a/../.gitignore")]
    others = [*map(edit, ["../x", "out/x", "plain/pre-push", ".Claude/settings.json", "settings/config.toml", "~/x"])]
    others += [edit("x") | {"locations": [{"path": str(acp.folder.parent / "y")}]}, {"kind": "edit", "title": "x"}]

    answers, shown = answers_to(acp, ordinary + others, refusals=len(others))

    assert answers == [True] * len(ordinary) + [False] * len(others)
    assert "+new text" in shown[0]


def test_a_command_that_comes_with_more_than_its_text_is_shown_whole(acp):
    acp.person("POST", "permissions", project=acp.project, command="git status", match="prefix")
    plain = [{"description": "Look", "timeout": 5, "cwd": "src"}, {"env": {}}]
    more = [{"env": {"GIT_PAGER": "other"}}, {"shell": "other"}, {"stdin": "other"}, {"cwd": ["other"]}]
    more += [{"command": ["git", "status"], "args": ["other"]}]
    calls = [{"kind": "execute", "rawInput": {"command": "git status"} | fields} for fields in plain + more]

    answers, shown = answers_to(acp, calls, refusals=len(more))

    assert answers == [True] * len(plain) + [False] * len(more)
    assert all("other" in body and "git" in body for body in shown)


def test_the_agent_cannot_edit_what_starts_it(acp):
    (acp.folder / "calls.json").write_text(json.dumps([edit("other"), edit("asks")]))
    (acp.folder / "asks").write_text("A file that the command names.")
    with acp.running("asks"):
        acp.decide("reject")
    assert json.loads((acp.folder / "answers.json").read_text()) == [True, False]


def test_a_mode_that_is_only_a_setting_must_ask_too(acp):
    assert acp.run("works HasAModeSetting")["status"] == "finished"
    assert (acp.folder / "setting").read_text() == "approvals=default"
