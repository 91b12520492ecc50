"""A reader of the manual, with a terminal and a browser that runs no scripts."""

import os
import pty
import re
import select
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser

import httpx

from devtools.servers.portal import PATIENCE_SECONDS


class Terminal:
    """A shell whose folder and exported variables last from one `run` to the next."""

    def __init__(self, folder, home):
        (home / "shell-state").touch()
        self.folder, self.variables = folder, {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"}

    def run(self, commands):
        script = f". ~/shell-state\n{commands}\n{{ export -p; echo 'cd \"$PWD\"'; }} > ~/shell-state"
        ours, theirs = pty.openpty()
        shell = subprocess.Popen(
            ["bash", "-e", "-c", script],
            cwd=self.folder,
            env=self.variables,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        screen = b""
        try:
            with suppress(OSError):  # How Linux says that the other end has closed.
                while select.select([ours], [], [], PATIENCE_SECONDS)[0] and (block := os.read(ours, 4096)):
                    screen += block
            status = shell.wait(5)
        finally:
            os.close(ours)
            shell.kill()
        shown = re.sub(r"\x1b\[[\d;]*m|\r", "", screen.decode())
        assert status == 0, f"{commands}\n{shown}"
        return shown


@dataclass
class Control:
    """A link or a button. `fields` is what a button's form would send."""

    target: str
    fields: dict | None = None
    own: dict = field(default_factory=dict)
    label: str = ""


class Controls(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found, self.open, self.action, self.fields = [], None, "", {}
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        value = {given["name"]: given.get("value", "")} if "name" in given else {}
        if tag == "form":
            self.action, self.fields = given.get("action", ""), {}
        elif tag == "input" and (given.get("type") not in ("checkbox", "radio") or "checked" in given):
            self.fields.update(value)
        elif tag == "a":
            self.open = Control(given.get("href", ""))
        elif tag == "button":
            self.open = Control(given.get("formaction", self.action), self.fields, value)

    def handle_data(self, text):
        if self.open:
            self.open.label += f" {text}"

    def handle_endtag(self, tag):
        if tag in ("a", "button") and self.open:
            self.found.append(self.open)
            self.open = None


class Browser(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)
        self.page = self.get("/").raise_for_status()

    @property
    def text(self):
        return unescape(re.sub(r"<[^>]+>", " ", self.page.text))

    def press(self, label, **typed):
        """Follow the first link with this label, or fill in and send the form of the first such button."""
        matches = [one for one in Controls(self.page.text).found if label in " ".join(one.label.split())]
        assert matches, f"{self.page.url} has no “{label}”"
        control, url = matches[0], self.page.url.join(matches[0].target)
        answer = self.get(url) if control.fields is None else self.post(url, data=control.fields | control.own | typed)
        self.page = answer.raise_for_status()
