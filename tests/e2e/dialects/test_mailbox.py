import json
import re
import subprocess
import sys
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner

from devtools.servers.portal import eventually
from portal.client.cli import main
from tests.e2e.clients import dead_port

pytestmark = pytest.mark.sqlite

MESSAGE = {"id", "from", "to", "type", "subject", "content", "timestamp", "status", "processing_since"}


class Team:
    """One shell with a whole team's tokens. Commands run in this process, against a real portal."""

    def __init__(self, portal, project, *roles, **settings):
        portal.project(project, *roles, **settings)
        self.portal, self.project = portal, project
        self.tokens = {role: portal.token(f"{project}/{role}") for role in roles}
        self.env = {"PORTAL_URL": portal.url, "PORTAL_TOKEN": None}
        self.env |= {f"PORTAL_TOKEN_{role.upper().replace('-', '_')}": token for role, token in self.tokens.items()}

    def run(self, *words, status=0):
        result = CliRunner().invoke(main, ["mailbox", *words], env=self.env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if result.stdout else result.stderr

    def send(self, sender, to, content="Hello", type="note", subject="Work", status=0):
        words = ["--from", sender, "--to", to, "--type", type, "--subject", subject, "--content", content]
        answer = self.run("send", *words, status=status)
        return answer if status else answer["data"]

    def read(self, role):
        return self.run("read", "--role", role)["data"]["messages"]

    def done(self, role, msg_id):
        return self.run("done", "--role", role, "--msg-id", msg_id)

    def check(self, type="needs_confirm"):
        return self.run("check-human", "--type", type)["data"]

    def api(self, role):
        return self.portal.client(self.tokens[role])

    def decide(self, decision, **fields):
        [pending] = self.portal.person.get(
            "/confirmations", params={"project": self.project, "status": "pending"}
        ).json()["results"]
        self.portal.person.post(
            f"/confirmations/{pending['id']}/decide", json={"decision": decision, **fields}
        ).raise_for_status()


@pytest.fixture
def team(portal, project):
    return Team(portal, project, "manager", "rd", "qa-lead")


def test_an_old_prompts_whole_workflow_runs_through_the_shim(team, tmp_path):
    shim = team.run("shim", str(tmp_path))["data"]["path"]

    def cli(*words):
        command = [sys.executable, shim, *words, "--mailboxes-dir", "/mnt/shared/mailboxes"]
        env = {name: value for name, value in team.env.items() if value}
        finished = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert (finished.returncode, finished.stderr) == (0, "")
        return json.loads(finished.stdout)

    def send(to, type, content):
        answer = cli("send", "--from", "manager", "--to", to, "--type", type, "--subject", "登录", "--content", content)
        assert answer == {"errcode": 0, "data": {"msg_id": answer["data"]["msg_id"]}}
        assert re.fullmatch("msg-[0-9a-f]{8}", answer["data"]["msg_id"])
        return answer["data"]["msg_id"]

    assigned = send("rd", "task_assign", "- 修复登录\n- add a test")
    [message] = cli("read", "--role", "rd")["data"]["messages"]
    assert set(message) == MESSAGE | {"authority", "task_status"}
    assert message == message | {"id": assigned, "from": "manager", "to": "rd", "type": "task_assign"}
    assert message == message | {"content": "- 修复登录\n- add a test", "status": "in_progress", "authority": "peer"}
    assert message["processing_since"] > message["timestamp"]

    # The agent dies here, and its successor finds the message taken.
    assert cli("read", "--role", "rd") == {"errcode": 0, "data": {"messages": []}}
    assert cli("reset-stale", "--role", "rd") == {"errcode": 0, "data": {"reset_count": 0}}
    assert cli("reset-stale", "--role", "rd", "--timeout-minutes", "0") == {"errcode": 0, "data": {"reset_count": 1}}
    assert [again["id"] for again in cli("read", "--role", "rd")["data"]["messages"]] == [assigned]
    assert cli("done", "--role", "rd", "--msg-id", assigned) == {"errcode": 0, "errmsg": "success"}
    assert team.api("rd").get("/letters").json()["results"][0]["status"] == "done"

    first = send("human", "needs_confirm", "Draft 1")
    team.decide("reject", feedback="Too long")
    rejected = cli("check-human", "--type", "needs_confirm")["data"]
    assert "rejected" in rejected.pop("reason")
    assert rejected == {"confirmed": False, "rejected": True, "msg_id": first, "human_feedback": "Too long"}

    second = send("human", "needs_confirm", "Draft 2")
    team.decide("approve", feedback="Good")
    approved = {"confirmed": True, "msg_id": second, "human_feedback": "Good"}
    assert cli("check-human", "--type", "needs_confirm") == {"errcode": 0, "data": approved}


def test_the_shim_keeps_the_script_that_it_replaces_and_passes_on_the_exit_status(team, tmp_path):
    script = tmp_path / "mailbox_cli.py"
    script.write_text("print('the old tool')\n")

    team.run("shim", str(script))
    assert "previous" not in team.run("shim", str(script))["data"]

    assert sorted(path.name for path in tmp_path.iterdir()) == ["mailbox_cli.py", "mailbox_cli.py.orig"]
    assert (tmp_path / "mailbox_cli.py.orig").read_text() == "print('the old tool')\n"
    assert subprocess.run([sys.executable, script, "read"], capture_output=True, cwd=tmp_path).returncode == 2


@pytest.mark.parametrize("content", ["-rf", "--help", "--role", "--", "a=b", " \x1b[2J `x` $(y)\r\n"])
def test_content_arrives_as_it_was_typed_in_either_spelling(team, content):
    team.send("manager", "rd", content)
    team.run(
        "--mailboxes-dir=x", "send", "--from=Manager", "--to=RD", "--type=a", "--subject=-s", f"--content={content}"
    )

    assert [message["content"] for message in team.read("rd")] == [content, content]


def test_a_message_with_only_a_subject_is_sent(team):
    team.send("manager", "rd", "", subject="Ping")

    assert [(message["subject"], message["content"]) for message in team.read("rd")] == [("Ping", "Ping")]


def test_read_takes_all_that_is_unread_oldest_first_for_a_day(team):
    manager = team.api("manager")
    for number in range(105):
        manager.post("/letters", json={"to": "rd", "body": str(number)})

    assert [message["content"] for message in team.read("rd")] == [str(number) for number in range(105)]
    letter = team.api("rd").get("/letters").json()["results"][0]
    lease = datetime.fromisoformat(letter["lease_expires_at"]) - datetime.fromisoformat(letter["claimed_at"])
    assert lease == timedelta(hours=24)


def test_a_token_cannot_act_as_another_role(team):
    sent = team.send("manager", "qa-lead")
    team.env = {"PORTAL_URL": team.portal.url, "PORTAL_TOKEN": team.tokens["rd"]}

    assert "PORTAL_TOKEN_MANAGER" in team.send("manager", "qa-lead", status=1)["errmsg"]
    assert "PORTAL_TOKEN_QA_LEAD" in team.run("read", "--role", "qa-lead", status=1)["errmsg"]
    assert team.run("reset-stale", "--role", "qa-lead", status=1)["errcode"] == 1
    assert team.done("qa-lead", sent["msg_id"])["errcode"] == 1
    assert team.send("rd", "manager")["msg_id"]
    assert team.api("qa-lead").get("/me").json()["unread"] == 1


def test_a_failed_done_says_so_and_exits_0(team):
    others = team.send("manager", "qa-lead")["msg_id"]
    request = team.send("manager", "human")["msg_id"]

    for msg_id in (others, request, "msg-7fffffff", "msg-00000000", "../me"):
        answer = team.done("manager", msg_id)
        assert answer["errcode"] == 1
        assert msg_id in answer["errmsg"]
    assert [team.done("qa-lead", others)["errcode"] for _ in range(2)] == [0, 0]


def test_a_misspelt_role_is_refused_with_the_right_one(team):
    assert f"{team.project}/manager" in team.send("rd", "manger", status=1)["errmsg"]


def test_a_role_wins_over_a_project_of_its_name_and_other_projects_keep_their_address(portal, project):
    other = f"{project}-b"
    team = Team(portal, project, "manager", other)
    [stranger] = portal.team(other, "lead")
    stranger.post("/letters", json={"to": project, "body": "Hello"})

    team.send("manager", other, "For the role")
    [message] = team.read("manager")
    team.send("manager", message["from"], "For the project")

    assert [message["content"] for message in team.read(other)] == ["For the role"]
    assert [letter["body"] for letter in stranger.get("/letters").json()["results"]] == ["For the project"]


def test_manager_means_the_lead_whatever_its_name(portal, project):
    team = Team(portal, project, "boss", "rd")

    team.send("rd", "manager", "Ready")
    asked = team.send("manager", "human", type="needs_confirm")

    assert [message["content"] for message in team.read("manager")] == ["Ready"]
    assert team.check()["msg_id"] == asked["msg_id"]


@pytest.mark.parametrize("contact", ["lead", "any"])
def test_only_the_lead_sends_to_human(portal, project, contact):
    team = Team(portal, project, "manager", "rd", human_contact=contact)

    answer = team.send("rd", "human", status=1)

    assert answer["errcode"] == 1
    assert "manager" in answer["errmsg"]
    assert team.api("manager").get("/confirmations").json()["results"] == []


def test_check_human_says_why_there_is_no_approval_and_an_old_one_answers_nothing(team):
    manager = team.api("manager")
    assert set(team.check()) == {"confirmed", "reason"}
    team.send("manager", "human", type="needs_confirm")
    team.decide("approve")
    assert team.check("sop_confirm")["confirmed"] is False

    again = team.send("manager", "human", type="needs_confirm")
    pending = team.check()
    manager.post(f"/confirmations/{manager.get('/confirmations').json()['results'][0]['id']}/withdraw")
    withdrawn = team.check()
    manager.post("/confirmations", json={"subject": "Soon?", "body": "Soon?", "expires_in": 1})
    expired = eventually(lambda: "pending" not in (data := team.check())["reason"] and data)

    assert pending["msg_id"] == withdrawn["msg_id"] == again["msg_id"]
    for word, data in {"pending": pending, "withdrawn": withdrawn, "expired": expired}.items():
        assert set(data) == {"confirmed", "msg_id", "reason"}
        assert data["confirmed"] is False
        assert word in data["reason"]


def test_another_roles_approval_is_not_the_leads(portal, project):
    team = Team(portal, project, "manager", "rd", human_contact="any")
    team.send("manager", "human", type="needs_confirm")
    team.decide("reject")
    team.api("rd").post("/confirmations", json={"subject": "Lunch?", "body": "Lunch?"})
    team.decide("approve")

    assert team.check()["rejected"] is True


def import_request(team, type, timestamp="2025-01-05T10:00:00Z", **answer):
    request = {"id": type, "from": "manager", "type": type, "subject": "Old", "timestamp": timestamp, **answer}
    form, files = {"kind": "mailboxes", "project": team.project}, {"file": ("human.json", json.dumps([request]))}
    team.portal.person.post("/imports", data=form, files=files).raise_for_status()


def test_an_imported_approval_confirms_nothing_and_never_hides_a_later_request(team):
    later = team.send("manager", "human", type="sop_confirm")
    import_request(team, "sop_confirm", read=True)
    import_request(team, "needs_confirm", "2150-01-01T00:00:00Z", read=True, human_feedback="Fine")

    approval = team.check()
    assert (approval["confirmed"], approval["human_feedback"], approval["imported"]) == (False, "Fine", True)
    assert "Send the request again" in approval["reason"]
    assert team.check("sop_confirm") | {"reason": ""} == {"confirmed": False, "msg_id": later["msg_id"], "reason": ""}
    assert team.send("manager", "human", type="needs_confirm")["msg_id"] == team.check()["msg_id"]


def test_approving_an_old_imported_request_does_not_approve_a_later_one(team):
    later = team.send("manager", "human", type="needs_confirm")
    import_request(team, "needs_confirm")
    old = team.api("manager").get("/confirmations").json()["results"][0]

    team.portal.person.post(f"/confirmations/{old['id']}/decide", json={"decision": "approve"}).raise_for_status()

    assert (team.check()["confirmed"], team.check()["msg_id"]) == (False, later["msg_id"])


def test_a_portal_that_is_down_is_a_refusal_in_the_same_envelope(team):
    with dead_port() as url:
        team.env["PORTAL_URL"] = url

        assert "portal up" in team.run("read", "--role", "rd", status=1)["errmsg"]
        assert team.done("rd", "msg-00000001")["errcode"] == 1


def one_round(team, assignment):
    """What each of the two sends was told."""
    assigned = team.send("manager", "rd", assignment, type="task_assign")
    if not (taken := team.read("rd")):
        return [assigned]
    reported = team.send("rd", "manager", "Done", type="task_done")
    team.done("rd", taken[0]["id"])
    for report in team.read("manager"):
        team.done("manager", report["id"])
    return [assigned, reported]


def test_a_manager_with_200_real_tasks_is_never_stopped(team):
    for number in range(200):
        assert [set(told) for told in one_round(team, f"Fix bug {number}")] == [{"msg_id"}] * 2

    assert team.api("manager").get("/letters", params={"box": "all", "status": "held"}).json()["results"] == []


def test_a_manager_that_gives_the_same_task_round_after_round_is_stopped_and_told(team):
    *delivered, held = [told for _ in range(11) for told in one_round(team, "Fix the bug")]

    assert [set(told) for told in delivered] == [{"msg_id"}] * 20
    assert held["status"] == "held"
    assert "Do not send it again" in held["note"]
    assert team.read("rd") == []


def test_an_approval_does_not_answer_the_same_question_asked_again(team):
    team.send("manager", "human", type="needs_confirm")
    team.decide("approve")
    assert team.check()["confirmed"]

    again = team.send("manager", "human", type="needs_confirm")

    assert (team.check()["confirmed"], team.check()["msg_id"]) == (False, again["msg_id"])
