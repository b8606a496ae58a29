"""Finds the connector classes, and the connections that an agent uses."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents import connectors
from agents.connectors.base import Connector
from agents.models import Agent, Connection
from console.prepared import Prepared


@cache
def all_connectors() -> dict[str, type[Connector]]:
    """Return every connector class by kind, from the modules that define `CONNECTOR`.

    Modules named `*session` are skipped. They import large libraries, and are loaded on first use.
    """
    found = pkgutil.walk_packages(connectors.__path__, f"{connectors.__name__}.")
    modules = [import_module(each.name) for each in found if not each.name.endswith("session")]
    classes = [module.CONNECTOR for module in modules if hasattr(module, "CONNECTOR")]
    return {each.kind: each for each in sorted(classes, key=lambda each: each.kind)}


def connector_for(connection: Connection) -> Connector:
    return all_connectors()[connection.kind](connection)


def connectors_for(connections: Iterable[Connection]) -> list[Connector]:
    """Return a connector for each connection, skipping those of an unknown kind."""
    return [connector_for(each) for each in connections if each.kind in all_connectors()]


def connectors_of(agent: Agent) -> list[Connector]:
    """Return an agent's connectors: those assigned to it first, then those for all agents.

    Connections that are switched off are included, so that the agent does not fall back to another.
    """
    return connectors_for(_connections_of(agent.shop_id, agent.pk))


@Prepared
def _connections_of(shop_id: int, agent_id: int) -> QuerySet[Connection]:
    named = Connection.agents.through.objects.filter(connection=OuterRef("pk"), agent=agent_id)
    usable = Connection.objects.filter(Q(for_all_agents=True) | Exists(named), shop=shop_id)
    return usable.order_by("for_all_agents", "name")
