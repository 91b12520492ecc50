import os
from collections.abc import Iterator

import click

from portal.client import output, sessions
from portal.client.hooks import wording
from portal.client.hooks.programs import Event
from portal.client.hooks.running import Session, run
from portal.client.reservations.asking import refusals, signals_about
from portal.client.reservations.places import in_repository
from portal.client.rest import Json

BRIEFING_CHARS = 10_000

program_option = click.option("--profile", "program", metavar="CLIENT", help="The program that runs this hook.")


@click.group()
def hook() -> None:
    """Hooks that an agent program runs. `portal connect` installs them."""


@hook.command()
@program_option
def start(program: str | None) -> None:
    """Print the briefing, for the start of a session."""

    def briefing(session: Session) -> str:
        returning = session.event.fields.get("source") in ("compact", "resume")
        is_in_the_prompt = _is_in_a_run() and session.event.fields.get("source") != "compact"
        mode = "recovery" if returning else "startup"
        text = "" if is_in_the_prompt else session.client.get("briefing", mode=mode)["text"]
        if not returning:
            # A new session never worked on what the role lost before it.
            session.untold(map(_key, session.client.get("me/signals")["lost_tasks"]))
        if is_in_the_prompt:
            return ""
        if session.borrowed_from:
            text = f"{wording.borrowed(session.borrowed_from)}\n\n{text}"
        return session.event.context("SessionStart", output.plain(text)[: BRIEFING_CHARS - 1])

    run(Event.read(program), briefing, starting=True)
    sessions.forget_old()


@hook.command()
@program_option
def prompt(program: str | None) -> None:
    """Print a line of counts and refs, if something has come since this session last heard."""

    def news(session: Session) -> str:
        work = session.client.get("me/work")
        new = session.untold(f"{kind} {ref}" for kind in wording.WORK for ref in work[kind])
        line = wording.new_work({kind: [ref for ref in work[kind] if f"{kind} {ref}" in new] for kind in wording.WORK})
        return line and session.event.context("UserPromptSubmit", line)

    run(Event.read(program), news)


@hook.command()
@program_option
def stop(program: str | None) -> None:
    """Keep the agent going while it has letters to claim, and once for each claim that it has left open."""

    def verdict(session: Session) -> str:
        if session.event.fields.get("stop_hook_active") or _is_in_a_run():
            return ""
        signals = session.client.get("me/signals", claims=True)
        if signals["paused"]:
            return ""
        unread = session.client.get("me/work")["letters"]
        claims = list(_untold(session, signals["open_claims"]))
        reason = wording.before_stopping(unread=unread, claims=claims)
        return reason and session.event.going_on(reason)

    run(Event.read(program), verdict)


@hook.command()
@program_option
@click.option("--server", "servers", metavar="NAME", multiple=True, help="Another name of the portal's MCP server.")
def tool(program: str | None, servers: tuple[str, ...]) -> None:
    """Before a tool call: refuse it for a pause, a lost task or a reserved path, and pass on a person's letter."""

    def verdict(session: Session) -> str:
        event = session.event
        signals = signals_about(session.client, in_repository(event.edited, event.folder))
        may_refuse = not event.calls_a_tool_of({"portal", *servers})
        if not (may_refuse or event.hears_beside_a_call):
            return ""
        reasons = []
        if may_refuse:
            reasons += [wording.paused(signals["pause_detail"])] if signals["paused"] else []
            reasons += map(wording.lost_task, _untold(session, signals["lost_tasks"]))
            reasons += refusals(signals)
        letters = [wording.letter(one) for one in _untold(session, signals["letters_from_people"], most=2)]
        if reasons:
            return event.refusal(wording.refused(reasons + letters))
        if letters and not event.hears_beside_a_call:
            return event.refusal(wording.refused([*letters, wording.CALL_AGAIN]))
        return event.beside_the_call("\n".join(letters)) if letters else ""

    run(Event.read(program), verdict)


def _is_in_a_run() -> bool:
    """There the runner gives the briefing and the one reminder, and new letters start a run of their own."""
    return bool(os.environ.get("PORTAL_RUN"))


def _untold(session: Session, things: list[Json], most: int = 20) -> Iterator[Json]:
    """Programs cut a hook's answer at 10,000 characters, so those past `most` wait for the next call."""
    for thing in things:
        if most and session.untold([_key(thing)]):
            most -= 1
            yield thing


def _key(thing: Json) -> str:
    return f"{thing['ref']} {thing.get('attempt')} {thing.get('cause')}"
