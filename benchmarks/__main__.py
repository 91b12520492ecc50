import os
import pkgutil
import platform
import sys
from importlib import import_module

import click

from benchmarks import rows
from benchmarks.measuring import BENCHMARKS, Row
from portal.runtime.scratch import Portal, eventually

for module in pkgutil.iter_modules(rows.__path__):
    import_module(f"{rows.__name__}.{module.name}")


def measure(name: str) -> list[Row]:
    with Portal(PORTAL_SETTINGS_MODULE="benchmarks.floor.settings", PORTAL_SWEEP_SECONDS="30") as portal:
        portal.manage("migrate", "--run-syncdb")  # The floor's table.
        eventually(lambda: portal.health()["status"] == "ok")
        return list(BENCHMARKS[name](portal))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--check", is_flag=True, help="Exit with 1 if a target is missed.")
def main(names: tuple[str, ...], check: bool) -> None:
    """Run the named benchmarks, or all of them, each on a fresh portal."""
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    click.echo(f"{machine}, Python {platform.python_version()}\n")
    missed = False
    for name in names or BENCHMARKS:
        for row in measure(name):
            missed |= not row.met
            verdict = "" if not row.target else "met" if row.met else "MISSED"
            figure = f"{round(row.figure, 2):g}{row.unit}"
            click.echo(f"{row.measure:<46} {figure:>10}  {row.target:<9} {verdict:<7} {row.detail}".rstrip())
    sys.exit(check and missed)


main()
