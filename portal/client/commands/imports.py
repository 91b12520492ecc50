"""`portal import`: uploads an address book or a mailbox folder. The server does the reading."""

from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import click

from portal import limits
from portal.client import identity, output
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.rest import Json

_PATIENCE_SECONDS = 300


@click.command("import", cls=output.Command)
@click.argument("kind", type=click.Choice(["book", "mailboxes"]), metavar="KIND")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--project", help="The project that mailboxes go into.")
@click.option("--timezone", help="For times that name no zone, such as Europe/Berlin. UTC by default.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and store nothing.")
def import_(kind: str, path: Path, project: str | None, timezone: str | None, dry_run: bool) -> None:
    """Import an address book or mailboxes, with a person's token.

    KIND is `book`, for a table in a Markdown, CSV or XLSX file; or `mailboxes`, for a folder of <role>.json files.
    An import is all or nothing, and safe to repeat.
    """
    if kind == "mailboxes" and not project:
        raise click.UsageError("Say which project the mailboxes go into, with --project.")
    if kind == "book" and path.is_dir():
        raise click.UsageError(f"{output.one_line(str(path))} is a folder. Name the address book's file.")
    client = Client(identity.find(), timeout=_PATIENCE_SECONDS)
    name, content = _upload(path)
    try:
        report = client.upload(name, content, "imports", kind=kind, project=project, timezone=timezone, dry_run=dry_run)
    except Refused as refusal:
        problems = refusal.extra.get("problems")
        if problems and not output.wants_json():
            output.table(problems, ["where", "cause"])
            raise Refused(refusal.code, "Nothing was imported. Mend these and run it again.") from None
        raise
    output.show(report, _for_a_person)


def _upload(path: Path) -> tuple[str, bytes]:
    try:
        files = [path]
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".json" and file.is_file())
        if sum(file.stat().st_size for file in files) > limits.IMPORT_BYTES:
            raise Refused("too_large", f"An import may be at most {limits.IMPORT_BYTES // 2**20} MiB. Split it.")
        if not path.is_dir():
            return click.format_filename(path.name), path.read_bytes()
        packed = BytesIO()
        with ZipFile(packed, "w") as archive:
            for file in files:
                archive.writestr(ZipInfo(click.format_filename(file.name)), file.read_bytes(), ZIP_DEFLATED)
        return "mailboxes.zip", packed.getvalue()
    except OSError as error:
        raise Refused("unreadable", f"Cannot read {error.filename}: {error.strerror}.") from None


def _for_a_person(report: Json) -> None:
    if changes := [change for change in report["changes"] if change["action"] != "unchanged"]:
        output.table(changes, ["action", "count", "what", "detail"])
    for column in report.get("columns", []):
        output.say(output.one_line("The column “{header}” fills each project's `{became}`.".format_map(column)))
    for note in report["notes"]:
        output.say(output.one_line(note))
    totals = "{created} created, {updated} updated, {unchanged} unchanged.".format_map(report)
    output.say(f"Dry run, so nothing was stored: {totals}" if report["dry_run"] else totals)
