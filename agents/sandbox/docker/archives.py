"""Builds the tar files that the engine unpacks into a volume, and reads those that it sends."""

import io
import tarfile
import time
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from agents.base.container_paths import SKILLS, WORKSPACE
from agents.sandbox import workspace_archive
from agents.sandbox.base import USER_ID, File, Unavailable
from agents.sandbox.workspace_archive import ArchiveEntry, OnSkip
from console.text import N_

INTERRUPTED = N_("The container engine broke off while it sent a workspace. Try again.")


def empty_workspace_tar() -> bytes:
    """Return a tar that, unpacked at the root, makes the agent's user own the workspace."""
    return b"".join(workspace_tar([_member(WORKSPACE.lstrip("/"), 0o700)]))


def workspace_tar(entries: Iterable[ArchiveEntry]) -> Iterator[bytes]:
    """Yield a tar of the entries, owned by the agent's user, to unpack in the workspace."""

    def set_owner(entry: ArchiveEntry) -> ArchiveEntry:
        entry[0].uid = entry[0].gid = USER_ID
        return entry

    return workspace_archive.stream_tar(map(set_owner, entries))


def read_workspace(chunks: Iterator[bytes], on_skip: OnSkip) -> Iterator[ArchiveEntry]:
    """Yield the entries of the engine's tar of a workspace, without the leading `workspace/`."""
    files = set[str]()
    try:
        for info, data in workspace_archive.read_tar(io.BufferedReader(_ChunkReader(chunks))):
            info.name, info.pax_headers = info.name.partition("/")[2], {}
            if info.islnk():
                info.linkname = info.linkname.partition("/")[2]
            is_orphan = info.islnk() and info.linkname not in files
            if (reason := workspace_archive.skip_reason(info)) or is_orphan:
                on_skip(info.name, reason or "a link to what is left out")
            elif info.name:
                files.update([info.name] if info.isreg() else [])
                yield info, data
    except tarfile.TarError:
        raise Unavailable(INTERRUPTED) from None


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._rest = self._rest or memoryview(next(self._chunks, b""))
        except OSError:
            raise Unavailable(INTERRUPTED) from None
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def skills_tar(files: Iterable[File]) -> bytes:
    """Return a tar that, unpacked in `SKILLS_MOUNT`, replaces the skills folder."""
    top = PurePosixPath(PurePosixPath(SKILLS).name)
    # The API cannot delete, so the old folder is overwritten by a file, and that by an empty folder.
    members = [_member(str(top), 0o644, b""), _member(str(top), 0o755)]
    made = {top, top.parent}
    for file in files:
        path = top / file.path
        members += [_member(str(folder), 0o755) for folder in reversed(path.parents) if folder not in made]
        made.update(path.parents)
        members.append(_member(str(path), file.mode, file.data))
    return b"".join(workspace_archive.stream_tar(members))


def _member(name: str, mode: int, data: bytes | None = None) -> ArchiveEntry:
    """Return a tar member: a file, or a folder if there is no data."""
    info = tarfile.TarInfo(name)
    info.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
    info.mode, info.mtime, info.size = mode, int(time.time()), len(data or b"")
    return info, None if data is None else io.BytesIO(data)
