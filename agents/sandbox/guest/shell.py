"""Runs a script in the container's shell, within a time limit and an output limit."""

from __future__ import annotations

import ctypes
import os
import select
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
# The shells that are known to read a written-out script as it was judged, and to read no start-up file.
FLAGS = {
    "zsh": ["--emulate", "sh", "--no-rcs"],
    "bash": ["--noprofile", "--norc"],
    "dash": [],
    "ash": [],
    "sh": [],
}


def survey(shell: str, fallbacks: list[str]) -> dict[str, object]:
    folders = [folder for folder in map(Path, os.get_exec_path()) if folder.is_dir()]
    programs = {each.name for folder in folders for each in folder.iterdir() if os.access(each, os.X_OK)}
    return {"programs": sorted(programs), "shell": _choose(shell, fallbacks)[0]}


def run(
    script: str,
    shell: str,
    fallbacks: list[str],
    folder: str,
    makes_folder: bool,
    timeout: float,
    keep: int,
    most: int,
) -> dict[str, object]:
    """Returns the last `keep` bytes of each stream. The script is ended once it has written `most`."""
    if makes_folder:
        Path(folder).mkdir(parents=True, exist_ok=True)
    if not Path(folder).is_dir():
        raise ValueError(f"There is no folder {folder}")
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # What detaches itself stays our descendant.
    pipes = [os.pipe(), os.pipe()]
    process = subprocess.Popen(
        [*_choose(shell, fallbacks), "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=pipes[0][1],
        stderr=pipes[1][1],
        start_new_session=True,
        preexec_fn=_go_first_when_memory_runs_out,
    )
    for _, writing in pipes:
        os.close(writing)
    output = _Output([reading for reading, _ in pipes], keep)
    deadline, ended_by = time.monotonic() + timeout, None
    while process.poll() is None and not ended_by:
        output.read(0.02)
        ended_by = "timeout" if time.monotonic() > deadline else "output" if output.size > most else None
    if ended_by:
        _end_descendants()
    output.finish()
    code = process.wait()
    stdout, stderr = (tail.decode(errors="replace") for tail in output.tails.values())
    return {
        "exit_code": 128 - code if code < 0 else code,
        "stdout": stdout,
        "stderr": stderr,
        "ended_by": ended_by,
    }


class _Output:
    def __init__(self, pipes: list[int], keep: int) -> None:
        self.tails = dict.fromkeys(pipes, b"")
        self.size = 0
        self._open, self._keep = pipes, keep

    def read(self, wait: float) -> bool:
        ready = select.select(self._open, [], [], wait if self._open else min(wait, 0.002))[0]
        for pipe in ready:
            chunk = os.read(pipe, 2**16)
            self.size += len(chunk)
            self.tails[pipe] = (self.tails[pipe] + chunk)[-self._keep :]
            if not chunk:
                self._open.remove(pipe)
        return bool(ready)

    def finish(self) -> None:
        """A process that lives on may hold a pipe. It is not waited for, and its writing must not fail."""
        for _ in range(20):
            if not self.read(0):
                break
        for pipe in self._open:
            with suppress(OSError):
                subprocess.Popen(["cat"], stdin=pipe, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _choose(shell: str, fallbacks: list[str]) -> list[str]:
    """A `shell` that is named has to be usable. Otherwise the first usable fallback is taken."""
    for name in [shell] if shell else fallbacks:
        path = shutil.which(name)
        if path and Path(path).name in FLAGS:
            return [path, *FLAGS[Path(path).name]]
    if shell:
        raise ValueError(f"KEEPWORD_SHELL is {shell}. Name a zsh, bash, dash or sh that the container has")
    raise ValueError("The container has no zsh, bash or sh. Add one to the image")


def _go_first_when_memory_runs_out() -> None:
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _end_descendants() -> None:
    """Round by round: the children of those killed become ours."""
    while children := [pid for pid, parent in _living() if parent == os.getpid()]:
        for pid in children:
            with suppress(ProcessLookupError):
                os.killpg(os.getpgid(pid), signal.SIGKILL)  # The whole group, however fast it forks.
        time.sleep(0.005)


def _living() -> list[tuple[int, int]]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if fields[0] != b"Z" or int(fields[17]) > 1:  # A dead first thread can leave living ones.
                found.append((int(process.name), int(fields[1])))
    return found
