"""What people do to a container. Each act gets a receipt."""

import posixpath

from django.utils import timezone

from agents.base.container_paths import WORKSPACE
from agents.models import Agent, Container
from agents.sandbox import lifecycle
from console import live
from console.changes import Actor, announce
from console.errors import Refusal

State = Container.State
MAX_FOLDER = 200


def start(actor: Actor, agent: Agent) -> None:
    with lifecycle.locked(agent) as container:
        if container.state != State.RUNNING:
            _start_afresh(container)
            _announce(actor, agent, "start", "started")


def restart(actor: Actor, agent: Agent) -> None:
    with lifecycle.locked(agent) as container:
        was_running = container.state == State.RUNNING
        _start_afresh(container)
        container.restarts += was_running
        _announce(actor, agent, "restart", "restarted")


def stop(actor: Actor, agent: Agent) -> None:
    """Unlike sleep, this holds until someone starts it."""
    with lifecycle.locked(agent) as container:
        if container.state != State.STOPPED:
            lifecycle.stop(container, State.STOPPED)
            _announce(actor, agent, "stop", "stopped")


def set_network(actor: Actor, agent: Agent, on: bool) -> None:
    """Only admins may. A running container is restarted, since nothing else takes a network away."""
    with lifecycle.locked(agent) as container:
        if container.network == on:
            return
        if was_running := container.state == State.RUNNING:
            lifecycle.stop(container, State.ASLEEP)
        container.network = on
        _announce(actor, agent, "network", f"turned the network {'on' if on else 'off'} for")
        if was_running:
            _start_afresh(container)


def set_folder(actor: Actor, agent: Agent, typed: str) -> None:
    """Where commands start, and what relative paths are relative to."""
    folder = resolve_folder(WORKSPACE, typed)
    with lifecycle.locked(agent) as container:
        if container.folder != folder:
            container.folder = folder
            _announce(actor, agent, "folder", f"set {folder} as the working folder of")


def resolve_folder(start: str, typed: str) -> str:
    folder = posixpath.normpath(posixpath.join(start, typed.strip()))
    if not f"{folder}/".startswith(f"{WORKSPACE}/") or not folder.isprintable() or len(folder) > MAX_FOLDER:
        raise Refusal(
            f"Give a folder inside {WORKSPACE}, such as {WORKSPACE}/site, in {MAX_FOLDER} characters."
        )
    return folder


def _start_afresh(container: Container) -> None:
    container.used_at = timezone.now()
    lifecycle.start(container)
    container.deaths = []


def _announce(actor: Actor, agent: Agent, action: str, did: str) -> None:
    summary = f"{did} the container of the agent {agent.slug}"
    announce(agent.shop, actor, f"container.{action}", f"agent:{agent.slug}", summary)
    live.publish(agent.shop_id, Container.TOPIC)
