"""The one gate that every tool call passes.

    resolve the name → validate arguments → policy → approval → intent receipt → run → outcome receipt

A changing tool runs only once its intent is committed, and no result is used before its receipt is.
"""

import logging
from dataclasses import replace
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from agents.base.proposals import Proposal
from agents.base.results import UNSETTLED, CallStatus, Result
from agents.models import Approval, Call
from agents.models.policies import in_force
from agents.policy.decisions import Decision, Ruling, tool_ruling
from agents.policy.rules import Mode, Policy
from agents.runtime import amendments, approvals, guard, logs, permissions, receipts, unknown_outcomes
from agents.runtime.lease import Lease, LeaseLost
from agents.runtime.steps import MAX_ARGUMENT_BYTES, calls_before
from agents.tools import tools_of
from agents.tools.base import Context, Tool
from audit import ledger
from audit.protocol.canonical import sha256
from console import live
from console.errors import Outage, Refusal
from console.prepared import execute, update

MAX_CALLS_PER_TURN = 24
# After these the turn is resumed, by this worker or another. They are not the tool's failure.
INTERRUPTIONS = (LeaseLost, OperationalError, InterfaceError, Outage)
PROGRESS = ("fingerprint", "policy", "system", "figures", "admitted_at", "intent", "outcome")

log = logging.getLogger(__name__)


class _TurnedDown(Exception):
    def __init__(self, status: CallStatus, summary: str) -> None:
        self.result = Result(status=status, summary=summary)


def process(lease: Lease, call: Call, *, may_run: bool = True) -> None:
    """Brings a call to its outcome, from wherever an earlier attempt left it."""
    if call.outcome_id is None and call.step.turn.started_before:
        with lease.fenced():
            receipts.recover_call(call)
            if (
                call.intent_id
                and call.result
                and call.result.status in UNSETTLED
                and not call.result.approval
            ):
                unknown_outcomes.put_in_inbox(call)
            update(call, *PROGRESS)
    if call.outcome_id:
        return None
    conversation = call.step.turn.conversation
    rules = in_force(conversation.agent)  # Read for every call, so a change binds the very next.
    shop, principal = conversation.agent.shop, conversation.principal
    context = Context(shop, principal, conversation, call.uid, lease.fenced, rules.policy)
    tool = tools_of(conversation.agent).get(call.tool)
    # A call that was let through may have taken effect, so it is read back before all else. An intent that
    # only the daemon committed was never acted on.
    if call.intent_id and call.admitted_at and (result := _read_back(tool, call, context)):
        return _finish(call, context, result)
    call.policy, call.system = rules.versions, tool.system if tool else ""
    try:
        return _pass(tool, call, context, may_run)
    except _TurnedDown as refusal:
        return _finish(call, context, refusal.result)


def read_back(call: Call) -> Result | None:
    """Reads an unknown call back once more, outside any turn."""
    conversation = call.step.turn.conversation
    agent, principal = conversation.agent, conversation.principal
    context = Context(
        agent.shop, principal, conversation, call.uid, transaction.atomic, in_force(agent).policy
    )
    tool = tools_of(agent).get(call.tool)
    return None if tool and tool.lacks(agent) else _read_back(tool, call, context)


def why_refused(approval: Approval) -> str | None:
    """Say why the rules now in force would refuse a waiting call, whoever approved it."""
    call, conversation, proposal = approval.call, approval.conversation, approval.proposal
    if (tool := tools_of(conversation.agent).get(call.tool)) is None:
        return f"The agent no longer has a tool named {call.tool}."
    try:
        arguments = _validate(tool, call).model_dump(mode="json")
    except _TurnedDown as refusal:
        return refusal.result.summary
    ruling = permissions.decision_for(
        in_force(conversation.agent).policy, tool, call, arguments, proposal
    ).strictest
    return ruling.reason if ruling.mode is Mode.DENY else tool.lacks(conversation.agent)


def _pass(tool: Tool[Any] | None, call: Call, context: Context, may_run: bool) -> None:
    if tool is None:
        raise _TurnedDown(CallStatus.DENIED, f"There is no tool named {call.tool}.")
    _check_standing(context.policy, tool, call, may_run)
    arguments = _validate(tool, call)
    call.fingerprint = sha256(f"{tool.name}{tool.system} {arguments.model_dump_json()}".encode())
    if (earlier := _same_action(tool, call)) and earlier.result:
        summary = (
            f"Not run again, as this turn made the same call before. That time: {earlier.result.summary}"
        )
        return _finish(call, context, earlier.result.model_copy(update={"summary": summary}), repeats=earlier)
    if tool.changes and call.step.number and guard.would_repeat(call):
        raise _TurnedDown(CallStatus.DENIED, f"{tool.name} was not run again: it ran earlier in this turn.")
    try:
        proposal = tool.propose(context, arguments)
    except Exception as error:
        proposal = _failure(tool, error)
    if isinstance(proposal, Result):
        return _finish(call, context, proposal)
    with context.fenced():
        if not (held := _hold(context.policy, tool, call, arguments, proposal)):
            _admit(tool, call, context)
    if held:  # Only now, so that no receipt names an approval that was never committed.
        return _finish(call, context, held)
    return _finish(call, context, _run(tool, call, replace(context, proposal=proposal), arguments))


def _check_standing(policy: Policy, tool: Tool[Any], call: Call, may_run: bool) -> None:
    turn = call.step.turn
    agent = turn.conversation.agent
    agent.paused = bool(execute("SELECT FROM agents_agent WHERE id = %s AND paused", agent.pk))
    if agent.paused:
        raise _TurnedDown(CallStatus.DENIED, f"{tool.name} was refused: this agent is paused.")
    if permissions.is_out_of_reach(tool, turn.conversation):
        raise _TurnedDown(CallStatus.DENIED, f"{tool.name} was refused: it is not offered over MCP.")
    ruling = tool_ruling(policy, permissions.tool_use(tool, turn.conversation))
    if ruling.mode is Mode.DENY:
        raise _TurnedDown(CallStatus.DENIED, f"{tool.name} was refused. {ruling.reason}")
    if permissions.is_too_public(tool, turn.conversation):
        summary = f"{tool.name} was refused: others read this chat. Ask the user for a direct message."
        raise _TurnedDown(CallStatus.DENIED, summary)
    if lacking := tool.lacks(agent):
        raise _TurnedDown(CallStatus.FAILED, f"{tool.name} is off. {lacking}")
    if len(calls_before(turn.pk, call.pk)) >= MAX_CALLS_PER_TURN:
        raise _TurnedDown(CallStatus.DENIED, f"A turn may make {MAX_CALLS_PER_TURN} calls at most.")
    if not may_run:
        raise _TurnedDown(CallStatus.FAILED, f"{tool.name} was not run: its turn was given up.")
    if call.step.cut_off:  # Even arguments that parse may have lost their end.
        raise _TurnedDown(CallStatus.FAILED, f"{tool.name} was not run: the request for it was cut off.")


def _validate(tool: Tool[Any], call: Call) -> BaseModel:
    try:
        if isinstance(call.arguments.value, dict):
            arguments: BaseModel = tool.arguments.model_validate(call.arguments.value)
            return arguments
        faults = f"they are not a JSON object of at most {MAX_ARGUMENT_BYTES:,} bytes"
    except ValidationError as error:
        faults = "; ".join(_fault(each["loc"], each["msg"]) for each in error.errors()[:5])
    raise _TurnedDown(CallStatus.FAILED, f"{tool.name} was not run, as its arguments are wrong ({faults}).")


def _fault(place: tuple[int | str, ...], message: str) -> str:
    return f"{'.'.join(map(str, place))}: {message}" if place else message.removeprefix("Value error, ")


def _same_action(tool: Tool[Any], call: Call) -> Call | None:
    """A business action that is repeated with the same arguments for one request runs, or asks, once."""
    if not tool.is_business_action:
        return None
    waited = [each.pk for each in approvals.calls_before_approval(call.step.turn)] if call.step.number else []
    earlier = Call.objects.filter(Q(step__turn=call.step.turn, pk__lt=call.pk) | Q(pk__in=waited))
    same = list(earlier.filter(fingerprint=call.fingerprint).order_by("pk"))
    # A proof is no part of a fingerprint, and a call that got nowhere may now come with one.
    went_on = [
        each
        for each in same
        if each.intent_id or (each.result and each.result.status is not CallStatus.FAILED)
    ]
    return next(
        iter(went_on or [each for each in same if each.arguments.value == call.arguments.value]), None
    )


def _hold(
    policy: Policy, tool: Tool[Any], call: Call, arguments: BaseModel, proposal: Proposal
) -> Result | None:
    """The outcome of a call that may not run: it is refused, or somebody has yet to agree."""
    call.figures = proposal.figures
    decision = permissions.decision_for(policy, tool, call, arguments.model_dump(mode="json"), proposal)
    if decision.strictest.mode is Mode.DENY:
        summary = f"{tool.name} was refused. {decision.strictest.reason}"
        return Result(status=CallStatus.DENIED, summary=summary, subjects=proposal.subjects)
    if tool.is_business_action:
        repeat = unknown_outcomes.repeat_ruling(call, is_repeatable=tool.is_repeatable)
        if repeat and repeat.mode is Mode.DENY:
            summary = f"{tool.name} was not sent again. {repeat.reason}"
            return Result(status=CallStatus.DENIED, summary=summary, subjects=proposal.subjects)
        if repeat:
            proposal = proposal.model_copy(update={"needs_staff": repeat.reason})
        proposal = amendments.replace_amended(call, proposal)
    own = (Ruling(Mode.ASK_CUSTOMER, proposal.needs_customer), Ruling(Mode.ASK_STAFF, proposal.needs_staff))
    asks = Decision((*decision.rulings, *(each for each in own if each.reason))).asks
    return approvals.request_if_needed(call, proposal, asks) if asks else None


def _admit(tool: Tool[Any], call: Call, context: Context) -> None:
    call.admitted_at = timezone.now()
    if tool.changes:
        call.intent = receipts.record_intent(call)
        live.publish(context.shop.pk, context.conversation.topic)
    else:
        ledger.public_keys()  # Its one receipt comes afterwards, so first see that the signer is there.
    update(call, *PROGRESS)


def _run(tool: Tool[Any], call: Call, context: Context, arguments: BaseModel) -> Result:
    try:
        return tool.run(context, arguments)
    except Exception as error:
        failure = _failure(tool, error)
        return (_read_back(tool, call, context) if tool.changes else None) or failure


def _finish(call: Call, context: Context, result: Result, *, repeats: Call | None = None) -> None:
    with context.fenced():
        is_accepted = result.status is CallStatus.PENDING and call.intent_id and not result.approval
        if (is_accepted or result.status is CallStatus.UNKNOWN) and not repeats:
            unknown_outcomes.put_in_inbox(call)
        call.outcome = receipts.record_outcome(call, result, repeats=repeats)
        update(call, *PROGRESS)
        logs.call_ended(call, result)
        live.publish(context.shop.pk, context.conversation.topic)


def _read_back(tool: Tool[Any] | None, call: Call, context: Context) -> Result | None:
    if tool is None or tool.system != call.system:  # Another system knows nothing of it.
        summary = f"{call.tool} was interrupted, and its connection has changed since. Do not run it again."
        return Result(status=CallStatus.UNKNOWN, summary=summary)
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
