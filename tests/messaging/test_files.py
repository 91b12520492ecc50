import errno
import hashlib
import os
import stat
from urllib.parse import quote

import pytest
from django.db import connection

from messaging.jobs import remove_unattached_files
from messaging.models import File, Letter, LooseContent
from messaging.services import uploads
from portal import limits
from portal.actors import Actor
from portal.models import Event
from tests.cast import ok, refused

DAY = 24 * 3600


@pytest.fixture(autouse=True)
def stored(settings, tmp_path):
    """Call it for the names of everything in the storage."""
    folder = tmp_path / "files"
    entry = settings.STORAGES["attachments"] | {"OPTIONS": {"location": folder}}
    settings.STORAGES = settings.STORAGES | {"attachments": entry}
    return lambda: sorted(path.name for path in tmp_path.rglob("*") if path.is_file())


def multipart(caller, body, content_type="multipart/form-data; boundary=edge"):
    return caller.client.generic("POST", "/api/v1/files", body, content_type)


def part(disposition, content=b"Hello"):
    return b"--edge\r\nContent-Disposition: form-data; " + disposition + b"\r\n\r\n" + content + b"\r\n"


@pytest.mark.parametrize("content", [b"", b"Hello\r\n", bytes(range(256)) * 1000, b"\r\n--edg\r\n"], ids=len)
def test_a_file_comes_back_byte_for_byte(writer, content):
    file = writer.upload(content, "data.bin")

    digest = hashlib.sha256(content).hexdigest()
    assert file == {
        "id": file["id"],
        "ref": f"f:{file['id']}",
        "name": "data.bin",
        "size": len(content),
        "sha256": digest,
    }
    assert writer.download(file) == writer.get(f"files/{file['ref']}/").getvalue() == content
    assert Event.objects.filter(verb="uploaded", ref=file["ref"], actor="shop/writer").exists()


@pytest.mark.parametrize("name", ["../../x.html", "..\\\\..\\\\x.html", "/etc/x.html", "x\u202e.html"])
def test_a_name_with_a_path_is_harmless(writer, stored, name):
    file = writer.upload(b"<script>alert(1)</script>", name)

    response = writer.get(f"files/{file['id']}")
    assert (file["name"], stored()) == ("x.html", [file["sha256"]])
    assert response["Content-Disposition"] == 'attachment; filename="x.html"'
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == ("application/octet-stream", "nosniff")
    assert response.getvalue() == b"<script>alert(1)</script>"


@pytest.mark.parametrize("name", ["отчёт за май.pdf", "报告;终稿.tar.gz"])
def test_a_name_in_any_language_is_kept(writer, name):
    file = writer.upload(name=name)
    response = writer.get(f"files/{file['id']}")
    assert (file["name"], response.getvalue()) == (name, b"Hello")
    assert response["Content-Disposition"] == f"attachment; filename*=utf-8''{quote(name)}"


def test_a_name_cannot_add_a_header(writer):
    file = ok(multipart(writer, part(b"name=file; filename*=utf-8''a%22%0D%0AX-Evil%3A%201") + b"--edge--"), 201)
    response = writer.get(f"files/{file['id']}")
    assert response["Content-Disposition"] == 'attachment; filename="a\\"X-Evil: 1"'
    assert response.getvalue() == b"Hello"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"not multipart",
        part(b"name=file") + b"--edge--",
        part(b'name=file; filename=".."') + b"--edge--",
        part(b'name=file; filename=" "') + b"--edge--",
        part(b"name=file; filename*=nonsense''a%20b") + b"--edge--",
        part(b"name=file; filename=a") + part(b"name=file; filename=b") + b"--edge--",
        part(b"name=file; filename=cut-short"),
    ],
)
def test_a_malformed_upload_is_refused_and_nothing_is_stored(writer, stored, body):
    assert "file" in refused(multipart(writer, body), 400, "invalid")["fields"]
    assert (File.objects.count(), stored()) == (0, [])


def test_the_limit_is_on_the_file_whatever_its_framing(writer, stored, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 5)
    refused(writer.post_file(b"123456"), 413, "too_large")
    assert [writer.upload(b"12345")["sha256"]] == stored()


def test_a_wrong_field_or_format_says_how_to_upload(writer):
    misnamed = multipart(writer, part(b"name=files; filename=a") + b"--edge--")
    assert refused(misnamed, 400, "invalid")["suggestions"] == ["file"]
    assert "curl -F" in refused(writer.post("files", file="/etc/passwd"), 400, "invalid")["detail"]


def test_the_same_bytes_are_stored_once_and_stay_each_uploaders_own(writer, editor, stored):
    first, second = writer.upload(name="a.txt"), editor.upload(name="b.txt")

    assert stored() == [first["sha256"]]
    assert editor.download(second) == b"Hello"
    refused(editor.get(f"files/{first['id']}"), 404, "not_found")


def test_a_retried_upload_makes_one_file(writer):
    first = ok(writer.post_file(key="k"), 201)

    assert ok(writer.post_file(key="k"), 201) == first
    refused(writer.post_file(b"Other", key="k"), 409, "idempotency_conflict")
    refused(writer.post_file(name="other.txt", key="k"), 409, "idempotency_conflict")
    assert File.objects.count() == 1


def test_content_is_synced_before_its_row_and_outside_the_write_lock(transactional_db, writer, monkeypatch):
    synced = []

    def fsync(descriptor):
        synced.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), connection.in_atomic_block, File.objects.count()))

    monkeypatch.setattr(os, "fsync", fsync)
    ok(writer.post_file(key="k"), 201)

    assert synced[0] == (False, False, 0)
    assert set(synced[1:]) == {(True, False, 0)}


def test_a_full_disk_is_a_503_that_leaves_nothing_and_a_retry_works(writer, stored, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        response = writer.post_file(key="k")

    assert "No space left" in refused(response, 503, "unavailable")["detail"]
    assert (response["Retry-After"], File.objects.count(), stored()) == ("30", 0, [])
    assert writer.download(ok(writer.post_file(key="k"), 201)) == b"Hello"


def test_lost_content_is_reported_and_a_new_upload_mends_it(writer, tmp_path):
    file = writer.upload()
    next(tmp_path.rglob(file["sha256"])).unlink()

    assert "uploaded again" in refused(writer.get(f"files/{file['id']}"), 404, "not_found")["detail"]
    writer.upload()
    assert writer.download(file) == b"Hello"


def test_any_django_storage_will_do(writer, settings, clock):
    settings.STORAGES = settings.STORAGES | {"attachments": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}
    file, _again = writer.upload(), writer.upload()
    folder = file["sha256"][:2]

    assert (writer.download(file), uploads.attachments().listdir(folder)[1]) == (b"Hello", [file["sha256"]])
    clock.shift(DAY)
    remove_unattached_files()
    assert uploads.attachments().listdir(folder)[1] == []


def test_a_file_on_a_letter_is_seen_by_those_who_see_the_letter(manager, writer, tester, editor, owner, outsider):
    file = manager.upload()
    refused(writer.get(f"files/{file['id']}"), 404, "not_found")

    sent = manager.send(to="writer", attachments=[file["ref"]])

    assert (sent["attachments"], sent["files"]) == ([file["ref"]], [file])
    assert writer.download(file) == owner.download(file) == b"Hello"
    for stranger in (tester, editor, outsider):
        refused(stranger.get(f"files/{file['id']}"), 404, "not_found")


def test_a_role_passes_on_only_files_that_it_can_see(manager, writer, tester):
    file = manager.upload()
    refused(writer.post("letters", to="tester", body="Look", attachments=[file["id"]]), 400, "invalid")
    assert not Letter.objects.exists()

    manager.send(to="writer", attachments=[file["id"]])
    writer.send(to="tester", attachments=[file["id"], file["ref"]])

    assert tester.list("letters")[0]["files"] == [file]
    assert tester.download(file) == b"Hello"


def test_a_file_on_a_confirmation_is_seen_by_its_project_and_its_people(manager, writer, editor, owner, outsider):
    file = manager.upload()
    assert manager.ask(attachments=[file["ref"]])["files"] == [file]

    assert owner.download(file) == writer.download(file) == b"Hello"
    for stranger in (editor, outsider):
        refused(stranger.get(f"files/{file['id']}"), 404, "not_found")


def test_a_confirmations_digest_covers_the_names_and_content_of_its_files(manager):
    def digest(*upload):
        return manager.ask(attachments=[manager.upload(*upload)["ref"]])["digest"]

    assert digest(b"1", "a") == digest(b"1", "a")
    assert len({digest(b"1", "a"), digest(b"2", "a"), digest(b"1", "b"), manager.ask()["digest"]}) == 4


def test_twenty_files_may_be_attached_and_no_more(manager, writer):
    refs = [manager.upload(name=f"{number}.txt")["ref"] for number in range(limits.ATTACHMENTS + 1)]

    assert manager.send(to="writer", attachments=refs[:20])["attachments"] == refs[:20]
    assert "20" in refused(manager.post("letters", to="writer", body="x", attachments=refs), 400, "invalid")["detail"]
    refused(manager.post("confirmations", subject="x", body="x", attachments=refs), 400, "invalid")


def test_an_upload_that_nothing_carries_goes_after_a_day(manager, writer, stored, clock):
    kept, twin, loose = manager.upload(b"kept"), manager.upload(b"kept"), manager.upload(b"loose")
    manager.send(to="writer", attachments=[kept["ref"]])

    clock.shift(DAY - 1)
    remove_unattached_files()
    assert manager.download(loose) == b"loose"

    clock.shift(1)
    remove_unattached_files()
    for file in (twin, loose):
        refused(manager.get(f"files/{file['id']}"), 404, "not_found")
    assert (writer.download(kept), stored(), LooseContent.objects.count()) == (b"kept", [kept["sha256"]], 0)


def test_clean_up_spares_content_that_is_being_uploaded_again(writer, clock, monkeypatch):
    writer.upload()
    clock.shift(DAY)
    add_file = uploads.add_file

    def after_clean_up(*, actor: Actor, stored):
        remove_unattached_files()
        assert not File.objects.exists()
        return add_file(actor=actor, stored=stored)

    monkeypatch.setattr(uploads, "add_file", after_clean_up)
    assert writer.download(writer.upload()) == b"Hello"


def test_what_a_crashed_upload_left_is_removed(writer, stored, clock, monkeypatch):
    monkeypatch.setattr(uploads, "add_file", lambda **arguments: 1 / 0)
    refused(writer.post_file(), 500, "server_error")
    (uploads.attachments().drafts / "half-written").write_bytes(b"Hel")

    remove_unattached_files()
    assert len(stored()) == 2

    clock.shift(DAY)
    remove_unattached_files()
    assert (stored(), LooseContent.objects.count()) == ([], 0)
