"""A repository whose one role hands in changes, and `portal run --merge` to land them."""

import os
import subprocess
from contextlib import ExitStack

import pytest

from devtools.servers.portal import PATIENCE_SECONDS, SOURCE_ROOT


class Checkout:
    """The user's repository, on `main`, with a home of its own in which git knows nobody."""

    def __init__(self, parent):
        self.root = parent.resolve() / "my shop"
        self.root.mkdir()
        home = parent.resolve() / "home"
        self.variables = {"HOME": str(home), "XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}
        self.git("init", "--initial-branch=main")
        self.commit({"shop.txt": "one\n", "notes.txt": "notes\n", "list.txt": "list\n", ".gitignore": "*.env\n"})

    def git(self, *arguments, cwd=None, check=True):
        command = ["git", "-c", "user.name=User", "-c", "user.email=user@example.com", *map(str, arguments)]
        environment = os.environ | self.variables | {"GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "true"}
        done = subprocess.run(command, cwd=cwd or self.root, env=environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.removesuffix("\n")

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            if text is None:
                self.git("rm", "--", name)
            else:
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                (self.root / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "--force", "--", *(name for name, text in files.items() if text is not None))
        self.git("commit", "--message", "Work")
        return self.tip("HEAD")

    def commit_on(self, branch, files):
        self.git("switch", *([] if self.git("branch", "--list", branch) else ["--create"]), branch)
        commit = self.commit(files)
        self.git("switch", "main")
        return commit

    def tip(self, name="main"):
        return self.git("rev-parse", name)

    def own_work(self):
        """All that is not committed, and where HEAD points."""
        status = self.git("status", "--porcelain", "--branch", "--ignored")
        loose = self.git("ls-files", "--others", "-z").split("\0")[:-1]
        contents = {name: (self.root / name).read_text() for name in loose}
        return status, self.git("diff"), self.git("diff", "--cached"), self.git("stash", "list"), contents

    def leave_own_work(self):
        self.write({"notes.txt": "staged\n"})
        self.git("add", "notes.txt")
        self.write({"notes.txt": "edited\n", "draft.txt": "untracked\n", "my.env": "ignored\n"})
        return self.own_work()


class Desk:
    def __init__(self, portal, project, checkout, stack):
        self.portal, self.project, self.checkout, self._stack = portal, project, checkout, stack

    def person(self, method, path, **fields):
        answer = self.portal.person.request(method, path, json=fields or None)
        assert answer.is_success, answer.text
        return answer.json()

    def task(self, task):
        return self.person("GET", f"tasks/{task['id']}")

    def start(self, token, script, *flags, **variables):
        command = [*self.portal.program, "run", "--worktrees", "--merge", "--base=main", "--exec", script, *flags]
        ours = {"PORTAL_URL": self.portal.url, "PORTAL_TOKEN": token, "PYTHONPATH": str(SOURCE_ROOT)}
        environment = self.portal.environment | self.checkout.variables | ours | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        runner = self._stack.enter_context(subprocess.Popen(command, cwd=self.checkout.root, env=environment, **pipes))
        self._stack.callback(runner.kill)
        return runner

    def once(self, token, script, *flags):
        runner = self.start(token, script, "--once", *flags)
        printed = runner.communicate(timeout=PATIENCE_SECONDS)[0]
        assert runner.returncode == 0, printed
        return printed


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture
def landing_desk(portal, project, checkout):
    with ExitStack() as stack:
        yield Desk(portal, project, checkout, stack)
