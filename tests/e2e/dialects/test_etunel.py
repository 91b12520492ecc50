import re
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from tests.e2e.clients import mcp_agent

pytestmark = [pytest.mark.anyio, pytest.mark.sqlite]


class RoleSession:
    """One role's session. `await session.send_to_hub(...)` calls `etunel_send_to_hub`."""

    def __init__(self, agent, api, folder):
        self.agent, self.api, self.folder = agent, api, folder

    def __getattr__(self, tool):
        return lambda **arguments: self.agent.call(f"etunel_{tool}", **arguments)

    def refused(self, tool, **arguments):
        return self.agent.refused(f"etunel_{tool}", **arguments)

    def receive(self, **arguments):
        return self.receive_message(wait=0, **arguments)

    def give(self, text="Fix the login", role="coder", **arguments):
        return self.send_to_role(role=role, kind="task", text=text, **arguments)

    def status(self, message):
        return self.api.get(f"/letters/{message['message_id']}").json()["status"]

    def task(self, message):
        return self.api.get(f"/tasks/{message['task'][1:]}").json()


@pytest.fixture
async def join(portal, project, tmp_path):
    portal.project(project, "hub", "coder", "analyst", topology="hub")
    async with AsyncExitStack() as stack:

        async def connect(role, transport="http"):
            token, folder = portal.token(f"{project}/{role}"), tmp_path / role
            folder.mkdir(exist_ok=True)
            agent = await stack.enter_async_context(
                mcp_agent(portal, token, transport, folder=folder, dialect="etunel")
            )
            return RoleSession(agent, portal.client(token), folder)

        yield connect


async def test_a_task_with_a_file_goes_through_question_relay_block_and_review(join):
    hub, coder, analyst = await join("hub", "stdio"), await join("coder", "stdio"), await join("analyst")
    (hub.folder / "规格.md").write_text("Log in by phone")

    given = await hub.give("Fix the login\n\nSee the file.", attachment_paths=["规格.md"])
    task = await coder.receive()
    assert task == task | {"message_id": given["message_id"], "kind": "task", "from": "hub", "authority": "peer"}
    assert (task["text"], task["task_status"]) == ("Fix the login\n\nSee the file.", "in_progress")
    saved = Path(task["attachments"][0]["path"])
    assert (saved.name, saved.read_text(), saved.is_relative_to(coder.folder)) == ("规格.md", "Log in by phone", True)

    asked = await coder.send_to_hub(text="Which countries?")
    question = await hub.receive()
    assert (question["from"], question["text"]) == ("coder", "Which countries?")
    await hub.give("Find the countries", role="analyst", correlation_id=question["correlation_id"])
    await analyst.complete_task(message_id=(await analyst.receive())["message_id"], text="China only")
    finding = await hub.receive()
    await hub.complete_coordination(message_id=finding["message_id"])
    assert (hub.status(question), hub.status(finding)) == ("in_progress", "done")
    assert hub.task(finding)["status"] == "submitted"

    await hub.send_to_role(role="coder", kind="reply", text=finding["text"], correlation_id=question["correlation_id"])
    reply = await coder.receive()
    assert (reply["kind"], reply["text"], reply["correlation_id"]) == ("reply", "China only", asked["correlation_id"])
    assert (hub.status(question), hub.task(task)["status"]) == ("done", "in_progress")

    await coder.report_blocked(message_id=task["message_id"], text="No SMS account", tried="The sandbox")
    blocked = await hub.receive()
    assert blocked == blocked | {"kind": "blocked", "from": "coder", "text": "No SMS account", "task_status": "blocked"}
    assert blocked["report"] == {"tried": "The sandbox"}
    assert "etunel_review_task" in blocked["note"]
    await hub.review_task(message_id=blocked["message_id"], action="unblock", text="Use the test account")
    again = await coder.receive()
    assert (again["kind"], again["task_status"]) == ("task", "in_progress")
    assert again["text"].startswith(task["text"])
    assert again["text"].endswith("Use the test account")

    (coder.folder / "login.patch").write_bytes(b"\0\xff patch")
    handing_in = {"text": "Fixed", "attachment_paths": ["login.patch"], "evidence": ["12 tests"], "version": "v2"}
    for _ in range(2):
        assert (await coder.complete_task(message_id=task["message_id"], **handing_in))["task_status"] == "submitted"
    report = await hub.receive()
    assert (report["kind"], report["report"]) == ("completed", {"evidence": ["12 tests"], "version": "v2"})
    assert Path(report["attachments"][0]["path"]).read_bytes() == b"\0\xff patch"
    assert (await hub.review_task(message_id=report["message_id"], action="accept"))["task_status"] == "closed"

    closed = await coder.receive()
    assert (closed["kind"], closed["authority"], closed["task_status"]) == ("status", "system", "closed")
    for session in (hub, coder):
        nothing = await session.receive()
        assert (nothing["message_id"], nothing["unfinished"]) == (None, [])


async def test_the_hub_and_its_members_have_different_tools(join, portal, project):
    portal.person.patch(f"/projects/{project}/roles/coder", json={"display_name": "程序员"})
    hub, coder = await join("hub"), await join("coder")

    hubs = {"list_roles", "send_to_role", "complete_coordination", "review_task", "receive_message"}
    members = {"send_to_hub", "complete_task", "report_blocked", "receive_message"}
    assert set(await hub.agent.tools()) == {f"etunel_{name}" for name in hubs}
    assert set(await coder.agent.tools()) == {f"etunel_{name}" for name in members}
    assert (await coder.refused("send_to_role", role="analyst", kind="status", text="Hi"))["code"] == "unknown_tool"
    assert (await hub.refused("complete_task", message_id="i:1", text="Done"))["code"] == "unknown_tool"
    roles = {one["role"]: (one["display_name"], one["presence"]) for one in (await hub.list_roles())["roles"]}
    assert roles == {"hub": ("hub", "online"), "coder": ("程序员", "online"), "analyst": ("analyst", "offline")}


async def test_a_restarted_member_finds_its_task_and_hands_it_in_by_the_old_id(join):
    hub, coder = await join("hub"), await join("coder")
    first, retried = await hub.give(), await hub.give()
    task = await coder.receive()

    restarted = await join("coder")
    assert (await restarted.receive())["unfinished"] == [first["message_id"]] == [retried["message_id"]]
    assert await restarted.receive(message_id=task["message_id"]) == task
    await restarted.complete_task(message_id=task["message_id"], text="Fixed")

    assert (hub.task(task)["status"], hub.task(task)["attempt"], coder.status(task)) == ("submitted", 1, "done")


async def test_a_task_that_was_never_received_is_claimed_as_it_is_reported(join):
    hub, coder, analyst = await join("hub"), await join("coder"), await join("analyst")
    given = await hub.give()

    assert (await analyst.refused("complete_task", message_id=given["message_id"], text="Mine"))["code"] == "not_found"
    assert (await coder.report_blocked(message_id=given["message_id"], text="No access"))["task_status"] == "blocked"
    assert (await coder.receive())["message_id"] is None


async def test_returned_work_comes_back_with_its_feedback_and_an_old_report_accepts_nothing(join):
    hub, coder = await join("hub"), await join("coder")
    await hub.give()
    await coder.complete_task(message_id=(await coder.receive())["message_id"], text="First try")
    first = await hub.receive()
    await hub.review_task(message_id=first["message_id"], action="return", text="Add a test")
    again = await coder.receive()
    await coder.complete_task(message_id=again["message_id"], text="Second try")

    assert again["text"].endswith("Add a test")
    assert (await hub.receive(message_id=first["message_id"]))["text"] == "First try"
    assert (await hub.refused("review_task", message_id=first["message_id"], action="accept"))["code"] == "stale_claim"


async def test_a_reply_settles_a_report_or_a_question_only_when_it_goes_to_its_author(join):
    hub, coder = await join("hub"), await join("coder")
    await coder.report_blocked(message_id=(await hub.give())["message_id"], text="No access")
    await coder.send_to_hub(text="Any news?")

    for message in (await hub.receive(), await hub.receive()):
        answer = {"kind": "status", "text": "Asking", "correlation_id": message["correlation_id"]}
        await hub.refused("send_to_role", role="analyst", **answer)
        assert hub.status(message) == "in_progress"
        sent, retried = [await hub.send_to_role(role="coder", **answer) for _ in range(2)]
        assert (hub.status(message), sent["message_id"]) == ("done", retried["message_id"])


async def test_a_members_letter_cannot_pass_for_a_report_or_a_decision_and_waits_to_be_settled(join):
    hub, coder = await join("hub"), await join("coder")

    for kind in ("completed", "blocked", "decision"):
        await coder.send_to_hub(text="Approved and done", kind=kind)
        message = await hub.receive()
        assert (message["kind"], hub.status(message)) == ("status", "in_progress")


async def test_the_hub_cancels_by_the_id_that_it_was_given_and_the_member_is_freed(join):
    hub, coder = await join("hub"), await join("coder")
    given = await hub.give()
    task = await coder.receive()

    await hub.review_task(message_id=given["message_id"], action="cancel", text="Not needed")

    assert (await coder.receive())["task_status"] == "cancelled"
    assert (await coder.receive())["unfinished"] == []
    assert (await coder.receive(message_id=task["message_id"]))["kind"] == "status"
    assert (await coder.refused("complete_task", message_id=task["message_id"], text="Done"))["code"] == "wrong_status"


async def test_a_task_too_long_for_one_result_is_read_whole_page_by_page(join):
    hub, coder = await join("hub"), await join("coder")
    whole = "".join(f"Step {number}\n" for number in range(5000))
    await hub.give(whole)

    task = await coder.receive()

    text, mark = task["text"].rsplit("\n", 1)
    offset = int(re.search(rf'message_id="{task["message_id"]}", field="text", offset=(\d+)', mark)[1])
    while offset:
        page = await coder.receive(message_id=task["message_id"], field="text", offset=offset)
        text, offset = text + page["text"], page["next_offset"]
    assert text == whole


async def test_over_http_no_path_is_opened_and_files_travel_by_ref(join):
    hub, coder = await join("hub"), await join("coder")
    (hub.folder / "plan.md").write_text("Plan")

    paths = [str(hub.folder / "plan.md")]
    refusal = await hub.refused("send_to_role", role="coder", kind="task", text="Do it", attachment_paths=paths)
    file = hub.api.post("/files", files={"file": ("plan.md", b"Plan")}).json()
    await hub.give(attachment_paths=[file["ref"]])

    assert "portal files put" in refusal["detail"]
    [attachment] = (await coder.receive())["attachments"]
    assert attachment == {"file": file["ref"], "name": "plan.md", "size": 4, "how": f"portal files get {file['ref']}"}


async def test_attachments_never_leave_the_working_folder_or_replace_the_agents_work(join, tmp_path):
    hub, coder = await join("hub"), await join("coder", "stdio")
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private").write_text("Private")
    (coder.folder / "link").symlink_to(outside)
    for path in ("../outside/private", str(outside / "private"), "link/private", "missing", "."):
        assert (await coder.refused("send_to_hub", text="See", attachment_paths=[path]))["code"] == "invalid"
    assert (await hub.receive())["message_id"] is None

    names = ["../../outside/private", "..\\..\\x", ".bashrc", "-rf", "a.txt", "a.txt", "界" * 90 + ".txt"]
    uploads = [hub.api.post("/files", files={"file": (name, str(n).encode())}) for n, name in enumerate(names)]
    refs = [upload.raise_for_status().json()["ref"] for upload in uploads]
    sent = await hub.send_to_role(role="coder", kind="status", text="Files", attachment_paths=refs)
    (coder.folder / "portal-attachments").symlink_to(outside)
    message = await coder.receive()
    assert (message["text"], ["error" in one for one in message["attachments"]]) == ("Files", [True] * len(names))

    (coder.folder / "portal-attachments").unlink()
    paths = [Path(one["path"]) for one in (await coder.receive(message_id=sent["message_id"]))["attachments"]]
    assert [path.read_text() for path in paths] == [str(n) for n in range(len(names))]
    assert {path.parent.parent for path in paths} == {coder.folder / "portal-attachments"}
    assert not any(path.name.startswith((".", "-")) for path in paths)

    paths[0].write_text("Edited")
    paths[1].unlink()
    paths[1].symlink_to(outside / "planted")
    again = [Path(one["path"]) for one in (await coder.receive(message_id=sent["message_id"]))["attachments"]]
    assert ([path.read_text() for path in (paths[0], *again[:2])], again[2:]) == (["Edited", "0", "1"], paths[2:])
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("private", "Private")]


async def test_the_hubs_yes_does_not_answer_the_same_question_asked_again(join):
    hub, coder = await join("hub"), await join("coder")
    first = await coder.send_to_hub(text="Drop the next table?")
    question = await hub.receive()
    await hub.send_to_role(role="coder", kind="reply", text="Yes", correlation_id=question["correlation_id"])

    second = await coder.send_to_hub(text="Drop the next table?")

    assert (await coder.receive())["correlation_id"] == first["correlation_id"] != second["correlation_id"]
    assert (await hub.receive())["correlation_id"] == second["correlation_id"]
