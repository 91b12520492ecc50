"""Attachments in a real S3 server on loopback."""

import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest

from devtools.servers.portal import Portal
from devtools.servers.stores import S3
from tests.e2e.migrated import with_tables
from tests.upgrade.test_stored_data import browsing, sign_in

pytestmark = pytest.mark.sqlite
CONTENT = bytes(range(256)) * 40_000  # boto3 by itself would send this much in parts.


@pytest.fixture(scope="module")
def s3():
    with S3() as server:
        yield server


@pytest.fixture(scope="module")
def portal(s3):
    with with_tables(Portal(**s3.variables, PORTAL_SWEEP_SECONDS="3600")) as own:
        yield own


def upload(caller, content, key=""):
    return caller.post("/files", files={"file": ("данные.bin", content)}, headers={"Idempotency-Key": key})


def assert_unavailable(answer):
    assert (answer.status_code, answer.json()["code"], "Retry-After" in answer.headers) == (503, "unavailable", True)
    assert "storage of files" in answer.json()["detail"]


def test_a_file_goes_to_the_bucket_and_comes_back_to_its_reader_and_a_backup(portal, s3, project, tmp_path):
    lead, writer = portal.team(project, "lead", "writer")

    file = upload(lead, CONTENT).json()
    lead.post("/letters", json={"to": "writer", "body": "Here", "attachments": [file["ref"]]}).raise_for_status()

    assert writer.get(f"/files/{file['ref']}").content == CONTENT
    assert file["sha256"] in httpx.get(f"{s3.url}/portal", trust_env=False).text
    assert not (portal.home / "files").exists()
    assert portal.run("backup", str(tmp_path / "portal.zip")).returncode == 0
    with zipfile.ZipFile(tmp_path / "portal.zip") as archive:
        assert archive.read(f"files/{file['sha256'][:2]}/{file['sha256']}") == CONTENT


def test_a_server_that_hangs_is_a_503_and_then_holds_one_caller_at_a_time(portal, s3, project):
    [lead] = portal.team(project, "lead")
    path = f"/files/{upload(lead, b'Kept').json()['ref']}"

    s3.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        try:
            assert_unavailable(lead.get(path, timeout=55))  # Less than one of boto3's own timeouts.
            both = as_completed([threads.submit(lead.get, path) for _ in range(2)])
            assert_unavailable(next(both).result())
        finally:
            s3.process.send_signal(signal.SIGCONT)
        assert next(both).result().content == b"Kept"


def test_a_server_that_is_gone_is_a_503_with_nothing_half_done(portal, s3, project, tmp_path):
    [lead] = portal.team(project, "lead")
    file = upload(lead, b"Before").json()

    s3.kill()

    assert_unavailable(upload(lead, b"During", key="once"))
    assert_unavailable(lead.get(f"/files/{file['ref']}"))
    lead.post("/letters", json={"to": "human", "body": "Hi", "attachments": [file["ref"]]}).raise_for_status()
    with browsing(portal, sign_in(portal, portal.password)) as visitor:
        page = visitor.get(f"/admin/messaging/file/{file['id']}/download/")
    assert (page.status_code, "storage of files" in page.text) == (503, True)
    [line] = portal.run("backup", str(tmp_path / "portal.zip")).stderr.splitlines()
    assert ("S3" in line, list(tmp_path.iterdir())) == (True, [])

    s3.start()

    again = upload(lead, b"During", key="once").json()
    assert (again["id"], lead.get(f"/files/{again['ref']}").content) == (file["id"] + 1, b"During")
