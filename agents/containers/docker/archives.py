"""The tar files that the engine unpacks into a volume."""

import io
import tarfile
import time
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from agents.containers.base import SKILLS, USER_ID, WORKSPACE, File

Member = tuple[tarfile.TarInfo, bytes]


def workspace() -> bytes:
    """To be unpacked at the root."""
    folder, _ = _member(WORKSPACE.lstrip("/"), 0o700)
    folder.uid = folder.gid = USER_ID
    return _packed([(folder, b"")])


def skills(files: Iterable[File]) -> bytes:
    """To be unpacked in the shelf."""
    return _packed(_skills(files))


def _skills(files: Iterable[File]) -> Iterator[Member]:
    top = PurePosixPath(PurePosixPath(SKILLS).name)
    # The API cannot delete. But a file replaces a folder with all it holds, and a folder then replaces that.
    yield _member(str(top), 0o644, b"")
    yield _member(str(top), 0o755)
    made = {top, top.parent}
    for file in files:
        path = top / file.path
        yield from (_member(str(folder), 0o755) for folder in reversed(path.parents) if folder not in made)
        made.update(path.parents)
        yield _member(str(path), file.mode, file.data)


def _member(name: str, mode: int, data: bytes | None = None) -> Member:
    """Without data, a folder."""
    info = tarfile.TarInfo(name)
    info.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
    info.mode, info.mtime, info.size = mode, int(time.time()), len(data or b"")
    return info, data or b""


def _packed(members: Iterable[Member]) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as writing:
        for info, data in members:
            writing.addfile(info, io.BytesIO(data))
    return archive.getvalue()
