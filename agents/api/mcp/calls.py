"""An outside agent's calls: what it is offered, and how each becomes a turn."""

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

NOT_ENDED = "This call has not ended yet, and may still take effect."
FOLLOW_UP = 'To learn the outcome, send the same call again with idempotency_key "{}". It will not run twice.'


class Answer(BaseModel, frozen=True):
    status: CallStatus = Field(description="Only `succeeded` means that it was done.")
    summary: str
    data: dict[str, JsonValue] = {}
    receipt_id: str | None = Field(None, description="The signed receipt of this status, once there is one.")
    chain_id: str | None = Field(None, description="The chain that holds the receipt.")
    idempotency_key: str | None = Field(None, description="Names this call when it is sent again.")


def answer_to(turn: Turn, key: str, seconds: float) -> Answer:
    """Waits for workers, but never for people."""
    deadline = time.monotonic() + seconds
    call, approval = _latest(turn)
    while (busy := _under_way(call, approval)) and (left := deadline - time.monotonic()) > 0:
        inbox.wait_for_reply(busy, left)
        call, approval = _latest(turn)
    result, receipt = _standing(call, approval)
    is_open = call.result is None or (approval and result.status is CallStatus.PENDING)
    return Answer(
        status=result.status,
        summary=f"{result.summary}\n{FOLLOW_UP.format(key)}" if is_open else result.summary,
        data=result.data,
        receipt_id=receipt.urn if receipt else None,
        chain_id=turn.conversation.chain.name,
        idempotency_key=key,
    )


def _latest(turn: Turn) -> tuple[Call, Approval | None]:
    """Agreement starts a call afresh, and that one may ask again, as when a price has changed."""
    call = Call.objects.get(step__turn=turn)
    while (result := call.result) and result.approval:
        approval = Approval.objects.select_related("used_by", "applied_in").get(pk=result.approval)
        if approval.used_by is None:
            return call, approval
        call = approval.used_by
    return call, None


def _under_way(call: Call, approval: Approval | None) -> Turn | None:
    if call.outcome_id is None:
        return call.step.turn
    hearing = approval.applied_in if approval and approval.state == Approval.State.APPROVED else None
    return hearing if hearing and not hearing.answered_at else None


def _standing(call: Call, approval: Approval | None) -> tuple[Result, Receipt | None]:
    if call.result is None or _under_way(call, approval):
        return Result(status=CallStatus.PENDING, summary=NOT_ENDED), call.intent
    if approval and approval.state != Approval.State.WAITING:
        return Result(status=CallStatus.DENIED, summary=approvals.describe_refusal(approval)), _last_word(
            call
        )
    if doubt := UnknownOutcome.objects.filter(call=call, settled_at__isnull=False).first():
        return doubt.result, _last_word(call)
    return call.result, call.outcome


def _last_word(call: Call) -> Receipt | None:
    """What people decide about a call shares its correlation id."""
    return call.step.turn.conversation.chain.receipts.filter(correlation=str(call.uid)).last()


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
        turn = direct_calls.accept_once(caller.agent, Channel.MCP, principal, call, key)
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
