"""How letters, confirmations and tasks look in a terminal."""

import click

from portal.client import output
from portal.client.rest import Json

_NOISE = ("id", "number", "digest", "thread", "files", "claimed_at", "hops", "moved_at")
# Each is a block of its own, so that one writer's text cannot run on into another's name.
_WRITTEN = {"remarks": "remark", "notes": "note", "hints": "hint", "inputs": "input"}
_CITED = ("project", "decided_by", "decided_at", "revised_as", "subject", "option", "feedback")
REVOCATION = ["revoked_at", "revoked_by", "revoked_reason"]


def whole(record: Json) -> None:
    """The facts that the server stamped come first, and the text that an agent wrote last."""
    shown = {name: value for name, value in record.items() if name not in (*_NOISE, *_WRITTEN, "reports", "cites")}
    shown["relayed"] = record.get("relayed") or None
    shown |= {name: None for name, usual in (("needs", "approval"), ("urgency", "normal")) if shown.get(name) == usual}
    shown["notes_left_out"] = record.get("notes_left_out") or None
    shown["subtasks"] = [f"{step['ref']} {step['slug']} ({step['status']})" for step in record.get("subtasks", ())]
    shown["change"] = record.get("change") and change(record["change"])
    if record.get("files"):
        shown["attachments"] = [f"{file['ref']} {file['name']}" for file in record["files"]]
    output.fields(shown, sorted(shown, key=lambda name: name in ("body", "description", "text")))
    for cited in record.get("cites", ()):
        click.echo()
        names = ["status", *REVOCATION, *_CITED] if cited.get("revoked_at") else _CITED
        output.fields({"cites": cited["ref"]} | {name: cited[name] for name in names})
    for report in record.get("reports", ()):
        click.echo()
        whole(report)
    for name, label in _WRITTEN.items():
        for written in record.get(name, ()):
            click.echo()
            whole({f"{label} from": written["from"]} | written | {"from": None})


def change(fields: Json) -> str:
    lines = [f"{fields['commit'][:10]} on {fields['branch']}, for {fields['base']}"]
    counts = [f"{name}: {fields[name]}" for name in ("files", "insertions", "deletions") if fields[name] is not None]
    lines += [", ".join(counts)] if counts else []
    lines += [f"The diff: portal files get {fields['diff']} -"] if fields["diff"] else []
    return "\n".join(lines)


def claimed(answer: Json) -> None:
    for place, record in enumerate(answer["results"]):
        if place:
            click.echo()
        whole(record)
    if not answer["results"]:
        output.say(answer.get("detail", "Nothing to claim."))


def status(record: Json) -> None:
    until = f" until {record['lease_expires_at']}" if record.get("lease_expires_at") else ""
    state = "past its review, and closes when its change has landed" if record.get("landing") else record["status"]
    output.say(f"{record['ref']} is {state.replace('_', ' ')}{until}.")


def statuses(answer: Json) -> None:
    output.show_rows(answer["results"], "ref", "status", "assignee", "depends_on", "title", empty="No tasks.")
