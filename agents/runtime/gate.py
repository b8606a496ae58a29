"""The one gate that every tool call passes.

    resolve the name → validate arguments → policy → approval → intent receipt → run → outcome receipt

A changing tool runs only once its intent receipt is committed, and no result is used before its outcome
receipt is. A call that needs somebody's approval ends here as `pending`. Once they agree, a new call with
the same arguments passes the whole gate again, so it meets the policy, prices and stock of that moment.
"""

import logging
from dataclasses import replace
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel

from agents.base.proposals import Proposal
from agents.base.results import UNSETTLED, CallStatus, Result
from agents.models import Call
from agents.models.policies import in_force
from agents.policy.decisions import Decision, Ruling
from agents.policy.rules import Mode, Policy
from agents.runtime import (
    amendments,
    approvals,
    inbox,
    monitoring,
    permissions,
    receipts,
    repeats,
    unknown_outcomes,
)
from agents.runtime.lease import Lease, LeaseLost
from agents.runtime.steps import calls_before
from agents.tools import tools_of
from agents.tools.base import Context, Fence, InvalidArguments, Tool
from audit import ledger
from audit.protocol.canonical import sha256
from console import live
from console.errors import Outage, Refusal
from console.prepared import update
from console.text import N_

MAX_CALLS_PER_TURN = 24
# After these errors the turn is resumed, by this worker or another. They are not the tool's failure.
INTERRUPTIONS = (LeaseLost, OperationalError, InterfaceError, Outage)
GATE_FIELDS = ("fingerprint", "policy", "system", "figures", "admitted_at", "intent", "outcome")

log = logging.getLogger(__name__)


def process(lease: Lease, call: Call, *, may_run: bool = True) -> None:
    """Take a call through the gate to its outcome receipt, from wherever an earlier attempt left it."""
    if call.outcome_id is None and call.step.turn.started_before:
        _recover(lease, call)
    if call.outcome_id:
        return None
    agent = call.step.turn.conversation.agent
    rules = in_force(agent)  # Read for every call, so a change binds the very next.
    context = _context(call, lease.fenced, rules.policy)
    tool = tools_of(agent).get(call.tool)
    # A call that was admitted may have taken effect, so it is read back before all else. An intent that
    # only the signer daemon committed was never acted on.
    if call.intent_id and call.admitted_at and (result := _read_back(tool, call, context)):
        return _finish(call, context, result)
    call.policy, call.system = rules.versions, tool.system if tool else ""
    if tool is None:
        return _finish(call, context, Result.denied(N_(f"There is no tool named {call.tool}.")))
    if refusal := _check_access(context.policy, tool, call) or _check_turn(tool, call, may_run):
        return _finish(call, context, refusal)
    try:
        arguments = tool.parse(call.arguments.value)
    except InvalidArguments as error:
        return _finish(call, context, Result.failed(str(error)))
    call.fingerprint = sha256(f"{tool.name}{tool.system} {arguments.model_dump_json()}".encode())
    if (earlier := _identical_earlier_call(tool, call)) and earlier.result:
        summary = N_(
            f"Not run again, as this turn made the same call before. That time: {earlier.result.summary}"
        )
        return _finish(call, context, earlier.result.model_copy(update={"summary": summary}), repeats=earlier)
    result = _authorize_and_run(tool, call, context, arguments)
    return _finish(call, context, result, supersedes=tool.changes and not result.approval)


def read_back(call: Call) -> Result | None:
    """Ask a call's system again what became of it, outside any turn."""
    agent = call.step.turn.conversation.agent
    tool = tools_of(agent).get(call.tool)
    if tool and tool.missing_setup(agent):
        return None
    return _read_back(tool, call, _context(call, transaction.atomic, in_force(agent).policy))


def _context(call: Call, fenced: Fence, policy: Policy) -> Context:
    conversation = call.step.turn.conversation
    shop, principal = conversation.agent.shop, conversation.principal
    return Context(
        shop, principal, conversation, call.uid, fenced, policy, inbox.add_notice, amendments.withdraw
    )


def _recover(lease: Lease, call: Call) -> None:
    """Take up the receipts that the signer daemon committed for an attempt that was then interrupted."""
    with lease.fenced():
        receipts.recover_call(call)
        if call.result and _is_unknown_outcome(call, call.result):
            unknown_outcomes.put_in_inbox(call)
        update(call, *GATE_FIELDS)


def _check_access(policy: Policy, tool: Tool[Any], call: Call) -> Result | None:
    """Refuse a tool that this conversation may not use at all, whatever the arguments."""
    conversation = call.step.turn.conversation
    if reason := permissions.why_denied(policy, tool, conversation):
        return Result.denied(N_(f"{tool.name} was refused. {reason}"))
    if missing := tool.missing_setup(conversation.agent):
        return Result.failed(N_(f"{tool.name} is off. {missing}"))
    return None


def _check_turn(tool: Tool[Any], call: Call, may_run: bool) -> Result | None:
    """Refuse a call because of the turn that made it."""
    if len(calls_before(call.step.turn_id, call.pk)) >= MAX_CALLS_PER_TURN:
        return Result.denied(N_(f"A turn may make {MAX_CALLS_PER_TURN} calls at most."))
    if not may_run:
        return Result.failed(N_(f"{tool.name} was not run: its turn was given up."))
    if call.step.cut_off:  # Even arguments that parse may have lost their end.
        return Result.failed(N_(f"{tool.name} was not run: the request for it was cut off."))
    return None


def _identical_earlier_call(tool: Tool[Any], call: Call) -> Call | None:
    """Find the same business action among those made for this request, so that it runs, or asks, once."""
    if not tool.is_business_action:
        return None
    # Approved calls run in a turn's first step, where they must not be taken for repeats of their requests.
    before = [] if call.step.is_first else approvals.calls_before_approval(call.step.turn)
    waited = [each.pk for each in before]
    earlier = Call.objects.filter(Q(step__turn=call.step.turn, pk__lt=call.pk) | Q(pk__in=waited))
    same = list(earlier.filter(fingerprint=call.fingerprint).order_by("pk"))
    # A failed call may be tried again with proof of ownership, which its fingerprint leaves out.
    not_failed = [
        each
        for each in same
        if each.intent_id or (each.result and each.result.status is not CallStatus.FAILED)
    ]
    return next(
        iter(not_failed or [each for each in same if each.arguments.value == call.arguments.value]), None
    )


def _authorize_and_run(tool: Tool[Any], call: Call, context: Context, arguments: BaseModel) -> Result:
    """Have the tool propose what it would do, and run it if policy and the approvers allow exactly that."""
    if tool.changes and not call.step.is_first and repeats.would_repeat(call):
        return Result.denied(N_(f"{tool.name} was not run again: it ran earlier in this turn."))
    try:
        proposal = tool.propose(context, arguments)  # For an order: the items and total, from the catalogue.
    except Exception as error:
        return _result_of_error(tool, error)
    if isinstance(proposal, Result):
        return proposal
    with context.fenced():  # It commits before the outcome receipt, which may name a new approval.
        if not_allowed := _authorize(context.policy, tool, call, arguments, proposal):
            return not_allowed
        _admit(tool, call, context)
    context = replace(context, proposal=proposal)
    try:
        return tool.run(context, arguments)
    except Exception as error:
        failure = _result_of_error(tool, error)
        return (_read_back(tool, call, context) if tool.changes else None) or failure


def _authorize(
    policy: Policy, tool: Tool[Any], call: Call, arguments: BaseModel, proposal: Proposal
) -> Result | None:
    """Return the result of a call that is denied or has to wait for approval, or None if it may run."""
    call.figures = proposal.figures
    decision = permissions.decision_for(policy, tool, call, arguments, proposal)
    if decision.strictest.mode is Mode.DENY:
        return Result.denied(
            N_(f"{tool.name} was refused. {decision.strictest.reason}"), subjects=proposal.subjects
        )
    if tool.is_business_action:
        repeat = unknown_outcomes.repeat_ruling(call, is_repeatable=tool.is_repeatable)
        if repeat and repeat.mode is Mode.DENY:
            return Result.denied(
                N_(f"{tool.name} was not sent again. {repeat.reason}"), subjects=proposal.subjects
            )
        if repeat:
            proposal = proposal.model_copy(update={"needs_staff": repeat.reason})
        proposal = amendments.replace_amended(call, proposal)
    # A proposal can ask for approval too, as a second order does, even where policy asks nobody.
    own = (Ruling(Mode.ASK_CUSTOMER, proposal.needs_customer), Ruling(Mode.ASK_STAFF, proposal.needs_staff))
    asks = Decision((*decision.rulings, *(each for each in own if each.reason))).asks
    return approvals.request_if_needed(call, proposal, asks) if asks else None


def _admit(tool: Tool[Any], call: Call, context: Context) -> None:
    """Record that a call is about to run. A changing call gets its intent receipt here."""
    call.admitted_at = timezone.now()
    if tool.changes:
        call.intent = receipts.record_intent(call)
        live.publish(context.shop.pk, context.conversation.topic)
    else:
        ledger.public_keys()  # Its one receipt comes afterwards, so first see that the signer is there.
    update(call, *GATE_FIELDS)


def _finish(
    call: Call, context: Context, result: Result, *, repeats: Call | None = None, supersedes: bool = False
) -> None:
    """Commit a call's outcome receipt."""
    with context.fenced():
        if supersedes:
            approvals.drop_superseded(call)
        if _is_unknown_outcome(call, result) and not repeats:
            unknown_outcomes.put_in_inbox(call)
        call.outcome = receipts.record_outcome(call, result, repeats=repeats)
        update(call, *GATE_FIELDS)
        monitoring.call_ended(call, result)
        live.publish(context.shop.pk, context.conversation.topic)


def _is_unknown_outcome(call: Call, result: Result) -> bool:
    """Whether a changing call was sent, and nobody knows yet whether it took effect."""
    return bool(call.intent_id) and result.status in UNSETTLED and not result.approval


def _read_back(tool: Tool[Any] | None, call: Call, context: Context) -> Result | None:
    """Ask a tool what became of an interrupted call. None is proof that it never took effect."""
    if tool is None or tool.system != call.system:  # Another system knows nothing of it.
        summary = N_(
            f"{call.tool} was interrupted, and its connection has changed since. Do not run it again."
        )
        return Result(status=CallStatus.UNKNOWN, summary=summary)
    try:
        return tool.read_back(context, tool.parse(call.arguments.value))
    except Exception as error:
        _result_of_error(tool, error)
        return tool.unknown_result()


def _result_of_error(tool: Tool[Any], error: Exception) -> Result:
    """Turn a tool's exception into a failed result, and log a fault. An interruption is raised again."""
    if isinstance(error, INTERRUPTIONS):
        raise error
    if isinstance(error, Refusal):
        return Result.failed(str(error))
    log.error("%s failed", tool.name, exc_info=error)
    return Result.failed(N_(f"{tool.name} failed through a fault in Keepword."))
