"""The registry of tools. Each is a module here that names it in `TOOL`, and connections add their own."""

import pkgutil
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

from agents.connectors.base import Connector
from agents.connectors.http.action import HttpAction
from agents.connectors.mcp.base import McpServer
from agents.connectors.registry import connectors_for, connectors_of
from agents.models import Agent
from agents.policy.tool_names import canonical_name
from agents.tools.base import Tool
from agents.tools.http_action import HttpActionTool
from agents.tools.mcp import McpTool
from console.models import Shop

STAND_INS = ContextVar[Callable[[Tool[Any]], Tool[Any]] | None]("stand-ins", default=None)
"""Set during a rehearsal, to replace the tools that would reach outside it."""


@cache
def all_tools() -> dict[str, Tool[Any]]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {module.TOOL.name: module.TOOL for module in modules if hasattr(module, "TOOL")}


def tools_of(agent: Agent) -> dict[str, Tool[Any]]:
    """Return the tools that an agent can run, each bound to the agent's own connection."""
    tools, replace = tools_through(connectors_of(agent)), STAND_INS.get()
    return {name: replace(tool) for name, tool in tools.items()} if replace else tools


def tools_through(connectors: list[Connector]) -> dict[str, Tool[Any]]:
    return {
        name: tool.with_connections(connectors) for name, tool in all_tools().items()
    } | _connection_tools(connectors)


def shop_tools(shop: Shop) -> dict[str, Tool[Any]]:
    """Return every tool that a shop's rules can be about."""
    return tools_through(connectors_for(shop.connections.order_by("-for_all_agents", "name")))


def find_tool(name: str, agent: Agent | None = None) -> Tool[Any] | None:
    """Find a tool by its name or alias. With an `agent`, its connections' own tools are found too."""
    name = canonical_name(name)
    return (
        _connection_tools(connectors_of(agent)).get(name) if agent and "__" in name else all_tools().get(name)
    )


def _connection_tools(connectors: Iterable[Connector]) -> dict[str, Tool[Any]]:
    """Build the tools that connections define: those of each MCP server, and one for each HTTP action."""
    tools: list[Tool[Any]] = []
    for connector in connectors:
        if isinstance(connector, McpServer):
            tools += [McpTool(connector, entry) for entry in connector.offered_tools]
        elif isinstance(connector, HttpAction):
            tools.append(HttpActionTool(connector))
    return {tool.name: tool for tool in tools}
