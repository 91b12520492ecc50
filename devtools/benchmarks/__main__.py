import os
import pkgutil
import platform
import sys
from collections.abc import Iterable
from importlib import import_module

import click

from devtools.benchmarks import rows
from devtools.benchmarks.measuring import BENCHMARKS, POSTGRES, another_portal
from devtools.servers.stores import MissingProgram, Postgres

for module in pkgutil.iter_modules(rows.__path__):
    import_module(f"{rows.__name__}.{module.name}")


def report(names: Iterable[str]) -> bool:
    """Print the rows, and say whether every target was met."""
    met = True
    for name in names:
        with another_portal() as portal:
            for row in BENCHMARKS[name](portal):
                met &= row.met
                verdict = "" if not row.target else "met" if row.met else "MISSED"
                figure = f"{round(row.figure, 2):g}{row.unit}"
                click.echo(f"{row.measure:<56} {figure:>10}  {row.target:<9} {verdict:<7} {row.detail}".rstrip())
    return met


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--on", type=click.Choice(["sqlite", "postgresql"]), help="Only this set-up.")
@click.option("--check", is_flag=True, help="Exit with 1 if a target is missed.")
def main(names: tuple[str, ...], on: str | None, check: bool) -> None:
    """Run the named benchmarks, or all of them, each on a fresh portal."""
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    click.echo(f"{machine}, Python {platform.python_version()}")
    met = True
    if on != "postgresql":
        click.echo("\nSQLite and the embedded broker")
        met &= report(names or BENCHMARKS)
    if on != "sqlite":
        click.echo("\nPostgreSQL and Redis")
        try:
            with Postgres() as server:
                POSTGRES.set(server.url)
                met &= report(names or BENCHMARKS)
        except MissingProgram as missing:
            click.echo(f"Skipped. {missing}")
    sys.exit(check and not met)


main()
