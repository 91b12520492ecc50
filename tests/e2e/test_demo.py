import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect

from devtools.servers.portal import PATIENCE_SECONDS, SOURCE_ROOT

pytestmark = pytest.mark.sqlite
PATIENCE = PATIENCE_SECONDS * 1000


def printed(demo, pattern):
    return next(found for line in demo.stdout if (found := re.search(pattern, line)))


def test_in_the_demo_a_decision_starts_an_agent_and_ctrl_c_leaves_no_process(sign_in):
    command = [sys.executable, "-m", "devtools.demo"]
    with subprocess.Popen(command, cwd=SOURCE_ROOT, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url, password = printed(demo, r"Good morning. Open (\S+) .* password (\S+)").groups()
            printed(demo, r"payments/backend ended r:\d+: waiting")
            page = sign_in(SimpleNamespace(url=url, password=password))
            needs_you = page.url

            page.locator("article", has_text="git push origin").get_by_role("button", name="Allow once").click()
            run = printed(demo, r"payments/backend started r:(\d+)")[1]
            page.goto(f"{url}/admin/runs/run/{run}/")
            expect(page.get_by_text("The checks pass.")).to_be_visible(timeout=PATIENCE)
            printed(demo, rf"payments/backend ended r:{run}: finished, [\d,]+ tokens, \$")

            page.goto(needs_you)
            card = page.locator("article", has_text="Publish the release notes for 2.4?")
            expect(card).to_have_count(1)
            card.get_by_role("button", name="Approve").click()
            run = printed(demo, r"shop/manager started r:(\d+)")[1]
            page.goto(f"{url}/admin/runs/run/{run}/")
            expect(page.get_by_text("is approved, so I am going ahead")).to_be_visible(timeout=PATIENCE)
            processes = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
            demo.communicate(timeout=PATIENCE_SECONDS)
    assert demo.returncode == 0
    _gone, left = psutil.wait_procs(processes, timeout=5)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
