"""Writes one commit's files to a folder: `python git_checkout.py OBJECTS COMMIT FOLDER [PACK]`.

It runs as a separate process with resource limits, because a small pack can expand to any size. It reads only
a repository's objects, so no hook, filter or submodule takes effect.
"""

import os
import resource
import stat
import sys
from pathlib import Path

MAX_ENTRIES = 20_000
MAX_BYTES = 100 * 2**20
MEMORY_BYTES = 2**30
EXIT_TOO_LARGE = 3


class TooLarge(Exception):
    pass


def check_out(objects: str, commit: str, folder: str, pack: str = "") -> None:
    from dulwich.object_store import DiskObjectStore
    from dulwich.objects import Commit, ObjectID, Tree

    store = DiskObjectStore(objects)
    if pack:
        with Path(pack).open("rb") as file:
            store.add_thin_pack(file.read, None)
    head = store[ObjectID(commit.encode())]
    assert isinstance(head, Commit)
    pending, links, entries, size = [(Path(folder), head.tree)], [], 0, 0
    for parent, tree_id in pending:
        parent.mkdir()
        tree = store[tree_id]
        assert isinstance(tree, Tree)
        for name, mode, sha in tree.iteritems():
            path, entries = parent / os.fsdecode(name), entries + 1
            if name in (b"", b".", b"..") or b"/" in name:
                raise ValueError(name)
            is_blob = stat.S_ISREG(mode) or stat.S_ISLNK(mode)
            data = store[sha].as_raw_string() if is_blob else b""
            size += len(data)
            if entries > MAX_ENTRIES or size > MAX_BYTES:
                raise TooLarge
            if stat.S_ISDIR(mode):
                pending.append((path, sha))
            elif stat.S_ISLNK(mode):
                links.append((path, os.fsdecode(data)))
            elif is_blob:
                path.write_bytes(data)
                path.chmod(0o700 if mode & 0o100 else 0o600)
    for path, target in links:  # Last, so that nothing is written through one.
        path.symlink_to(target)


if __name__ == "__main__":
    for limit, value in ((resource.RLIMIT_DATA, MEMORY_BYTES), (resource.RLIMIT_FSIZE, MAX_BYTES)):
        resource.setrlimit(limit, (value, value))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        check_out(*sys.argv[1:])
    except (TooLarge, MemoryError):
        sys.exit(EXIT_TOO_LARGE)
