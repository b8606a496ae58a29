"""A child process that writes to a log and cannot outlive this one."""

import ctypes
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

MAX_LOG_BYTES = 10_000_000
PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


@dataclass(frozen=True)
class Program:
    name: str  # Also names its log.
    command: Sequence[str]
    environment: Mapping[str, str] | None = None  # None inherits ours.
    server: bool = False  # Others depend on it, so it stops last.
    stop_signal: signal.Signals = signal.SIGTERM
    # Runs before every start, to remove what a killed predecessor left.
    tidy: Callable[[], None] | None = None


class Process:
    """A running program. Start it from the main thread: the kernel kills it when its starting thread ends."""

    def __init__(self, program: Program, logs: Path, stdout: IO[bytes] | None = None) -> None:
        self.program = program
        self.log = logs / f"{program.name}.log"
        self.started = time.monotonic()
        if program.tidy:
            program.tidy()
        parent = os.getpid()
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._popen = subprocess.Popen(
                program.command,
                env=program.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout or log,
                stderr=log,
                # Its own group keeps Ctrl-C from it, so that we choose the order of stopping. It is
                # not a new session, since Linux weighs niceness only within a session.
                process_group=0,
                preexec_fn=lambda: self._prepare_child(parent),
            )

    def _prepare_child(self, parent: int) -> None:
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
        if self.program.stop_signal is signal.SIGINT:
            # bubblewrap shares the group, and must stay until the server inside it has shut down.
            signal.signal(signal.SIGINT, signal.SIG_IGN)

    @property
    def exit_code(self) -> int | None:
        """The exit status: None while it runs, and negative if a signal ended it."""
        if self._popen.returncode is None and self._popen.poll() is not None:
            self._signal_group(signal.SIGKILL)  # Whatever it started goes with it.
        return self._popen.returncode

    def ask_to_stop(self) -> None:
        if self.exit_code is None:
            self._signal_group(self.program.stop_signal)

    def kill(self) -> None:
        if self.exit_code is None:
            self._signal_group(signal.SIGKILL)
            self._popen.wait()

    def last_log_line(self) -> str:
        """Return this run's last log line, which is where most programs say why they failed."""
        lines = self.log.read_bytes()[self._log_start :].decode(errors="replace").strip().splitlines()
        return " ".join(lines[-1].split())[:300].rstrip(".") if lines else ""

    def trim_log(self) -> None:
        with suppress(OSError):  # A full disk or a deleted log is no reason to stop serving.
            if self.log.stat().st_size > MAX_LOG_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".log.1"))
                os.truncate(self.log, 0)

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._popen.pid, number)
