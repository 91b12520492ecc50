import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from devtools.servers.portal import SOURCE_ROOT

pytestmark = pytest.mark.sqlite


def test_the_demo_leaves_a_decision_and_its_agent_wakes_when_it_is_made(sign_in):
    command = [sys.executable, "-m", "devtools.demo"]
    with subprocess.Popen(command, cwd=SOURCE_ROOT, stdout=subprocess.PIPE, text=True) as demo:
        try:
            greeting = next(line for line in demo.stdout if line.startswith("Good morning"))
            url, password = re.search(r"Open (\S+) .* password (\S+)", greeting).groups()
            page = sign_in(SimpleNamespace(url=url, password=password))

            card = page.locator("article", has_text="Publish the release notes for 2.4?")
            expect(card).to_have_count(1)
            card.get_by_role("button", name="Approve").click()

            assert "approved" in next(line for line in demo.stdout if line.startswith("shop/manager woke up"))
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
