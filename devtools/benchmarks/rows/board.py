from collections.abc import Iterator
from functools import partial

from devtools.benchmarks.measuring import Caller, Row, another_portal, benchmark, compare, medians, timed
from devtools.servers.portal import Portal

FEW, MANY = 1_000, 100_000
# Those that wait or are not yet due are older and more urgent than the ready ones, so a scan would meet them all first.
FILL = """
from datetime import timedelta
from django.db import connection
from django.utils import timezone
from portal.models import Role
from portal.db.transactions import write_transaction
from tasks.models import Dependency, Task

lead = Role.objects.get(key="lead")
def add(count, **fields):
    alike = dict(project=lead.project, commissioner=lead, title="Fix the login", slug="fix-the-login", **fields)
    return Task.objects.bulk_create(Task(**alike) for _ in range(count))

@write_transaction
def fill(total):
    sixth, later = total // 6, timezone.now() + timedelta(days=1)
    add(sixth - 1, status="closed", worker=lead, attempt=1)
    [gate] = add(1, status="blocked")
    waiting = add(sixth, waiting_on=1, priority=0)
    Dependency.objects.bulk_create(Dependency(task=task, needs=gate) for task in waiting)
    add(2 * sixth, not_before=later, postponed_until=later, priority=0)
    # The rest are ready, as steps of those that wait: ten to each.
    for start in range(0, total - 4 * sixth, 10):
        add(min(10, total - 4 * sixth - start), parent=waiting[start // 10])

fill({total})
if connection.vendor == "postgresql":  # It would do this by itself within a minute.
    connection.cursor().execute("ANALYZE")
"""


def filled(portal: Portal, total: int) -> Caller:
    portal.project("shop", "lead", "writer")
    portal.manage("shell", "--no-imports", "--command", FILL.format(total=total))
    return Caller(portal, portal.token("shop/writer"))


def claim(agent: Caller) -> None:
    [_] = agent.post("tasks/claim")["results"]


@benchmark
def board(portal: Portal) -> Iterator[Row]:
    with another_portal() as small:
        agents = [filled(portal, MANY), filled(small, FEW)]
        label = f"{MANY:,} / {FEW:,} tasks"
        many, few = medians(*(timed(partial(claim, agent)) for agent in agents), rounds=250)
        yield compare(f"Claiming the next, {label}", many, few, at_most=1.3)
        many, few = medians(*(timed(partial(agent.get, "tasks?ready=true")) for agent in agents), rounds=40)
        yield compare(f"A page of ready ones, {label}", many, few, at_most=1.3)
