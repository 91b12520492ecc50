"""The board on a real portal: its web server, worker and beat."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from devtools.servers.portal import eventually

# Well short of the 50 s that a waiter asks for, so an answer at the deadline fails the test.
PATIENCE = 30


def post(client, path, /, **body):
    response = client.post(path, json=body)
    assert response.is_success, response.text
    return response.json()


def act(client, action, task, **body):
    return post(client, f"/tasks/{task['id']}/{action}", **body)


def next_letter(client):
    [letter] = post(client, "/inbox/claim", limit=1, wait=PATIENCE)["results"]
    return letter


@pytest.fixture
def wait_for_a_task(portal):
    """Starts a claim that waits, and gives a function that returns its task."""
    with ThreadPoolExecutor() as pool:

        def start(client):
            answer = pool.submit(post, client, "/tasks/claim", wait=50)
            assert post(client, "/tasks/claim")["results"] == []
            assert not answer.done()
            return lambda: answer.result(PATIENCE)["results"][0]

        yield start


@pytest.fixture
def add_channel(portal):
    channels = []
    yield lambda **fields: channels.append(post(portal.person, "/channels", **fields)) or channels[-1]
    for channel in channels:  # The portal is shared, and a later test's server may get the same port.
        portal.person.delete(f"/channels/{channel['id']}")


def test_a_hub_team_does_a_job_and_another_project_carries_on(
    portal, project, receiver, mail_server, add_channel, wait_for_a_task
):
    hub, writer, lawyer = portal.team(project, "hub", "writer", "lawyer", topology="hub")
    [publisher] = portal.team(f"{project}-site", "publisher")
    hook = add_channel(project=project, kind="webhook", url=receiver.url)
    add_channel(project=project, kind="apprise", url=mail_server.url, events=["task.closed"])

    brief = hub.post("/files", files={"file": ("brief.md", b"Cover refunds.")}).json()
    terms = post(hub, "/tasks", title="Draft the terms", assignee="writer", attachments=[brief["ref"]])
    publishing = post(publisher, "/tasks", title="Publish the terms", depends_on=[terms["ref"]])
    awaited = wait_for_a_task(publisher)

    assert next_letter(writer)["subject"] == f"[event: created] {terms['ref']} draft-the-terms"
    [claimed] = post(writer, "/tasks/claim")["results"]
    assert writer.get(f"/files/{claimed['attachments'][0]}").content == b"Cover refunds."

    assert writer.post("/letters", json={"to": "lawyer", "body": "How many days?"}).json()["code"] == "hub_only"
    post(writer, "/letters", to="hub", type="question", body="How many days?", task=terms["ref"])
    question = next_letter(hub)
    post(hub, "/letters", to="lawyer", type="question", body=question["body"])
    post(lawyer, "/letters", in_reply_to=next_letter(lawyer)["id"], body="Fourteen.", settle=True)
    post(hub, "/letters", in_reply_to=question["id"], body=next_letter(hub)["body"], settle=True)
    assert next_letter(writer)["body"] == "Fourteen."

    act(writer, "complete", terms, summary="First draft", attempt=claimed["attempt"])
    assert next_letter(hub)["task_status"] == "submitted"
    act(hub, "return", terms, feedback="Say who pays the postage.")
    assert "who pays the postage" in next_letter(writer)["body"]
    act(writer, "complete", terms, summary="Second draft", attempt=act(writer, "claim", terms)["attempt"])
    assert publisher.get(f"/tasks/{publishing['id']}").json()["ready"] is False
    closed = act(hub, "accept", terms)

    assert [report["summary"] for report in closed["reports"]] == ["First draft", "Second draft"]
    assert awaited()["id"] == publishing["id"]
    story = ["task.created", "task.submitted", "task.returned", "task.submitted", "task.closed"]
    eventually(lambda: len(receiver.events) == len(story) and mail_server.messages)
    assert sorted(receiver.events) == sorted(story)
    assert all(request.is_signed_with(hook["secret"]) for request in receiver.received)
    assert "Draft the terms" in mail_server.texts[0]


@pytest.fixture
def task_count(request):
    return request.config.getoption("--cluster-tasks") if "TEST_POSTGRES_URL" in os.environ else 300


def test_sixteen_claimers_take_each_task_once_in_turn_and_within_the_limit(portal, project, task_count):
    lead, *workers = portal.team(project, "lead", "a", "b", "c", "d", max_active_tasks=5)
    needs = {}
    for number in range(task_count):
        earlier = list(needs)[-2:-1] if number % 3 == 0 else []
        # Those that wait come first in the queue, so a claim that ignored readiness would take them.
        task = post(lead, "/tasks", title=f"Part {number}", depends_on=earlier, priority=0 if earlier else 2)
        needs[task["id"]] = earlier
    taken = []

    def work(client):
        while len(taken) < len(needs):
            for task in post(client, "/tasks/claim", wait=0.5)["results"]:
                taken.append((task["id"], task["attempt"]))
                act(client, "complete", task, summary="Done")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, workers * 4))

    assert sorted(taken) == [(pk, 1) for pk in needs]
    events, page = [], {"next": f"/events?project={project}&limit=200"}
    while page["next"]:
        page = portal.person.get(page["next"]).json()
        events += page["results"]
    held, closed, most_held = set(), set(), 0
    for event in reversed(events):
        if event["verb"] == "claimed":
            pk = int(event["ref"][1:])
            assert set(needs[pk]) <= closed
            held.add(pk)
            most_held = max(most_held, len(held))
        elif event["verb"] == "completed":
            held.remove(pk := int(event["ref"][1:]))
            closed.add(pk)
    assert (closed, most_held) == (set(needs), 5)


def test_of_two_racing_edits_that_would_make_a_cycle_one_is_refused(portal, project):
    [lead] = portal.team(project, "lead")
    start = threading.Barrier(2)

    def link(task, needed):
        start.wait(PATIENCE)
        return lead.patch(f"/tasks/{task['id']}", json={"depends_on": [needed["id"]]}).json().get("code", "linked")

    with ThreadPoolExecutor(2) as pool:
        for _ in range(10):
            pair = [post(lead, "/tasks", title=title) for title in "AB"]
            assert sorted(pool.map(link, pair, pair[::-1])) == ["dependency_cycle", "linked"]


def test_beat_gives_a_dead_agents_task_to_one_that_waits_and_announces_a_deadline(portal, project, wait_for_a_task):
    lead, dead, alive = portal.team(project, "lead", "dead", "alive")
    task = act(dead, "claim", post(lead, "/tasks", title="Fix", deadline="2020-01-01T00:00:00Z"))
    awaited = wait_for_a_task(alive)

    act(dead, "extend", task, lease_seconds=1)

    assert (awaited()["holder"], awaited()["attempt"]) == (f"{project}/alive", 2)
    assert {next_letter(lead)["subject"].split("]")[0] for _ in range(2)} == {"[event: expired", "[event: overdue"}


def test_a_waiter_wakes_when_its_project_has_room_again(portal, project, wait_for_a_task):
    lead, writer = portal.team(project, "lead", "writer", max_active_tasks=1)
    first, second = act(lead, "claim", post(lead, "/tasks", title="One")), post(lead, "/tasks", title="Two")
    awaited = wait_for_a_task(writer)

    act(lead, "block", first, blocker="Stuck")

    assert awaited()["id"] == second["id"]


def test_a_person_commissions_a_task_edits_it_and_accepts_the_work(portal, project, page):
    [lead] = portal.team(project, "lead")
    page.get_by_role("link", name="Board").click()
    page.get_by_role("link", name="New task").click()
    page.get_by_label("Title").fill("Count the stock")
    page.get_by_label("Who is to do it").select_option(project)
    page.get_by_label("Description").fill("Every shelf.\nTwice.")
    page.get_by_label("Deadline").fill("2031-05-01T09:30")
    page.get_by_role("button", name="Create the task").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Priority").select_option("0")
    page.get_by_label("Attach files").set_input_files({"name": "shelves.txt", "mimeType": "text/plain", "buffer": b"A"})
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".timeline")).to_contain_text("edited it (")

    [task] = post(lead, "/tasks/claim")["results"]
    assert (task["title"], task["priority"], len(task["attachments"])) == ("Count the stock", 0, 1)
    act(lead, "complete", task, summary="412 boxes")
    page.goto(f"/admin/tasks/task/{task['id']}/")
    page.get_by_role("button", name="Accept").click()

    expect(page.locator(".timeline")).to_contain_text("accepted it")
    assert lead.get(f"/tasks/{task['id']}").json()["status"] == "closed"
