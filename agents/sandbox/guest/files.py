"""Reads, writes, lists and searches files, without ever leaving `root`."""

from __future__ import annotations

import base64
import codecs
import io
import os
import re
import shutil
import stat
import subprocess
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PICTURES = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n\x1a\n|GIF8[79]a.*\x00|RIFF....WEBP", re.DOTALL)
MAX_COLUMNS = 500
MATCH_LINE = re.compile(r"(?:\./)?(?P<path>[^\0]*)\0(?P<line>\d+)(?P<mark>[:-])(?P<text>.*)")


class Outside(ValueError):
    pass


def read(path: str, root: str, offset: int, max_lines: int, max_bytes: int) -> dict[str, object]:
    """Return a page of a text file from line `offset` on, or only say that the file is a picture."""
    with _open_file(path, root) as file:
        head = file.read(8192)
        if PICTURES.match(head):
            return {"is_picture": True}
        is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if b"\0" in head and not is_utf16:
            raise ValueError("It is neither text nor a jpg, png, gif or webp picture")
        file.seek(0)
        text = io.TextIOWrapper(file, "utf-16" if is_utf16 else "utf-8-sig", "replace", newline="\n")
        shown: list[str] = []
        number, bytes_left, is_cut = 0, max_bytes, False
        for number, line in enumerate(_truncated_lines(text, max_bytes + 1), 1):
            if number < offset:
                continue
            bytes_left -= len(line.encode())
            if shown and (bytes_left < 0 or len(shown) == max_lines):
                return {"text": "".join(shown), "lines": len(shown), "next_offset": number, "is_cut": is_cut}
            is_cut = bytes_left < 0
            shown.append(line.encode()[:max_bytes].decode(errors="ignore"))
        if offset > max(number, 1):
            raise ValueError(f"It has {number:,} lines, so offset {offset:,} is past its end")
        return {"text": "".join(shown), "lines": len(shown), "is_cut": is_cut}


def fetch(path: str, root: str, start: int, length: int) -> dict[str, object]:
    """Return a chunk of a file in base64, with a version that changes when the file does."""
    with _open_file(path, root) as file:
        file.seek(start)
        found = os.fstat(file.fileno())
        data = base64.b64encode(file.read(length)).decode()
        return {"data": data, "size": found.st_size, "version": f"{found.st_ino} {found.st_mtime_ns}"}


def write(path: str, root: str, content: str) -> dict[str, object]:
    """Write a file atomically, creating its folder if needed."""
    real = Path(_resolve_inside(path, root))
    if real.is_dir() or path.endswith("/"):
        raise ValueError("It is a folder")
    with suppress(FileExistsError):  # A file is in the way, which the next step says more clearly.
        real.parent.mkdir(parents=True, exist_ok=True)
    with _open_inside(str(real.parent), root) as folder:
        target, draft = folder / real.name, folder / f".{os.urandom(8).hex()}.draft"
        try:
            with draft.open("xb") as file:
                file.write(content.encode())
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return {}


def ls(path: str, root: str, limit: int, start: int) -> dict[str, object]:
    with _open_inside(path, root) as folder:
        names = sorted((each.name for each in folder.iterdir()), key=lambda name: (name.lower(), name))
        entries = [_describe_entry(folder / name, root) for name in names[start : start + limit]]
        return {"entries": entries, "total": len(names)}


def grep(
    path: str, root: str, pattern: str, options: list[str], glob: str | None, limit: int, max_bytes: int
) -> dict[str, object]:
    """Search with ripgrep, which does not follow the links that it finds."""
    with _open_inside(path, root) as opened:
        real = opened.readlink()
    if not (real.is_dir() or real.is_file()):
        raise ValueError("It is neither a file nor a folder")
    folder, names = (real, []) if real.is_dir() else (real.parent, [f"./{real.name}"])  # A bare - is stdin.
    options = options + ["--text"] * len(names)  # Otherwise one NUL hides a named file's matches.
    glob = glob and re.sub(rf"^(\.|{re.escape(str(folder))})/", "/", glob)
    # In ripgrep a glob overrides .gitignore, so matches are filtered by the files listed without the glob.
    visible = set(_ripgrep(folder, ["--files"])) if glob and not names else None
    layout = f"--null --with-filename --line-number --max-columns={MAX_COLUMNS * 4} --max-columns-preview"
    command = [*layout.split(), *options, *([f"--glob={glob}"] if glob else []), "-e", pattern, "--", *names]
    lines: list[str] = []
    matches = 0
    for found in filter(None, map(MATCH_LINE.fullmatch, _ripgrep(folder, command))):
        if visible is not None and found["path"] not in visible:
            continue
        mark, text = found["mark"], found["text"].rstrip("\r")
        line = f"{found['path']}{mark}{found['line']}{mark} {text[:MAX_COLUMNS]}"
        line += "…" * (len(text) > MAX_COLUMNS)
        max_bytes -= len(line.encode()) + 1
        if max_bytes < 0 or (mark == ":" and matches == limit):
            return {"lines": lines, "matches": matches, "is_cut": True}
        matches += mark == ":"
        lines.append(line)
    return {"lines": lines, "matches": matches, "is_cut": False}


def usage(root: str) -> dict[str, object]:
    used = 0
    for folder, folders, files in os.walk(root):
        for name in (*folders, *files):
            with suppress(OSError):
                used += Path(folder, name).lstat().st_blocks * 512
    return {"size": used}


def _resolve_inside(path: str, root: str) -> str:
    """Resolve a path, refusing one outside `root`.

    Both Unicode spellings of accents are tried, since a model writes only the composed one.
    """
    spellings = (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD")))
    real = os.path.realpath(next(filter(os.path.lexists, spellings), path))
    if os.path.commonpath([real, root]) != root:
        raise Outside(f"It leads outside {root}")
    return real


@contextmanager
def _open_inside(path: str, root: str) -> Iterator[Path]:
    """Open a path inside `root`, and yield a /proc path that is pinned to what was opened.

    That is checked again, since a running process can swap a link at any time.
    """
    descriptor = os.open(_resolve_inside(path, root), os.O_PATH)
    try:
        opened = Path(f"/proc/self/fd/{descriptor}")
        _resolve_inside(str(opened), root)
        yield opened
    finally:
        os.close(descriptor)


@contextmanager
def _open_file(path: str, root: str) -> Iterator[IO[bytes]]:
    with _open_inside(path, root) as opened:
        if not opened.is_file():  # Reading a pipe or a device might never end.
            raise ValueError("It is a folder" if opened.is_dir() else "It is not a plain file")
        with opened.open("rb") as file:
            yield file


def _truncated_lines(text: IO[str], longest: int) -> Iterator[str]:
    while line := text.readline(longest):
        yield line
        while line and not line.endswith("\n"):
            line = text.readline(longest)


def _describe_entry(path: Path, root: str) -> dict[str, object]:
    """Describe a folder's entry. A link is described by its target, unless missing or outside `root`."""
    try:
        found = Path(_resolve_inside(str(path), root)).stat()
    except (OSError, Outside):
        return {"name": path.name, "kind": "other"}
    kind = "folder" if stat.S_ISDIR(found.st_mode) else "file" if stat.S_ISREG(found.st_mode) else "other"
    return {"name": path.name, "kind": kind, "size": found.st_size, "changed": found.st_mtime}


def _ripgrep(folder: Path, arguments: list[str]) -> Iterator[str]:
    if not shutil.which("rg"):
        raise ValueError("ripgrep (rg) is not installed in this container. Add it to the image")
    flags = (
        "rg --crlf --no-config --no-messages --no-heading --no-require-git --hidden --sort=path --glob=!.git"
    )
    with tempfile.TemporaryFile() as errors:
        search = subprocess.Popen(
            [*flags.split(), *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
        try:
            yield from (line.decode(errors="replace").rstrip("\n") for line in search.stdout or ())
        finally:
            search.kill()
            search.wait()
        errors.seek(0)
        printed = errors.read().decode()
        if error := re.search(r"(?s)(regex parse error|error parsing glob|the literal).*", printed):
            raise ValueError(" ".join(error[0].partition("Consider")[0].split())[:300])
