"""`portal mailbox`: the subcommands of a file mailbox. Each prints one `errcode` envelope."""

from pathlib import Path
from typing import Any

import click

from portal import limits
from portal.client import output
from portal.client.dialects import terms
from portal.client.dialects.mailbox import callers, human, ids, shim
from portal.client.errors import Refused
from portal.client.rest import Json, path_of
from portal.refs import Kind

_ignored_folder = click.option("--mailboxes-dir", expose_value=False, metavar="DIR", help="Accepted and ignored.")
_role = click.option("--role", required=True, help="Your own role.")


class Subcommand(click.Command):
    def __init__(self, *args: Any, refusal_status: int = 1, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.refusal_status = refusal_status
        _ignored_folder(self)

    def invoke(self, ctx: click.Context) -> None:
        try:
            data = super().invoke(ctx)
        except Refused as refusal:
            output.print_json({"errcode": 1, "errmsg": refusal.detail})
            ctx.exit(self.refusal_status)
        output.print_json({"errcode": 0, "errmsg": "success"} if data is None else {"errcode": 0, "data": data})


@click.group(context_settings={"token_normalize_func": lambda word: word.replace("_", "-")})
@_ignored_folder
def mailbox() -> None:
    """The commands of a file mailbox, for prompts that were written for one.

    A role's token is PORTAL_TOKEN_<ROLE>, else PORTAL_TOKEN.
    """


@mailbox.command(cls=Subcommand)
@click.option("--from", "sender", required=True, help="Your own role.")
@click.option("--to", required=True, help="A role of your project, or `human` to ask for a decision.")
@click.option("--type", required=True, help="Such as task_assign, task_done or needs_confirm.")
@click.option("--subject", required=True)
@click.option("--content", required=True)
def send(sender: str, to: str, type: str, subject: str, content: str) -> Json:
    """Send a message."""
    caller = callers.of_role(sender)
    fields = {"type": type, "subject": subject, "body": content if content.strip() else subject}
    if terms.folded(to) == "human":
        return human.ask(caller, **fields)
    letter = caller.client.post("letters", to=caller.address_of(to), **fields)
    return {"msg_id": ids.of_letter(letter), **terms.if_held(letter)}


@mailbox.command(cls=Subcommand)
@_role
def read(role: str) -> Json:
    """Take all unread messages. Finish each with `done`."""
    caller = callers.of_role(role)
    messages: list[Json] = []
    while True:
        try:
            claim = caller.client.post("inbox/claim", limit=limits.LETTERS_PER_CLAIM, lease_seconds=terms.LEASE_SECONDS)
        except Refused as refusal:
            if not messages:
                raise
            # What is claimed already must be shown.
            return {"messages": messages, "note": f"There may be more. {refusal.detail}"}
        messages += [_message(letter, caller.me["project"]) for letter in claim["results"]]
        if len(claim["results"]) < limits.LETTERS_PER_CLAIM:
            return {"messages": messages, **terms.if_paused(claim)}


@mailbox.command(cls=Subcommand, refusal_status=0)
@_role
@click.option("--msg-id", required=True)
def done(role: str, msg_id: str) -> None:
    """Finish a message. This exits 0 even when it fails: look at `errcode`."""
    client = callers.of_role(role).client
    path = path_of(Kind.LETTER, ids.letter_number(msg_id))
    try:
        client.post(f"{path}/done", attempt=client.get(path)["attempt"])
    except Refused as refusal:
        raise ids.unknown(msg_id) if refusal.code in ("not_found", "forbidden") else refusal from None


@mailbox.command("reset-stale", cls=Subcommand)
@_role
@click.option("--timeout-minutes", type=click.FloatRange(min=0), default=15, show_default=True)
def reset_stale(role: str, timeout_minutes: float) -> Json:
    """After a crash, make messages that were taken long ago unread again."""
    seconds = round(min(limits.LIFETIME_SECONDS, timeout_minutes * 60))
    return {"reset_count": callers.of_role(role).client.post("inbox/recover", older_than_seconds=seconds)["recovered"]}


@mailbox.command("check-human", cls=Subcommand)
@click.option("--type", required=True, help="The type that the request was sent with.")
def check_human(type: str) -> Json:
    """See whether a person has approved the latest request of a type."""
    return human.check(callers.of_lead(), type)


@mailbox.command("shim", cls=Subcommand)
@click.argument("path", type=click.Path(path_type=Path))
def write_shim(path: Path) -> Json:
    """Write a mailbox_cli.py that forwards to these commands. PATH is the file or its folder."""
    return shim.write(path)


def _message(letter: Json, project: str) -> Json:
    return {
        "id": ids.of_letter(letter),
        "from": terms.local_name(letter["from"], project),
        "to": terms.local_name(letter["to"], project),
        "type": letter["type"],
        "subject": letter["subject"],
        "content": letter["body"],
        "timestamp": letter["created_at"],
        "status": letter["status"],
        "processing_since": letter["claimed_at"],
        **terms.stamps(letter),
        **({"attachments": letter["files"]} if letter["files"] else {}),
    }
