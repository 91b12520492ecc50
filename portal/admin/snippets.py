"""What "Connect an agent" gives to paste: one row of `CLIENTS` for each way to connect."""

import json
import shlex
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.translation import gettext, gettext_lazy

from portal.client.connect.clients import CLIENTS as AGENT_CLIENTS
from portal.models import HumanContact, Role

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Connection(NamedTuple):
    url: str
    token: str
    role: Role
    # Whether another role of the project may be connected in the same folder.
    beside: bool = False


class Snippet(NamedTuple):
    """`text` goes into a shell or a file as it is, so quote whatever is put in it."""

    title: str
    text: str


class Client(NamedTuple):
    name: "StrOrPromise"
    snippets: Callable[[Connection], list[Snippet]]


def curl_line(url: str, token: str, route: str, body: dict[str, Any] | None = None) -> str:
    lines = [["curl", "-sS", f"{url}/api/v1/{route}"], ["-H", f"Authorization: Bearer {token}"]]
    if body is not None:
        lines += [["-H", "Content-Type: application/json"], ["-d", json.dumps(body, ensure_ascii=False)]]
    return " \\\n  ".join(map(shlex.join, lines))


def _curl(connection: Connection) -> list[Snippet]:
    url, token, role = connection.url, connection.token, connection.role
    hello = gettext("Hello from %(address)s") % {"address": role.address}
    if role.is_lead or role.project.human_contact == HumanContact.ANY:
        question = {"subject": hello, "body": gettext("I am connected. May I start work?")}
        first = Snippet(
            gettext("Ask you a question, which appears in “Needs you”"),
            curl_line(url, token, "confirmations", question),
        )
    else:
        letter = {"to": role.project.lead.address, "body": hello}
        first = Snippet(gettext("Write to the project’s lead"), curl_line(url, token, "letters", letter))
    return [
        Snippet(gettext("Check the connection"), curl_line(url, token, "me")),
        first,
        Snippet(gettext("Wait for an answer"), curl_line(url, token, "inbox/claim", {"wait": 50})),
    ]


def typed_command(url: str) -> str:
    """After `make run` the command is not on the PATH. Its full path is right only on this machine."""
    here = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    return str(settings.PORTAL_TYPED_COMMAND) if here else "portal"


def _connect(name: str, connection: Connection) -> list[Snippet]:
    portal = typed_command(connection.url)
    beside = ["--beside"] if connection.beside else []
    arguments = shlex.join(["connect", name, "--url", connection.url, "--token", connection.token, *beside])
    line = f"{portal} {arguments}"
    snippets = [Snippet(gettext("Run this in the project’s folder, then any step that it prints"), line)]
    if connection.beside:
        start = f"PORTAL_ROLE={shlex.quote(connection.role.address)} {AGENT_CLIENTS[name].program}"
        snippets.append(Snippet(gettext("If another role works in that folder too, start this one with"), start))
    return [*snippets, Snippet(gettext("To have it started whenever it has work, leave this running"), f"{portal} run")]


CLIENTS = [
    *(Client(client.title, partial(_connect, name)) for name, client in AGENT_CLIENTS.items()),
    Client(gettext_lazy("Any terminal, with curl"), _curl),
]
