"""The runner goes on when its own surroundings fail."""

import asyncio

import pytest

from portal.client.profiles import Profile
from portal.client.runner import runs as live_runs
from portal.client.runner.agents import Limits
from portal.client.runner.link import Link
from portal.client.runner.runs import LiveRun
from tests.e2e.clients import Shell

pytestmark = pytest.mark.sqlite


class Driver:
    name = "script"

    def __init__(self, work):
        self.work = work


class NoTranscripts(Link):
    """As when the portal answers that one route with 500, which the link tries for ever."""

    async def post(self, path, /, **body):
        if path.endswith("/transcript"):
            await asyncio.Event().wait()
        return await super().post(path, **body)


@pytest.fixture
def see_through(portal, project, team, tmp_path):
    async def run(work, kind):
        link = kind(Profile(portal.url, team.writer), print)
        started = await link.post("runs/start", runner="one", program="script")
        live = LiveRun(link, started, folder=tmp_path, limits=Limits(startup=60, silence=60, patience=0))
        return await asyncio.wait_for(live.see_through(Driver(work), asyncio.Event()), 20), live.error

    portal.person.post("/letters", json={"to": f"{project}/writer", "body": "Hello"})
    return lambda work, kind=Link: asyncio.run(run(work, kind))


def test_an_error_in_a_driver_fails_only_its_run(see_through):
    async def work(job):
        raise KeyError("sessionId")

    ended, error = see_through(work)

    assert (ended["status"], "KeyError" in error) == ("failed", True)


@pytest.mark.parametrize("usage", [{"tokens": 10**18}, {"usd": 1e9}])
def test_a_figure_that_the_portal_refuses_does_not_give_finished_work_back(see_through, usage):
    async def work(job):
        vars(job.usage).update(usage)
        await job.reminder()

    assert see_through(work)[0]["status"] == "finished"


def test_a_transcript_that_cannot_be_sent_does_not_keep_a_run_open(see_through, monkeypatch):
    async def work(job):
        job.transcript.add("output", "Hello")

    monkeypatch.setattr(live_runs, "TRANSCRIPT_SECONDS", 0.1)

    assert see_through(work, NoTranscripts)[0]["status"] == "finished"


def test_the_work_goes_on_when_nobody_reads_the_runners_output(portal, project, team, tmp_path):
    letter = portal.person.post("/letters", json={"to": f"{project}/writer", "body": "Hello"}).json()
    shell = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.writer, XDG_CONFIG_HOME=str(tmp_path / "config"))

    with shell.start("run", "--once", "--exec", "true", cwd=tmp_path) as runner:
        runner.stdout.close()
        assert (runner.stderr.read(), runner.wait()) == (b"", 0)

    assert team.rest.get(f"/letters/{letter['id']}").json()["status"] == "done"
