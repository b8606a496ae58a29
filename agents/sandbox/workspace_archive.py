"""Copies a whole workspace to and from tar streams and folders, for backups.

An agent wrote all of it, so a link is copied as a link and never followed.
"""

import os
import shutil
import stat
import tarfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from tarfile import TarInfo
from typing import IO

from console.errors import Refusal

ArchiveEntry = tuple[TarInfo, IO[bytes] | None]
"""A file, folder or link with a relative name, and a file's data.

A folder comes before its contents. The data can be read only until the next entry is taken.
"""
OnSkip = Callable[[str, str], None]
"""A callback that is given the name of each skipped entry, and the reason."""

MAX_FILE_BYTES = 10 * 2**30  # A single command can create a sparse file of any size.
MAX_PATH_BYTES = 2000
MAX_DEPTH = 100
CHUNK_BYTES = 2**20
_NO_FOLLOWING = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def skip_reason(info: TarInfo) -> str | None:
    """Return why an entry cannot be part of a workspace's copy, or None if it can."""
    if not (info.isdir() or info.isreg() or info.issym() or info.islnk()) or info.issparse():
        return "a socket, pipe or device"
    if len(os.fsencode(info.name)) > MAX_PATH_BYTES or info.name.count("/") >= MAX_DEPTH:
        return f"a path over {MAX_PATH_BYTES:,} bytes or {MAX_DEPTH} folders"
    return f"over {MAX_FILE_BYTES >> 30} GB" if info.size > MAX_FILE_BYTES else None


def read_folder(folder: Path, on_skip: OnSkip) -> Iterator[ArchiveEntry]:
    """Yield the entries under a folder on this machine.

    It walks by file descriptor, so that a running agent cannot swap a folder for a link to one of the host's.
    """

    def read(parent: int | None, name: str, path: str) -> Iterator[ArchiveEntry]:
        with ExitStack() as stack:
            try:
                info, opened = _open(parent, name, path, stack)
                names = sorted(os.listdir(opened)) if info.isdir() else []  # noqa: PTH208
            except FileNotFoundError:  # Deleted since it was listed.
                return
            except OSError as error:
                on_skip(path or ".", str(error.strerror).lower())
                return
            if reason := skip_reason(info):
                on_skip(path, reason)
                return
            if path:
                data = stack.enter_context(os.fdopen(opened, "rb", closefd=False)) if info.isreg() else None
                yield info, data
            for each in names:
                yield from read(opened, each, f"{path}/{each}".removeprefix("/"))

    return read(None, str(folder), "")


def _open(parent: int | None, name: str, path: str, stack: ExitStack) -> tuple[TarInfo, int]:
    """Describe a directory entry, and open it if it is a file or folder. Otherwise the descriptor is -1."""
    info, opened, found = TarInfo(path), -1, os.lstat(name, dir_fd=parent)
    if stat.S_ISLNK(found.st_mode):
        info.linkname = os.readlink(name, dir_fd=parent)
    elif stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode):
        opened = os.open(name, _NO_FOLLOWING, dir_fd=parent)
        stack.callback(os.close, opened)
        found = os.fstat(opened)
    kinds = {stat.S_IFREG: tarfile.REGTYPE, stat.S_IFDIR: tarfile.DIRTYPE, stat.S_IFLNK: tarfile.SYMTYPE}
    info.type = kinds.get(stat.S_IFMT(found.st_mode), tarfile.FIFOTYPE)
    info.mode, info.mtime = stat.S_IMODE(found.st_mode), int(found.st_mtime)
    info.size = found.st_size if info.isreg() else 0
    return info, opened


def write_folder(folder: Path, entries: Iterable[ArchiveEntry]) -> None:
    folder.mkdir(mode=0o700)
    for info, data in entries:
        path = folder / info.name
        if info.issym():
            path.symlink_to(info.linkname)
        elif info.islnk():
            path.hardlink_to(folder / info.linkname)
        elif data is None:
            path.mkdir()
            path.chmod(info.mode)
        else:
            with path.open("xb") as file:
                shutil.copyfileobj(data, file)
            path.chmod(info.mode)
            os.utime(path, (info.mtime, info.mtime))


def read_tar(file: IO[bytes]) -> Iterator[ArchiveEntry]:
    """Yield a tar stream's entries unchecked. Pass them through `sanitize` before writing them."""
    with tarfile.open(fileobj=file, mode="r|") as tar:
        for info in tar:
            yield info, tar.extractfile(info) if info.isreg() else None


def sanitize(entries: Iterable[ArchiveEntry]) -> Iterator[ArchiveEntry]:
    """Refuse any entry that could reach outside the workspace, and strip owners and special modes."""
    folders, files, links = {""}, set[str](), set[str]()
    for info, data in entries:
        name, path = info.name, PurePosixPath(info.name)
        is_plain = str(path) == name and not path.is_absolute() and path.name not in ("", "..")
        is_new = not any(name in taken for taken in (folders, files, links))
        is_inside = name.rpartition("/")[0] in folders and (not info.islnk() or info.linkname in files)
        if skip_reason(info) or not (is_plain and is_new and is_inside):
            raise Refusal(f"{name!r:.200} is not a plain file, folder or link inside its workspace")
        (folders if info.isdir() else links if info.issym() else files).add(name)
        plain = TarInfo(name)
        plain.type, plain.linkname, plain.size = info.type, info.linkname, info.size if data else 0
        plain.mode, plain.mtime = info.mode & 0o777 | (0o700 if info.isdir() else 0), int(info.mtime)
        yield plain, data


def stream_tar(entries: Iterable[ArchiveEntry]) -> Iterator[bytes]:
    """Yield a tar file in chunks. A file that shrinks meanwhile is padded, where `tarfile` would fail."""
    for info, data in entries:
        yield info.tobuf()
        if data:
            for start in range(0, info.size, CHUNK_BYTES):
                size = min(CHUNK_BYTES, info.size - start)
                yield data.read(size).ljust(size + -size % tarfile.BLOCKSIZE, b"\0")
    yield bytes(2 * tarfile.BLOCKSIZE)
