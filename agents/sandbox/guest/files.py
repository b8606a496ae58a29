"""Reads, writes, lists and searches files, without ever leaving `root`."""

from __future__ import annotations

import base64
import codecs
import io
import os
import re
import shutil
import signal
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
FOUND = re.compile(r"(?:\./)?(?P<path>[^\0]*)\0(?P<line>\d+)(?P<mark>[:-])(?P<text>.*)")


class Outside(ValueError):
    pass


def read(path: str, root: str, offset: int, most_lines: int, most_bytes: int) -> dict[str, object]:
    with _file(path, root) as file:
        head = file.read(8192)
        if PICTURES.match(head):
            return {"is_picture": True}
        wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if b"\0" in head and not wide:
            raise ValueError("It is neither text nor a jpg, png, gif or webp picture")
        file.seek(0)
        text = io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", "replace", newline="\n")
        shown: list[str] = []
        number, room, is_cut = 0, most_bytes, False
        for number, line in enumerate(_lines(text, most_bytes + 1), 1):
            if number < offset:
                continue
            room -= len(line.encode())
            if shown and (room < 0 or len(shown) == most_lines):
                return {"text": "".join(shown), "lines": len(shown), "next_offset": number, "is_cut": is_cut}
            is_cut = room < 0
            shown.append(line.encode()[:most_bytes].decode(errors="ignore"))
        if offset > max(number, 1):
            raise ValueError(f"It has {number:,} lines, so offset {offset:,} is past its end")
        return {"text": "".join(shown), "lines": len(shown), "is_cut": is_cut}


def fetch(path: str, root: str, start: int, length: int) -> dict[str, object]:
    with _file(path, root) as file:
        file.seek(start)
        found = os.fstat(file.fileno())
        data = base64.b64encode(file.read(length)).decode()
        return {"data": data, "size": found.st_size, "version": f"{found.st_ino} {found.st_mtime_ns}"}


def write(path: str, root: str, content: str) -> dict[str, object]:
    """Whoever reads the file meanwhile sees all of the old text or all of the new."""
    real = Path(_inside(path, root))
    if real.is_dir() or path.endswith("/"):
        raise ValueError("It is a folder")
    with suppress(FileExistsError):  # A file is in the way, which the next step says more clearly.
        real.parent.mkdir(parents=True, exist_ok=True)
    with _held(str(real.parent), root) as folder:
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


def ls(path: str, root: str, most: int, start: int) -> dict[str, object]:
    with _held(path, root) as folder:
        names = sorted((each.name for each in folder.iterdir()), key=lambda name: (name.lower(), name))
        entries = [_entry(folder / name, root) for name in names[start : start + most]]
        return {"entries": entries, "total": len(names)}


def grep(
    path: str, root: str, pattern: str, options: list[str], glob: str | None, most: int, most_bytes: int
) -> dict[str, object]:
    """Through ripgrep, which follows no link that it comes across."""
    with _held(path, root) as held:
        real = held.readlink()
    if not (real.is_dir() or real.is_file()):
        raise ValueError("It is neither a file nor a folder")
    folder, names = (real, []) if real.is_dir() else (real.parent, [f"./{real.name}"])  # `-` is no file.
    options = options + ["--text"] * len(names)  # Or one NUL would hide all of a named file's matches.
    glob = glob and re.sub(rf"^(\.|{re.escape(str(folder))})/", "/", glob)
    # To ripgrep a glob overrides .gitignore, so its matches are held against the list without one.
    visible = set(_ripgrep(folder, ["--files"])) if glob and not names else None
    layout = f"--null --with-filename --line-number --max-columns={MAX_COLUMNS * 4} --max-columns-preview"
    command = [*layout.split(), *options, *([f"--glob={glob}"] if glob else []), "-e", pattern, "--", *names]
    lines: list[str] = []
    matches = 0
    for found in filter(None, map(FOUND.fullmatch, _ripgrep(folder, command))):
        if visible is not None and found["path"] not in visible:
            continue
        mark, text = found["mark"], found["text"].rstrip("\r")
        line = f"{found['path']}{mark}{found['line']}{mark} {text[:MAX_COLUMNS]}"
        line += "…" * (len(text) > MAX_COLUMNS)
        most_bytes -= len(line.encode()) + 1
        if most_bytes < 0 or (mark == ":" and matches == most):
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


def _inside(path: str, root: str) -> str:
    """Accents can be spelled in two ways, and a model writes only the composed one."""
    spellings = (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD")))
    real = os.path.realpath(next(filter(os.path.lexists, spellings), path))
    if os.path.commonpath([real, root]) != root:
        raise Outside(f"It leads outside {root}")
    return real


@contextmanager
def _held(path: str, root: str) -> Iterator[Path]:
    """Checks again what was really opened, since a running process can swap a link at any time."""
    descriptor = os.open(_inside(path, root), os.O_PATH)
    try:
        held = Path(f"/proc/self/fd/{descriptor}")
        _inside(str(held), root)
        yield held
    finally:
        os.close(descriptor)


@contextmanager
def _file(path: str, root: str) -> Iterator[IO[bytes]]:
    with _held(path, root) as held:
        if not held.is_file():  # A pipe or a device would never end.
            raise ValueError("It is a folder" if held.is_dir() else "It is not a plain file")
        with held.open("rb") as file:
            yield file


def _lines(text: IO[str], longest: int) -> Iterator[str]:
    while line := text.readline(longest):
        yield line
        while line and not line.endswith("\n"):
            line = text.readline(longest)


def _entry(path: Path, root: str) -> dict[str, object]:
    """A link is described by its target, unless that is missing or out of bounds."""
    try:
        found = Path(_inside(str(path), root)).stat()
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
            search.send_signal(signal.SIGKILL)
            search.wait()
        errors.seek(0)
        if fault := re.search(
            r"(?s)(regex parse error|error parsing glob|the literal).*", errors.read().decode()
        ):
            raise ValueError(" ".join(fault[0].partition("Consider")[0].split())[:300])
