"""A user's repository, a person who gives out tasks, and `portal run --worktrees`."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from devtools.servers.portal import PATIENCE_SECONDS, SOURCE_ROOT
from tests.client.repositories import Checkout

COMPLETE = f'{sys.executable} -m portal task complete "$PORTAL_TASK" Done'
COMPLETE_BY_REST = f"""{sys.executable} -c 'import os; from portal.client.http import Client
Client.find().post("tasks/%s/complete" % os.environ["PORTAL_TASK"], summary="Done")'"""


def sh(script):
    return shlex.join(["sh", "-c", script])


def agent(script, complete=COMPLETE):
    """It does nothing about letters."""
    return sh(f'test -n "$PORTAL_TASK" || exit 0\n{script}\n{complete}')


class Desk:
    def __init__(self, portal, project, checkout, stack):
        self.portal, self.project, self.checkout, self._stack = portal, project, checkout, stack

    def person(self, method, path, **fields):
        answer = self.portal.person.request(method, path, **{"params" if method == "GET" else "json": fields or None})
        assert answer.is_success, answer.text
        return answer.json()

    def add(self, role="writer", title="Fix login", **fields):
        return self.person("POST", "tasks", title=title, assignee=f"{self.project}/{role}", review="human", **fields)

    def decide(self, task, action, **fields):
        return self.person("POST", f"tasks/{task['id']}/{action}", **fields)

    def task(self, task):
        return self.person("GET", f"tasks/{task['id']}")

    def change(self, task):
        return max(self.task(task)["reports"], key=lambda report: report["attempt"])["change"]

    def diff(self, task):
        return self.portal.person.get(f"/files/{self.change(task)['diff'].removeprefix('f:')}").content

    def runs(self, **filters):
        return self.person("GET", "runs", project=self.project, **filters)["results"]

    def start(self, token, script, *flags, folder="", **variables):
        command = [*self.portal.program, "run", "--worktrees", "--base=main", "--exec", script, *flags]
        ours = {"PORTAL_URL": self.portal.url, "PORTAL_TOKEN": token, "PYTHONPATH": str(SOURCE_ROOT)}
        environment = self.portal.environment | self.checkout.variables | ours | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        runner = subprocess.Popen(command, cwd=self.checkout.root / folder, env=environment, **pipes)
        self._stack.enter_context(runner)
        self._stack.callback(runner.kill)
        return runner

    def once(self, token, script, *flags, **options):
        runner = self.start(token, script, "--once", *flags, **options)
        printed = runner.communicate(timeout=PATIENCE_SECONDS)[0]
        assert runner.returncode == 0, printed
        return printed

    def killing(self, step, commands):
        """Variables with which the runner gets `kill -9` as it starts the nth of these git commands, which goes on.

        With TEST_KILL_AT_ALL=1 every git command is a step, also one that only reads.
        """
        folder = self.checkout.root.with_name("deadly")
        folder.mkdir(exist_ok=True)
        pattern = "*" if os.environ.get("TEST_KILL_AT_ALL") else "|".join(f'*" {name} "*' for name in commands)
        (calls := folder / "calls").write_text("")
        (folder / "git").write_text(f"""#!/bin/sh
test -n "$PORTAL_RUN" || case " $* " in {pattern})
  echo >> {calls}
  test $(wc -l < {calls}) = {step} && kill -9 $PPID;;
esac
exec {shutil.which("git")} "$@"
""")
        (folder / "git").chmod(0o700)
        return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture
def git_desk(portal, project, checkout):
    with ExitStack() as stack:
        yield Desk(portal, project, checkout, stack)
