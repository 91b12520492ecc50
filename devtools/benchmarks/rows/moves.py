import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from devtools.benchmarks.measuring import POSTGRES, Caller, Row, benchmark, compare, medians, timed
from devtools.benchmarks.rows.letters import BODY, send_letter, shop
from devtools.servers.portal import Portal

# Each line of its input makes it take the lock, or let it go.
HOLDER = """
import sys
from django.db import transaction
from portal.models import Project
from tasks.services.locks import lock_boards

blog = Project.objects.get(key="blog")
while sys.stdin.readline():
    with transaction.atomic():
        lock_boards(blog.pk)
        print("held", flush=True)
        sys.stdin.readline()
    print("free", flush=True)
"""


@contextmanager
def holder_of_another_lock(portal: Portal) -> Iterator[Callable[[str], None]]:
    """Gives a function that makes the lock of the project `blog` "held" or "free", by turns."""
    portal.project("blog")
    command = [*portal.program, "manage", "shell", "--no-imports", "--command", HOLDER]
    with subprocess.Popen(
        command, env=portal.environment, cwd=portal.cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as holder:

        def make(state: str) -> None:
            assert holder.stdin
            assert holder.stdout
            print(file=holder.stdin, flush=True)
            if (answer := holder.stdout.readline().strip()) != state:
                raise RuntimeError(f"The lock is not {state}: {answer}")

        yield make


@benchmark
def moves(portal: Portal) -> Iterator[Row]:
    lead = shop(portal)
    writer = Caller(portal, portal.token("shop/writer"))

    @timed
    def whole_task() -> None:
        lead.post("tasks", title="Fix the login", description=BODY, assignee="writer")
        [task] = writer.post("tasks/claim")["results"]
        writer.post(f"tasks/{task['id']}/complete", summary=BODY, attempt=task["attempt"])

    task, letter = medians(whole_task, timed(lambda: send_letter(lead, "reader")))
    yield compare("A task made, claimed and completed / a send", task, letter, at_most=7)
    if not POSTGRES.get():
        return
    with holder_of_another_lock(portal) as make:

        def while_it_is(state: str) -> float:
            make(state)
            return whole_task()

        held, free = medians(lambda: while_it_is("held"), lambda: while_it_is("free"), rounds=150)
    yield compare("The same while another project holds its lock / with none", held, free, at_most=1.1)
