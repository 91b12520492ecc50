"""Two web processes and two workers on PostgreSQL and Redis. Requests alternate between the web processes."""

import os
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import redis

from devtools.servers.cluster import Cluster
from devtools.servers.portal import eventually
from devtools.servers.stores import answers_queries
from portal.services.rate_limit import SharedCounter
from tests.e2e.test_board import (  # noqa: F401  They run again here, on this module's `portal`.
    test_of_two_racing_edits_that_would_make_a_cycle_one_is_refused,
    test_sixteen_claimers_take_each_task_once_in_turn_and_within_the_limit,
)
from tests.e2e.test_durability import (  # noqa: F401
    claim,
    inbox,
    test_a_dead_agents_letter_comes_back_and_its_old_attempt_is_refused,
    test_sixteen_claimers_take_five_hundred_letters_once_each,
    test_sixteen_racing_sends_with_one_key_make_one_letter,
    together,
)

pytestmark = pytest.mark.postgresql
# Well short of the 50 s that a waiter asks for, so an answer at the deadline fails the test.
PATIENCE = 30


@pytest.fixture(scope="module")
def portal():
    with Cluster(pooled=os.environ.get("TEST_ON") == "pgbouncer") as cluster:
        yield cluster


@pytest.fixture
def task_count(request):
    return request.config.getoption("--cluster-tasks")


@pytest.fixture
def start_waiting(portal):
    """`start_waiting(role)` starts a claim that waits on the second web process, and returns its future."""
    with ThreadPoolExecutor() as threads:

        def start(role):
            token = portal.token(role)
            waiter = threads.submit(claim, portal.client(token, through="web-2"), wait=50)
            eventually(lambda: portal.person.get(f"/projects/{role.replace('/', '/roles/')}").json()["last_seen_at"])
            # The first run of the view has begun. A round trip through the same process lets it end.
            portal.client(token, through="web-2").get("/letters").raise_for_status()
            return waiter

        yield start


def send(portal, token, through="web-1"):
    return portal.client(token, through=through).post("/letters", json={"to": "writer", "body": "Wake up"})


def test_a_send_through_one_process_wakes_a_waiter_on_the_other(portal, project, start_waiting):
    portal.project(project, "lead", "writer")
    waiter = start_waiting(f"{project}/writer")
    letter = send(portal, portal.token(f"{project}/lead")).json()
    assert [got["id"] for got in waiter.result(PATIENCE)] == [letter["id"]]


def test_of_sixteen_racing_decisions_one_stands(portal, project):
    [lead] = portal.team(project, "lead")
    asked = lead.post("/confirmations", json={"subject": "May I?", "body": "Please."}).json()
    person = portal.person

    def decide(number):
        verdict = {"decision": ["approve", "reject"][number % 2], "feedback": f"Answer {number}"}
        return person.post(f"/confirmations/{asked['id']}/decide", json=verdict)

    answers = together(16, decide)

    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 15
    [letter] = inbox(lead)
    assert letter["confirmation"]["feedback"] == next(one.json()["feedback"] for one in answers if one.is_success)


def test_letters_that_race_an_archiving_all_fail_back(portal, project):
    lead, _ = portal.team(project, "lead", "writer")
    person = portal.person

    def act(number):
        if number == 8:
            return person.patch(f"/projects/{project}/roles/writer", json={"archived": True})
        return [lead.post("/letters", json={"to": "writer", "body": "In time?"}) for _ in range(3)]

    together(16, act)

    assert eventually(lambda: lead.get("/letters?box=sent&status=unread").json()["results"] == [])
    assert len(inbox(lead)) == len(lead.get("/letters?box=sent&limit=200").json()["results"])


def test_the_rate_limit_counts_both_processes_together(portal, project):
    [lead] = portal.team(project, "lead")
    with redis.Redis.from_url(portal.redis.url) as counts:
        before = set(counts.keys("portal:rate:*"))
        lead.get("/me")
        [key] = set(counts.keys("portal:rate:*")) - before
        counts.incrby(key, 1_000_000 - 11)  # Ten short of this portal's limit.
    assert [lead.get("/me").status_code for _ in range(12)] == [200] * 10 + [429] * 2


def test_a_stopped_database_is_a_503_and_waiters_outlast_it(portal, project, start_waiting):
    portal.project(project, "lead", "writer")
    token = portal.token(f"{project}/lead")
    waiter = start_waiting(f"{project}/writer")

    portal.postgres.stop()
    try:
        down = send(portal, token)
        assert (down.status_code, down.json()["code"], "Retry-After" in down.headers) == (503, "unavailable", True)
        assert portal.health()["status"] == "down"
    finally:
        portal.postgres.start()
    eventually(lambda: answers_queries(portal.environment["PORTAL_DATABASE_URL"]))  # PgBouncer rests for a second.

    letter = send(portal, token).raise_for_status().json()
    assert [got["id"] for got in waiter.result(PATIENCE)] == [letter["id"]]
    test_a_dead_agents_letter_comes_back_and_its_old_attempt_is_refused(portal, f"{project}-after")


def test_with_redis_stopped_letters_still_flow_and_recovery_follows_later(portal, project, start_waiting):
    lead, writer = portal.team(project, "lead", "writer")

    portal.redis.kill()
    try:
        sent = [lead.post("/letters", json={"to": "writer", "body": "x"}, timeout=5).status_code for _ in range(20)]
        [held] = claim(writer, limit=1, lease_seconds=1)
    finally:
        portal.redis.start()

    assert sent == [201] * 20
    eventually(lambda: writer.get(f"/letters/{held['id']}").json()["status"] == "unread")


def test_a_ready_task_that_is_locked_for_a_moment_is_still_handed_out(portal, project):
    lead, writer = portal.team(project, "lead", "writer")
    task = lead.post("/tasks", json={"title": "Fix"}).json()
    url = portal.environment["PORTAL_DATABASE_URL"]
    with ThreadPoolExecutor() as pool, psycopg.connect(url) as sweep:
        sweep.execute("SELECT 1 FROM tasks_task WHERE id = %s FOR NO KEY UPDATE", [task["id"]])
        claiming = pool.submit(writer.post, "/tasks/claim")
        held_up = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        eventually(lambda: claiming.done() or sweep.execute(held_up).fetchone())
    assert [got["id"] for got in claiming.result().json()["results"]] == [task["id"]]


def test_a_letter_that_is_locked_for_a_moment_is_still_handed_out(portal, project):
    lead, writer = portal.team(project, "lead", "writer")
    letter = lead.post("/letters", json={"to": "writer", "body": "Hello"}).json()
    with ThreadPoolExecutor() as pool, psycopg.connect(portal.environment["PORTAL_DATABASE_URL"]) as rival:
        rival.execute("SELECT 1 FROM messaging_letter WHERE id = %s FOR UPDATE", [letter["id"]])
        claiming = pool.submit(claim, writer)
        held_up = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        eventually(lambda: claiming.done() or rival.execute(held_up).fetchone())
    assert [got["id"] for got in claiming.result()] == [letter["id"]]


def test_a_window_that_redis_opened_before_its_clock_was_set_back_ends(portal):
    with redis.Redis.from_url(portal.redis.url) as counters:
        counters.set("portal:rate:token", 10**9, ex=3660)
        # Again if Redis was too slow to answer, and the counter counted by itself.
        eventually(lambda: SharedCounter(portal.redis.url).add("token", 60) and counters.ttl("portal:rate:token") <= 60)
        assert int(counters.get("portal:rate:token")) < 10**9


def test_a_deadlock_is_retried_and_the_caller_never_knows(portal, project):
    lead, writer = portal.team(project, "lead", "writer")
    letter = lead.post("/letters", json={"to": "writer", "body": "x"}).json()
    writer.get("/me")
    url = portal.environment["PORTAL_DATABASE_URL"]
    with psycopg.connect(url) as rival, psycopg.connect(url, autocommit=True) as watcher, ThreadPoolExecutor() as pool:
        # Finishing locks the letter and then the role. The rival takes them the other way round.
        rival.execute("SET deadlock_timeout = '60s'")
        rival.execute("SELECT 1 FROM portal_role FOR NO KEY UPDATE")
        finishing = pool.submit(writer.post, f"/letters/{letter['id']}/done")
        eventually(lambda: watcher.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        rival.execute("SELECT 1 FROM messaging_letter WHERE id = %s FOR UPDATE", [letter["id"]])
        rival.rollback()
        assert finishing.result().json()["status"] == "done"
