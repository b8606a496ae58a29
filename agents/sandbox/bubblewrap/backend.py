"""The bubblewrap back end, a client of the supervisor. Requests go straight to each sandbox's socket."""

import hashlib
import json
import shutil
import socket
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from agents.base.container_paths import SKILLS
from agents.sandbox import base, workspace_archive
from agents.sandbox.base import ContainerSpec, EnforcedLimits, NoAnswer, NotRunning, Reading, Unavailable
from agents.sandbox.workspace_archive import ArchiveEntry, OnSkip
from console.home import Home
from console.text import N_

SUPERVISOR_SECONDS = 30
READING_SECONDS = 5  # Short, since readings are taken every second and each blocks a worker thread.


class Bubblewrap(base.Backend):
    label = "bubblewrap"
    network_reaches = N_(
        "everything that this server does: the internet, your private network, any cloud metadata address, "
        "and every program that listens on this machine, loopback included"
    )

    def __init__(self, home: Home) -> None:
        self._home = home

    def start(self, spec: ContainerSpec) -> EnforcedLimits:
        return EnforcedLimits(**self._call("start", **asdict(spec)))

    def stop(self, name: str) -> None:
        self._call("stop", name=name)

    def discard(self, name: str) -> None:
        self.stop(name)
        for folder in (self._home.workspaces, self._home.skill_copies):
            shutil.rmtree(folder / name, ignore_errors=True)

    def read_workspace(self, name: str, on_skip: OnSkip) -> Iterator[ArchiveEntry]:
        return workspace_archive.read_folder(self._home.workspaces / name, on_skip)

    def write_workspace(self, name: str, entries: Iterable[ArchiveEntry]) -> None:
        self._home.workspaces.mkdir(mode=0o700, exist_ok=True)
        workspace_archive.write_folder(self._home.workspaces / name, entries)

    def write_skills(self, name: str, files: Iterable[base.File]) -> None:
        folder = self._home.skill_copies / name / PurePosixPath(SKILLS).name
        draft = folder.with_name(".draft")
        try:
            shutil.rmtree(draft, ignore_errors=True)
            base.write_files(draft, files)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        except OSError as error:
            raise Unavailable(f"The skills could not be copied ({error}). Check that disk.") from None

    def readings(self, names: Iterable[str]) -> dict[str, Reading]:
        found = self._call("readings", READING_SECONDS, names=[*names])
        return {name: Reading(**each) for name, each in found.items()}

    def exchange(self, name: str, request: bytes, timeout: float) -> bytes:
        return _exchange(sandbox_socket(self._home, name), request, timeout)

    def _call(self, action: str, seconds: float = SUPERVISOR_SECONDS, /, **arguments: object) -> Any:
        request = json.dumps([action, arguments]).encode()
        try:
            reply = json.loads(_exchange(self._home.sandbox_socket, request, seconds))
        except (NotRunning, NoAnswer):
            raise Unavailable(
                "The process that keeps the sandboxes does not answer. `keepword up` starts it, and logs to "
                "containers.log. Without `up`, name a Docker or Podman host in KEEPWORD_DOCKER_URL."
            ) from None
        if "error" in reply:
            raise Unavailable(reply["error"])
        return reply["value"]


def sandbox_socket(home: Home, name: str) -> Path:
    """Return the path of a sandbox's socket. The name is hashed, since socket paths must be short."""
    return home.sockets / f"c-{hashlib.sha256(name.encode()).hexdigest()[:18]}"


def _exchange(path: Path, request: bytes, timeout: float) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        try:
            connection.connect(str(path))
        except OSError:
            raise NotRunning("The container is not running.") from None
        deadline = time.monotonic() + timeout
        return base.exchange(connection, request, deadline, base.receive(connection, deadline))
