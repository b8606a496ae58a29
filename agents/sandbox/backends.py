"""Chooses the installation's back end, and probes it by starting a throwaway container."""

import posixpath
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID, uuid4

from django.conf import settings

from agents.policy.commands.paths import BIN_FOLDERS
from agents.policy.rules import Policy
from agents.sandbox import requests
from agents.sandbox.base import Backend, ContainerSpec, EnforcedLimits, Limits, Unavailable
from agents.sandbox.bubblewrap.backend import Bubblewrap
from console.config import parse_number
from console.database import release_connection
from console.errors import Refusal
from console.models import Installation

PROBE_CACHE_SECONDS = 300
RETRY_SECONDS = 5
REPROBE_WAIT_SECONDS = 2


@dataclass(frozen=True)
class ProbeResult:
    """The limits, shell and programs that a throwaway container was found to have."""

    enforced: EnforcedLimits
    shell: str
    programs: frozenset[str]


@dataclass(frozen=True)
class _ProbeRun:
    outcome: Future[tuple[float, ProbeResult | str]]
    """When the result expires, and the result itself or an error message."""
    started: float
    previous: ProbeResult | str | None


_lock = threading.Lock()
_probes: dict[tuple[object, ...], _ProbeRun] = {}
_executor = ThreadPoolExecutor(thread_name_prefix="probe")


def get_backend() -> Backend:
    if not settings.DOCKER_URL:
        return _bubblewrap()
    installation = Installation.get().uuid
    release_connection()
    return _docker(settings.DOCKER_URL, settings.DOCKER_CERTS, settings.DOCKER_IMAGE, installation)


def configured_limits() -> Limits:
    return Limits(
        cpus=parse_number("CONTAINER_CPUS", settings.CONTAINER_CPUS, Unavailable),
        memory_mb=round(parse_number("CONTAINER_MEMORY_MB", settings.CONTAINER_MEMORY_MB, Unavailable)),
        processes=round(parse_number("CONTAINER_PROCESSES", settings.CONTAINER_PROCESSES, Unavailable)),
    )


def idle_seconds() -> float:
    return parse_number("CONTAINER_IDLE_SECONDS", settings.CONTAINER_IDLE_SECONDS, Unavailable)


def probe() -> ProbeResult:
    """Return what a container has here, from a cache. Raises `Unavailable` if none can start."""
    run = _latest_probe()
    if run.previous:  # If the back end hangs, fall back on the previous result.
        wait([run.outcome], max(0, run.started + REPROBE_WAIT_SECONDS - time.monotonic()))
    found = run.previous if run.previous and not run.outcome.done() else run.outcome.result()[1]
    if isinstance(found, str):
        raise Unavailable(found)
    return found


def unavailable_reason() -> str | None:
    """Return why no container can start and how to fix that, or None if one can."""
    try:
        probe()
    except Unavailable as error:
        return str(error)
    return None


def _latest_probe() -> _ProbeRun:
    """Return the running or cached probe for the current settings, starting a new one if it expired."""
    idle_seconds()
    backend, limits, request = get_backend(), configured_limits(), requests.Probe()
    key, now = (backend, limits, request.model_dump_json()), time.monotonic()
    with _lock:
        run = _probes.get(key)
        if run and not run.outcome.done():
            return run
        until, previous = run.outcome.result() if run and not run.outcome.exception() else (0, None)
        if until < now:
            _probes[key] = _ProbeRun(_executor.submit(_run_probe, backend, limits, request), now, previous)
        return _probes[key]


def _run_probe(backend: Backend, limits: Limits, request: requests.Probe) -> tuple[float, ProbeResult | str]:
    spec = ContainerSpec(f"keepword_trial_{uuid4().hex[:12]}", limits, persistent=False)
    try:
        enforced = backend.start(spec)
        try:
            found = requests.send(backend, spec.name, request)
        finally:
            backend.stop(spec.name)
    except Refusal as error:
        return time.monotonic() + RETRY_SECONDS, str(error)
    return time.monotonic() + PROBE_CACHE_SECONDS, ProbeResult(enforced, found.shell, found.programs)


@lru_cache
def _bubblewrap() -> Backend:
    return Bubblewrap(settings.HOME)


@lru_cache
def _docker(url: str, certificates: str, image: str, installation: UUID) -> Backend:
    from agents.sandbox.docker.backend import Docker  # The Docker SDK is slow to import.
    from agents.sandbox.docker.engine import Engine

    return Docker(Engine(url, certificates), image, installation)


SHELL_BUILTINS = frozenset(
    ["cd", "command", "echo", "exec", "exit", "export", "false", "printf", "pwd", "set", "test", "true", "["]
)
EMULATED_PROGRAMS = frozenset(["openclaw", "keepword"])
"""Commands that Keepword answers itself, in `agents.api.openclaw_commands`."""


def missing_bins(policy: Policy, probed: ProbeResult) -> list[str]:
    """Return the policy's safeBins that a container lacks.

    A path outside the usual program folders, such as a script's, may be created later, so it is not reported.
    """
    present = probed.programs | SHELL_BUILTINS | EMULATED_PROGRAMS
    return [
        entry
        for entry in dict.fromkeys(policy.safe_bins)
        if posixpath.dirname(entry) in ("", *BIN_FOLDERS) and posixpath.basename(entry) not in present
    ]
