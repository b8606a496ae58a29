"""An outside agent's calls: what it is offered, and how each becomes a turn."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.db import OperationalError
from pydantic import JsonValue

from agents.api.mcp.answers import Answer, answer_to
from agents.base.results import CallStatus
from agents.llm.base import ToolCall
from agents.models import Agent, Channel, Conversation, Principal
from agents.runtime import direct, inbox
from agents.runtime.permissions import offered_tools
from agents.tools import find_tool
from agents.tools.base import Tool
from console.errors import Outage, Refusal

WAIT_SECONDS = 45  # Clients and proxies commonly give up after 60.
KEY = "idempotency_key"
MAX_KEY = 100
FOLLOWS_UP = "To learn how a pending call ended, send it again with the key from its answer."
RUNS_ONCE = "A new random id, such as a UUID. A retry with the same one never runs twice."


@dataclass(frozen=True)
class Caller:
    agent: Agent
    handle: str
    label: str
    is_staff: bool

    def tools(self) -> list[Tool[Any]]:
        """Asking stores nothing, not even a customer's name."""
        principal = Principal(shop=self.agent.shop, is_staff=self.is_staff)
        conversation = Conversation(agent=self.agent, channel=Channel.MCP, principal=principal)
        return [tool for tool, _ in offered_tools(conversation)]


def schema_of(tool: Tool[Any]) -> dict[str, Any]:
    use = f"{RUNS_ONCE} {FOLLOWS_UP}" if tool.changes else f"Leave it out at first. {FOLLOWS_UP}"
    key = {"type": "string", "maxLength": MAX_KEY, "description": use}
    return {**tool.schema(), "type": "object", "properties": {KEY: key, **_own_arguments(tool)}}


def make(caller: Caller, name: str, arguments: dict[str, JsonValue]) -> Answer:
    """Starts the call, or finds the one that its key names, and waits for it."""
    key = None
    try:
        key = _key(arguments.get(KEY))
        call = _call(caller.agent, name, arguments)
        principal = inbox.principal_of(caller.agent, caller.handle, caller.label, is_staff=caller.is_staff)
        turn = direct.accept_once(caller.agent, Channel.MCP, principal, call, key)
        return answer_to(turn, key, WAIT_SECONDS)
    except (OperationalError, Outage):
        summary = (
            "Keepword cannot reach its records just now, so this call may or may not have been taken. "
            f'Send it again shortly with {KEY} "{key}", and it will not run twice.'
        )
        return Answer(status=CallStatus.UNKNOWN, summary=summary, idempotency_key=key)
    except Refusal as refusal:
        return Answer(status=CallStatus.FAILED, summary=f"Nothing was run. {refusal}")


def _key(given: JsonValue) -> str:
    if given in (None, ""):
        return uuid4().hex
    if not (isinstance(given, str) and given.isprintable() and len(given) <= MAX_KEY):
        raise Refusal(f"Give {KEY} as text of at most {MAX_KEY} printable characters.")
    return given


def _call(agent: Agent, name: str, arguments: dict[str, JsonValue]) -> ToolCall:
    tool = find_tool(name, agent)
    own = _own_arguments(tool) if tool else {}
    if "customer" in arguments and "customer" not in own:  # Ignoring it could run the call as staff.
        raise Refusal("An argument cannot name the customer. Add ?customer=ID to the server's address.")
    return ToolCall("", name, {each: value for each, value in arguments.items() if each != KEY or KEY in own})


def _own_arguments(tool: Tool[Any]) -> dict[str, Any]:
    return dict(tool.schema().get("properties", {}))
