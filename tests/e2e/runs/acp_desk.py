"""A project with one task, and `portal run --acp` for its one role in a folder of its own."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from devtools.servers.portal import PATIENCE_SECONDS, SOURCE_ROOT, eventually


class Desk:
    def __init__(self, portal, project, folder):
        self.portal, self.project, self.folder = portal, project, folder
        portal.project(project, "dev")
        self._token = portal.token(f"{project}/dev")
        self._task = self.person("POST", "tasks", project=project, title="Ship", review="none")["id"]

    def person(self, method, path, **fields):
        answer = self.portal.person.request(method, path, **{"params" if method == "GET" else "json": fields})
        assert answer.is_success, answer.text
        return answer.json()

    @contextmanager
    def running(self, agent, *options):
        """On leaving, the runner has done what waited, and has printed no error."""
        command = [*self.portal.program, "run", "--once", *options]
        command += ["--acp", f"{sys.executable} -m tests.e2e.runs.acp_agents {agent}"]
        ours = {"PORTAL_URL": self.portal.url, "PORTAL_TOKEN": self._token, "PYTHONPATH": str(SOURCE_ROOT)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=self.portal.environment | ours, **pipes) as runner:
            try:
                yield
                errors = runner.communicate(timeout=PATIENCE_SECONDS)[1]
                assert (errors, runner.returncode) == ("", 0), errors
            finally:
                runner.kill()

    def run(self, agent, *options):
        with self.running(agent, *options):
            pass
        return self.runs[-1]

    @property
    def runs(self):
        return sorted(self.person("GET", "runs", project=self.project)["results"], key=lambda run: run["id"])

    @property
    def task(self):
        return self.person("GET", f"tasks/{self._task}")

    def transcript(self, run, kind):
        entries = self.person("GET", f"runs/{run['id']}/transcript")["entries"]
        return [entry["text"] for entry in entries if entry["kind"] == kind]

    def decide(self, decision, **fields):
        """Wait for the next question, answer it, and return it."""
        [asked] = eventually(
            lambda: self.person("GET", "confirmations", project=self.project, status="pending")["results"]
        )
        return self.person("POST", f"confirmations/{asked['id']}/decide", decision=decision, **fields)


@pytest.fixture
def acp(portal, project, tmp_path):
    (tmp_path / "shop").mkdir()
    return Desk(portal, project, tmp_path.resolve() / "shop")
