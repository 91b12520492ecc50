import errno
import subprocess

import pytest

from devtools.servers.portal import Portal, eventually
from tests.e2e.conftest import missing
from tests.e2e.test_durability import claim, inbox
from tests.upgrade.test_stored_data import browsing, sign_in

pytestmark = pytest.mark.sqlite


@pytest.fixture
def portal(tmp_path):
    """Its data folder is a small disk of its own."""
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path], capture_output=True).returncode:
        missing("Mounting a small disk needs root on Linux.")
    try:
        with Portal(PORTAL_HOME=str(tmp_path)) as small:
            yield small
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_is_a_503_that_loses_nothing_and_needs_no_restart(portal, tmp_path):
    lead, writer = portal.team("shop", "lead", "writer")
    asked = lead.post("/confirmations", json={"subject": "May I?", "body": "Please"}).json()
    cookies = sign_in(portal, portal.password)
    with pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
        (tmp_path / "ballast").write_bytes(bytes(16 * 1024 * 1024))

    def send():
        return lead.post("/letters", json={"to": "writer", "body": "x" * 60_000})

    answers = [send() for _ in range(80)]  # The first few may fit in space that the log already has.
    upload = lead.post("/files", files={"file": ("big.bin", bytes(3_000_000))})

    assert {answer.status_code for answer in answers} <= {201, 503}
    for refused in (answers[-1], upload):
        assert (refused.status_code, refused.json()["code"]) == (503, "unavailable")
        assert "Retry-After" in refused.headers
    decision = {"decision": "reject", "feedback": "no " * 20_000, "csrfmiddlewaretoken": cookies["csrftoken"]}
    with browsing(portal, cookies) as visitor:
        decided = visitor.post(f"/admin/messaging/confirmation/{asked['id']}/decide/", data=decision)
        home = visitor.get("/admin/")
    assert (decided.status_code, home.status_code) == (503, 200)
    assert all("disk is full" in answer.text for answer in (answers[-1], decided, home))
    acknowledged = [answer.json()["id"] for answer in answers if answer.is_success]
    assert sorted(letter["id"] for letter in inbox(writer)) == acknowledged

    (tmp_path / "ballast").unlink()

    assert send().status_code == 201
    [held] = claim(writer, limit=1, lease_seconds=1)
    eventually(lambda: writer.get(f"/letters/{held['id']}").json()["status"] == "unread")
