"""Picks the installation's back end, and finds out by trying whether a sandbox can start on it."""

import threading
import time
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID, uuid4

from django.conf import settings

from agents.containers import requests
from agents.containers.base import Backend, Enforced, Limits, Spec, Unavailable
from agents.containers.bubblewrap.backend import Bubblewrap
from console.database import release_connection
from console.errors import Refusal
from console.models import Installation

TRUSTED_SECONDS = 300
RETRY_SECONDS = 5

_lock = threading.Lock()
_trials: dict[tuple[object, ...], tuple[float, "Survey | str"]] = {}


@dataclass(frozen=True)
class Survey:
    """What a trial container was found to have."""

    enforced: Enforced
    shell: str
    programs: frozenset[str]


def backend() -> Backend:
    if not settings.DOCKER_URL:
        return _bubblewrap()
    installation = Installation.get().uuid
    release_connection()
    return _docker(settings.DOCKER_URL, settings.DOCKER_CERTS, settings.DOCKER_IMAGE, installation)


def limits() -> Limits:
    return Limits(
        cpus=_number("CONTAINER_CPUS", 0.1, 256),
        memory_mb=round(_number("CONTAINER_MEMORY_MB", 64, 2**20)),
        processes=round(_number("CONTAINER_PROCESSES", 16, 2**16)),
    )


def idle_seconds() -> float:
    return _number("CONTAINER_IDLE_SECONDS", 1, 365 * 24 * 3600)


def survey() -> Survey:
    """Raises `Unavailable`, with the reason and the fix, where no sandbox can start."""
    with _lock:
        idle_seconds()
        key = (backend(), limits(), settings.SHELL, settings.CLAWNEO_SHELL)
        until, found = _trials.get(key, (0, ""))
        if until < time.monotonic():
            found = _trial()
            _trials[key] = (
                time.monotonic() + (RETRY_SECONDS if isinstance(found, str) else TRUSTED_SECONDS),
                found,
            )
    if isinstance(found, str):
        raise Unavailable(found)
    return found


def fault() -> str | None:
    try:
        survey()
    except Unavailable as error:
        return str(error)
    return None


def _trial() -> Survey | str:
    spec = Spec(f"keepword_trial_{uuid4().hex[:12]}", limits(), persistent=False)
    try:
        enforced = backend().start(spec)
        try:
            found = requests.send(backend(), spec.name, requests.Survey())
        finally:
            backend().stop(spec.name)
    except Refusal as error:
        return str(error)
    return Survey(enforced, found.shell, found.programs)


@lru_cache
def _bubblewrap() -> Backend:
    return Bubblewrap(settings.HOME)


@lru_cache
def _docker(url: str, certificates: str, image: str, installation: UUID) -> Backend:
    from agents.containers.docker.backend import Docker  # Only those who use the SDK pay for its import.
    from agents.containers.docker.engine import Engine

    return Docker(Engine(url, certificates), image, installation)


def _number(name: str, least: float, most: float) -> float:
    typed = str(getattr(settings, name))
    if not (typed.replace(".", "", 1).isdecimal() and least <= float(typed) <= most):
        raise Unavailable(f'KEEPWORD_{name} is "{typed}". Give a number from {least:,} to {most:,}.')
    return float(typed)
