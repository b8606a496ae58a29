"""What the life cycle asks of a back end. It needs no Django, so the bubblewrap keeper can share it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from agents.sandbox.workspace_archive import ArchiveEntry, OnSkip
from console.errors import Refusal

HOME = "/home/agent"
"""Scratch space, like /tmp. Were it the workspace, `write` could plant a program's start-up file."""
USER_ID = 1000
SCRATCH_BYTES = 256 * 2**20
MAX_REPLY_BYTES = 8 * 2**20
ENVIRONMENT = {"HOME": HOME, "USER": "agent", "LANG": "C.UTF-8", "TERM": "dumb"}
"""With a PATH, which is the back end's to give, this is all that a command inherits."""


class Unavailable(Refusal):
    """Nothing reached the container. The message gives the reason and the fix."""


class NotRunning(Unavailable):
    pass


class NoAnswer(Refusal):
    """The request was sent, so it may have taken effect."""


@dataclass(frozen=True)
class Limits:
    cpus: float
    memory_mb: int
    processes: int


@dataclass(frozen=True)
class EnforcedLimits:
    """How each limit holds, in a few words for operators. None where it does not."""

    cpu: str | None
    memory: str | None
    processes: str | None


@dataclass(frozen=True)
class ContainerSpec:
    name: str
    limits: Limits
    network: bool = False
    persistent: bool = True
    """Otherwise its workspace goes when it stops."""


@dataclass(frozen=True)
class Reading:
    cpu_seconds: float
    """Since the container started."""
    memory: int
    processes: int
    """One of them is the container's own first process."""


@dataclass(frozen=True)
class File:
    path: str
    """Relative, and without `..`."""
    data: bytes
    is_executable: bool = False

    @property
    def mode(self) -> int:
        return 0o755 if self.is_executable else 0o644


class Backend(ABC):
    """Every method raises `Unavailable` where the back end cannot be used."""

    label: ClassVar[str]
    network_reaches: ClassVar[str]
    """What a container reaches once its network is on, as the admin is warned."""

    @abstractmethod
    def start(self, spec: ContainerSpec) -> EnforcedLimits:
        """Runs `guest.INIT` in a new container, which replaces any of that name."""

    @abstractmethod
    def stop(self, name: str) -> None:
        """Returns once its every process is gone. Stopping what does not run is harmless."""

    def discard(self, name: str) -> None:
        """Stops it, and deletes its workspace."""
        self.stop(name)

    def read_workspace(self, name: str, leave_out: OnSkip) -> Iterator[ArchiveEntry]:
        """All that it holds, whether or not the container runs. Nothing, if it has never run."""
        raise Unavailable(f"{self.label} cannot copy workspaces.")

    def write_workspace(self, name: str, entries: Iterable[ArchiveEntry]) -> None:
        """Makes the workspace of a container that has none, from entries that are `confined`."""
        raise Unavailable(f"{self.label} cannot copy workspaces.")

    @abstractmethod
    def shelve(self, name: str, files: Iterable[File]) -> None:
        """Makes these all that `SKILLS` holds, in a running container, whose processes go on."""

    @abstractmethod
    def readings(self, names: Iterable[str]) -> dict[str, Reading]:
        """Of those that run."""

    @abstractmethod
    def exchange(self, name: str, request: bytes, timeout: float) -> bytes:
        """Runs `guest.LOADER` inside, gives it the request's one line, and returns the line it prints."""


def write_files(folder: Path, files: Iterable[File]) -> None:
    folder.mkdir()
    for file in files:
        path = folder / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
        path.chmod(file.mode)


def first_line(chunks: Iterable[bytes]) -> bytes:
    line = bytearray()
    for chunk in chunks:
        line += chunk
        if b"\n" in chunk:
            return bytes(line.partition(b"\n")[0])
        if len(line) > MAX_REPLY_BYTES:
            break
    raise NoAnswer("The container gave no whole answer.")
