"""Follows docs/tutorial.md: runs each `sh` block, and finds each line of the `text` block after it on the screen."""

import re
import sys
from contextlib import closing

import pytest

from devtools.servers.portal import SOURCE_ROOT, Portal
from tests.docs.reader import Browser, Terminal
from tests.e2e.conftest import stores

pytestmark = pytest.mark.sqlite

# The last part needs an agent program and a model.
TUTORIAL, _ = (SOURCE_ROOT / "docs/tutorial.md").read_text(encoding="utf-8").split("\n## With real agents\n")
STEP = re.compile(r"(.*?)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def test_a_newcomer_gets_from_nothing_to_a_team_that_a_decision_starts(tmp_path):
    clone = tmp_path / "clone"
    clone.mkdir()
    (clone / ".venv").symlink_to(sys.prefix)
    terminal = Terminal(clone, home=tmp_path)

    # The portal stands for `make run`, on a free port.
    with stores() as variables, Portal(**variables) as portal, closing(Browser(portal.url)) as browser:
        (_, start, _), *steps = STEP.findall(TUTORIAL.replace("http://127.0.0.1:8420", portal.url))
        assert start == "make run\n"
        browser.press("Log in", username="admin", password=portal.password)

        for prose, commands, promised in steps:
            click_as_told(browser, " ".join(prose.split()))
            if "portal_role_…" in commands:
                commands = commands.replace("portal_role_…", re.search(r"portal_role_[\w-]+", browser.text)[0])
                assert commands.removeprefix("portal").strip() in browser.text
            assert_shows(terminal.run(commands), promised)

        browser.press("Board")
        browser.press("Write the release notes")
        for words in ("Closed", "Drafted", "notes.md"):
            assert words.casefold() in browser.text.casefold()


def click_as_told(browser, prose):
    """What the page puts in bold after "choose", "then", "under" or "press" is a link or a button."""
    entered = re.search(r"the project `(.+?)` and the role `(.+?)`", prose)
    for label in re.findall(r"\b(?:[Cc]hoose|then|under|[Pp]ress) \*\*(.+?)\*\*", prose):
        browser.press(label, **({"project": entered[1], "name": entered[2]} if entered else {}))


def assert_shows(screen, promised):
    """Spacing does not count, and … stands for whatever the page leaves out."""
    lines = [" ".join(line.split()) for line in screen.splitlines()]
    for line in promised.splitlines():
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("…"))
        assert any(re.fullmatch(pattern, shown) for shown in lines), f"“{line}” is not in:\n{screen}"
