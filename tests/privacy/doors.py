"""Every way to read the portal. A door takes the story and a reader, and yields what it asked and what it got."""

import json
import re
from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from unittest.mock import patch
from urllib.parse import urlencode

from asgiref.sync import async_to_sync, sync_to_async
from click.testing import CliRunner
from django.db import transaction

from governance.models import Memory, Skill
from messaging.models import Channel, Confirmation, File, Letter, Notification
from portal.api.docs import build_schema
from portal.client.cli import main
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.mcp import server, table
from portal.client.mcp.api import Api
from portal.client.rest import Reply
from portal.models import Token
from runs.models import Run, StandingPermission
from tasks.models import Reservation, Schedule, Task
from tests.access.test_access import ROWS
from tests.admin.desk import Desk, url
from tests.admin.every_page import patterns
from tests.privacy.markers import SEARCHED

# What each part of a route names.
MODELS = {
    "channel_id": Channel,
    "confirmation_id": Confirmation,
    "file_id": File,
    "letter_id": Letter,
    "memory_id": Memory,
    "permission_id": StandingPermission,
    "reservation_id": Reservation,
    "run_id": Run,
    "schedule_id": Schedule,
    "task_id": Task,
    "token_id": Token,
}


def samples(model, *, few=False):
    """The oldest of each kind in each state. Lists show the rest. `few` leaves out the tasks that are not private."""
    names = ("project_id", "origin_id", "status", "authority", "memory_class", "scope", "relayed", "name")
    rows = model.objects.order_by("-pk")
    if model is Task:
        return [*_alike(rows.filter(title__contains=SEARCHED), names), *_alike([] if few else rows, names[:2])]
    return _alike(rows, names)


def _alike(rows, names):
    return list({tuple(getattr(row, name, None) for name in names): row for row in rows}.values())


def paths(route, *, few=False):
    parts = re.findall(r"<(\w+)>", route)
    if parts and parts[0] in MODELS:
        return [route.replace(f"<{parts[0]}>", str(row.pk)) for row in samples(MODELS[parts[0]], few=few)]
    assert set(parts) <= {"address", "name"}, f"Say in MODELS what {route} names."
    return [route.replace("<address>", "shop").replace("<name>", "coder" if "roles" in route else "<skill>")]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def answer(reader, method, path, body=None):
    """A skill's name is a marker, and a refusal may repeat what it was sent."""
    skill = Skill.objects.get().name if "<skill>" in path else ""
    response = reader.request(method, path.replace("<skill>", skill), body)
    assert response.status_code not in (401, 429, 500, 503), (path, response.status_code)
    said = f"{response.headers} {response.getvalue().decode()}"
    return f"{method} {path} {body or ''}", said.replace(skill, "") if skill and response.status_code >= 400 else said


@cache
def query_parameters():
    return {
        re.sub(r"\{(\w+)\}", r"<\1>", path.removeprefix("/api/v1/")): [
            one for one in methods["get"].get("parameters", ()) if one["in"] == "query"
        ]
        for path, methods in build_schema()["paths"].items()
        if "get" in methods
    }


def rest_reads(story, reader):
    """Every GET: for samples of its objects, to the last page of its list, and with each of its filters."""
    task = story.tasks[0]
    tried = {"q": [SEARCHED], "project": ["shop"], "ref": [task["ref"]], "editing": ["src"]}
    tried |= dict.fromkeys(["task", "for_task", "watching"], (task["id"],)) | {"parent": [story.given["id"]]}
    tried |= dict.fromkeys(["role", "assignee", "holder", "commissioner", "from", "to"], ("shop/worker", "shop"))
    for route in dict.fromkeys(row.route for row in ROWS if row.method == "GET"):
        parameters = {one["name"]: one["schema"] for one in query_parameters()[route]}
        needed = {"q": SEARCHED} if route in ("search", "memory/recall") else {}
        needed |= {"limit": 200} if "cursor" in parameters else {}
        for path in paths(route):
            following = f"{path}?{urlencode(needed)}"
            while following:
                asked, said = answer(reader, "GET", following)
                yield asked, said
                following = (found := re.search(r'"next": ?"[^"]*?/api/v1/([^"]+)"', said)) and found[1]
        for name, schema in parameters.items() if "<" not in route else ():
            usual = ["true"] if schema.get("type") == "boolean" else schema.get("enum", ()) if name != "status" else ()
            for value in tried.get(name, usual):
                query = ({} if name == "for_task" else needed) | {name: value}
                yield answer(reader, "GET", f"{route}?{urlencode(query | ({'limit': 20} if 'limit' in query else {}))}")


def rest_writes(story, reader):
    """Every write to samples of its objects, and writes of the reader's own that name a private thing."""
    attempts = [
        (row.method, path, row.body(defaultdict(lambda: 1)) if callable(row.body) else row.body)
        for row in {(row.method, row.route): row for row in ROWS if row.method != "GET" and not row.send}.values()
        for path in paths(row.route, few=True)
    ]
    task, text = story.tasks[-1]["id"], {"subject": "Hello", "body": "Hello"}
    letter, file, approval = (model.objects.earliest("pk").pk for model in (Letter, File, Confirmation))
    for naming in [{"task": task}, {"attachments": [file]}, {"cites": [approval]}, {"in_reply_to": letter}]:
        attempts.append(("POST", "letters", {"to": "shop", **text, **naming}))
    for naming in [{"task": task}, {"attachments": [file]}, {"supersedes": approval}]:
        attempts.append(("POST", "confirmations", text | naming))
    for naming in [{"parent": task}, {"depends_on": [task]}, {"attachments": [file]}, {"cites": [approval]}]:
        attempts.append(("POST", "tasks", {"title": "Mine", "project": "blog", **naming}))
    attempts += [
        ("PATCH", f"tasks/{story.given['id']}", {"paths": ["src"]}),
        ("PATCH", f"tasks/{story.given['id']}", {"depends_on": [one["id"] for one in story.tasks[:2]]}),
        ("PATCH", f"tasks/{story.given['id']}", {"depends_on": [story.given["id"] + 1]}),
        ("POST", f"tasks/{story.given['id']}/cancel", {}),
        ("POST", "reservations", {"paths": ["src"]}),
        ("POST", "memory", {"type": "current_state", "text": "Mine", "task": task}),
    ]
    for attempt in attempts:
        with undone():
            got = answer(reader, *attempt)
        yield got


def own_work(story, reader):
    """The prompt of a run, and all that the reader can claim, with what travels with it."""
    got = []
    with undone():
        got.append(answer(reader, "POST", "runs/start", {"runner": "one", "program": "script"}))
        for path in ("tasks/claim", "inbox/claim"):
            while '"results":[]' not in (claimed := answer(reader, "POST", path, {}))[1].replace(" ", ""):
                got.append(claimed)
                assert len(got) < 500, claimed
        got += [answer(reader, "GET", path) for path in ("briefing?mode=recovery", "me/signals?claims=true")]
    return got


def notifications(story, reader):
    """The rows from which every kind of channel makes its message."""
    return [
        (row["event"], str(row)) for row in Notification.objects.filter(channel__project__owners=reader.user).values()
    ]


def admin_pages(story, reader):
    desk = Desk(reader)
    for pattern in patterns():
        if pattern.pattern.converters:
            model = pattern.callback.model_admin.model
            asked = [(url(pattern.name, row.pk), {}) for row in samples(model)]
        else:
            asked = [(url(pattern.name), {})]
            asked += [(url(pattern.name), {"q": SEARCHED})] if re.search("changelist|all|search", pattern.name) else []
        for path, query in asked:
            response = desk.client.get(path, query)
            assert response.status_code < 500, path
            if response.status_code == 405:  # A button.
                break
            yield f"{path} {query}", response.getvalue().decode(errors="replace")


def exchange(reader, request):
    """A client's request, with no socket between it and the API."""
    headers = dict(request.headers)
    kind = headers.pop("Content-Type", "application/json")
    response = reader.client.generic(request.method, request.target, b"".join(request.body), kind, headers=headers)
    return Reply(response.status_code, {name.lower(): value for name, value in response.items()}, response.getvalue())


class Direct(Api):
    def __init__(self, reader):
        self.reader, self.caller = reader, hash(reader.token)

    async def send(self, request, into=None):
        reply = await sync_to_async(exchange)(self.reader, request)
        if into is not None and reply.status == 200:
            into.write(reply.content)
        return reply

    def retry_key(self):
        return {}

    def require_caller(self):
        pass


def tools_of(name):
    def door(story, reader):
        """Every tool. One that takes a ref is given samples of every kind if it reads, and else of the usual two."""
        dialect, api = table.load(name), Direct(reader)
        everything = [row.ref for model in MODELS.values() for row in samples(model)]
        few = [story.tasks[0]["ref"], story.tasks[-1]["ref"], Letter.objects.earliest("pk").ref]
        known = {"q": SEARCHED, "wait": 0, "project": reader.address.partition("/")[0], "from": reader.address}
        for tool in dialect.tools:
            given = {name: next(iter(arg.choices), "Mine") for name, arg in tool.args.items() if arg.required}
            given |= {name: value for name, value in known.items() if name in tool.args}
            calls = [given]
            for naming in tool.args.keys() & {"ref", "id", "message_id"}:
                calls += [given | {naming: ref} for ref in (everything if tool.name.endswith("get") else few)]
            if "q" in given:
                calls.append({name: value for name, value in given.items() if name not in ("q", "project")})
            for arguments in calls:
                with undone():
                    try:
                        result = async_to_sync(server.call)(dialect, api, tool, arguments)
                    except Refused as refusal:
                        result = refusal.as_json()
                yield f"{tool.name} {arguments}", json.dumps(result)

    return door


def mailbox(story, reader):
    role, env = reader.address.partition("/")[2], {"PORTAL_URL": "http://127.0.0.1:9", "PORTAL_TOKEN": reader.token}
    commands = [["read", "--role", role], ["check-human", "--type", "needs_confirm"], ["reset-stale", "--role", role]]
    commands += [["read", "--role", "worker"], ["done", "--role", role, "--msg-id", "1"]]
    with undone(), patch.object(Client, "send", lambda client, request, into=None: exchange(reader, request)):
        run = CliRunner(env=env, catch_exceptions=False).invoke
        return [(" ".join(words), run(main, ["mailbox", *words]).output) for words in commands]


FOR_ALL = {"reads": rest_reads, "writes": rest_writes}
FOR_PEOPLE = FOR_ALL | {"admin": admin_pages, "notifications": notifications}
FOR_ROLES = FOR_ALL | {"own work": own_work, "mailbox": mailbox} | {name: tools_of(name) for name in table.DIALECTS}
