"""How long a role of another project waits while something large is done."""

import json
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from devtools.benchmarks.measuring import Caller, Row, benchmark, timed
from devtools.benchmarks.rows.letters import BODY
from devtools.servers.portal import Portal, eventually

# The sizes at which each operation once kept everyone waiting, and ten times those.
TASKS, OVERDUE, NOTES, TIMES = 1_500, 2_000, 500, (1, 10)
MESSAGES, PROJECTS, PLAN_STEPS = 20_000, 1_000, 100
# Every turn is like the last, so work that goes on for minutes is watched for this long and then called off.
WATCHED_SECONDS = 12
_BETWEEN_CALLS = 0.02


def copy_task(task_id: int, copies: int, *, lapsed: bool = False) -> None:
    """Runs in the portal's own environment. The copies have the task's dependencies too."""
    from django.db import connection
    from django.db.models import F

    from tasks.models import Task

    names = ", ".join(f'"{field.column}"' for field in Task._meta.concrete_fields if not field.primary_key)
    numbers = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})"
    before = Task.objects.latest("pk").pk
    if lapsed:
        Task.objects.filter(pk=task_id).update(lease_expires_at=F("created_at"), overdue_notice_at=F("created_at"))
    with connection.cursor() as cursor:
        cursor.execute(
            f"{numbers} INSERT INTO tasks_task ({names}) SELECT {names} FROM copies, tasks_task WHERE id = {task_id}"
        )
        cursor.execute(
            "INSERT INTO tasks_dependency (task_id, needs_id) SELECT copy.id, link.needs_id "
            f"FROM tasks_task copy, tasks_dependency link WHERE copy.id > {before} AND link.task_id = {task_id}"
        )
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")


def call_off() -> None:
    """Runs in the portal's own environment, and leaves its sweeps nothing to do."""
    from portal.models import FollowUp
    from tasks.models import Task

    FollowUp.objects.all().delete()
    Task.objects.filter(status="in_progress").update(status="open", lease_expires_at=None)
    Task.objects.exclude(overdue_notice_at=None).update(overdue_notice_at=None)
    Task.objects.filter(assignee__archived=True, status="open").update(status="cancelled")


class Scene:
    def __init__(self, portal: Portal) -> None:
        self.portal, self.projects = portal, 0
        portal.project("quiet", "lead", "writer", max_hops=0)
        self.bystander = portal.token("quiet/lead")

    def team(self) -> tuple[str, Caller, Caller]:
        self.projects += 1
        self.portal.project(address := f"busy{self.projects}", "lead", "writer")
        lead, writer = (Caller(self.portal, self.portal.token(f"{address}/{role}")) for role in ("lead", "writer"))
        return address, lead, writer

    def shell(self, code: str) -> None:
        self.portal.manage("shell", "--no-imports", "-c", f"from {__name__} import *; {code}")

    @contextmanager
    def watching(self, measure: str, rows: list[Row]) -> Iterator[None]:
        """One thread sends and another reads, until the block ends."""
        stop = threading.Event()

        def slowest(call: Callable[[Caller], object]) -> list[float]:
            sample = timed(partial(call, Caller(self.portal, self.bystander)))
            times = [sample()]
            while not stop.wait(_BETWEEN_CALLS):
                times.append(sample())
            return times

        with ThreadPoolExecutor() as pool:
            sends = pool.submit(slowest, lambda caller: caller.post("letters", to="writer", body=BODY))
            reads = pool.submit(slowest, lambda caller: caller.get("letters"))
            started = time.monotonic()
            try:
                yield
            finally:
                stop.set()
        for name, times, most in (("send", sends.result(), 1000), ("read", reads.result(), 250)):
            detail = f"slowest of {len(times)} in {time.monotonic() - started:.1f} s"
            rows.append(Row(f"{measure}: {name}", round(max(times)), " ms", at_most=most, detail=detail))

    def during(self, measure: str, operation: Callable[[], Any], *, is_long: bool = False) -> list[Row]:
        """`operation` makes one request, with httpx. A long one is ended by killing the portal."""
        rows: list[Row] = []
        with ThreadPoolExecutor() as pool:
            with self.watching(measure, rows):
                answer = pool.submit(operation)
                try:
                    answer.result(WATCHED_SECONDS if is_long else None).raise_for_status()
                except TimeoutError:
                    pass
                else:
                    return rows
            self.start_afresh()
        return rows

    def start_afresh(self) -> None:
        self.portal.kill()
        self.shell("call_off()")
        self.portal.start()


def start_on_a_backlog(scene: Scene, size: int) -> list[Row]:
    address, lead, writer = scene.team()
    task = lead.post("tasks", title="Write a page", assignee="writer")
    writer.post(f"tasks/{task['id']}/claim")
    scene.portal.kill()
    scene.shell(f"copy_task({task['id']}, {size - 1}, lapsed=True)")
    scene.portal.start()

    def reopened() -> Any:
        return scene.portal.person.get("tasks", params={"project": address, "status": "open"}).json()["results"]

    rows: list[Row] = []
    with scene.watching(f"Start on {size:,} expired, overdue tasks", rows):
        eventually(reopened)
        time.sleep(WATCHED_SECONDS)
    scene.start_afresh()
    return rows


def archive_a_role(scene: Scene, size: int) -> list[Row]:
    address, lead, _writer = scene.team()
    scene.shell(f"copy_task({lead.post('tasks', title='Write a page', assignee='writer')['id']}, {size - 1})")
    archive = partial(scene.portal.person.patch, f"projects/{address}/roles/writer", json={"archived": True})
    return scene.during(f"Archive a role with {size:,} tasks", archive, is_long=True)


def end_a_task(scene: Scene, size: int, *, action: str) -> list[Row]:
    address, lead, writer = scene.team()
    first = lead.post("tasks", title="Choose the theme", assignee="writer")["id"]
    scene.shell(f"copy_task({lead.post('tasks', title='Write a page', depends_on=[first])['id']}, {size - 1})")
    writer.post(f"tasks/{first}/claim")
    role, body = ("lead", {"reason": "Not needed."}) if action == "cancel" else ("writer", {"summary": "Chosen."})
    end = partial(
        scene.portal.client(scene.portal.token(f"{address}/{role}")).post, f"tasks/{first}/{action}", json=body
    )
    return scene.during(f"{action.capitalize()} a task with {size:,} dependents", end, is_long=True)


def import_memory(scene: Scene) -> Iterator[Row]:
    """The limits allow no more notes than these, so the larger import has longer ones."""
    choose = random.Random(17)
    vocabulary = ["".join(choose.choices("aeioubdklmnprst", k=6)) for _ in range(3000)]
    for name, words, dry_run in (("Try", 25, True), ("Import", 25, False), ("Import", 250, False)):
        lead = scene.portal.client(scene.portal.token(f"{scene.team()[0]}/lead"))
        items = [{"text": " ".join(choose.choices(vocabulary, k=words))} for _ in range(NOTES)]
        body = {"items": items, "dry_run": dry_run}
        send = partial(lead.post, "memory/import", json=body, headers={"Idempotency-Key": "once"})
        yield from scene.during(f"{name} {NOTES} notes of {words} words, with a key", send)


def other_large_requests(scene: Scene) -> Iterator[Row]:
    address, person = scene.team()[0], scene.portal.person
    lead = scene.portal.client(scene.portal.token(f"{address}/lead"))
    steps = [{"title": f"Write page {number}", "description": BODY} for number in range(PLAN_STEPS)]
    yield from scene.during(
        f"Make a plan of {PLAN_STEPS} steps", partial(lead.post, "tasks/plan", json={"tasks": steps})
    )

    book = "address,description\n" + "".join(f"site{number},A site\n" for number in range(PROJECTS))
    send = partial(person.post, "imports", data={"kind": "book"}, files={"file": ("book.csv", book)})
    yield from scene.during(f"Import an address book of {PROJECTS:,}", send)

    message = {"from": "lead", "content": BODY, "status": "done", "timestamp": "2026-01-05T10:00:00Z"}
    mailbox = json.dumps([{"id": str(number), **message} for number in range(MESSAGES)])
    form = {"kind": "mailboxes", "project": address}
    send = partial(person.post, "imports", data=form, files={"file": ("writer.json", mailbox)})
    yield from scene.during(f"Import a mailbox of {MESSAGES:,}", send, is_long=True)


@benchmark
def bystander(portal: Portal) -> Iterator[Row]:
    scene = Scene(portal)
    yield from import_memory(scene)
    yield from other_large_requests(scene)
    for times in TIMES:
        yield from start_on_a_backlog(scene, OVERDUE * times)
        yield from archive_a_role(scene, TASKS * times)
        yield from end_a_task(scene, TASKS * times, action="cancel")
    yield from end_a_task(scene, TASKS * TIMES[-1], action="complete")
