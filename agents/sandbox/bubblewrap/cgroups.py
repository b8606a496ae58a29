"""Enforces a sandbox's limits with control groups, where this user is allowed to create them."""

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
        self.enforced_groups: dict[str, Path] = {}
        """The control group of each controller whose limit could be set."""
        self._created: set[Path] = set()
        for controller, parent in _parent_groups().items():
            group = parent / f"{_prefix(home)}{name}"
            with suppress(OSError):
                group.mkdir(exist_ok=True)
                self._created.add(group)
                (first, value), *others = _limit_files(controller, limits, (group / "tasks").exists())
                (group / first).write_text(value)
                self.enforced_groups[controller] = group
                for setting, value in others:
                    (group / setting).write_text(value)

    def enter(self) -> None:
        """Move the calling process into the groups."""
        for group in self.enforced_groups.values():
            (group / "cgroup.procs").write_text(str(os.getpid()))

    def remove(self) -> None:
        for group in self._created:
            with suppress(OSError):
                group.rmdir()


def remove_leftovers(home: Home) -> None:
    """Remove the groups that an earlier supervisor of this home left behind."""
    for parent in _parent_groups().values():
        for group in parent.glob(f"{_prefix(home)}*"):
            with suppress(OSError):
                group.rmdir()


def _prefix(home: Home) -> str:
    return f"keepword-{hashlib.sha256(bytes(home.root)).hexdigest()[:8]}-"


def _parent_groups() -> dict[str, Path]:
    """Return the writable folder in which to create a group, for each controller.

    Version 1 nests groups under our own. Version 2 forbids that under a group that has processes, so there
    they go beside it.
    """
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


def _limit_files(controller: str, limits: Limits, is_version_1: bool) -> list[tuple[str, str]]:
    """Return the files to write and their values: first the limit, then any that disable swap."""
    quota, memory = round(limits.cpus * PERIOD), str(limits.memory_mb * 2**20)
    if controller == "pids":
        return [("pids.max", str(limits.processes))]
    if controller == "cpu":
        return [("cpu.cfs_quota_us", str(quota)) if is_version_1 else ("cpu.max", f"{quota} {PERIOD}")]
    if is_version_1:
        return [("memory.limit_in_bytes", memory), ("memory.memsw.limit_in_bytes", memory)]
    return [("memory.max", memory), ("memory.swap.max", "0")]
