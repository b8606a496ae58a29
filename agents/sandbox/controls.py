"""An operator's controls for a container: power, network and working folder. Each gets a receipt."""

import posixpath

from django.utils import timezone

from agents.base.container_paths import WORKSPACE
from agents.models import Agent, Container
from agents.sandbox import lifecycle
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.text import N_

MAX_FOLDER = 200


def start(actor: Actor, agent: Agent) -> None:
    with lifecycle.locked(agent) as container:
        if container.state != Container.State.RUNNING:
            _start_and_reset(container)
            _announce(actor, agent, "start", N_("started"))


def restart(actor: Actor, agent: Agent) -> None:
    with lifecycle.locked(agent) as container:
        was_running = container.state == Container.State.RUNNING
        _start_and_reset(container)
        container.restarts += was_running
        _announce(actor, agent, "restart", N_("restarted"))


def stop(actor: Actor, agent: Agent) -> None:
    """Stop the container. Unlike a sleeping one, it stays off until someone starts it."""
    with lifecycle.locked(agent) as container:
        if container.state != Container.State.STOPPED:
            lifecycle.stop(container, Container.State.STOPPED)
            _announce(actor, agent, "stop", N_("stopped"))


def set_network(actor: Actor, agent: Agent, on: bool) -> None:
    """Turn the container's network on or off. Callers must allow this only to admins.

    A running container is restarted, since that is the only way to remove its network.
    """
    with lifecycle.locked(agent) as container:
        if container.network == on:
            return
        if was_running := container.state == Container.State.RUNNING:
            lifecycle.stop(container, Container.State.ASLEEP)
        container.network = on
        _announce(
            actor, agent, "network", N_("turned the network on for" if on else "turned the network off for")
        )
        if was_running:
            _start_and_reset(container)


def set_folder(actor: Actor, agent: Agent, path: str) -> None:
    """Set the folder in which commands start, and against which relative paths are resolved."""
    folder = resolve_folder(WORKSPACE, path)
    with lifecycle.locked(agent) as container:
        if container.folder != folder:
            container.folder = folder
            _announce(actor, agent, "folder", N_(f"set {folder} as the working folder of"))


def resolve_folder(start: str, path: str) -> str:
    """Resolve a path against `start`, refusing one outside the workspace."""
    folder = posixpath.normpath(posixpath.join(start, path.strip()))
    if not f"{folder}/".startswith(f"{WORKSPACE}/") or not folder.isprintable() or len(folder) > MAX_FOLDER:
        raise Refusal(
            f"Give a folder inside {WORKSPACE}, such as {WORKSPACE}/site, in {MAX_FOLDER} characters."
        )
    return folder


def _start_and_reset(container: Container) -> None:
    container.used_at = timezone.now()
    lifecycle.start(container)
    container.deaths = []


def _announce(actor: Actor, agent: Agent, action: str, verb: str) -> None:
    summary = N_(f"{verb} the container of the agent {agent.slug}")
    announce(agent.shop, actor, f"container.{action}", f"agent:{agent.slug}", summary)
    live.publish(agent.shop_id, Container.TOPIC)
