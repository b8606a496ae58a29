"""Sums a conversation up for the person who takes it over, from its messages and its calls' receipts.

It is worked out on each reading and never stored, so it is current, and holds nothing that was erased.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from agents.base.results import NO_EFFECT, CallStatus
from agents.models import Approval, Call, Conversation, Order, Return, Turn
from agents.tools import tools_of
from agents.tools.transfer_to_human import TOOL as TRANSFER

TURNS_READ = 50
MESSAGES_SHOWN = 4
ORDER_SUBJECT = re.compile(r"order:(\d{1,9})")


@dataclass(frozen=True)
class HandoffSummary:
    """What was asked and done in a conversation's latest turns, and all that still waits. Oldest first."""

    reason: str = ""
    """The agent's reason for the present hand-off. It is the only part that a model wrote."""
    asked: Sequence[str] = ()
    done: Sequence[Call] = ()
    not_done: Sequence[Call] = ()
    """Calls that failed or were refused, and requests that were declined, withdrawn or left to expire."""
    waiting: Sequence[Call] = ()
    """Calls that wait for a yes, for staff or for an outside system, and those whose outcome is unknown."""
    returns: Sequence[Return] = ()
    """Requests for a return that staff have yet to decide."""
    orders: Sequence[Order] = ()


def summary_of(conversation: Conversation) -> HandoffSummary:
    """Sum up a conversation in a fixed number of queries. An erased one has an empty summary."""
    if conversation.is_erased:
        return HandoffSummary()
    turns = [*conversation.turns.select_related("message").order_by("-pk")[:TURNS_READ]][::-1]
    said = [turn.text for turn in turns if turn.kind == Turn.Kind.MESSAGE and not turn.message.is_erased]
    calls, tools = _calls(conversation, turns), tools_of(conversation.agent)
    done: list[Call] = []
    not_done: list[Call] = []
    waiting: list[Call] = []
    for call in calls:
        tool, approval = tools.get(call.tool), getattr(call, "requested_approval", None)
        if call.tool == TRANSFER.name or (approval and approval.used_by_id):  # A later call carried it out.
            continue
        if _was_replaced(call, approval, calls):
            continue
        if status := _status(call, approval, changes=bool(call.intent_id or (tool and tool.changes))):
            (done if status is CallStatus.SUCCEEDED else not_done if status in NO_EFFECT else waiting).append(
                call
            )
    requests = Return.objects.filter(requested_by__in=[call.uid for call in done])
    return HandoffSummary(
        reason=_reason(conversation, calls),
        asked=[*filter(None, said)][-MESSAGES_SHOWN:],
        done=done,
        not_done=not_done,
        waiting=waiting,
        returns=[*requests.filter(status=Return.Status.REQUESTED).select_related("order")],
        orders=_orders(conversation, calls),
    )


def _calls(conversation: Conversation, turns: Sequence[Turn]) -> list[Call]:
    """Return the calls of some turns, and earlier ones that are still open. Erased ones are left out."""
    is_open = (
        Q(requested_approval__state=Approval.State.WAITING)
        | Q(unknown_outcome__isnull=False, unknown_outcome__settled_at=None)
        | Q(uid__in=Return.objects.filter(status=Return.Status.REQUESTED).values("requested_by"))
    )
    calls = Call.objects.filter(Q(step__turn__in=turns) | is_open, step__turn__conversation=conversation)
    calls = calls.select_related(
        "step__turn",
        "arguments",
        "outcome__response",
        "requested_approval__content",
        "unknown_outcome__receipt__response",
    )
    return [call for call in calls if not call.arguments.is_erased]


def _was_replaced(call: Call, approval: Approval | None, calls: Sequence[Call]) -> bool:
    """Whether the customer changed a request before confirming it, so that only the later one matters."""
    if not (approval and approval.state == Approval.State.PASSED_OVER):
        return False
    asked = (each for each in calls if hasattr(each, "requested_approval"))
    return any(each.tool == call.tool and each.pk > call.pk for each in asked)


def _status(call: Call, approval: Approval | None, *, changes: bool) -> CallStatus | None:
    """Return how a call stands now, or None for a look-up that did not fail."""
    if approval:
        is_open = approval.state in (Approval.State.WAITING, Approval.State.APPROVED)
        return CallStatus.PENDING if is_open else CallStatus.DENIED
    status = result.status if (result := call.latest_result) else CallStatus.PENDING
    return status if changes or status in NO_EFFECT else None


def _reason(conversation: Conversation, calls: Sequence[Call]) -> str:
    """Return the latest reason given since the hand-off began."""
    if (since := conversation.handed_off_at) is None:
        return ""
    for call in reversed(calls):
        is_transfer = (
            call.tool == TRANSFER.name and call.result and call.result.status is CallStatus.SUCCEEDED
        )
        is_current = (call.step.turn.answered_at or since) >= since
        if is_transfer and is_current and (reason := TRANSFER.parse(call.arguments.value).reason):
            return reason
    return ""


def _orders(conversation: Conversation, calls: Sequence[Call]) -> list[Order]:
    """Return the built-in store's orders that the calls' receipts name."""
    subjects = (each for call in calls if call.outcome and not call.system for each in call.outcome.subjects)
    numbers = [found[1] for each in subjects if (found := ORDER_SUBJECT.fullmatch(each))]
    return [*Order.objects.filter(shop=conversation.agent.shop_id, number__in=numbers).order_by("number")]
