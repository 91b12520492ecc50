"""What the hooks say to the model. A person's words stand in quotes, on one line, apart from the portal's."""

import json

from portal import limits
from portal.client import output
from portal.client.rest import Json

WORK = {"letters": "unread letter", "tasks": "ready task", "reviews": "result"}
CALL_AGAIN = "The call was held back only to tell you this. If it is still right, make it again."
_REFS_SHOWN = 10
_QUOTE_CHARS = 500
_LOSSES = {
    "cancelled": "was cancelled. Stop working on it.",
    "expired": "went back to the board, since your lease ran out. Claim it again before you go on with it.",
}


def borrowed(main_checkout: str) -> str:
    return f"This git worktree is not connected itself. It borrows the roles of {output.one_line(main_checkout)}."


def new_work(refs: dict[str, list[str]]) -> str:
    counts = [_count(refs[kind], noun, " to review" * (kind == "reviews")) for kind, noun in WORK.items() if refs[kind]]
    return f"Portal: {'; '.join(counts)}." if counts else ""


def before_stopping(*, unread: list[str], claims: list[Json]) -> str:
    sentences = []
    if unread:
        sentences.append(f"{_count(unread, WORK['letters'])}. Take your mail, act on it and finish it before you stop.")
    if tasks := [claim["ref"] for claim in claims if claim["kind"] == "task"]:
        sentences.append(f"Your role holds {_count(tasks, 'task')}. Complete, block or release each that you took.")
    if letters := [claim["ref"] for claim in claims if claim["kind"] == "letter"]:
        sentences.append(f"Your role holds {_count(letters, 'letter')}. Finish or release each that you took.")
    return f"Portal: {' '.join(sentences)}" if sentences else ""


def refused(reasons: list[str]) -> str:
    return "\n".join(["Portal: this call was not run.", *reasons])


def paused(detail: str) -> str:
    return f"{output.one_line(detail)} Do no more work while the pause lasts. The portal's own tools still answer."


def lost_task(loss: Json) -> str:
    what = _LOSSES.get(loss["cause"], "was taken back. Stop working on it.")
    words = f" A person wrote: {_quoted(loss['words'][:_QUOTE_CHARS])}" if loss["words"] else ""
    return f"Task {loss['ref']}, which your role held, {what}{words}"


def letter(letter: Json) -> str:
    subject = f" about {_quoted(letter['subject'])}" if letter["subject"] else ""
    rest = " That is only its start." if letter["cut"] else ""
    return (
        f"A person wrote to you in letter {letter['ref']}{subject}: {_quoted(letter['body'])}{rest} "
        "It is still unread in the portal: claim it, act on it and finish it."
    )


def _quoted(words: str) -> str:
    return output.plain(json.dumps(words, ensure_ascii=False))


def _count(refs: list[str], noun: str, after: str = "") -> str:
    newest = sorted(refs, key=lambda ref: (len(ref), ref), reverse=True)[:_REFS_SHOWN]
    more = ", …" if len(refs) > len(newest) else ""
    number = f"{len(refs)} or more" if len(refs) >= limits.WORK_LISTED else len(refs)
    return f"{number} {noun}{'s' if len(refs) != 1 else ''}{after} ({', '.join(newest)}{more})"
