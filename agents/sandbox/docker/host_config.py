"""The isolation and limits that the engine is asked for, and the check of which limits took effect."""

from typing import Any

from docker.types import Mount
from pydantic import BaseModel

from agents.base.container_paths import SKILLS_MOUNT, WORKSPACE
from agents.sandbox.base import HOME, SCRATCH_BYTES, ContainerSpec, EnforcedLimits, Limits
from agents.sandbox.requests import Request
from console.text import N_

CPU_PERIOD = 100_000
SCRATCH = f"rw,exec,nosuid,nodev,size={SCRATCH_BYTES},mode=1777"


class CgroupLimits(BaseModel):
    """The limits that a container reads from its own control groups."""

    cpus: float | None
    memory: int | None
    with_swap: int | None
    processes: int | None

    def enforced(self, limits: Limits) -> EnforcedLimits:
        """Compare these with the requested limits, since an engine may drop one with only a warning."""
        size = f"{limits.memory_mb:,}"
        memory = N_(f"{size} MB in all" if self.with_swap == self.memory else f"{size} MB and any swap")
        return EnforcedLimits(
            cpu=f"{limits.cpus:g} CPU" if self.cpus == _quota(limits) / CPU_PERIOD else None,
            memory=memory if self.memory == limits.memory_mb * 2**20 else None,
            processes=f"{limits.processes:,}" if self.processes == limits.processes else None,
        )


class Prepare(Request[CgroupLimits]):
    function = "startup.prepare"
    workspace: str = WORKSPACE


def host_options(spec: ContainerSpec, volume: str) -> dict[str, Any]:
    memory = spec.limits.memory_mb * 2**20
    return {
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "read_only": True,
        "tmpfs": dict.fromkeys(["/tmp", HOME, *([] if spec.persistent else [WORKSPACE])], SCRATCH),
        "mounts": mounts(volume) if spec.persistent else [],
        "shm_size": SCRATCH_BYTES,
        "ipc_mode": "private",
        "network_mode": "bridge" if spec.network else "none",
        "cpu_period": CPU_PERIOD,
        "cpu_quota": _quota(spec.limits),
        "mem_limit": memory,
        "memswap_limit": memory,
        "pids_limit": spec.limits.processes,
        "init": False,
        "log_config": {"type": "none"},
    }


def mounts(volume: str) -> list[Mount]:
    return [workspace_mount(volume), skills_mount(volume, read_only=True)]


def workspace_mount(volume: str) -> Mount:
    return Mount(WORKSPACE, volume, no_copy=True)


def skills_mount(volume: str, *, read_only: bool) -> Mount:
    """Return the mount of the skills volume. Its name has a dot, so it cannot be a workspace's."""
    return Mount(SKILLS_MOUNT, f"{volume}.skills", read_only=read_only, no_copy=True)


def _quota(limits: Limits) -> int:
    return round(limits.cpus * CPU_PERIOD)
