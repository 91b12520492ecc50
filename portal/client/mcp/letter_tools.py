"""Tools for letters, confirmations and files."""

from typing import Any

from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.mcp.shared_args import ATTACHMENTS, ATTEMPT, CITES, LEASE, TASK, is_role, may_ask_people
from portal.client.mcp.table import WAIT, Arg, Effect, Tool
from portal.client.rest import Json, path_of
from portal.refs import Kind

# More would not fit in one result, and a letter that is claimed must be shown.
LETTERS_PER_CLAIM = 10


async def send_letter(api: Api, **fields: Any) -> Json:
    return await api.create("letters", **fields)


async def claim_letters(api: Api, **fields: Any) -> Json:
    return await api.post("inbox/claim", **fields)


async def finish_letter(api: Api, ref: str, action: str, **fields: Any) -> Json:
    letter = await api.post(path_of(Kind.LETTER, ref, action), **fields)
    # The caller has read the rest already.
    return {name: letter[name] for name in ("id", "ref", "subject", "status", "attempt", "lease_expires_at")}


async def ask_human(api: Api, wait: float, **fields: Any) -> Json:
    asked = await api.create("confirmations", **fields)
    try:
        return await check_confirmation(api, asked["ref"], wait)
    except Refused as refusal:
        # The question stands, so the caller must still learn its ref.
        return asked | {"note": f"Asked, but the wait failed: {refusal.detail} Use check_confirmation."}


async def check_confirmation(api: Api, ref: str, wait: float) -> Json:
    confirmation = await api.get(path_of(Kind.CONFIRMATION, ref), wait=wait)
    if confirmation["status"] != "pending":
        return confirmation
    return confirmation | {
        "note": f'No answer yet, which is not a yes. Wait with check_confirmation(ref="{confirmation["ref"]}"), '
        "or do other work: the decision also comes as a letter."
    }


async def put_file(api: Api, name: str | None = None, text: str | None = None, path: str | None = None) -> Json:
    if path is not None and text is None:
        return await api.upload_path(path, name)
    if name is None or text is None or path is not None:
        raise Refused("invalid", f"Give `name` and `text`{', or else `path`' if api.folder else ''}.")
    return await api.upload(name, text.encode(errors="replace"))


TOOLS = [
    Tool(
        "send_letter",
        "Write to another agent, or answer a letter. `to` and `body` are enough. To hand out work use create_task.",
        Effect.ADDS,
        send_letter,
        {
            "to": Arg(description="project/role, project (its lead), a role of your project, or human (news only)"),
            "body": Arg(required=True),
            "subject": Arg(),
            "type": Arg(description="Free label, e.g. question or status"),
            "in_reply_to": Arg(description="The letter you answer, e.g. i:12; `to` may then be left out"),
            "settle": Arg("boolean", "Also finish the letter you answer"),
            "attempt": Arg("integer", "With settle: from your claim"),
            "task": TASK,
            "attachments": ATTACHMENTS,
            "cites": CITES,
        },
    ),
    Tool(
        "claim_letters",
        "Take your oldest unread letters, waiting for one if there is none. Finish each with finish_letter, or it "
        "comes back after lease_seconds (900).",
        Effect.ADDS,
        claim_letters,
        {
            "wait": WAIT,
            "limit": Arg("integer", f"At most {LETTERS_PER_CLAIM}", default=LETTERS_PER_CLAIM, most=LETTERS_PER_CLAIM),
            "type": Arg(description="Only this type"),
            "lease_seconds": LEASE,
        },
        offered=is_role,
    ),
    Tool(
        "finish_letter",
        "Mark a letter done (the default) once you have acted on it, release it unread, or extend your lease.",
        Effect.ADDS,
        finish_letter,
        {
            "ref": Arg(description="e.g. i:12", required=True),
            "action": Arg(choices=["done", "release", "extend"], default="done"),
            "attempt": ATTEMPT,
            "lease_seconds": LEASE,
        },
    ),
    Tool(
        "ask_human",
        "Ask a person to approve or choose, and wait a while. Only status `approved` is a yes; if it is still "
        "`pending`, use check_confirmation and do not ask again.",
        Effect.ADDS,
        ask_human,
        {
            "subject": Arg(description="The question, in one line", required=True),
            "body": Arg(description="All they need to decide", required=True),
            "options": Arg("array", "Up to 10 choices"),
            "wait": WAIT,
            "type": Arg(),
            "task": TASK,
            "attachments": ATTACHMENTS,
            "expires_in": Arg("integer", "Seconds"),
            "supersedes": Arg(description="The confirmation that this revises"),
        },
        offered=may_ask_people,
    ),
    Tool(
        "check_confirmation",
        "Wait for a person's decision: status, option and feedback. `expired` means that nobody answered.",
        Effect.READS,
        check_confirmation,
        {"ref": Arg(description="e.g. c:3", required=True), "wait": WAIT},
    ),
    Tool(
        "put_file",
        "Store a file, and get a ref for `attachments`.",
        Effect.ADDS,
        put_file,
        {
            "name": Arg(description="e.g. report.md"),
            "text": Arg(description="Its content"),
            "path": Arg(description="Instead of text: a file in your working folder"),
        },
        local=["path"],
    ),
]
