"""`inbox_send`. Mappa's letters have no fields for a thread or a task, so both are read from the text."""

import re

from portal import limits
from portal.client.dialects import terms
from portal.client.dialects.lookups import if_visible
from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind

_RE = re.compile(r"(?:\s*re:)+\s*", re.IGNORECASE)
_LETTER_REF = re.compile(r"\bi:([1-9][0-9]{0,17})\b", re.IGNORECASE)
_RECENT_LETTERS = 50
_MOST_REFS = 5


async def inbox_send(api: Api, project: str, body: str, subject: str = "", **signature: str) -> Json:
    await require_own_project(api, "from", signature["from"], code="wrong_sender")
    to = await _lead_of(api, project)
    first_line = body.lstrip().partition("\n")[0][: limits.DESCRIPTION_CHARS]
    if sent := await _sent_by_the_board(api, to, subject or first_line):
        note = "The board has already sent this letter, so yours was not sent. To say more, use another subject."
        return _receipt(sent | {"authority": "system", "cites": []}) | {"already_sent": True, "note": note}
    answered = await _answered(api, to, subject, first_line) if _RE.match(subject) else None
    letter = await api.create("letters", to=to, subject=subject, body=body, in_reply_to=answered)
    thread = {"in_reply_to": Kind.LETTER.ref(answered) if answered else None}
    return _receipt(letter) | thread | terms.if_held(letter)


async def require_own_project(api: Api, argument: str, written: str, *, code: str = "forbidden") -> Json:
    me = terms.require_role(await api.me())
    if terms.folded(written) not in (terms.folded(me["project"]), terms.folded(me["address"])):
        raise Refused(code, f"`{argument}` must be {me['project']}, the folder name of this token's project.")
    return me


def folder_of(address: str) -> str:
    return address.partition("/")[0]


def _receipt(letter: Json) -> Json:
    names = {"id": letter["ref"], "slug": letter["ref"]}
    return names | {"project": folder_of(letter["to"]), "subject": letter["subject"]} | terms.stamps(letter)


async def _lead_of(api: Api, project: str) -> str:
    """The full address, since a bare name could also mean a role of the sender's own project."""
    project = project.strip()
    if "/" in project or terms.folded(project) == "human":
        return project
    path = f"projects/{project or ' '}"
    if not (found := await if_visible(api, path)):
        # The book's own 404 suggests nothing. A filter by project is refused with the nearest folder names.
        await api.get("tasks", project=project, limit=1)
        found = await api.get(path)
    return f"{found['address']}/{found['lead']}"


async def _sent_by_the_board(api: Api, to: str, subject: str) -> Json | None:
    if event := terms.event_in(subject):
        async for letter in api.each("task-letters", task=event[1]):
            if terms.event_in(letter["subject"]) == event and _same_project(letter["to"], to):
                return dict(letter)
    return None


async def _answered(api: Api, to: str, subject: str, first_line: str) -> int | None:
    """A reply whose original cannot be found still goes, as a new thread."""
    for number in _LETTER_REF.findall(first_line)[:_MOST_REFS]:
        if await if_visible(api, path_of(Kind.LETTER, number)):
            return int(number)
    wanted = _topic(subject)
    words = " ".join(wanted.split()[: limits.SEARCH_WORDS])[: limits.LINE_CHARS]
    letters = [
        letter
        for query in ({"q": words}, {})
        for letter in (await api.get("letters", box="all", limit=_RECENT_LETTERS, **query))["results"]
    ]
    line = " ".join(terms.folded(first_line).split())
    matches = []
    for letter in letters:
        theirs = _same_project(letter["from"], to) or letter["from"] == "system"
        # Our own replies are left out, or a retried call would answer its first try.
        ours = _same_project(letter["to"], to) and not _RE.match(letter["subject"])
        if (theirs or ours) and (topic := _topic(letter["subject"])):
            quoted = bool(re.search(rf"(?<!\w){re.escape(topic)}(?!\w)", line))
            if quoted or topic == wanted:
                matches.append((topic == wanted, len(topic), theirs, letter["id"]))
    return max(matches)[-1] if matches else None


def _topic(subject: str) -> str:
    prefix = _RE.match(subject)
    return " ".join(terms.folded(subject[prefix.end() if prefix else 0 :]).split())


def _same_project(one: str, other: str) -> bool:
    return terms.folded(folder_of(one)) == terms.folded(folder_of(other))
