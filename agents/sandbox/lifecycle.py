"""Starts, stops and restarts an agent's container, and sends it requests.

Every change of state is made under the lock on the container's row.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agents.base.container_paths import WORKSPACE
from agents.models import Agent, Container
from agents.sandbox import requests
from agents.sandbox.backends import configured_limits, get_backend
from agents.sandbox.base import ContainerSpec, NoAnswer, NotRunning, Unavailable
from agents.sandbox.requests import Answer, Fetch, Request, RequestFailed
from agents.sandbox.skills import catalogue
from console import live, problems
from console.database import release_connection
from console.text import N_

MAX_DEATHS = 5
DEATHS_WITHIN = timedelta(minutes=10)


def send_request(agent: Agent, request: Request[Answer]) -> Answer:
    """Send a request to the agent's container, starting it if needed.

    A container that does not answer is restarted, which ends all its processes.
    """
    with locked(agent) as container:
        _ensure_running(container)
    try:
        return _send(container, request)
    except NotRunning:  # It died unnoticed. The request never reached it, so it is safe to resend.
        with locked(agent) as container:
            restart_if_dead(container)
            _ensure_running(container)
        return _send(container, request)


@contextmanager
def locked(agent: Agent) -> Iterator[Container]:
    """Lock the agent's container row, and save it afterwards, even if the block raises `Unavailable`."""
    failure = None
    with transaction.atomic():
        container = Container.objects.select_for_update().get(agent=agent)
        container.agent, before = agent, (container.state, container.started_at)
        try:
            yield container
        except Unavailable as error:
            failure = error
        container.save()
        if before != (container.state, container.started_at):
            live.publish(agent.shop_id, Container.TOPIC)
    if failure:
        raise failure


def start(container: Container) -> None:
    agent = container.agent
    container.forget_readings(Container.State.ASLEEP)  # It stays asleep if the start fails.
    enforced = get_backend().start(ContainerSpec(agent.full_name, configured_limits(), container.network))
    container.state, container.enforced = Container.State.RUNNING, asdict(enforced)
    container.started_at, container.skills_digest = timezone.now(), ""
    container.used_at = container.used_at or container.started_at
    problems.resolve(agent.shop, _problem_key(agent))


def stop(container: Container, state: Container.State) -> None:
    get_backend().stop(container.agent.full_name)
    container.forget_readings(state)


def restart_if_dead(container: Container) -> None:
    """Restart a container that is recorded as running but is not."""
    name = container.agent.full_name
    if container.state == Container.State.RUNNING and not get_backend().readings([name]):
        if container.is_stale:  # Keepword itself was off, which must not count as a crash loop.
            container.deaths = []
        _handle_death(container)


def _ensure_running(container: Container) -> None:
    now = timezone.now()
    if container.state == Container.State.STOPPED:
        raise Unavailable("An operator has stopped this agent's container. They can start it in the console.")
    if container.state == Container.State.FAILING and now - container.deaths[-1] < DEATHS_WITHIN:
        raise Unavailable("This agent's container keeps dying. An operator can start it in the console.")
    container.used_at = now
    if container.state != Container.State.RUNNING:
        start(container)
    _sync_skills(container)


def _sync_skills(container: Container) -> None:
    """Copy the agent's valid, enabled skills into the container if they changed. It needs no restart."""
    skills = [each for each in catalogue.skills_of(container.agent) if each.is_on and not each.manifest.fault]
    digest = hashlib.sha256(repr([(each.name, each.digest) for each in skills]).encode()).hexdigest()
    if container.skills_digest != digest:
        container.skills_digest = ""  # If the copy fails, the next request tries again.
        get_backend().write_skills(container.agent.full_name, catalogue.container_files(skills))
        container.skills_digest = digest


def _send(container: Container, request: Request[Answer]) -> Answer:
    release_connection()
    try:
        return requests.send(get_backend(), container.agent.full_name, request)
    except NoAnswer:
        with suppress(Unavailable), locked(container.agent) as latest:
            if (latest.state, latest.started_at) == (Container.State.RUNNING, container.started_at):
                _handle_death(latest)
        raise
    finally:
        Container.objects.filter(pk=container.pk).update(used_at=timezone.now())


def _handle_death(container: Container) -> None:
    """Record a death and restart the container. After too many, leave it off and report a problem."""
    now, agent = timezone.now(), container.agent
    container.deaths = [*(at for at in container.deaths if now - at < DEATHS_WITHIN), now]
    if len(container.deaths) < MAX_DEATHS:
        start(container)
        container.restarts += 1
        return
    stop(container, Container.State.FAILING)
    minutes = DEATHS_WITHIN // timedelta(minutes=1)
    problems.report(
        agent.shop,
        _problem_key(agent),
        N_(f"{agent.name}’s container keeps dying"),
        N_(
            f"It died {MAX_DEATHS} times in {minutes} minutes, so it is left off for the next {minutes}. "
            "An operator can look at its recent commands, and start it."
        ),
        reverse("container", args=[agent.shop.slug, agent.slug]),
    )


def _problem_key(agent: Agent) -> str:
    return f"agent-{agent.pk}-container"


def read_file(agent: Agent, path: str, max_bytes: int, root: str = WORKSPACE) -> bytes:
    """Return a whole file of at most `max_bytes` from the agent's container."""
    first = send_request(agent, Fetch(path=path, root=root, start=0))
    if first.size > max_bytes:
        raise RequestFailed(f"It is over {max_bytes >> 20} MB. Split or compress it.")
    data = bytearray(first.data)
    while len(data) < first.size:
        chunk = send_request(agent, Fetch(path=path, root=root, start=len(data)))
        if chunk.version != first.version or not chunk.data:
            raise RequestFailed("It changed while it was being read. Try again.")
        data += chunk.data
    return bytes(data)
