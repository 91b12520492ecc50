import re
from contextlib import AsyncExitStack

import pytest

from tests.e2e.clients import mcp_agent

pytestmark = [pytest.mark.anyio, pytest.mark.sqlite]


class Folder:
    """A project's lead, with the Mappa tools and with REST."""

    def __init__(self, name, agent, api):
        self.name, self.api = name, api
        self.call, self.refused, self.tools = agent.call, agent.refused, agent.tools

    async def send(self, to, body, fails=False, **fields):
        arguments = {"project": getattr(to, "name", to), "from": self.name, "body": body, **fields}
        return await (self.refused if fails else self.call)("inbox_send", **arguments)

    async def monitor(self, **fields):
        return await self.call("inbox_monitor", project=self.name, **fields)

    def letters(self, **query):
        return self.api.get("/letters", params={"limit": 200, **query}).json()["results"]


@pytest.fixture
async def join(portal):
    async with AsyncExitStack() as stack:

        async def connect(name, *roles, transport="http", **settings):
            portal.project(name, "main", *roles, **settings)
            token = portal.token(f"{name}/main")
            agent = await stack.enter_async_context(mcp_agent(portal, token, transport, dialect="mappa"))
            return Folder(name, agent, portal.client(token))

        yield connect


@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_a_letter_a_reply_and_a_commissioned_task(join, transport):
    first, second = {"http": (".workshop", "notes.js"), "stdio": (".мастерская", "notes.ts")}[transport]
    workshop, notes = await join(first, transport=transport), await join(second)
    assert set(await workshop.tools()) == {
        *("inbox_send", "inbox_monitor", "entity_get", "entity_search", "admin_status"),
        *("task_create", "task_claim_next", "task_close"),
    }
    assert {first, second} <= {one["name"] for one in (await workshop.call("admin_status"))["projects"]}

    sent = await workshop.send(notes, "Нужен экспорт в CSV", subject="Экспорт")
    assert re.fullmatch(r"i:\d+", sent["id"])
    row = {
        "id": sent["id"],
        "slug": sent["id"],
        "body": "Нужен экспорт в CSV",
        "authority": "peer",
        "task_status": None,
    }
    assert await notes.monitor() == {"rows": [row], "new": [sent["id"]]}
    assert await notes.monitor() == {"rows": [row], "new": []}
    assert [(letter["status"], letter["attempt"]) for letter in notes.letters()] == [("done", 1)]

    meta = (await notes.call("entity_get", id=sent["id"]))["meta"]
    assert (meta["from"], meta["subject"]) == (first, "Экспорт")
    await notes.send(meta["from"], f"On {sent['id']}\nCommission it.", subject="Re: Экспорт")
    [reply] = workshop.letters()
    assert f"i:{reply['in_reply_to']}" == f"i:{reply['thread']}" == sent["id"]

    task = await workshop.call("task_create", project=second, title="CSV export", description="With a header")
    created = (await notes.monitor())["rows"][0]
    assert (created["authority"], created["task_status"]) == ("system", "open")
    meta = (await notes.call("entity_get", id=created["id"]))["meta"]
    assert (meta["from"], meta["subject"]) == (first, f"[event: created] {task['ref']} csv-export")
    announced = await workshop.send(notes, "Please see", subject=f"[event: created] {task['ref']}")
    assert (announced["id"], announced["already_sent"]) == (created["id"], True)

    assert (await notes.refused("task_close", id=task["id"]))["code"] == "not_holder"
    claimed = (await notes.call("task_claim_next"))["task"]
    assert (claimed["id"], claimed["body"], claimed["meta"]["from"]) == (task["id"], "With a header", first)
    for _ in range(2):
        assert (await notes.call("task_close", id=task["ref"], summary="Shipped"))["status"] == "closed"
    by_hand = await notes.send(workshop, f"[event: closed] {task['ref']} csv-export\nAll done")

    assert (await workshop.monitor())["new"] == [by_hand["id"], reply["ref"]]
    assert len(notes.letters()) == 2
    for written in (task["id"], str(task["id"]), task["ref"]):
        assert (await workshop.call("entity_get", id=written))["reports"][0]["summary"] == "Shipped"
    assert await notes.call("task_claim_next") == {"task": None}


async def test_only_ones_own_folder_signs_and_reads_and_a_wrong_address_suggests_the_right_one(join, project):
    ours, theirs = await join(project, "helper"), await join(f".{project}", qualified=f"acme/{project}")

    assert (await ours.send(theirs, "Hello", fails=True, **{"from": theirs.name}))["code"] == "wrong_sender"
    assert (await ours.refused("inbox_monitor", project=theirs.name))["code"] == "forbidden"
    for wrong in (f"acme/{project}", f".{project}x"):
        refusal = await ours.send(wrong, "Hello", fails=True)
        assert (refusal["code"], refusal["suggestions"][0]) == ("unknown_address", theirs.name)
    for wrong in ("helper", "", ".."):
        await ours.send(wrong, "Hello", fails=True)
    assert ours.letters(box="all") == []


@pytest.mark.parametrize(
    ("subject", "body", "threads"),
    [
        ("Re: your note", "About “Release plan”:\nyes", True),
        ("RE: re: release  PLAN", "Yes", True),
        ("Re: your note", "See {ref}.\nYes", True),
        ("Re: your note", "Yes\n{ref}", False),
        ("Re: your note", "About i:99999999 and release planning", False),
        ("Release plan", "{ref}", False),
    ],
)
async def test_a_reply_is_known_by_its_subject_and_first_line_and_is_sent_once(join, project, subject, body, threads):
    ours, theirs, third = [await join(f"{project}-{name}") for name in "abc"]
    original = await theirs.send(ours, "Friday?", subject="Release plan")
    await third.send(ours, "Monday?", subject="Release plan")

    first, retried = [await ours.send(theirs, body.format(ref=original["id"]), subject=subject) for _ in range(2)]

    assert first["in_reply_to"] == (original["id"] if threads else None)
    assert [letter["ref"] for letter in theirs.letters()] == [first["id"]] == [retried["id"]]


async def test_an_event_letter_that_the_board_has_not_sent_goes_as_a_peers_word(join, project):
    ours, theirs, third = [await join(f"{project}-{name}") for name in "abc"]
    task = await ours.call("task_create", project=theirs.name, title="Fix")

    untrue = await theirs.send(ours, "Done", subject=f"[event: closed] {task['ref']} fix")
    elsewhere = await ours.send(third, "For your information", subject=f"[event: created] {task['ref']} fix")

    for folder, sent in ((ours, untrue), (third, elsewhere)):
        assert [(row["id"], row["authority"]) for row in (await folder.monitor())["rows"]] == [(sent["id"], "peer")]


async def test_no_letter_is_finished_unseen_however_long_the_mail(join, project):
    ours, theirs = await join(project), await join(f"{project}-b")
    bodies = [*(f"{number} " + "ж" * 5000 for number in range(8)), '"\x01' * 30_000, *map(str, range(30))]
    sent = {
        theirs.api.post("/letters", json={"to": project, "body": body, "subject": "x"}).json()["ref"]: body
        for body in bodies
    }

    seen = {}
    while True:
        result = await ours.monitor(limit=25)
        seen |= {row["id"]: row["body"] for row in result["rows"] if row["id"] in result["new"]}
        assert {letter["ref"] for letter in ours.letters(status="done")} == set(seen)
        if "note" not in result:
            break

    assert seen.keys() == sent.keys()
    [cut] = [ref for ref in sent if seen[ref] != sent[ref]]
    text, mark = seen[cut].rsplit("\n", 1)
    offset = int(re.search(rf'entity_get\(id="{cut}", field="body", offset=(\d+)\)', mark)[1])
    while offset:
        page = await ours.call("entity_get", id=cut, field="body", offset=offset)
        text, offset = text + page["text"], page["next_offset"]
    assert text == sent[cut]
    assert len((await ours.monitor(limit=39))["rows"]) == 39


async def test_a_letter_that_was_claimed_before_a_crash_is_still_delivered(join, project):
    ours, theirs = await join(project), await join(f"{project}-b")
    sent = await theirs.send(ours, "Hello")
    ours.api.post("/inbox/claim")
    ours.api.post("/inbox/recover", json={"older_than_seconds": 0})
    ours.api.post("/inbox/claim")

    assert (await ours.monitor())["new"] == [sent["id"]]
    assert [letter["status"] for letter in ours.letters()] == ["done"]


async def test_a_paused_project_takes_no_mail(join, project):
    ours, theirs = await join(project, paused=True), await join(f"{project}-b")
    await theirs.send(ours, "Hello")

    assert await ours.monitor() == {"rows": [], "new": [], "paused": True, "pause_reason": None}


async def test_a_held_letter_is_told_to_its_sender(join, project):
    ours, theirs = await join(project, max_hops=1), await join(f"{project}-b")
    await theirs.send(ours, "Thanks")
    await ours.monitor()

    sent = await ours.send(theirs, "No, thank you")

    assert (sent["status"], (await theirs.monitor())["rows"]) == ("held", [])
    assert "Do not send it again" in sent["note"]


async def test_a_second_claim_names_the_task_that_is_still_held(join, project):
    ours = await join(project)
    task = await ours.call("task_create", title="Fix")
    await ours.call("task_claim_next")

    assert task["ref"] in (await ours.call("task_claim_next", project=project))["note"]


async def test_search_finds_each_kind_by_words_or_by_number(join, project):
    word = f"Слово{project[-8:]}"
    ours, theirs = await join(project, description=word), await join(f"{project}-b")
    letter = await theirs.send(ours, word)
    task = await ours.call("task_create", title="Fix", body=word)
    handoff = ours.api.post("/memory", json={"type": "current_state", "text": f"Stopped at {word}"}).json()
    ours.api.post("/memory", json={"type": "boundary", "text": f"Never touch {word}"}).raise_for_status()

    async def found(**query):
        return [(row["type"], row["id"]) for row in (await ours.call("entity_search", **query))["rows"]]

    each = {"project": project, "task": task["id"], "handoff": handoff["ref"], "letter": letter["id"]}
    assert await found(q=word.upper()) == list(each.items())
    for kind, named in each.items():
        assert await found(q=word, type=kind) == [(kind, named)]
        assert (await ours.call("entity_get", id=named))["body"].endswith(word)
    assert await found(q=task["ref"]) == [("task", task["id"])]
    assert ("task", task["id"]) in await found(q=task["id"])
    assert await found(q=letter["id"]) == await found(type="inbox") == [("letter", letter["id"])]
    assert (await ours.refused("entity_search", type="wiki"))["code"] == "invalid"
    assert "body" not in await theirs.call("entity_get", id=task["id"])


async def test_letters_in_a_wide_script_are_finished_only_as_they_are_shown_whole(join, project):
    sender, reader = await join(f"{project}-a"), await join(f"{project}-b")
    bodies = {(await sender.send(reader, body))["id"]: body for body in (f"{n}" + "字" * 1500 for n in range(10))}

    first = await reader.monitor()

    assert 0 < len(first["new"]) < 10
    assert {row["id"]: row["body"] for row in first["rows"]} == {ref: bodies[ref] for ref in first["new"]}
    assert {letter["ref"] for letter in reader.letters(status="done")} == set(first["new"])


async def test_a_question_that_was_read_is_sent_anew(join, project):
    asker, other = await join(f"{project}-a"), await join(f"{project}-b")
    first = await asker.send(other, "Drop the next table?")
    await other.monitor()

    second = await asker.send(other, "Drop the next table?")

    assert (await other.monitor())["new"] == [second["id"]] != [first["id"]]
