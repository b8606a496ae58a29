"""The interface that every container back end implements, with its errors and values.

It imports no Django, so that the bubblewrap supervisor can use it.
"""

import socket
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from agents.sandbox.workspace_archive import ArchiveEntry, OnSkip
from console.errors import Refusal

HOME = "/home/agent"
"""The agent's home, which is scratch space. In the workspace, `write` could plant a start-up file."""
USER_ID = 1000
SCRATCH_BYTES = 256 * 2**20
MAX_REPLY_BYTES = 8 * 2**20
ENVIRONMENT = {"HOME": HOME, "USER": "agent", "LANG": "C.UTF-8", "TERM": "dumb"}
"""The only variables that a command inherits, besides the back end's PATH."""


class Unavailable(Refusal):
    """The request never reached the container. The message gives the reason and the fix."""


class NotRunning(Unavailable):
    pass


class NoAnswer(Refusal):
    """The request was sent but not answered, so it may have taken effect."""


@dataclass(frozen=True)
class Limits:
    cpus: float
    memory_mb: int
    processes: int


@dataclass(frozen=True)
class EnforcedLimits:
    """A short description of each limit for operators, or None where it is not enforced."""

    cpu: str | None
    memory: str | None
    processes: str | None


@dataclass(frozen=True)
class ContainerSpec:
    name: str
    limits: Limits
    network: bool = False
    persistent: bool = True
    """Whether the workspace is kept when the container stops."""


@dataclass(frozen=True)
class Reading:
    """One measurement of a running container's resource use."""

    cpu_seconds: float
    """CPU time used since the container started."""
    memory: int
    processes: int
    """The number of processes, counting the container's init process."""


@dataclass(frozen=True)
class File:
    path: str
    """A relative path without `..`."""
    data: bytes
    is_executable: bool = False

    @property
    def mode(self) -> int:
        return 0o755 if self.is_executable else 0o644


class Backend(ABC):
    """A way to run containers. Every method raises `Unavailable` if the back end cannot be used."""

    label: ClassVar[str]
    network_reaches: ClassVar[str]
    """What a container can reach with its network on, worded as a warning to the admin."""

    @abstractmethod
    def start(self, spec: ContainerSpec) -> EnforcedLimits:
        """Start a new container that runs `guest.INIT`, replacing any of the same name."""

    @abstractmethod
    def stop(self, name: str) -> None:
        """Stop a container if it is running, and wait until all its processes are gone."""

    @abstractmethod
    def discard(self, name: str) -> None:
        """Stop a container and delete its workspace."""

    @abstractmethod
    def read_workspace(self, name: str, on_skip: OnSkip) -> Iterator[ArchiveEntry]:
        """Yield a workspace's contents, whether or not its container runs. It is empty if it never ran."""

    @abstractmethod
    def write_workspace(self, name: str, entries: Iterable[ArchiveEntry]) -> None:
        """Create the workspace of a container that has none, from entries that passed `sanitize`."""

    @abstractmethod
    def write_skills(self, name: str, files: Iterable[File]) -> None:
        """Replace the contents of `SKILLS` in a running container, without stopping its processes."""

    @abstractmethod
    def readings(self, names: Iterable[str]) -> dict[str, Reading]:
        """Measure the named containers, leaving out those that are not running."""

    @abstractmethod
    def exchange(self, name: str, request: bytes, timeout: float) -> bytes:
        """Run `guest.LOADER` in a container, send it one line, and return the line that it prints."""


def write_files(folder: Path, files: Iterable[File]) -> None:
    folder.mkdir()
    for file in files:
        path = folder / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
        path.chmod(file.mode)


def first_line(chunks: Iterable[bytes]) -> bytes:
    """Return the first line of a reply. Raises `NoAnswer` if it is incomplete or too long."""
    line = bytearray()
    for chunk in chunks:
        line += chunk
        if b"\n" in chunk:
            return bytes(line.partition(b"\n")[0])
        if len(line) > MAX_REPLY_BYTES:
            break
    raise NoAnswer("The container gave no whole answer.")


def receive(connection: socket.socket, deadline: float, size: int = sys.maxsize) -> Iterator[bytes]:
    """Yield what arrives, up to `size` bytes. Raises `TimeoutError` at the deadline."""
    while size:
        connection.settimeout(_seconds_left(deadline))
        if not (chunk := connection.recv(min(size, 2**16))):
            return
        size -= len(chunk)
        yield chunk


def exchange(connection: socket.socket, request: bytes, deadline: float, reply: Iterable[bytes]) -> bytes:
    """Send one line, and return the first line of `reply`, which reads from the connection."""
    try:
        connection.settimeout(_seconds_left(deadline))
        connection.sendall(request + b"\n")
        return first_line(reply)
    except OSError:
        raise NoAnswer("The container did not answer in time.") from None


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left
