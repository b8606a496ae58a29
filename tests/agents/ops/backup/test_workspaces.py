"""What is copied of a workspace, and what may be unpacked into one."""

import io
import os
import stat
import tarfile

import pytest

from agents.sandbox import workspace_archive
from console.errors import Refusal

KINDS = {"file": b"0", "hard": b"1", "link": b"2", "device": b"3", "dir": b"5", "pipe": b"6"}


def entry(name, kind="file", target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.mode = KINDS[kind], target, 0o755
    info.size = 4 if kind == "file" else 0
    return info, io.BytesIO(b"data") if kind == "file" else None


def through_tar(entries):
    return workspace_archive.sanitize(
        workspace_archive.read_tar(io.BytesIO(b"".join(workspace_archive.stream_tar(entries))))
    )


def test_files_folders_and_links_are_copied_and_the_rest_is_named(tmp_path):
    source, copy, left_out = tmp_path / "source", tmp_path / "copy", []
    (source / "đơn hàng/empty").mkdir(parents=True)
    (tmp_path / "private").write_text("the host's")
    (source / "link").symlink_to(tmp_path)
    odd, data = os.fsdecode(b"\xff\n" + b"n" * 200), os.urandom(workspace_archive.CHUNK_BYTES + 1)
    (source / odd).write_bytes(data)
    (source / odd).chmod(0o4750)
    os.utime(source / odd, (1, 1))
    os.mkfifo(source / "pipe")
    with (source / "sparse").open("wb") as sparse:
        sparse.truncate(workspace_archive.MAX_FILE_BYTES + 1)
    source.joinpath(*"d" * (workspace_archive.MAX_DEPTH + 1)).mkdir(parents=True)

    entries = workspace_archive.read_folder(source, lambda path, _: left_out.append(path))
    workspace_archive.write_folder(copy, through_tar(entries))

    assert left_out == ["/".join("d" * (workspace_archive.MAX_DEPTH + 1)), "pipe", "sparse"]
    assert ((copy / "link").readlink(), (copy / "đơn hàng/empty").is_dir()) == (tmp_path, True)
    found = (copy / odd).stat()
    assert ((copy / odd).read_bytes(), stat.S_IMODE(found.st_mode), found.st_mtime) == (data, 0o750, 1)


def test_a_file_that_shrinks_while_it_is_read_spoils_no_other():
    shrunk = entry("shrunk")[0], io.BytesIO(b"da")

    read = [data.read() for _, data in through_tar([shrunk, entry("next")])]

    assert read == [b"da\0\0", b"data"]


@pytest.mark.parametrize(
    "entries",
    [
        [("../out",)],
        [("/out",)],
        [("..", "dir")],
        [("a", "dir"), ("a/..", "dir")],
        [("a", "link", ".."), ("a/out",)],
        [("a", "link", "../out"), ("a",)],
        [("a", "hard", "../out")],
        [("a", "link", "../out"), ("b", "hard", "a")],
        [("a", "device")],
        [("a", "pipe")],
    ],
)
def test_nothing_is_unpacked_outside_or_as_a_special_file(entries):
    with pytest.raises(Refusal, match="inside its workspace"):
        list(through_tar(entry(*each) for each in entries))
