"""Finds the skills in a folder, and reads a skill's files. The server also calls it on its own folders."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MANIFEST = "SKILL.md"
PARENTS = (".", "skills", ".agents/skills", ".claude/skills")
IGNORED = (".git", "__pycache__", ".DS_Store")
MAX_SKILLS = 2000
MAX_PATH = 200
NAME = re.compile(rb"""^name:[ \t]*["']?([\w.-]{1,64})""", re.MULTILINE)


def find(path: str, root: str) -> dict[str, object]:
    """List the skills in a folder, with the git repository and commit that the folder is in, if any."""
    top = Path(os.path.realpath(path))
    if not _is_inside(top, Path(root)):
        raise ValueError(f"It leads outside {root}")
    if top.name == MANIFEST and top.is_file():
        top = top.parent
    if not top.is_dir():
        return {"folder": None}
    parents = [top / name for name in PARENTS if (top / name).is_dir() and _is_inside(top / name, Path(root))]
    found: dict[str, dict[str, str]] = {}
    for folder in (top, *(child for parent in parents for child in sorted(parent.iterdir()))):
        if _is_inside(folder, Path(root)) and os.path.lexists(folder / MANIFEST):
            found.setdefault(os.path.realpath(folder), {"path": str(folder), "name": _skill_name(folder)})
        if len(found) > MAX_SKILLS:
            raise ValueError(f"It holds over {MAX_SKILLS:,} skills. Name the folder of one")
    above = [each / ".git" for each in (top, *top.parents)]
    git = next((each for each in (top, *above) if _is_repository(each, Path(root))), None)
    return {
        "folder": str(top),
        "skills": [*found.values()],
        "git": git and str(git),
        "commit": _head_commit(git) if git else "",
    }


def read_files(path: str, root: str, max_files: int, max_bytes: int) -> dict[str, object]:
    """Return a skill's files in base64. A link within the folder becomes a copy of its target."""
    top, files, bytes_left = Path(os.path.realpath(path)), [], max_bytes
    if not _is_inside(top, Path(root)):
        raise ValueError(f"It leads outside {root}")
    for count, each in enumerate(_walk(top, top), 1):
        if count > max_files:
            raise ValueError(f"It has over {max_files:,} files and folders. Remove what it does not need")
        if each.is_file():
            with each.open("rb") as file:
                data = file.read(bytes_left + 1)
            bytes_left -= len(data)
            if bytes_left < 0:
                raise ValueError(f"It is over {max_bytes >> 20} MB. Remove what it does not need")
            name, is_executable = str(each.relative_to(top)), bool(each.stat().st_mode & 0o100)
            files.append(
                {"path": name, "data": base64.b64encode(data).decode(), "is_executable": is_executable}
            )
    return {"files": files}


def _walk(folder: Path, top: Path) -> Iterator[Path]:
    for each in sorted(folder.iterdir()):
        name = str(each.relative_to(top))
        if each.name in IGNORED:
            continue
        if not name.isprintable() or len(name.encode()) > MAX_PATH:
            raise ValueError(f"The name {name[:80]!a} is unprintable or over {MAX_PATH} bytes. Rename it")
        if not _is_inside(each, top):
            raise ValueError(f"{name} is a link out of the folder. Put a copy in its place")
        if not (each.is_file() or each.is_dir()) or _is_inside(folder, Path(os.path.realpath(each))):
            raise ValueError(f"{name} is neither a file nor a folder, or is a link that loops. Remove it")
        yield each
        if each.is_dir():
            yield from _walk(each, top)


def _is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)


def _read_head(path: Path, folder: Path, size: int) -> bytes:
    """Return the first bytes of a plain file within `folder`, and no bytes for anything else."""
    with suppress(OSError):
        if _is_inside(path, Path(os.path.realpath(folder))) and path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _skill_name(folder: Path) -> str:
    """Guess a skill's name, only so that one can be chosen. The server parses the frontmatter."""
    named = NAME.search(_read_head(folder / MANIFEST, folder, 4096))
    return named[1].decode() if named else ""


def _is_repository(git: Path, root: Path) -> bool:
    return _is_inside(git, root) and (git / "HEAD").is_file() and (git / "objects").is_dir()


def _head_commit(git: Path) -> str:
    """Read HEAD's commit from the files, since running git would obey the repository's configuration."""
    head = _read_head(git / "HEAD", git, 300).strip()
    if branch := re.fullmatch(rb"ref: (refs/[^\0]+)", head):
        listed = rb"(?m)^(\w+) " + re.escape(branch[1]) + b"$"
        packed = re.search(listed, _read_head(git / "packed-refs", git, 2**22))
        head = _read_head(git / os.fsdecode(branch[1]), git, 100).strip() or (packed[1] if packed else b"")
    return head.decode() if re.fullmatch(rb"[0-9a-f]{40}", head) else ""
