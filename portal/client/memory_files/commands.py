"""`portal memory` and `portal skills`."""

from pathlib import Path
from typing import Any

import click

from portal import limits
from portal.client import output
from portal.client.commands import retiring
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.memory_files import block, pulling
from portal.client.memory_files.contracts import read_contract
from portal.client.memory_files.documents import read_text, unusable
from portal.client.memory_files.notes import Note, TooMuch, read
from portal.client.rest import Json

_TYPE_OF_FILE = {
    "agents": "workflow_rule",
    "claude": "workflow_rule",
    "gemini": "workflow_rule",
    "soul": "behaviour_style",
    "tools": "tool_gotcha",
}
_project = click.option("--project", help="With a person's token: which project.")
_role = click.option("--role", metavar="PROJECT/ROLE", help="With a person's token: which role.")
_path = click.argument("path", type=click.Path(exists=True, path_type=Path))


@click.group(cls=output.Group, commands=retiring.COMMANDS)
def memory() -> None:
    """Write memory into files or import it from one. For people: replace, retire and erase it."""


@memory.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--check", is_flag=True, help="Show the difference and write nothing. Exits 1 if there is one.")
@_project
@_role
def pull(folder: Path, check: bool, project: str | None, role: str | None) -> None:
    """Write the memory in force into AGENTS.md, TOOLS.md, MEMORY.md and the rest.

    Only a marked block in each file is written. A memory-governor-host.toml in DIR chooses other files.
    """
    client = Client.find()
    if not (project or role) and client.get("me")["kind"] == "person":
        raise click.UsageError("A person's token may reach many projects. Choose with --project or --role.")
    folder = folder.resolve()
    plan = pulling.plan(folder, client.each("memory", project=project, role=role))
    if not check:
        pulling.carry_out(folder, plan)
    files = [
        {"path": edit.name, "entries": edit.entries, "changed": edit.changes}
        | ({"difference": edit.difference()} if check and edit.changes else {})
        for edit in plan.edits
    ]
    changed = sum(edit.changes for edit in plan.edits)
    result = {"check": check, "changed": changed, "files": files, "notes": plan.notes}
    if plan.withheld:
        if not output.wants_json() and files:
            _pulled(result)
        detail = " ".join(refusal.detail for refusal in plan.withheld)
        raise Refused(plan.withheld[0].code, f"{detail} No other class was held up.", extra=result)
    output.show(result, _pulled)
    if check and changed:
        click.get_current_context().exit(1)


def _pulled(result: Json) -> None:
    if not result["changed"]:
        output.say("The files are up to date." if result["files"] else "No memory is in force, so no file was written.")
    elif result["check"]:
        output.say("\n\n".join(file["difference"] for file in result["files"] if file["changed"]))
    else:
        output.table(result["files"], ["path", "entries", "changed"])
    for note in result["notes"]:
        output.say(note)


@memory.command("import")
@click.argument("path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-t", "--type", help="What its notes are. By default the file's name decides, else stable_fact.")
@click.option("--dry-run", is_flag=True, help="Say what would become candidates, and store nothing.")
@_project
def import_(path: Path, type: str | None, dry_run: bool, project: str | None) -> None:
    """Turn a Markdown memory file into candidates for a person to review. It is safe to repeat."""
    try:
        reading = read(read_text(path))
    except (block.Damaged, TooMuch) as cause:
        raise unusable(path, str(cause)) from None
    notes = reading.notes
    type = type or _TYPE_OF_FILE.get(path.name.lower().partition(".")[0], "stable_fact")
    items = [_item(click.format_filename(path.name), note, type) for note in notes]
    try:
        result = Client.find().post("memory/import", items=items, dry_run=dry_run, project=project)
    except Refused as refusal:
        if refusal.code == "too_large":
            raise unusable(path, "Its notes come to more than the 1 MiB of one request. Split it.") from None
        raise
    for note, verdict in zip(notes, result["results"], strict=True):
        verdict |= {"line": note.line, "text": note.wording}
    left_out = [{"line": line, "what": what} for line, what in reading.left_out]
    output.show(result | {"left_out": left_out, "not_joined": reading.not_joined}, _imported)


def _item(name: str, note: Note, type: str) -> Json:
    label = f"{name}, line {note.line}"
    under = " > ".join(words[: limits.LINE_CHARS] for words in note.context[-10:])
    origin = f"Imported from {name}, under: {under}" if under else f"Imported from {name}."
    return {"text": note.wording, "type": type, "label": label, "why_it_matters": origin}


def _imported(result: Json) -> None:
    if new := [verdict for verdict in result["results"] if verdict["created"]]:
        output.table(new, ["line", "ref", "text"])
    if known := [str(verdict["line"]) for verdict in result["results"] if not verdict["created"]]:
        output.say(f"Already known: line {', '.join(known)}.")
    if left_out := ["line {line} ({what})".format_map(one) for one in result["left_out"]]:
        output.say(f"Left out: {', '.join(left_out)}.")
    for line in result["not_joined"]:
        output.say(
            f"Line {line} forbids something, and notes after it were read without it. "
            "If it holds for them, end it with a colon and put them in a list under it."
        )
    totals = "{created} new for a person to review, {known} already known.".format_map(result)
    output.say(f"Dry run, so nothing was stored: {totals}" if result["dry_run"] else totals)


@click.group(cls=output.Group)
def skills() -> None:
    """Check or register the Memory Contract of a SKILL.md."""


@skills.command()
@_path
@_project
def check(path: Path, project: str | None) -> None:
    """Say where each of a skill's types would go, and store nothing. PATH is a SKILL.md or its folder."""
    _send_contract(path, project, register=False)


@skills.command()
@_path
@_project
def register(path: Path, project: str | None) -> None:
    """Register a skill's contract, in place of its earlier one. PATH is a SKILL.md or its folder."""
    _send_contract(path, project, register=True)


def _send_contract(path: Path, project: str | None, *, register: bool) -> None:
    contract, client = read_contract(path), Client.find()
    terms: dict[str, Any] = {
        "types": contract.types,
        "never_long_term": contract.never_long_term,
        "write_rules": contract.write_rules,
        "adapter": "\n".join(contract.adapter),
        "project": project,
    }
    route = f"skills/{contract.name}"
    skill = client.put(route, **terms) if register else client.post(f"{route}/check", **terms)
    output.show(skill | {"registered": register, "lines_passed_over": contract.passed_over}, _contract)


def _contract(skill: Json) -> None:
    rows = [{"type": own, "stands_for": one, "goes_to": skill["routes"][own]} for own, one in skill["resolved"].items()]
    output.table(rows, ["type", "stands_for", "goes_to"])
    if lines := skill["lines_passed_over"]:
        output.say(f"Not read as a mapping: line {', '.join(map(str, lines))}.")
    verdict = "is registered in" if skill["registered"] else "is valid for"
    output.say(output.one_line(f"The contract of {skill['name']} {verdict} {skill['project']}."))
