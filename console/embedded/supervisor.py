"""Starts programs, waits for them, restarts those that die, and stops them all. None outlives us."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NoReturn

from console.errors import Refusal

START_SECONDS = 300
STOP_SECONDS = 6
MAX_BACKOFF_SECONDS = 30
STEADY_SECONDS = 60  # A process that ran this long starts its backoff afresh.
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


class Stopped(Exception):
    """Raised from a supervisor's wait when a stop has been requested."""


@dataclass
class _Service:
    process: Process
    backoff: float = 0
    restart_at: float | None = None


class Supervisor:
    """Supervises child processes, but only during its waits. Leaving its `with` block stops them all."""

    def __init__(
        self, logs: Path, say: Callable[[str], None], should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        self.say = say
        self._logs = logs
        self._should_stop = should_stop
        self._services: list[_Service] = []

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *_: object) -> None:
        """Stop the clients and then the servers, so that the clients can finish their work."""
        for servers in (False, True):
            group = [each.process for each in self._services if each.process.program.server is servers]
            for process in group:
                process.ask_to_stop()
            deadline = time.monotonic() + STOP_SECONDS
            while time.monotonic() < deadline and any(process.exit_code is None for process in group):
                time.sleep(0.02)
            for process in group:
                process.kill()

    def start(self, program: Program) -> None:
        self._services.append(_Service(Process(program, self._logs)))

    def run(self, program: Program, failure: str, *, private: bool = False) -> str:
        """Run a program to its end. If `private`, what it prints is returned and not logged."""
        with tempfile.TemporaryFile(dir=self._logs) as output:
            process = Process(program, self._logs, output if private else None)
            try:
                while process.exit_code is None:
                    self._pause_while_starting()
            finally:
                process.kill()
            if process.exit_code:
                raise _refusal(failure, process)
            output.seek(0)
            return output.read().decode(errors="replace")

    def wait_until(self, ready: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if time.monotonic() > deadline:
                raise Refusal(f"{what} was not ready after {START_SECONDS} s. See the logs in {self._logs}")
            self._pause_while_starting()

    def keep_running(self) -> NoReturn:
        """Restart whatever exits, with backoff, until `Stopped` is raised."""
        while True:
            self._pause(0.2)
            for service in self._services:
                service.process.trim_log()
                if service.process.exit_code is not None:
                    self._restart(service)

    def _restart(self, service: _Service) -> None:
        process, now = service.process, time.monotonic()
        if service.restart_at is None:
            steady = now - process.started > STEADY_SECONDS
            service.backoff = 1 if steady else min(max(1, service.backoff * 2), MAX_BACKOFF_SECONDS)
            service.restart_at = now + service.backoff
            self.say(
                f"{process.program.name} stopped ({_describe_exit(process)}); "
                f"restarting it in {service.backoff:g} s. See {process.log}"
            )
        elif now >= service.restart_at:
            service.restart_at = None
            try:
                service.process = Process(process.program, self._logs)
            except OSError as error:
                process.started = now
                self.say(f"{process.program.name} could not start: {error}")

    def _pause_while_starting(self) -> None:
        self._pause(0.05)
        for service in self._services:
            if service.process.exit_code is not None:
                raise _refusal(f"{service.process.program.name} could not start", service.process)

    def _pause(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._should_stop():
            raise Stopped


def _describe_exit(process: Process) -> str:
    code = process.exit_code or 0
    return f"signal {-code}" if code < 0 else f"exit code {code}"


def _refusal(failure: str, process: Process) -> Refusal:
    return Refusal(f"{failure} ({process.last_log_line() or _describe_exit(process)}). See {process.log}")


class StopRequest:
    """Notes SIGINT, SIGTERM and SIGHUP, whether they are sent to this process or to the `make` above it.

    It is a flag and not an exception, so that a signal cannot land between starting a child and recording it.
    """

    def __init__(self) -> None:
        self._signalled = False
        parent = os.getppid()
        self._make = parent if _proc_status(parent).get("Name") in ("make", "gmake") else None
        signal.signal(signal.SIGINT, self._on_signal)
        signal.signal(signal.SIGTERM, self._on_signal)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As it is under nohup.
            signal.signal(signal.SIGHUP, self._on_signal)

    def is_set(self) -> bool:
        return self._signalled or self._make_was_stopped()

    def _on_signal(self, *_: object) -> None:
        self._signalled = True

    def _make_was_stopped(self) -> bool:
        """Whether `make` got SIGINT or SIGHUP. It passes on neither, but drops its handler and waits."""
        if self._make is None:
            return False
        status = _proc_status(self._make)
        handled = int(status.get("SigCgt", "0"), 16) | int(status.get("SigIgn", "0"), 16)
        return os.getppid() != self._make or not all(
            handled >> (number - 1) & 1 for number in (signal.SIGINT, signal.SIGHUP)
        )


def _proc_status(pid: int) -> dict[str, str]:
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
