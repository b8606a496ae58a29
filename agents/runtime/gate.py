"""The one gate that every tool call passes.

    resolve the name → policy → validate arguments → intent receipt → run → outcome receipt

A changing tool runs only once its intent is committed, and no result is used before its receipt is.
"""

import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from pydantic import BaseModel, ValidationError

from agents.models import Call
from agents.results import CallStatus, Result
from agents.runtime import permissions, receipts
from agents.runtime.lease import Lease, LeaseLost
from agents.tools import find_tool
from agents.tools.base import Context, Tool
from audit.protocol.canonical import sha256
from console import live
from console.errors import Refusal

MAX_CALLS_PER_TURN = 24
# After these the turn is resumed, by this worker or another. They are not the tool's failure.
INTERRUPTIONS = (LeaseLost, OperationalError, InterfaceError)

log = logging.getLogger(__name__)


class _TurnedDown(Exception):
    def __init__(self, status: CallStatus, summary: str) -> None:
        self.result = Result(status=status, summary=summary)


def settle(lease: Lease, call: Call, *, may_run: bool = True) -> None:
    """Brings a call to its outcome, from wherever an earlier attempt left it."""
    if call.outcome_id:
        return
    conversation = call.step.turn.conversation
    context = Context(conversation.agent.shop, conversation.principal, conversation, call.uid, lease.fenced)
    tool, earlier = find_tool(call.tool), None
    try:
        # An intent without an outcome may have taken effect, so it is read back before all else.
        result = _read_back(tool, call, context) if tool and call.intent_id else None
        if result is None:
            tool, arguments = _admit(tool, call, may_run)
            earlier = _same_call(call, arguments) if tool.changes else None
            result = earlier.result if earlier and earlier.result else _run(tool, call, context, arguments)
    except _TurnedDown as refusal:
        result = refusal.result
    with lease.fenced():
        call.outcome = receipts.outcome(call, result, repeats=earlier)
        call.save(update_fields=["outcome"])
        live.publish(context.shop.pk, conversation.topic)


def _admit(tool: Tool[Any] | None, call: Call, may_run: bool) -> tuple[Tool[Any], BaseModel]:
    turn = call.step.turn
    agent, principal = turn.conversation.agent, turn.conversation.principal
    if tool is None:
        raise _TurnedDown(CallStatus.DENIED, f"There is no tool named {call.tool}.")
    agent.refresh_from_db(fields=["tools", "paused"])  # A change binds the very next call.
    if reason := permissions.refusal(agent, principal, tool):
        raise _TurnedDown(CallStatus.DENIED, reason)
    if Call.objects.filter(step__turn=turn, pk__lt=call.pk).count() >= MAX_CALLS_PER_TURN:
        raise _TurnedDown(CallStatus.DENIED, f"A turn may make {MAX_CALLS_PER_TURN} calls at most.")
    if not may_run:
        raise _TurnedDown(CallStatus.FAILED, f"{tool.name} was not run: the turn kept being interrupted.")
    if call.step.cut_off:  # Even arguments that parse may have lost their end.
        raise _TurnedDown(CallStatus.FAILED, f"{tool.name} was not run: the request for it was cut off.")
    return tool, _validate(tool, call)


def _validate(tool: Tool[Any], call: Call) -> BaseModel:
    try:
        if isinstance(call.arguments.value, dict):
            arguments: BaseModel = tool.arguments.model_validate(call.arguments.value)
            return arguments
        faults = "they are not a JSON object"
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
    raise _TurnedDown(CallStatus.FAILED, f"{tool.name} was not run, as its arguments are wrong ({faults}).")


def _same_call(call: Call, arguments: BaseModel) -> Call | None:
    """An action that is repeated with the same arguments within a turn runs once."""
    call.fingerprint = sha256(f"{call.tool} {arguments.model_dump_json()}".encode())
    return Call.objects.filter(
        step__turn=call.step.turn, fingerprint=call.fingerprint, pk__lt=call.pk
    ).first()


def _run(tool: Tool[Any], call: Call, context: Context, arguments: BaseModel) -> Result:
    try:
        if refused := tool.check(context, arguments):
            return refused
    except Exception as error:
        return _failure(tool, error)
    if tool.changes:
        with context.fenced():
            call.intent = receipts.intent(call)
            call.save(update_fields=["intent", "fingerprint"])
            live.publish(context.shop.pk, context.conversation.topic)
    try:
        return tool.run(context, arguments)
    except Exception as error:
        failure = _failure(tool, error)
        return (_read_back(tool, call, context) if tool.changes else None) or failure


def _read_back(tool: Tool[Any], call: Call, context: Context) -> Result | None:
    try:
        return tool.read_back(context, _validate(tool, call))
    except Exception as error:
        _failure(tool, error)
        return tool.unknown()


def _failure(tool: Tool[Any], error: Exception) -> Result:
    if isinstance(error, INTERRUPTIONS):
        raise error
    if isinstance(error, Refusal):
        return Result(status=CallStatus.FAILED, summary=str(error))
    log.error("%s failed", tool.name, exc_info=error)
    return Result(status=CallStatus.FAILED, summary=f"{tool.name} failed through a fault in Keepword.")
