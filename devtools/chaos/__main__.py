import sys
import time
from collections import Counter

import click

from devtools.chaos.run import run
from devtools.servers.stores import MissingProgram


@click.command()
@click.argument("setups", nargs=-1, type=click.Choice(["sqlite", "postgresql"]))
@click.option("--kills", default=100, show_default=True)
@click.option("--writes", default=20_000, show_default=True, help="How many acknowledged writes, at least.")
@click.option("--seed", default=1, show_default=True, help="Fixes the order of the kills and what the agents choose.")
@click.option("--sabotage", is_flag=True, help="Break each guarantee on purpose, to see the checker fail.")
def main(setups: tuple[str, ...], kills: int, writes: int, seed: int, sabotage: bool) -> None:
    """Run on the named set-ups, or on both. Exits with 1 if a guarantee was broken."""
    failed = False
    for setup in setups or ("sqlite", "postgresql"):
        started = time.monotonic()
        try:
            outcome = run(large=setup == "postgresql", kills=kills, writes=writes, seed=seed, sabotage=sabotage)
        except MissingProgram as missing:
            click.echo(f"{setup}: skipped. {missing}")
            continue
        seen = outcome.evidence
        again = sum(row["attempt"] > 1 for row in [*seen.letters.values(), *seen.tasks.values()])
        runs = Counter(one["status"] for one in seen.runs.values())
        click.echo(
            f"{setup}: {outcome.writes:,} acknowledged writes and {kills} kills in {time.monotonic() - started:.0f} s\n"
            f"  killed: {', '.join(f'{name} {count}' for name, count in sorted(outcome.kills.items()))}\n"
            f"  checked: {len(seen.letters):,} letters, {len(seen.tasks):,} tasks, {len(seen.confirmations):,} "
            f"confirmations, {len(seen.notified):,} notifications; {again} came back from a lost claim\n"
            f"  runs: {', '.join(f'{status} {count}' for status, count in sorted(runs.items()))}"
        )
        examples = {finding.kind: finding.detail for finding in outcome.findings}
        for kind, count in Counter(finding.kind for finding in outcome.findings).items():
            click.echo(f"  BROKEN, {kind}: {count}, such as: {examples[kind]}")
        if not examples:
            click.echo("  Nothing lost, nothing doubled, no two holders, and every letter and notification came.")
            click.echo("  One run and one agent at a time, and nothing outlived its run.")
        failed |= bool(examples)
    sys.exit(failed)


main()
