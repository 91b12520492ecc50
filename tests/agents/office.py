"""A user who connects agents from the admin's page, and does only what `connect` then asks."""

import html
import json
import re
from uuid import uuid4

import httpx

from devtools.servers.portal import PATIENCE_SECONDS

GIT = "git -c user.name=Tests -c user.email=tests@example.com"


class Admin:
    """The admin's pages, signed in as `admin`."""

    def __init__(self, portal):
        self.pages = httpx.Client(base_url=portal.url, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)
        self._submit("/admin/login/", username="admin", password=portal.password)

    def line_for(self, client, project, role):
        """What "Connect an agent" gives to paste for a new role."""
        page = self._submit("/admin/portal/token/connect/new/", project=project, name=role)
        blocks = [html.unescape(re.sub("<.*?>", "", block)) for block in re.findall("<pre.*?</pre>", page, re.DOTALL)]
        [line] = [block for block in blocks if f" connect {client} " in block]
        return line

    def _submit(self, path, **fields):
        self.pages.get(path).raise_for_status()
        answer = self.pages.post(path, data=fields | {"csrfmiddlewaretoken": self.pages.cookies["csrftoken"]})
        assert not answer.is_error, answer.text
        return answer.text


class Office:
    """A new project, its fresh git checkout, and one agent program. The first role to connect is the lead."""

    def __init__(self, portal, admin, program, folder, project=None):
        self.portal, self.admin, self.program, self.folder = portal, admin, program, folder
        self.project = project or f"shop-{uuid4().hex[:8]}"
        folder.mkdir()
        self.type("git init --quiet")

    def type(self, line, folder=None):
        typed = self.program.type(line, folder or self.folder)
        assert typed.returncode == 0, typed.stdout + typed.stderr
        return typed.stdout

    def connect(self, role):
        """Paste a new role's line, and return the role's address."""
        self.paste(self.admin.line_for(self.program.name, self.project, role))
        return f"{self.project}/{role}"

    def paste(self, line, folder=None):
        """Run a `connect` line, and then each step that it prints."""
        self.printed = json.loads(self.type(line, folder))
        for step in self.printed["steps"]:
            self.type(step["run"], folder)

    def add_worktree(self, name):
        """Check out the first commit beside the folder, and do there what `connect` said to do in a worktree."""
        self.type(f"{GIT} commit --quiet --allow-empty --message Begin && git worktree add --quiet ../{name}")
        worktree = self.folder.with_name(name)
        if line := self.printed["in_a_worktree"]:
            self.paste(line, worktree)
        return worktree

    def run(self, script, **options):
        return self.program.run(self.folder, script, **options).conversation

    def person(self, method, path, **fields):
        """A request by the person in charge."""
        answer = self.portal.person.request(method, path, **{"params" if method == "GET" else "json": fields})
        assert answer.is_success, answer.text
        return answer.json()

    def add_task(self, title, **fields):
        return self.person("POST", "/tasks", project=self.project, title=title, review="none", **fields)

    def task(self, task):
        return self.person("GET", f"/tasks/{task['id']}")

    def summary_of(self, task):
        [report] = self.task(task)["reports"]
        return report["summary"]

    def letters(self, to, **filters):
        return self.person("GET", "/letters", box="all", to=to, **filters)["results"]

    def pause(self, role, paused=True, **fields):
        return self.person("PATCH", f"/projects/{self.project}/roles/{role}", paused=paused, **fields)
