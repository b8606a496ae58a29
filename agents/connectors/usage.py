"""Who uses each of a shop's connections, and for what."""

from dataclasses import dataclass
from typing import Any

from agents.connectors import connectors_for
from agents.connectors.base import Connector
from agents.models import Agent
from agents.models.policies import all_in_force
from agents.policy.decisions import Use, standing
from agents.policy.rules import Mode
from agents.tools import tools_through
from agents.tools.base import Tool
from console.models import Shop


@dataclass(frozen=True)
class Usage:
    connector: Connector
    tools: list[Tool[Any]]
    agents: list[Agent]
    """Those that it serves, and whose policy lets them call one of its tools."""

    @property
    def state(self) -> tuple[str, str]:
        """A badge's tone and words."""
        connection = self.connector.connection
        if not connection.enabled:
            return "plain", "Off"
        if connection.is_failing:
            return "bad", "Failing"
        return ("good", "Working") if connection.worked_at else ("open", "Not tested")


def usages(shop: Shop) -> list[Usage]:
    connections = shop.connections.order_by("for_all_agents", "name").prefetch_related("agents")
    found = [Usage(each, _tools(each), []) for each in connectors_for(connections)]
    for agent, policy in all_in_force(shop).items() if found else ():
        taken = set()
        for usage in found:
            connection, family = usage.connector.connection, usage.connector.family
            if family in taken or not (connection.for_all_agents or agent in connection.agents.all()):
                continue
            taken |= {family} if family.is_exclusive else set()
            modes = (standing(policy, Use(tool.name, False, by_staff=True)).mode for tool in usage.tools)
            if any(mode is not Mode.DENY for mode in modes):
                usage.agents.append(agent)
    return sorted(found, key=lambda usage: usage.connector.connection.name)


def _tools(connector: Connector) -> list[Tool[Any]]:
    return [tool for tool in tools_through([connector]).values() if tool.system and tool.is_offered]
