from zipfile import ZipFile

import pytest

from portal.backups import BackupError
from portal.backups.writing import write_backup


@pytest.mark.parametrize("entry", ["notes.txt", "manifest.json"])
def test_a_backup_does_not_replace_someones_own_zip(db, tmp_path, entry):
    path = tmp_path / "portal.zip"
    with ZipFile(path, "w") as archive:
        archive.writestr(entry, "{}")
    before = path.read_bytes()

    with pytest.raises(BackupError, match="is not a backup"):
        write_backup(path)

    assert path.read_bytes() == before
