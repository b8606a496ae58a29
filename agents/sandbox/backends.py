"""Picks the installation's back end, and finds out by trying whether a sandbox can start on it."""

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

TRUSTED_SECONDS = 300
RETRY_SECONDS = 5
PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class ProbeResult:
    """What a trial container was found to have."""

    enforced: EnforcedLimits
    shell: str
    programs: frozenset[str]


@dataclass(frozen=True)
class _Trial:
    outcome: Future[tuple[float, ProbeResult | str]]
    """Until when it holds, and what was found."""
    began: float
    earlier: ProbeResult | str | None


_lock = threading.Lock()
_trials: dict[tuple[object, ...], _Trial] = {}
_trying = ThreadPoolExecutor(thread_name_prefix="trial")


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
    """Raises `Unavailable`, with the reason and the fix, where no sandbox can start."""
    trial = _latest_trial()
    if trial.earlier:  # It serves while a back end that hangs is tried again.
        wait([trial.outcome], max(0, trial.began + PATIENCE_SECONDS - time.monotonic()))
    found = trial.earlier if trial.earlier and not trial.outcome.done() else trial.outcome.result()[1]
    if isinstance(found, str):
        raise Unavailable(found)
    return found


def unavailable_reason() -> str | None:
    try:
        probe()
    except Unavailable as error:
        return str(error)
    return None


def _latest_trial() -> _Trial:
    idle_seconds()
    chosen, held_to, request = get_backend(), configured_limits(), requests.Probe()
    key, now = (chosen, held_to, request.model_dump_json()), time.monotonic()
    with _lock:
        trial = _trials.get(key)
        if trial and not trial.outcome.done():
            return trial
        until, earlier = trial.outcome.result() if trial and not trial.outcome.exception() else (0, None)
        if until < now:
            _trials[key] = _Trial(_trying.submit(_try, chosen, held_to, request), now, earlier)
        return _trials[key]


def _try(chosen: Backend, held_to: Limits, request: requests.Probe) -> tuple[float, ProbeResult | str]:
    spec = ContainerSpec(f"keepword_trial_{uuid4().hex[:12]}", held_to, persistent=False)
    try:
        enforced = chosen.start(spec)
        try:
            found = requests.send(chosen, spec.name, request)
        finally:
            chosen.stop(spec.name)
    except Refusal as error:
        return time.monotonic() + RETRY_SECONDS, str(error)
    return time.monotonic() + TRUSTED_SECONDS, ProbeResult(enforced, found.shell, found.programs)


@lru_cache
def _bubblewrap() -> Backend:
    return Bubblewrap(settings.HOME)


@lru_cache
def _docker(url: str, certificates: str, image: str, installation: UUID) -> Backend:
    from agents.sandbox.docker.backend import Docker  # Only those who use the SDK pay for its import.
    from agents.sandbox.docker.engine import Engine

    return Docker(Engine(url, certificates), image, installation)


BUILT_IN = frozenset(
    ["cd", "command", "echo", "exec", "exit", "export", "false", "printf", "pwd", "set", "test", "true", "["]
)
EMULATED_PROGRAMS = frozenset(["openclaw", "keepword"])
"""Keepword answers these itself, in `agents.api.openclaw_commands`."""


def missing_bins(policy: Policy, survey: ProbeResult) -> list[str]:
    """A path outside the folders of programs, such as a script's, may come to exist, so it is left out."""
    present = survey.programs | BUILT_IN | EMULATED_PROGRAMS
    return [
        entry
        for entry in dict.fromkeys(policy.safe_bins)
        if posixpath.dirname(entry) in ("", *BIN_FOLDERS) and posixpath.basename(entry) not in present
    ]
