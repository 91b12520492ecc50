"""Runs one hook: as its session's role, within a deadline, and never to a failure."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import click

from portal.client import identity, output, sessions
from portal.client.errors import Refused
from portal.client.hooks.programs import Event
from portal.client.http import Client

_PATIENCE_SECONDS = 1.2


@dataclass(frozen=True)
class Session:
    event: Event
    client: Client
    # The main checkout, if the role is borrowed from one.
    borrowed_from: str | None

    def untold(self, things: Iterable[str]) -> set[str]:
        """Call it after the last request: a hook that gives up must leave its news untold."""
        listener, profile = self.event.session, self.client.profile
        if subagent := self.event.fields.get("agent_id"):
            # It has the session of the agent that started it, which must still hear these things itself.
            things = sessions.untold(listener, profile, things, telling=False)
            listener = f"{listener} {subagent}"
        return sessions.untold(listener, profile, things)


def run(event: Event, work: Callable[[Session], str], *, starting: bool = False) -> None:
    answer = []

    def ask(session: Session) -> None:
        try:
            answer.append(work(session))
        except Refused as refusal:
            _complain(refusal.detail)

    try:
        session = _session(event, starting=starting)
    except Refused as refusal:
        return _complain(refusal.detail)
    # In a thread, because no socket timeout covers a slow name lookup or several requests.
    asking = threading.Thread(target=ask, args=[session], daemon=True)
    asking.start()
    asking.join(_PATIENCE_SECONDS)
    if asking.is_alive():
        _complain(f"The portal at {session.client.profile.url} did not answer in {_PATIENCE_SECONDS} s.")
    elif any(answer):
        click.echo(answer[0].encode())
    return None


def _session(event: Event, *, starting: bool) -> Session:
    """A session keeps the role that it began as, whichever role becomes the folder's default meanwhile."""
    known_as = [event.session] if event.session else []
    process = sessions.program_process() if starting else []
    source = event.fields.get("source") if starting else None
    # A program that starts or resumes a session starts its tools too, and they take the default of that moment.
    earlier = [] if source in ("startup", "resume") else process if source == "clear" else known_as
    name = event.program or _first_release_client(event)
    profile, connected = identity.choose(name=name, folder=event.folder, session=earlier)
    if profile.token.startswith(identity.PERSON_PREFIX):
        raise Refused("role_required", "This is a person's token. Use the token of a role.")
    if connected:
        for session in known_as + process:
            if starting or not sessions.role_of(session, connected):
                sessions.keep_role(session, connected, profile)
    borrowed_from = str(connected.folder) if connected and connected.borrowed else None
    return Session(event, Client(profile, pauses=()), borrowed_from)


def _first_release_client(event: Event) -> str | None:
    """Only Claude Code was given hooks then. Where it is not connected, the user put them there for another."""
    with suppress(Refused):
        if "claude-code" not in identity.locate(event.folder).defaults:
            return None
    return "claude-code"


def _complain(text: str) -> None:
    click.echo(output.one_line(text), err=True)
