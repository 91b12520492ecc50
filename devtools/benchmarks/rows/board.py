from collections.abc import Iterator
from functools import partial

from devtools.benchmarks.measuring import Caller, Row, another_portal, benchmark, compare, medians, timed
from devtools.servers.portal import Portal

FEW, MANY = 1_000, 100_000
# Those that wait are older and more urgent than the ready ones, so a claim that scanned would meet them all first.
FILL = """
from portal.models import Role
from portal.transactions import write_transaction
from tasks.models import Dependency, Task

lead = Role.objects.get(key="lead")
def add(count, **fields):
    alike = dict(project=lead.project, commissioner=lead, title="Fix the login", slug="fix-the-login", **fields)
    return Task.objects.bulk_create(Task(**alike) for _ in range(count))

@write_transaction
def fill(total):
    add(total // 3, status="closed", worker=lead, attempt=1)
    [gate] = add(1, status="blocked")
    waiting = add(total // 3, waiting_on=1, priority=0)
    Dependency.objects.bulk_create(Dependency(task=task, needs=gate) for task in waiting)
    add(total - total // 3 * 2 - 1)

fill({total})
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
