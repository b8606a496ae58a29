"""Starts a container on demand, puts it to sleep, and brings it back. Every change holds its row's lock."""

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
from agents.sandbox.skills.catalogue import EnabledSkills
from console import live, problems
from console.database import release_connection

State = Container.State

MAX_DEATHS = 5
DEATHS_WITHIN = timedelta(minutes=10)


def send_request(agent: Agent, request: Request[Answer]) -> Answer:
    """Wakes the agent's container if need be. One that does not answer is restarted, with all it runs."""
    with locked(agent) as container:
        _wake(container)
    try:
        return _send(container, request)
    except NotRunning:  # It died since it was last looked at, and nothing reached it.
        with locked(agent) as container:
            restart_if_dead(container)
            _wake(container)
        return _send(container, request)


@contextmanager
def locked(agent: Agent) -> Iterator[Container]:
    """What is done to the container is recorded, even where it ends in `Unavailable`."""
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
    container.forget_readings(State.ASLEEP)  # Which it stays, if it cannot start.
    enforced = get_backend().start(ContainerSpec(agent.full_name, configured_limits(), container.network))
    container.state, container.enforced = State.RUNNING, asdict(enforced)
    container.started_at, container.skills_digest = timezone.now(), ""
    container.used_at = container.used_at or container.started_at
    problems.resolve(agent.shop, _problem_key(agent))


def stop(container: Container, state: Container.State) -> None:
    get_backend().stop(container.agent.full_name)
    container.forget_readings(state)


def restart_if_dead(container: Container) -> None:
    """Restarts it if it should be running and is not."""
    name = container.agent.full_name
    if container.state == State.RUNNING and not get_backend().readings([name]):
        if container.is_stale:  # Keepword itself was off, and that must not add up to a crash loop.
            container.deaths = []
        _died(container)


def _wake(container: Container) -> None:
    now = timezone.now()
    if container.state == State.STOPPED:
        raise Unavailable("An operator has stopped this agent's container. They can start it in the console.")
    if container.state == State.FAILING and now - container.deaths[-1] < DEATHS_WITHIN:
        raise Unavailable("This agent's container keeps dying. An operator can start it in the console.")
    container.used_at = now
    if container.state != State.RUNNING:
        start(container)
    _shelve(container)


def _shelve(container: Container) -> None:
    """Brings its copy of the agent's skills up to date, so a change needs no restart."""
    shelf = EnabledSkills.of(container.agent)
    if container.skills_digest != shelf.digest:
        container.skills_digest = ""  # Which it stays, if the copying breaks off.
        get_backend().shelve(container.agent.full_name, shelf.files())
        container.skills_digest = shelf.digest


def _send(container: Container, request: Request[Answer]) -> Answer:
    release_connection()
    try:
        return requests.send(get_backend(), container.agent.full_name, request)
    except NoAnswer:
        with suppress(Unavailable), locked(container.agent) as latest:
            if (latest.state, latest.started_at) == (State.RUNNING, container.started_at):
                _died(latest)
        raise
    finally:
        Container.objects.filter(pk=container.pk).update(used_at=timezone.now())


def _died(container: Container) -> None:
    now, agent = timezone.now(), container.agent
    container.deaths = [*(at for at in container.deaths if now - at < DEATHS_WITHIN), now]
    if len(container.deaths) < MAX_DEATHS:
        start(container)
        container.restarts += 1
        return None
    stop(container, State.FAILING)
    minutes = DEATHS_WITHIN // timedelta(minutes=1)
    return problems.report(
        agent.shop,
        _problem_key(agent),
        f"{agent.name}’s container keeps dying",
        f"It died {MAX_DEATHS} times in {minutes} minutes, so it is left off for the next {minutes}. "
        "An operator can look at its recent commands, and start it.",
        reverse("container", args=[agent.shop.slug, agent.slug]),
    )


def _problem_key(agent: Agent) -> str:
    return f"agent-{agent.pk}-container"


def read_file(agent: Agent, path: str, most: int, root: str = WORKSPACE) -> bytes:
    first = send_request(agent, Fetch(path=path, root=root, start=0))
    if first.size > most:
        raise RequestFailed(f"It is over {most >> 20} MB. Split or compress it.")
    data = bytearray(first.data)
    while len(data) < first.size:
        piece = send_request(agent, Fetch(path=path, root=root, start=len(data)))
        if piece.version != first.version or not piece.data:
            raise RequestFailed("It changed while it was being read. Try again.")
        data += piece.data
    return bytes(data)
