"""Runs an MCP client's tool call as a turn, and follows it through any approval to its outcome."""

import time
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.db import OperationalError
from pydantic import BaseModel, Field, JsonValue

from agents.base.results import CallStatus, Result
from agents.llm.base import ToolCall
from agents.models import Agent, Approval, Call, Channel, Conversation, Principal, Turn, UnknownOutcome
from agents.runtime import approvals, direct_calls, inbox
from agents.runtime.permissions import offered_tools
from agents.tools import find_tool
from agents.tools.base import Tool
from audit.models import Receipt
from console.errors import Outage, Refusal

WAIT_SECONDS = 45  # Clients and proxies commonly give up after 60.
KEY_ARGUMENT = "idempotency_key"
MAX_KEY = 100
KEY_HINT_PENDING = "To learn how a pending call ended, send it again with the key from its answer."
KEY_HINT_RETRY = "A new random id, such as a UUID. A retry with the same one never runs twice."
NOT_ENDED = "This call has not ended yet, and may still take effect."
FOLLOW_UP = 'To learn the outcome, send the same call again with idempotency_key "{}". It will not run twice.'


class Answer(BaseModel, frozen=True):
    status: CallStatus = Field(description="Only `succeeded` means that it was done.")
    summary: str
    data: dict[str, JsonValue] = {}
    receipt_id: str | None = Field(None, description="The signed receipt of this status, once there is one.")
    chain_id: str | None = Field(None, description="The chain that holds the receipt.")
    idempotency_key: str | None = Field(None, description="Names this call when it is sent again.")


@dataclass(frozen=True)
class Caller:
    """The agent that a client has connected to, and the principal that it acts for."""

    agent: Agent
    handle: str
    label: str
    is_staff: bool

    def tools(self) -> list[Tool[Any]]:
        """Return the tools that this caller is offered. Nothing is stored, not even a customer's name."""
        principal = Principal(shop=self.agent.shop, is_staff=self.is_staff)
        conversation = Conversation(agent=self.agent, channel=Channel.MCP, principal=principal)
        return [tool for tool, _ in offered_tools(conversation)]


def schema_of(tool: Tool[Any]) -> dict[str, Any]:
    """Return a tool's input schema with `idempotency_key` added."""
    use = KEY_HINT_RETRY if tool.changes else "Leave it out at first."
    key = {"type": "string", "maxLength": MAX_KEY, "description": f"{use} {KEY_HINT_PENDING}"}
    return {**tool.schema(), "type": "object", "properties": {KEY_ARGUMENT: key, **_tool_arguments(tool)}}


def run_call(caller: Caller, name: str, arguments: dict[str, JsonValue]) -> Answer:
    """Start the call, or find the one that its idempotency key names, and wait for its answer."""
    key = None
    try:
        key = _idempotency_key(arguments.get(KEY_ARGUMENT))
        call = _build_call(caller.agent, name, arguments)
        principal = inbox.principal_of(caller.agent, caller.handle, caller.label, is_staff=caller.is_staff)
        turn = direct_calls.accept_once(caller.agent, Channel.MCP, principal, call, key)
        return _wait_for_answer(turn, key)
    except (OperationalError, Outage):
        summary = (
            "Keepword cannot reach its records just now, so this call may or may not have been taken. "
            f'Send it again shortly with {KEY_ARGUMENT} "{key}", and it will not run twice.'
        )
        return Answer(status=CallStatus.UNKNOWN, summary=summary, idempotency_key=key)
    except Refusal as refusal:
        return Answer(status=CallStatus.FAILED, summary=f"Nothing was run. {refusal}")


def _idempotency_key(given: JsonValue) -> str:
    if given in (None, ""):
        return uuid4().hex
    if not (isinstance(given, str) and given.isprintable() and len(given) <= MAX_KEY):
        raise Refusal(f"Give {KEY_ARGUMENT} as text of at most {MAX_KEY} printable characters.")
    return given


def _build_call(agent: Agent, name: str, arguments: dict[str, JsonValue]) -> ToolCall:
    tool = find_tool(name, agent)
    own = _tool_arguments(tool) if tool else {}
    if "customer" in arguments and "customer" not in own:  # Ignoring it could run the call as staff.
        raise Refusal("An argument cannot name the customer. Add ?customer=ID to the server's address.")
    passed = {each: value for each, value in arguments.items() if each != KEY_ARGUMENT or each in own}
    return ToolCall("", name, passed)


def _tool_arguments(tool: Tool[Any]) -> dict[str, Any]:
    return dict(tool.schema().get("properties", {}))


def _wait_for_answer(turn: Turn, key: str) -> Answer:
    """Wait up to `WAIT_SECONDS` for workers to finish the call. It never waits for a person's approval."""
    deadline = time.monotonic() + WAIT_SECONDS
    call, approval = _latest_call(turn)
    while (busy := _running_turn(call, approval)) and (left := deadline - time.monotonic()) > 0:
        inbox.wait_for_reply(busy, left)
        call, approval = _latest_call(turn)
    result, receipt = _current_result(call, approval)
    is_open = call.result is None or (approval and result.status is CallStatus.PENDING)
    return Answer(
        status=result.status,
        summary=f"{result.summary}\n{FOLLOW_UP.format(key)}" if is_open else result.summary,
        data=result.data,
        receipt_id=receipt.urn if receipt else None,
        chain_id=turn.conversation.chain.name,
        idempotency_key=key,
    )


def _latest_call(turn: Turn) -> tuple[Call, Approval | None]:
    """Return the turn's latest call, and the approval that it asked for if no later call has used that.

    An approval starts the call afresh, and that call may ask again, as when a price has changed.
    """
    call = Call.objects.get(step__turn=turn)
    while (result := call.result) and result.approval:
        approval = Approval.objects.select_related("used_by", "applied_in").get(pk=result.approval)
        if approval.used_by is None:
            return call, approval
        call = approval.used_by
    return call, None


def _running_turn(call: Call, approval: Approval | None) -> Turn | None:
    """Return the turn in which a worker has yet to run the call or apply its approval, if any."""
    if call.outcome_id is None:
        return call.step.turn
    applying_turn = approval.applied_in if approval and approval.state == Approval.State.APPROVED else None
    return applying_turn if applying_turn and not applying_turn.answered_at else None


def _current_result(call: Call, approval: Approval | None) -> tuple[Result, Receipt | None]:
    """Return the call's result as it stands now, and the receipt that shows it."""
    if call.result is None or _running_turn(call, approval):
        return Result(status=CallStatus.PENDING, summary=NOT_ENDED), call.intent
    # People's decisions about a call share its correlation id.
    receipts = call.step.turn.conversation.chain.receipts.filter(correlation=str(call.uid))
    if approval and approval.state != Approval.State.WAITING:
        return Result.denied(approvals.describe_refusal(approval)), receipts.last()
    if settled := UnknownOutcome.objects.filter(call=call, settled_at__isnull=False).first():
        return settled.result, receipts.last()
    return call.result, call.outcome
