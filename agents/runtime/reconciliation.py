"""Settles a call whose outcome is unknown: by asking its system again, or on a person's word."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.base.messages import Text
from agents.base.notices import Notice
from agents.base.proposals import quoted
from agents.base.results import UNSETTLED, CallStatus, Result
from agents.models import Call, UnknownOutcome
from agents.models.approvals import approvals_of
from agents.runtime import gate, inbox, receipts
from agents.tools import find_tool
from console import live
from console.changes import SYSTEM, Actor
from console.errors import Refusal
from console.text import N_

SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=5), timedelta(hours=1)
CHECKED_FOR = timedelta(days=14)
MAX_QUOTED = 200


def check_again(actor: Actor, unknown: UnknownOutcome) -> str:
    """Read the call back from its system, and return what that shows. Refuses if it settles nothing."""
    _require_open(unknown)
    found = gate.read_back(unknown.call)
    if found is None or found.status in UNSETTLED:
        raise Refusal("Keepword still cannot tell. Look in the other system, and say here what you find.")
    _settle(actor, unknown, found.status is CallStatus.SUCCEEDED, found)
    return found.summary


def settle(actor: Actor, unknown: UnknownOutcome, *, took_effect: bool) -> None:
    """Record what a person found. Nothing is run."""
    _settle(actor, unknown, took_effect, None)


@transaction.atomic
def claim_due() -> list[int]:
    """Return the open calls that are due to be read back, and put off the next time for each."""
    now = timezone.now()
    due = [
        *UnknownOutcome.objects.filter(settled_at=None, check_at__lte=now).select_for_update(skip_locked=True)
    ]
    for unknown in due:
        age = now - unknown.raised_at
        unknown.check_at = (
            now + min(max(age / 2, SHORTEST_PAUSE), LONGEST_PAUSE) if age < CHECKED_FOR else None
        )
    UnknownOutcome.objects.bulk_update(due, ["check_at"])
    return [unknown.pk for unknown in due]


def check_scheduled(unknown_id: int) -> None:
    """Read back a call that `claim_due` returned. If that settles nothing, it stays open."""
    unknown = UnknownOutcome.objects.get(pk=unknown_id)
    if unknown.call.system and not unknown.call.arguments.is_erased:
        with suppress(Refusal):
            check_again(SYSTEM, unknown)


@transaction.atomic
def _settle(actor: Actor, unknown: UnknownOutcome, took_effect: bool, read_back: Result | None) -> None:
    conversation = unknown.call.step.turn.conversation.lock()
    current = UnknownOutcome.objects.select_for_update().get(pk=unknown.pk)
    _require_open(current)
    current.took_effect, current.settled_by, current.settled_at = took_effect, actor.label, timezone.now()
    current.receipt = receipts.record_reconciliation(current, actor, read_back)
    current.save()
    tool = current.call.tool
    note = N_(f"({tool} took effect.)" if took_effect else f"({tool} did not take effect.)")
    inbox.add_notice(conversation, note, _customer_update(current, read_back))
    live.publish(conversation.agent.shop_id, conversation.topic, "inbox", "overview")


def _customer_update(unknown: UnknownOutcome, read_back: Result | None) -> Text:
    call = unknown.call
    tool = find_tool(call.tool, call.step.turn.conversation.agent)
    if tool and read_back and unknown.took_effect:
        return tool.confirmation(read_back)
    notice = Notice.WENT_THROUGH if unknown.took_effect else Notice.FELL_THROUGH
    return notice.message(request=_describe_request(call))


def _describe_request(call: Call) -> Text:
    """Name a call as it was shown to the customer, or else by their own message."""
    if approvals := approvals_of(call):
        return approvals[-1].proposal.text
    return quoted(call.step.turn.text[:MAX_QUOTED])


def _require_open(unknown: UnknownOutcome) -> None:
    if unknown.settled_at:
        raise Refusal(f"Nothing was changed: {unknown.settled_by} has settled this already.")
