"""Holds a sandbox to its limits with control groups, wherever this user may make them."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from agents.sandbox.base import Limits
from console.home import Home

ROOT = Path("/sys/fs/cgroup")
PERIOD = 100_000
CONTROLLERS = ("cpu", "memory", "pids")


class Cgroups:
    def __init__(self, home: Home, name: str, limits: Limits) -> None:
        self.held: dict[str, Path] = {}
        """The group of each controller whose limit is in force."""
        self._made: set[Path] = set()
        for controller, parent in _parents().items():
            group = parent / f"{_prefix(home)}{name}"
            with suppress(OSError):
                group.mkdir(exist_ok=True)
                self._made.add(group)
                (first, value), *others = _settings(controller, limits, (group / "tasks").exists())
                (group / first).write_text(value)
                self.held[controller] = group
                for setting, value in others:
                    (group / setting).write_text(value)

    def enter(self) -> None:
        for group in self.held.values():
            (group / "cgroup.procs").write_text(str(os.getpid()))

    def remove(self) -> None:
        for group in self._made:
            with suppress(OSError):
                group.rmdir()


def remove_leftovers(home: Home) -> None:
    for parent in _parents().values():
        for group in parent.glob(f"{_prefix(home)}*"):
            with suppress(OSError):
                group.rmdir()


def _prefix(home: Home) -> str:
    return f"keepword-{hashlib.sha256(bytes(home.root)).hexdigest()[:8]}-"


def _parents() -> dict[str, Path]:
    """Version 1 nests under our own group. Version 2 forbids that where processes are, so beside it."""
    try:
        lines = Path("/proc/self/cgroup").read_text().splitlines()
    except OSError:
        return {}
    parents = {}
    for _, controllers, path in (line.split(":", 2) for line in lines):
        for controller in set(controllers.split(",")).intersection(CONTROLLERS):
            parents[controller] = ROOT / controller / path.lstrip("/")
        if not controllers and (ROOT / "cgroup.controllers").exists():
            parents = dict.fromkeys(CONTROLLERS, ROOT / Path(path.lstrip("/")).parent)
    return {name: path for name, path in parents.items() if os.access(path / "cgroup.procs", os.W_OK)}


def _settings(controller: str, limits: Limits, is_version_1: bool) -> list[tuple[str, str]]:
    """The first is the limit itself. The rest keep swap out, where the kernel counts it."""
    quota, memory = round(limits.cpus * PERIOD), str(limits.memory_mb * 2**20)
    if controller == "pids":
        return [("pids.max", str(limits.processes))]
    if controller == "cpu":
        return [("cpu.cfs_quota_us", str(quota)) if is_version_1 else ("cpu.max", f"{quota} {PERIOD}")]
    if is_version_1:
        return [("memory.limit_in_bytes", memory), ("memory.memsw.limit_in_bytes", memory)]
    return [("memory.max", memory), ("memory.swap.max", "0")]
