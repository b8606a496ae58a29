"""The first request to a new Docker container: repairs the workspace's mode, and reads the limits."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path


def prepare(workspace: str) -> dict[str, float | None]:
    if not os.access(workspace, os.R_OK | os.W_OK | os.X_OK):  # A command removed its permissions.
        Path(workspace).chmod(0o700)
    return limits("/sys/fs/cgroup")


def limits(root: str) -> dict[str, float | None]:
    """Read the limits that the kernel enforces on this container, from either version of control groups."""

    def number(*names: str, word: int = 0) -> int | None:
        for name in names:
            with suppress(OSError, ValueError):  # No such controller, or "max".
                return int(Path(root, name).read_text().split()[word])
        return None

    quota = number("cpu.max", "cpu/cpu.cfs_quota_us")
    period = number("cpu.max", word=1) or number("cpu/cpu.cfs_period_us")
    memory = number("memory.max", "memory/memory.limit_in_bytes")
    swap = number("memory.swap.max")
    return {
        "cpus": quota / period if quota and period else None,
        "memory": memory,
        "with_swap": number("memory/memory.memsw.limit_in_bytes") if swap is None else (memory or 0) + swap,
        "processes": number("pids.max", "pids/pids.max"),
    }
