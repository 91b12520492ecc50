"""A letter as an Etunel message. A lifecycle letter only points at its task, so the task's text is filled in."""

from datetime import datetime

from portal.client.dialects import terms
from portal.client.dialects.report_fields import BLOCKED_FIELDS, COMPLETION_FIELDS
from portal.client.rest import Json
from portal.refs import Kind

# After each of these the task is there to be worked on.
GIVING = ("created", "ready", "returned", "unblocked", "expired", "changed")
# A plain letter is never one of these, whatever type its sender gave it.
_BOARD_KINDS = ("event", "task", "completed", "blocked")
_REPORTED = {"submitted": "completion", "closed": "completion", "blocked": "blocked"}
_NEXT_STEPS = {"submitted": "accept, return or cancel", "blocked": "unblock or cancel"}
_TASK_LABELS = {"done_when": "Done when", "deadline": "Deadline"}


def of_letter(letter: Json, me: Json) -> Json:
    """To the hub, `correlation_id` is what to answer with. To a member, it is the question that is answered."""
    posing = (letter["authority"], letter["type"]) == ("peer", "decision")
    correlated = letter["id"] if me["is_lead"] else letter["in_reply_to"]
    return {
        "message_id": letter["ref"],
        "correlation_id": correlated and Kind.LETTER.ref(correlated),
        "from": terms.local_name(letter["from"], me["project"]),
        "kind": "status" if letter["type"] in _BOARD_KINDS or posing else letter["type"],
        "text": letter["body"],
        "attachments": letter["files"],
        "task": letter["task"] and Kind.TASK.ref(letter["task"]),
        "created_at": letter["created_at"],
        **terms.stamps(letter),
        **terms.if_held(letter),
    }


def of_task(letter: Json, task: Json, me: Json) -> Json:
    title, description = task["title"], task["description"]
    parts = ["" if description.lstrip().startswith(title) else title, description]
    parts += [f"{label}: {task[name]}" for name, label in _TASK_LABELS.items() if task[name]]
    parts += [
        f"{remark['action'].capitalize()} by {remark['from']}: {remark['text']}"
        for remark in task["remarks"]
        if remark["action"] in ("returned", "unblocked")
    ]
    # Agents wrote or could have edited this text, so it must not borrow the authority of the portal's letter.
    return of_letter(letter, me) | {
        "from": terms.local_name(task["commissioner"], me["project"]),
        "kind": "task",
        "text": "\n\n".join(filter(None, parts)),
        "attachments": task["files"],
        "authority": "peer",
        "task_status": task["status"],
        **({"cites": task["cites"]} if task.get("cites") else {}),
        **terms.if_revoked(task.get("cites", [])),
    }


def of_report(letter: Json, task: Json, report: Json, me: Json) -> Json:
    completed = report["kind"] == "completion"
    fields = {name: report[name] for name in (*COMPLETION_FIELDS, *BLOCKED_FIELDS) if name in report}
    if steps := _NEXT_STEPS.get(task["status"]):
        note = f'{steps.capitalize()} {task["ref"]} with etunel_review_task(message_id="{letter["ref"]}").'
    else:
        note = f"{task['ref']} is {task['status']} now, so there is nothing for etunel_review_task to do."
    return of_letter(letter, me) | {
        "from": terms.local_name(report["from"], me["project"]),
        "kind": "completed" if completed else "blocked",
        "text": report["summary" if completed else "blocker"],
        "attachments": report["files"],
        "authority": "peer",
        "report": fields,
        "note": f"{note} Settling this message closes no task.",
    }


def report_in(letter: Json, task: Json) -> Json | None:
    """The report that this letter announced, which need not be the task's latest."""
    sent = datetime.fromisoformat(letter["created_at"])
    before = [report for report in task.get("reports", []) if datetime.fromisoformat(report["created_at"]) <= sent]
    if not before or before[-1]["kind"] != _REPORTED.get(terms.board_event(letter) or ""):
        return None
    # A person's acceptance and the portal's own block have the same events, and name no agent first.
    return before[-1] if letter["body"].startswith(f"{before[-1]['from']} ") else None
