"""A whole workspace as a stream of entries, from and to tar files and folders.

An agent made all of it, so a link is kept as a link and never followed.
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
"""Its name is relative, and its folder came earlier. A file's data can be read until the next is taken."""
OnSkip = Callable[[str, str], None]
"""Is told a name, and why it is left out."""

MAX_FILE_BYTES = 10 * 2**30  # One command makes a sparse file of any size.
MAX_PATH_BYTES = 2000
MAX_DEPTH = 100
CHUNK_BYTES = 2**20
_NO_FOLLOWING = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def skip_reason(info: TarInfo) -> str | None:
    """Why a copy of a workspace cannot hold this."""
    if not (info.isdir() or info.isreg() or info.issym() or info.islnk()) or info.issparse():
        return "a socket, pipe or device"
    if len(os.fsencode(info.name)) > MAX_PATH_BYTES or info.name.count("/") >= MAX_DEPTH:
        return f"a path over {MAX_PATH_BYTES:,} bytes or {MAX_DEPTH} folders"
    return f"over {MAX_FILE_BYTES >> 30} GB" if info.size > MAX_FILE_BYTES else None


def read_folder(folder: Path, leave_out: OnSkip) -> Iterator[ArchiveEntry]:
    """Goes by descriptors, so that a running agent cannot swap a folder for a link to one of the host's."""

    def read(parent: int | None, name: str, path: str) -> Iterator[ArchiveEntry]:
        with ExitStack() as held:
            try:
                info, opened = _open(parent, name, path, held)
                names = sorted(os.listdir(opened)) if info.isdir() else []  # noqa: PTH208
            except FileNotFoundError:  # Deleted since it was listed.
                return
            except OSError as error:
                leave_out(path or ".", str(error.strerror).lower())
                return
            if fault := skip_reason(info):
                leave_out(path, fault)
                return
            if path:
                yield (
                    info,
                    held.enter_context(os.fdopen(opened, "rb", closefd=False)) if info.isreg() else None,
                )
            for each in names:
                yield from read(opened, each, f"{path}/{each}".removeprefix("/"))

    return read(None, str(folder), "")


def _open(parent: int | None, name: str, path: str, held: ExitStack) -> tuple[TarInfo, int]:
    """The descriptor is of use only for a file or a folder."""
    info, opened, found = TarInfo(path), -1, os.lstat(name, dir_fd=parent)
    if stat.S_ISLNK(found.st_mode):
        info.linkname = os.readlink(name, dir_fd=parent)
    elif stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode):
        opened = os.open(name, _NO_FOLLOWING, dir_fd=parent)
        held.callback(os.close, opened)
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
    """As they are, which is not to be trusted."""
    with tarfile.open(fileobj=file, mode="r|") as tar:
        for info in tar:
            yield info, tar.extractfile(info) if info.isreg() else None


def sanitize(entries: Iterable[ArchiveEntry]) -> Iterator[ArchiveEntry]:
    """Refuses any that could touch something outside the workspace, and keeps only plain attributes."""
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
    """In pieces. A file that shrinks meanwhile is filled up with zeros, where `tarfile` would give up."""
    for info, data in entries:
        yield info.tobuf()
        if data:
            for start in range(0, info.size, CHUNK_BYTES):
                size = min(CHUNK_BYTES, info.size - start)
                yield data.read(size).ljust(size + -size % tarfile.BLOCKSIZE, b"\0")
    yield bytes(2 * tarfile.BLOCKSIZE)
