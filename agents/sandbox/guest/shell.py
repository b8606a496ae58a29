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
# The shells known to parse a script as the command policy does, with flags that skip start-up files.
FLAGS = {
    "zsh": ["--emulate", "sh", "--no-rcs"],
    "bash": ["--noprofile", "--norc"],
    "dash": [],
    "ash": [],
    "sh": [],
}


def probe(shell: str, fallbacks: list[str]) -> dict[str, object]:
    """Return the programs on PATH, and the shell that `run` would use."""
    folders = [folder for folder in map(Path, os.get_exec_path()) if folder.is_dir()]
    programs = {each.name for folder in folders for each in folder.iterdir() if os.access(each, os.X_OK)}
    return {"programs": sorted(programs), "shell": _shell_command(shell, fallbacks)[0]}


def run(
    script: str,
    shell: str,
    fallbacks: list[str],
    folder: str,
    makes_folder: bool,
    timeout: float,
    tail_bytes: int,
    max_output: int,
) -> dict[str, object]:
    """Run a script, and return the last `tail_bytes` of each stream.

    The script is killed after `timeout` seconds, or once it has written `max_output` bytes.
    """
    if makes_folder:
        Path(folder).mkdir(parents=True, exist_ok=True)
    if not Path(folder).is_dir():
        raise ValueError(f"There is no folder {folder}")
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # Daemons stay our descendants.
    pipes = [os.pipe(), os.pipe()]
    process = subprocess.Popen(
        [*_shell_command(shell, fallbacks), "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=pipes[0][1],
        stderr=pipes[1][1],
        start_new_session=True,
        preexec_fn=_prefer_for_oom_kill,
    )
    for _, write_end in pipes:
        os.close(write_end)
    output = _Output([read_end for read_end, _ in pipes], tail_bytes)
    deadline, ended_by = time.monotonic() + timeout, None
    while process.poll() is None and not ended_by:
        output.read(0.02)
        is_late = time.monotonic() > deadline
        ended_by = "timeout" if is_late else "output" if output.size > max_output else None
    if ended_by:
        _kill_descendants()
    output.finish()
    code = process.wait()
    stdout, stderr = (tail.decode(errors="replace") for tail in output.tails.values())
    exit_code = 128 - code if code < 0 else code
    return {"exit_code": exit_code, "stdout": stdout, "stderr": stderr, "ended_by": ended_by}


class _Output:
    def __init__(self, pipes: list[int], tail_bytes: int) -> None:
        self.tails = dict.fromkeys(pipes, b"")
        self.size = 0
        self._open, self._tail_bytes = pipes, tail_bytes

    def read(self, wait: float) -> bool:
        ready = select.select(self._open, [], [], wait if self._open else min(wait, 0.002))[0]
        for pipe in ready:
            chunk = os.read(pipe, 2**16)
            self.size += len(chunk)
            self.tails[pipe] = (self.tails[pipe] + chunk)[-self._tail_bytes :]
            if not chunk:
                self._open.remove(pipe)
        return bool(ready)

    def finish(self) -> None:
        """Read the remaining output without waiting for background processes.

        One may still hold a pipe, so `cat` is left to drain it, and its writes do not fail.
        """
        for _ in range(20):
            if not self.read(0):
                break
        for pipe in self._open:
            with suppress(OSError):
                subprocess.Popen(["cat"], stdin=pipe, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _shell_command(shell: str, fallbacks: list[str]) -> list[str]:
    """Return the path and flags of `shell`, or, if none is named, of the first usable fallback."""
    for name in [shell] if shell else fallbacks:
        path = shutil.which(name)
        if path and Path(path).name in FLAGS:
            return [path, *FLAGS[Path(path).name]]
    if shell:
        raise ValueError(f"KEEPWORD_SHELL is {shell}. Name a zsh, bash, dash or sh that the container has")
    raise ValueError("The container has no zsh, bash or sh. Add one to the image")


def _prefer_for_oom_kill() -> None:
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _kill_descendants() -> None:
    """Kill all descendants, in rounds, since the children of each killed process become ours."""
    while children := [pid for pid, parent in _live_processes() if parent == os.getpid()]:
        for pid in children:
            with suppress(ProcessLookupError):
                os.killpg(os.getpgid(pid), signal.SIGKILL)  # The whole group, however fast it forks.
        time.sleep(0.005)


def _live_processes() -> list[tuple[int, int]]:
    """Return the pid and parent pid of every process that has not exited."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if fields[0] != b"Z" or int(fields[17]) > 1:  # A zombie may still have live threads.
                found.append((int(process.name), int(fields[1])))
    return found
