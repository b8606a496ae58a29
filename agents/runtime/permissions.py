"""Which tools an agent may use, and for whom."""

from typing import Any

from agents.models import Agent, Principal
from agents.tools import all_tools
from agents.tools.base import Tool


def refusal(agent: Agent, principal: Principal, tool: Tool[Any]) -> str | None:
    """Why the tool is out of bounds, if it is."""
    if agent.paused:
        return f"{tool.name} was refused: this agent is paused."
    if tool.name not in agent.tools:
        return f"{tool.name} was refused: it is switched off for this agent."
    if not (principal.is_staff or tool.for_customers):
        return f"{tool.name} was refused: it is only for staff."
    return None


def offered_tools(agent: Agent, principal: Principal) -> list[Tool[Any]]:
    return [tool for tool in all_tools().values() if refusal(agent, principal, tool) is None]
