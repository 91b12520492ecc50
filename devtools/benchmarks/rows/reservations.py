from collections.abc import Iterator
from functools import partial

from devtools.benchmarks.measuring import Caller, Row, another_portal, benchmark, compare, medians, timed
from devtools.servers.portal import Portal

HELD, ROUNDS = 5_000, 200
# Another role holds files in the very folders that the tasks work in.
FILL = """
from django.db import connection
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.models import Role
from tasks.services.commissioning import create_task
from tasks.services.reservations import reserve

lead = Actor(role=Role.objects.get(key="lead"))

@write_transaction
def fill():
    for number in range({held}):
        reserve(actor=lead, paths=[f"src/part{{number % 50}}/held{{number}}.py"])
    for number in range({tasks}):
        create_task(actor=lead, title="Fix", paths=[f"src/part{{number % 50}}/free{{number}}.py", f"docs/{{number}}"])

fill()
if connection.vendor == "postgresql":  # It would do this by itself within a minute.
    connection.cursor().execute("ANALYZE")
"""


def filled(portal: Portal, held: int) -> Caller:
    portal.project("shop", "lead", "writer")
    portal.manage("shell", "--no-imports", "--command", FILL.format(held=held, tasks=2 * ROUNDS), seconds=600)
    return Caller(portal, portal.token("shop/writer"))


def claim(agent: Caller) -> float:
    """It then ends the task, so that no claim's own reservation is left for the next."""
    claimed = []
    milliseconds = timed(lambda: claimed.extend(agent.post("tasks/claim")["results"]))()
    agent.post(f"tasks/{claimed[0]['id']}/complete", summary="Done")
    return milliseconds


@benchmark
def reservations(portal: Portal) -> Iterator[Row]:
    with another_portal() as empty:
        agents = [filled(portal, HELD), filled(empty, 0)]
        many, none = medians(*(partial(claim, agent) for agent in agents), rounds=ROUNDS)
        yield compare(f"Claiming a task with paths, {HELD:,} / no reservations", many, none, at_most=1.5)
