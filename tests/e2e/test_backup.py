"""On the PostgreSQL run, the backup moves from SQLite to PostgreSQL and back."""

import json
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from devtools.demo.scenes import play_all
from devtools.demo.stage import Stage
from devtools.servers.portal import Portal, eventually
from portal.db.encrypted import decrypt
from tests.e2e.migrated import with_tables
from tests.e2e.test_durability import inbox

CONTENT = bytes(range(256)) * 4000


def succeed(finished):
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def tables(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith("tables/")]
        key = json.loads(archive.read("manifest.json"))["key"]
        rows = {name: map(json.loads, archive.read(name).splitlines()) for name in names}
        return {
            name: [[decrypt(value, [key]) if isinstance(value, str) else value for value in row] for row in rows[name]]
            for name in names
        }


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    """A backup of the demo's data on SQLite, taken while an agent keeps writing."""
    path = tmp_path_factory.mktemp("backup") / "portal.zip"
    with with_tables(Portal()) as source, ThreadPoolExecutor() as threads:
        play_all(Stage(source))
        source.project("busy", "lead", "reader", max_hops=0)
        tokens = [source.token("busy/lead"), source.token("busy/reader")]
        lead, stop, sent = source.client(tokens[0]), threading.Event(), []
        file = lead.post("/files", files={"file": ("данные.bin", CONTENT)}).json()
        lead.post("/letters", json={"to": "reader", "body": "Отчёт о релизе", "attachments": [file["ref"]]})

        def keep_writing():
            while not stop.wait(0.02):
                sent.append(lead.post("/letters", json={"to": "reader", "body": "More"}).raise_for_status().json())

        writing = threads.submit(keep_writing)
        try:
            eventually(lambda: sent)
            before = list(sent)
            succeed(source.run("backup", str(path)))
        finally:
            stop.set()
        writing.result()
        assert len(sent) > len(before)
        return path, tokens, file, before


def test_a_backup_taken_under_load_restores_whole(taken, new_portal, tmp_path):
    path, tokens, file, acknowledged = taken
    assert path.stat().st_mode & 0o077 == 0
    target = new_portal(start=False)

    succeed(target.run("restore", str(path)))

    succeed(target.run("backup", str(tmp_path / "again.zip")))
    assert tables(tmp_path / "again.zip") == tables(path)
    lead, reader = map(target.start().client, tokens)
    letters = inbox(reader)
    assert all(letter in letters for letter in acknowledged)
    assert target.person.get("/events", params={"ref": letters[0]["ref"]}).json()["results"]
    assert reader.get(f"/files/{file['ref']}").content == CONTENT
    assert [found["attachments"] for found in reader.get("/letters?q=ОТЧЁТ").json()["results"]] == [[file["ref"]]]
    assert lead.post("/letters", json={"to": "reader", "body": "Next"}).json()["id"] == letters[0]["id"] + 1

    refused = target.run("restore", str(path))
    assert (refused.returncode, "not empty" in refused.stderr) == (1, True)
    assert len(inbox(reader)) == len(letters) + 1


@pytest.mark.sqlite
def test_a_damaged_backup_restores_nothing_and_a_good_one_can_follow(taken, new_portal, tmp_path):
    path = taken[0]
    with zipfile.ZipFile(path) as archive:
        middle = archive.getinfo("tables/messaging.letter.jsonl").header_offset + 400
    damaged = bytearray(path.read_bytes())
    damaged[middle : middle + 8] = bytes(8)
    (tmp_path / "damaged.zip").write_bytes(damaged)
    target = new_portal(start=False)

    refused = target.run("restore", str(tmp_path / "damaged.zip"))

    [line] = refused.stderr.splitlines()
    assert (refused.returncode, "damaged" in line) == (1, True)
    succeed(target.run("restore", str(path)))


@pytest.mark.sqlite
def test_a_backup_from_before_a_migration_is_migrated_as_it_is_restored(taken, new_portal, tmp_path):
    """The older backup is this one, as if `axes` had had only its first migration."""
    with zipfile.ZipFile(taken[0]) as archive, zipfile.ZipFile(tmp_path / "older.zip", "w") as older:
        manifest = json.loads(archive.read("manifest.json"))
        manifest["migrations"] = [pair for pair in manifest["migrations"] if pair[0] != "axes" or pair[1] < "0002"]
        older.writestr("manifest.json", json.dumps(manifest))
        for name in set(archive.namelist()) - {"manifest.json"}:
            older.writestr(name, archive.read(name))
    target = new_portal(start=False)
    target.manage("migrate")

    succeed(target.run("restore", str(tmp_path / "older.zip")))

    assert "[ ]" not in target.manage("showmigrations")


@pytest.mark.sqlite
def test_up_copies_the_database_before_it_migrates_and_refuses_a_newer_one(new_portal):
    portal = new_portal(start=False)
    portal.manage("migrate", "portal", "0001")

    portal.start().stop()

    [copy] = portal.home.glob("before-upgrade-*")
    with closing(sqlite3.connect(copy)) as before, closing(sqlite3.connect(portal.home / "portal.sqlite3")) as now:
        assert before.execute("SELECT name FROM django_migrations WHERE app = 'portal'").fetchall() == [
            ("0001_initial",)
        ]
        now.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('portal', '9999_later', '2030-01-01')")
        now.commit()
    refused = portal.run("up", "--port", "0")
    assert (refused.returncode, "newer portal" in refused.stderr) == (1, True)


@pytest.mark.sqlite
def test_a_channel_works_on_a_new_machine_with_the_backups_key_or_the_old_portals(new_portal, receiver, tmp_path):
    source, whole, keyless = new_portal(), tmp_path / "whole.zip", tmp_path / "keyless.zip"
    source.project("shop")
    channel = source.person.post("channels", json={"project": "shop", "kind": "webhook", "url": receiver.url}).json()
    succeed(source.run("backup", str(whole)))
    succeed(source.run("backup", "--without-key", str(keyless)))
    source.stop()
    old_key = (source.home / "secret_key").read_text()
    for path in (whole, keyless):
        with zipfile.ZipFile(path) as archive:
            held = b"".join(map(archive.read, archive.namelist())).decode()
        assert [text for text in (receiver.url, channel["secret"], old_key) if text in held] == []

    target = with_tables(new_portal(start=False))
    assert target.run("restore", str(whole)).stderr == ""
    assert channel["secret"] in target.manage("shell", "-c", "print(Channel.objects.get().secret)")

    target = with_tables(new_portal(start=False))
    assert "Set PORTAL_OLD_SECRET_KEY" in target.run("restore", str(keyless)).stderr
    target.environment["PORTAL_OLD_SECRET_KEY"] = old_key
    target.start().client(source.person_token).post(f"channels/{channel['id']}/test").raise_for_status()
    assert eventually(lambda: receiver.received)[0].is_signed_with(channel["secret"])
