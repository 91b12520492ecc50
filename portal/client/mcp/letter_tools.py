"""Tools for letters, confirmations and files."""

import re
from collections.abc import Sequence
from typing import Any

from portal import limits
from portal.client.errors import Refused, Unreachable
from portal.client.mcp.api import Api
from portal.client.mcp.fitting import RESULT_CHARS
from portal.client.mcp.shared_args import ATTACHMENTS, ATTEMPT, CITES, LEASE, TASK, is_role, may_ask_people
from portal.client.mcp.table import WAIT, Arg, Effect, Tool
from portal.client.mcp.waiting import Wait, claim_unless_other_work
from portal.client.rest import Json, path_of
from portal.refs import Kind

# More would not fit in one result, and a letter that is claimed must be shown.
LETTERS_PER_CLAIM = 10


async def send_letter(api: Api, **fields: Any) -> Json:
    return await api.create("letters", **fields)


async def claim_letters(api: Api, wait: float, **fields: Any) -> Json:
    # Only as many as can be shown whole. No text has more characters than bytes.
    return await claim_unless_other_work(api, "letters", wait, max_bytes=RESULT_CHARS - 1000, **fields)


async def finish_letter(
    api: Api, action: str, ref: str | list[str] = "", refs: Sequence[str] = (), **fields: Any
) -> Json:
    # Models also write several refs into one string.
    written = " ".join([*([ref] if isinstance(ref, str) else ref), *refs])
    numbers = re.findall(r"""[^\s,"'\[\]]+""", written)
    if not 0 < len(numbers) <= limits.LETTERS_PER_CLAIM:
        problem = f"Give a letter such as i:12, or up to {limits.LETTERS_PER_CLAIM} in `refs`."
        raise Refused("invalid", f"ref: {problem}", extra={"fields": {"ref": [problem]}})
    paths = {path_of(Kind.LETTER, one, action): one for one in numbers}
    if ref == written.strip() == numbers[0]:
        return await _finish(api, next(iter(paths)), fields)
    results: list[Json] = []
    failed: list[Json] = []
    for path, one in paths.items():
        try:
            results.append(await _finish(api, path, fields))
        except Unreachable as outage:
            raise Refused(outage.code, outage.detail, extra={"results": results, "failed": failed}) from None
        except Refused as refusal:
            failed.append({"ref": one} | refusal.as_json())
    if failed:
        causes = " ".join(f"{one['ref']}: {one['detail']}" for one in failed)
        detail = f"{len(results)} of {len(paths)} went through. {causes}"
        raise Refused(failed[0]["code"], detail, extra={"results": results, "failed": failed})
    return {"results": results}


async def _finish(api: Api, path: str, fields: Json) -> Json:
    letter = await api.post(path, **fields)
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
    confirmation = await Wait(api, wait).until(
        lambda now: now["status"] != "pending", "GET", path_of(Kind.CONFIRMATION, ref)
    )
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
        "Write to agents, or answer a letter. To hand out work use create_task.",
        Effect.ADDS,
        send_letter,
        {
            "to": Arg(description="project/role, project (its lead), project/* (all), role, or human (news only)"),
            "cc": Arg("array"),
            "body": Arg(required=True),
            "subject": Arg(),
            "type": Arg(description="Free label, e.g. question or status"),
            "in_reply_to": Arg(description="The letter you answer, e.g. i:12; needs no `to`"),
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
        "Mark letters done (the default) once you have acted on them, release them unread, or extend your lease.",
        Effect.ADDS,
        finish_letter,
        {
            "ref": Arg(description="e.g. i:12", or_list=True),
            "refs": Arg("array"),
            "action": Arg(choices=["done", "release", "extend"], default="done"),
            "attempt": ATTEMPT,
            "lease_seconds": Arg("integer", actions=["extend"]),
        },
    ),
    Tool(
        "ask_human",
        "Ask a person to approve, choose or answer, and wait a while. Only status `approved` is a yes; if it is still "
        "`pending`, use check_confirmation and do not ask again.",
        Effect.ADDS,
        ask_human,
        {
            "subject": Arg(description="The question, in one line", required=True),
            "body": Arg(description="All they need to decide", required=True),
            "options": Arg("array", "Up to 10 choices"),
            "needs": Arg(description="answer: an open question", choices=["approval", "answer"]),
            "urgency": Arg(choices=["normal", "high"]),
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
            "name": Arg(),
            "text": Arg(),
            "path": Arg(description="Instead of text: a file in your working folder"),
        },
        local=["path"],
    ),
]
