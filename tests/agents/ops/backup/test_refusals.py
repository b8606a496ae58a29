"""Files and homes that a backup or a restore refuses."""

import shutil
import zipfile

import pytest

from agents.ops.backup import archive, create, restore
from agents.sandbox import workspace_archive
from console.embedded.locks import lock_home
from console.errors import Refusal
from console.home import Home
from tests.agents.ops.backup.test_workspaces import entry


@pytest.fixture
def backup(home, agent, tmp_path):
    create.create_backup(tmp_path / "backup", print)
    return tmp_path / "backup"


def test_a_bad_file_is_refused_before_the_home_is_touched(
    backup, edit_backup, settings, tmp_path, monkeypatch
):
    def refused(path, why):
        with pytest.raises(Refusal, match=f"Nothing was restored.*{why}"):
            restore.restore_backup(path, print)
        assert not settings.HOME.root.exists()

    settings.HOME, bad, whole = Home(tmp_path / "new"), tmp_path / "bad", backup.read_bytes()
    refused(bad, "no file")
    for data in (b"", b"Name,Price\n", whole[:-30], whole[: len(whole) // 2]):
        bad.write_bytes(data)
        refused(bad, "not a Keepword backup, or is cut short")
    zipfile.ZipFile(bad, "w").close()
    refused(bad, "not a Keepword backup")
    at = zipfile.ZipFile(backup).getinfo("database/audit_receipt").header_offset + 200
    bad.write_bytes(whole[:at] + b"flip" + whole[at + 4 :])
    refused(bad, "not as it was written")
    refused(edit_backup(backup, {"database/console_shop": b""}, rehash=False), "not as it was written")
    refused(edit_backup(backup, {"keys/more": b""}, rehash=False), "what its manifest lists")
    for name in ("keys/../../out", "/out", "workspaces/..", "logs/web.log"):
        refused(edit_backup(backup, {name: b""}), "has no place")
    refused(edit_backup(backup, {"keys/large": bytes(restore.MAX_KEY_BYTES)}), "over 1 MB")
    leaving = b"".join(workspace_archive.stream_tar([entry("a", "link", str(tmp_path)), entry("a/out")]))
    refused(edit_backup(backup, {"workspaces/a-b": leaving}), "inside its workspace")
    refused(edit_backup(backup, {"workspaces/a-b": b"no tar"}), "damaged")
    refused(edit_backup(backup, layout=None), "manifest cannot be read")
    refused(edit_backup(backup, format=archive.FORMAT + 1, layout=None), "A later Keepword")
    later = {"migrations": [["agents", "9999_later"]], "columns": {}, "sequences": {}}
    refused(edit_backup(backup, layout=later), "A later Keepword")
    full = shutil.disk_usage(tmp_path)._replace(free=restore.SPARE_BYTES)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    refused(backup, "Make room")


def test_a_home_with_data_is_left_alone_and_a_half_restored_one_does_not_start(home, backup):
    key = home.signing_key_file.read_bytes()

    with pytest.raises(Refusal, match="keys is not empty"):
        restore.restore_backup(backup, print)

    assert home.signing_key_file.read_bytes() == key
    home.restoring_mark.touch()
    with pytest.raises(Refusal, match="cut short"), lock_home(home):
        pass
    with lock_home(home, restoring=True), pytest.raises(Refusal, match="under way"), lock_home(home):
        pass


def test_a_backup_replaces_nothing_and_leaves_no_part(home, backup, tmp_path):
    before, whole = {*tmp_path.iterdir()}, backup.read_bytes()
    with pytest.raises(Refusal, match="replaces nothing"):
        create.create_backup(backup, print)
    with pytest.raises(Refusal, match="No backup was made"):
        create.create_backup(tmp_path / "absent" / "backup", print)
    home.signing_key_file.unlink()
    with pytest.raises(Refusal, match="key that signed the receipts is not in"):
        create.create_backup(tmp_path / "keyless", print)

    assert ({*tmp_path.iterdir()}, backup.read_bytes()) == (before, whole)
