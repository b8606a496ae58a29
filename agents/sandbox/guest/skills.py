"""Finds skills in a folder, and reads one out. The server uses it on its own folders too."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MANIFEST = "SKILL.md"
PARENTS = (".", "skills", ".agents/skills", ".claude/skills")
LEFT_OUT = (".git", "__pycache__", ".DS_Store")
MAX_SKILLS = 2000
MAX_PATH = 200
NAME = re.compile(rb"""^name:[ \t]*["']?([\w.-]{1,64})""", re.MULTILINE)


def find(path: str, root: str) -> dict[str, object]:
    top = Path(os.path.realpath(path))
    if not _is_in(top, Path(root)):
        raise ValueError(f"It leads outside {root}")
    if top.name == MANIFEST and top.is_file():
        top = top.parent
    if not top.is_dir():
        return {"folder": None}
    parents = [top / name for name in PARENTS if (top / name).is_dir() and _is_in(top / name, Path(root))]
    found: dict[str, dict[str, str]] = {}
    for folder in (top, *(child for parent in parents for child in sorted(parent.iterdir()))):
        if _is_in(folder, Path(root)) and os.path.lexists(folder / MANIFEST):
            found.setdefault(os.path.realpath(folder), {"path": str(folder), "name": _name(folder)})
        if len(found) > MAX_SKILLS:
            raise ValueError(f"It holds over {MAX_SKILLS:,} skills. Name the folder of one")
    above = [each / ".git" for each in (top, *top.parents)]
    git = next((each for each in (top, *above) if _is_repository(each, Path(root))), None)
    return {
        "folder": str(top),
        "skills": [*found.values()],
        "git": git and str(git),
        "commit": _commit(git) if git else "",
    }


def gather(path: str, root: str, most_files: int, most_bytes: int) -> dict[str, object]:
    """A link within the folder becomes a copy of what it leads to."""
    top, files, room = Path(os.path.realpath(path)), [], most_bytes
    if not _is_in(top, Path(root)):
        raise ValueError(f"It leads outside {root}")
    for count, each in enumerate(_walk(top, top), 1):
        if count > most_files:
            raise ValueError(f"It has over {most_files:,} files and folders. Remove what it does not need")
        if each.is_file():
            with each.open("rb") as file:
                data = file.read(room + 1)
            room -= len(data)
            if room < 0:
                raise ValueError(f"It is over {most_bytes >> 20} MB. Remove what it does not need")
            name, runs = str(each.relative_to(top)), bool(each.stat().st_mode & 0o100)
            files.append({"path": name, "data": base64.b64encode(data).decode(), "is_executable": runs})
    return {"files": files}


def _walk(folder: Path, top: Path) -> Iterator[Path]:
    for each in sorted(folder.iterdir()):
        name = str(each.relative_to(top))
        if each.name in LEFT_OUT:
            continue
        if not name.isprintable() or len(name.encode()) > MAX_PATH:
            raise ValueError(f"The name {name[:80]!a} is unprintable or over {MAX_PATH} bytes. Rename it")
        if not _is_in(each, top):
            raise ValueError(f"{name} is a link out of the folder. Put a copy in its place")
        if not (each.is_file() or each.is_dir()) or _is_in(folder, Path(os.path.realpath(each))):
            raise ValueError(f"{name} is neither a file nor a folder, or is a link that loops. Remove it")
        yield each
        if each.is_dir():
            yield from _walk(each, top)


def _is_in(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)


def _start_of(path: Path, folder: Path, size: int) -> bytes:
    """Empty unless it is a plain file within the folder."""
    with suppress(OSError):
        if _is_in(path, Path(os.path.realpath(folder))) and path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _name(folder: Path) -> str:
    """Only to choose by. The server reads the frontmatter properly."""
    named = NAME.search(_start_of(folder / MANIFEST, folder, 4096))
    return named[1].decode() if named else ""


def _is_repository(git: Path, root: Path) -> bool:
    return _is_in(git, root) and (git / "HEAD").is_file() and (git / "objects").is_dir()


def _commit(git: Path) -> str:
    """Read from the files, as git itself would obey the repository's configuration."""
    head = _start_of(git / "HEAD", git, 300).strip()
    if branch := re.fullmatch(rb"ref: (refs/[^\0]+)", head):
        listed = rb"(?m)^(\w+) " + re.escape(branch[1]) + b"$"
        packed = re.search(listed, _start_of(git / "packed-refs", git, 2**22))
        head = _start_of(git / os.fsdecode(branch[1]), git, 100).strip() or (packed[1] if packed else b"")
    return head.decode() if re.fullmatch(rb"[0-9a-f]{40}", head) else ""
