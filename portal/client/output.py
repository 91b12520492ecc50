"""What commands print: JSON to a pipe or with --json, and tables or labelled lines to a terminal.

Agents write most of this text, so it reaches a terminal only through `plain`, and never as rich markup.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from portal.client import arguments
from portal.client.errors import Refused
from portal.client.rest import Json

_WANTS_JSON = "portal.json"
_MOMENT = re.compile(r"\A(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)\.\d{6}Z\Z")
# Control codes, and the marks that reorder text on the screen.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Command(click.Command):
    """Use as `@click.command(cls=Command)`. Adds --json, and makes a refusal one line and exit status 1."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(
            click.Option(
                ["--json"], is_flag=True, expose_value=False, callback=_note_json, help="Print JSON, as to a pipe."
            )
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not any(isinstance(one, click.Argument) for one in self.params):
            return super().parse_args(ctx, args)
        doubtful = any(arguments.has_joined_value(arg, self.params) for arg in args)
        try:
            return super().parse_args(ctx, arguments.with_text_last(args, self.params))
        except click.UsageError as error:
            if not (doubtful or isinstance(error, click.NoSuchOption)):
                raise
            raise click.UsageError(f"{error.format_message()} {arguments.HINT}", ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            if wants_json():
                print_json(refusal.as_json())
            click.echo(one_line(f"{refusal.code}: {refusal.detail}"), err=True)
            ctx.exit(1)


class Group(click.Group):
    command_class = Command


def wants_json() -> bool:
    return click.get_current_context().meta.get(_WANTS_JSON) or not sys.stdout.isatty()


def show(data: Any, for_a_person: Callable[[Any], None] | None = None) -> None:
    """Print a result. By default a person sees its fields as labelled lines."""
    if wants_json():
        print_json(data)
    else:
        (for_a_person or fields)(data)


def show_rows(rows: Iterable[Json], *columns: str, empty: str = "Nothing.") -> None:
    """Print `{"results": rows}`, or a table of these columns."""
    results = list(rows)
    show({"results": results}, lambda _: table(results, columns) if results else say(empty))


def print_json(data: Any) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    # JSON lets some control codes through, and a pipe often ends at a terminal.
    click.echo(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def say(text: str) -> None:
    click.echo(plain(text))


def fields(record: Json, names: Sequence[str] | None = None) -> None:
    """Labelled lines, less the empty ones. Longer text is set behind a bar, so it cannot pass for a label."""
    shown = {name: record[name] for name in names or record if record.get(name) not in (None, "", [], {})}
    width = max(map(len, shown), default=0)
    for name, value in shown.items():
        label = click.style(one_line(name).ljust(width), bold=True)
        if isinstance(value, str) and ("\n" in value or len(value) > 100):
            click.echo(label)
            say("\n".join(f"  │ {line}" for line in value.replace("\r\n", "\n").split("\n")))
        else:
            click.echo(f"{label}  {_cell(value)}")


def table(rows: Iterable[Json], columns: Sequence[str]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(*(Column(name.replace("_", " "), overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(_cell(row.get(name))) for name in columns))
    Console().print(grid)


def plain(text: str) -> str:
    """The text with each control code spelled out, as in `\\x1b`. Line feeds and tabs stay."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(_cell, value))
        case dict():
            return "; ".join(f"{_cell(name)}: {_cell(inner)}" for name, inner in value.items() if inner)
    return _MOMENT.sub(r"\1 \2 UTC", one_line(str(value)))


def _note_json(ctx: click.Context, option: click.Parameter, value: bool) -> None:
    if value:
        ctx.meta[_WANTS_JSON] = True
