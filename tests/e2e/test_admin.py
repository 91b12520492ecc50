"""The admin in a real browser."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest
from playwright.sync_api import expect

from devtools.servers.portal import Portal, eventually
from portal.admin import registry
from tests.e2e.conftest import program
from tests.e2e.migrated import with_tables
from tests.e2e.tapping import GAPS_MS, posts_of, tap_twice

pytestmark = pytest.mark.sqlite

PHONE = {"width": 375, "height": 740}
DESKTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def portal():
    """A queue of its own: other modules leave items in the shared one."""
    with with_tables(Portal(PORTAL_RUN_LEASE_SECONDS="6", PORTAL_RUN_REST_SECONDS="0.1")) as own:
        yield own


def post(agent, path, /, **body):
    return agent.post(path, json=body).raise_for_status().json()


def ask(agent, subject, **more):
    return post(agent, "confirmations", subject=subject, body="Please decide.", **more)


def state(agent, path, thing):
    return agent.get(f"{path}/{thing['id']}").json()


def press(page, card, name):
    with page.expect_navigation():
        page.locator(card).get_by_role("button", name=name).click()


def decide(page, card, name):
    """On "Needs you", where no page loads."""
    page.locator(card).get_by_role("button", name=name).click()
    expect(page.locator(f"{card} .outcome.taken")).to_be_visible()


def test_agents_work_together_and_a_person_rejects_with_feedback(portal, project, sign_in):
    lead, worker = portal.team(project, "lead", "worker")
    with ThreadPoolExecutor() as pool:
        woken = pool.submit(post, worker, "inbox/claim", wait=50)
        sent = post(lead, "letters", to="worker", body="Draft the release notes")
        [letter] = woken.result()["results"]
        post(worker, "letters", in_reply_to=letter["id"], body="Here they are", settle=True)
        assert [one["body"] for one in post(lead, "inbox/claim")["results"]] == ["Here they are"]
        assert state(lead, "letters", sent)["status"] == "done"

        asked = ask(lead, "Publish the notes?")
        page = sign_in(portal)
        waiting = pool.submit(lead.get, f"confirmations/{asked['id']}?wait=50")
        page.get_by_role("link", name="Publish the notes?").click()
        page.get_by_role("textbox", name="Feedback").fill("Not yet.\nСначала проверь цены.")
        press(page, "main", "Reject")

        answer = waiting.result().json()
    assert (answer["status"], answer["feedback"]) == ("rejected", "Not yet.\nСначала проверь цены.")


def test_the_lines_from_connect_an_agent_work_in_a_shell_whatever_the_address(portal, page, tmp_path):
    program("curl", install="apt-get install curl")
    address = '-it\'s "$(touch x)" `touch y` \\ !! <магазин>.js'
    page.goto("/admin/portal/token/connect/new/")
    page.get_by_label("Project").fill(address)
    page.get_by_label("Role", exact=True).fill("o'lead")
    press(page, "main", "Issue a token")
    lines = page.locator(".client", has_text="curl").locator("pre").all_text_contents()

    def paste(line):
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        return json.loads(subprocess.check_output(["sh", "-c", line], cwd=tmp_path, env=environment))

    assert paste(lines[0])["address"] == f"{address}/o'lead"
    asked = paste(lines[1])
    page.reload()
    assert "portal_role_" not in page.content()
    page.goto("/admin/")
    decide(page, f"#confirmation-{asked['id']}", "Approve")
    assert [letter["type"] for letter in paste(lines[2])["results"]] == ["decision"]
    assert list(tmp_path.iterdir()) == []


def hold_up_runs(portal, project):
    """The items that runs leave, each for a role of its own."""
    lead, pusher, failing, spender, deserted = portal.team(project, "lead", "pusher", "failing", "spender", "deserted")

    def start(runner, **more):
        return post(runner, "runs/start", runner="one", program="script", **more)

    def run(name, runner):
        post(lead, "letters", to=name, body="Please go on.")
        return f"runs/{eventually(lambda: start(runner)['run'])['id']}"

    start(deserted)
    post(lead, "letters", to="deserted", body="Anyone there?")
    path = run("pusher", pusher)
    asked = post(pusher, f"{path}/permissions", call="1", kind="command", command="git push", folder="/srv")
    post(pusher, f"{path}/end", outcome="clean")
    for _ in range(3):
        post(failing, f"{run('failing', failing)}/end", outcome="not_started", error="No such program")
    portal.person.patch(f"projects/{project}/roles/spender", json={"max_runs_per_day": 0}).raise_for_status()
    post(lead, "letters", to="spender", body="One more")
    assert start(spender)["reason"] == "budget"
    named = {"paused-role": "failing", "budget": "spender", "no-runner": "deserted"}
    return {"permission": state(portal.person, "confirmations", {"id": asked["confirmation"]})} | {
        kind: {"role": f"{project}/{name}"} for kind, name in named.items()
    }


def hold_up_a_landing(portal, project):
    lead, lander = portal.team(project, "lead", "lander")
    task = post(lead, "tasks", title="Rename the basket", assignee="lander")
    run = post(lander, "runs/start", runner="one", program="script", merge=True)["run"]
    commit, path = "c" * 40, f"tasks/{task['id']}"
    post(lander, f"{path}/complete", summary="Done", change={"branch": "work", "base": "main", "commit": commit})
    post(lander, f"runs/{run['id']}/end", outcome="clean")
    post(lander, f"{path}/land", attempt=1, commit=commit, outcome="waiting", output="basket.py has uncommitted edits.")
    return task


def fail_a_schedule(portal, project):
    portal.project(project, "lead", "gone")
    task = {"title": "Count the stock", "assignee": "gone"}
    schedule = post(portal.person, "schedules", project=project, cron="0 9 * * *", task=task)
    portal.person.patch(f"projects/{project}/roles/gone", json={"archived": True}).raise_for_status()
    portal.manage("shell", "-c", f"Schedule.objects.filter(pk={schedule['id']}).update(next_at='2020-01-01T09:00Z')")
    return schedule


def leave_one_of_each(portal, project, receiver):
    """The objects that now wait for a person, by their kind in the queue."""
    of_runs = hold_up_runs(portal, f"{project}-runs")
    schedule = fail_a_schedule(portal, f"{project}-daily")
    lead, worker = portal.team(project, "lead", "worker")
    portal.person.patch(f"projects/{project}", json={"max_hops": 2}).raise_for_status()
    receiver.answer = 410
    hook = post(portal.person, "channels", project=project, kind="webhook", url=receiver.url, events=["letter.held"])

    first = post(lead, "letters", to="worker", body="Thanks!")
    second = post(worker, "letters", in_reply_to=first["id"], body="Thank you!", settle=True)
    held = post(lead, "letters", in_reply_to=second["id"], body="No, thank you!")
    reviewed = post(lead, "tasks", title="Count the stock", review="human")
    post(worker, f"tasks/{reviewed['id']}/claim")
    post(worker, f"tasks/{reviewed['id']}/complete", summary="There are 12.")
    lesson = post(worker, "memory", type="tool_gotcha", text="The scanner skips wet labels.")
    signals = ["generalises", "affects_judgement"]
    post(portal.person, f"memory/candidates/{lesson['id']}/evidence", text="It happened again.", signals=signals)
    doomed = post(lead, "letters", to="worker", type="task_assign", body="This crashes its reader")
    parked = post(lead, "tasks", title="This crashes its holder")

    def crash():
        post(worker, "inbox/claim", type="task_assign", lease_seconds=1)
        post(worker, "tasks/claim", lease_seconds=1)
        return state(lead, "letters", doomed)["status"] == "dead" and state(lead, "tasks", parked)["parked"]

    eventually(crash)
    clash = {"role": f"{project}/worker"}
    for type_ in ("workflow_rule", "project_fact"):
        post(portal.person, "memory", type=type_, text=f"Count by {type_}", key="stock", **clash)
    return {
        "confirmation": ask(lead, "Which day?", options=["Monday", "Friday"]),
        "proposed-task": post(lead, "tasks", title="Rewrite it all", escalation=True),
        "task-to-review": reviewed,
        "held-up-task": hold_up_a_landing(portal, f"{project}-git"),
        "parked-task": parked,
        "held-letter": held,
        "dead-letter": doomed,
        "letter": post(lead, "letters", to="human", body="Any wishes?"),
        "memory": lesson,
        "conflict": clash,
        "channel": hook,
        "schedule": schedule,
        **of_runs,
    }


HOLDUPS = {
    "schedule": (["Pause"], None),
    "paused-role": (["Resume"], None),
    "budget": (["Raise the limit"], None),
    "no-runner": (["It no longer uses a runner"], None),
}
# For each width and kind: what is clicked, and the status that the item then has. A note is typed where there is a box.
CLICKS = {
    "desktop": {
        "confirmation": (["Friday", "Approve"], "approved"),
        "proposed-task": (["Approve"], "open"),
        "task-to-review": (["Accept"], "closed"),
        "held-up-task": (["Close without landing"], "closed"),
        "parked-task": (["Unblock"], "open"),
        "held-letter": (["Release"], "unread"),
        "dead-letter": (["Requeue"], "unread"),
        "letter": (["Send reply"], "done"),
        "memory": (["Promote"], "promoted"),
        "conflict": (["Keep both"], None),
        "channel": (["Dismiss"], None),
        "permission": (["Allow once"], "approved"),
        **HOLDUPS,
    },
    "phone": {
        "confirmation": (["Reject"], "rejected"),
        "proposed-task": (["Reject"], "cancelled"),
        "task-to-review": (["Return"], "open"),
        "held-up-task": (["Return"], "open"),
        "parked-task": (["Unblock"], "open"),
        "held-letter": (["Drop"], "dropped"),
        "dead-letter": (["Drop"], "dropped"),
        "letter": (["Mark done"], "done"),
        "memory": (["Discard"], "discarded"),
        "conflict": (["Keep both"], None),
        "channel": (["Dismiss"], None),
        "permission": (["Deny"], "rejected"),
        **HOLDUPS,
    },
}
ROUTES = {
    "confirmation": "confirmations",
    "task": "tasks",
    "letter": "letters",
    "memory": "memory",
    "permission": "confirmations",
}


@pytest.mark.parametrize(("width", "viewport"), [("desktop", DESKTOP), ("phone", PHONE)], ids=["desktop", "phone"])
def test_a_double_tap_clears_one_item_of_any_kind_in_place(portal, project, sign_in, receiver, width, viewport):
    items = leave_one_of_each(portal, project, receiver)
    assert set(items) == {source.name for source in registry.needs_you} - {"bot"}  # Its card has no button.
    page = sign_in(portal, viewport=viewport, has_touch=width == "phone")
    expect(page.locator(f"#channel-{items['channel']['id']}")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

    posts, [newcomer] = posts_of(page), portal.team(f"{project}-new", "lead")
    page.evaluate("window.neverLoadedAgain = true")

    for gap, (kind, ((*choices, button), status)) in zip(cycle(GAPS_MS), CLICKS[width].items()):
        item = items[kind]
        card = f"#{kind}-{item['id']}" if "id" in item else f"article[id^={kind}-]:has-text('{item['role']}')"
        expect(page.locator(card)).to_be_visible()
        for box in page.locator(f"{card} textarea").all():
            box.fill("Dry the labels first.")
        for choice in choices:
            page.locator(card).get_by_label(choice).click()
        arrival = ask(newcomer, "Me too?", urgency="high")
        target = page.locator(card).get_by_role("button", name=button)
        target.click(trial=True)
        before = page.locator(card).bounding_box()
        tap_twice(page, target, gap, touch=width == "phone")

        expect(page.locator(f"{card} .outcome.taken")).to_be_visible()
        expect(page.locator(f"#confirmation-{arrival['id']}")).to_be_attached()
        assert page.locator(card).bounding_box() == pytest.approx(before, abs=1), kind
        assert len(posts) == 1, (kind, gap, posts)
        posts.clear()
        post(newcomer, f"confirmations/{arrival['id']}/withdraw")
        for noun in ROUTES.keys() & kind.split("-"):
            assert state(portal.person, ROUTES[noun], items[kind])["status"] == status, kind
    assert page.evaluate("window.neverLoadedAgain")
    portal.person.delete(f"channels/{items['channel']['id']}").raise_for_status()


def test_the_queue_stays_fresh_and_loses_nothing_typed(portal, project, page):
    [lead] = portal.team(project, "lead")
    first = ask(lead, "First")
    typing = page.locator(f"#confirmation-{first['id']} textarea")
    typing.fill("Half a thou")

    second = ask(lead, "Second")
    expect(page.locator(f"#confirmation-{second['id']}")).to_be_visible()
    expect(typing).to_be_focused()
    expect(page).to_have_title(f"({page.locator('#cards article').count()}) Needs you · Agent Portal")

    decide(page, f"#confirmation-{second['id']}", "Approve")
    expect(typing).to_have_value("Half a thou")

    post(lead, f"confirmations/{first['id']}/withdraw")
    expect(page.locator(f"#confirmation-{first['id']}").get_by_role("button", name="Approve")).to_be_disabled()
    expect(page.locator(f"#confirmation-{first['id']}")).to_have_attribute("data-gone", "Withdrawn before an answer")
    expect(typing).to_have_value("Half a thou")


def test_the_keyboard_alone_decides_and_one_stray_key_does_not(portal, project, page):
    [lead] = portal.team(project, "lead")
    asked = ask(lead, "Deploy?")
    page.reload()
    expect(page.locator(f"#confirmation-{asked['id']}")).to_be_visible()

    page.keyboard.type("j" * 30 + "afnot today")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    assert state(lead, "confirmations", asked)["status"] == "pending"
    page.keyboard.press("Enter")
    expect(page.locator(f"#confirmation-{asked['id']} .outcome")).to_contain_text(f"Rejected {asked['ref']}.")

    answer = state(lead, "confirmations", asked)
    assert (answer["status"], answer["feedback"]) == ("rejected", "not today")


def test_bulk_approval_names_what_it_approves_and_spares_a_later_request(portal, project, page):
    [lead] = portal.team(project, "lead")
    shown = [ask(lead, "One"), ask(lead, "Two")]
    page.reload()
    page.get_by_role("link", name="Approve several").click()
    page.get_by_role("button", name="Tick all").click()
    later = ask(lead, "Three")

    expect(page.locator("output")).to_contain_text(f"{shown[0]['ref']}, {shown[1]['ref']}")
    press(page, "main", "Approve these")

    assert [state(lead, "confirmations", one)["status"] for one in [*shown, later]] == [
        "approved",
        "approved",
        "pending",
    ]


def test_times_are_in_the_viewer_s_zone(portal, project, sign_in):
    [lead] = portal.team(project, "lead")
    page = sign_in(portal, timezone_id="Asia/Kathmandu")
    page.goto(f"/admin/messaging/confirmation/{ask(lead, 'When?')['id']}/")
    expect(page.locator("time").first).to_have_attribute("title", re.compile(r"GMT\+5:45"))
