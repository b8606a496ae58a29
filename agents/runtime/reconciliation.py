"""Follows a pending or unknown call to its end: by asking its system again, or on a person's word."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.base.language import Language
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

SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=5), timedelta(hours=1)
FOLLOWED_FOR = timedelta(days=14)
MAX_QUOTED = 200


def check_again(actor: Actor, doubt: UnknownOutcome) -> str:
    """Read the call back from its system, and return what that shows. Refuses if it settles nothing."""
    _require_open(doubt)
    found = gate.read_back(doubt.call)
    if found is None or found.status in UNSETTLED:
        raise Refusal("Keepword still cannot tell. Look in the other system, and say here what you find.")
    _settle(actor, doubt, found.status is CallStatus.SUCCEEDED, found)
    return found.summary


def settle(actor: Actor, doubt: UnknownOutcome, *, took_effect: bool) -> None:
    """Record what a person found. Nothing is run."""
    _settle(actor, doubt, took_effect, None)


@transaction.atomic
def claim_due() -> list[int]:
    """Return the open calls that are due to be read back, and put off the next time for each."""
    now = timezone.now()
    due = [
        *UnknownOutcome.objects.filter(settled_at=None, check_at__lte=now).select_for_update(skip_locked=True)
    ]
    for doubt in due:
        age = now - doubt.raised_at
        doubt.check_at = (
            now + min(max(age / 2, SHORTEST_PAUSE), LONGEST_PAUSE) if age < FOLLOWED_FOR else None
        )
    UnknownOutcome.objects.bulk_update(due, ["check_at"])
    return [doubt.pk for doubt in due]


def check_scheduled(doubt_id: int) -> None:
    doubt = UnknownOutcome.objects.get(pk=doubt_id)
    if doubt.call.system and not doubt.call.arguments.is_erased:
        with suppress(Refusal):
            check_again(SYSTEM, doubt)


@transaction.atomic
def _settle(actor: Actor, doubt: UnknownOutcome, took_effect: bool, read_back: Result | None) -> None:
    conversation = doubt.call.step.turn.conversation.lock()
    current = UnknownOutcome.objects.select_for_update().get(pk=doubt.pk)
    _require_open(current)
    current.took_effect, current.settled_by, current.settled_at = took_effect, actor.label, timezone.now()
    current.receipt = receipts.record_reconciliation(current, actor, read_back)
    current.save()
    note = f"({current.call.tool} {'took' if took_effect else 'did not take'} effect.)"
    inbox.add_notice(conversation, note, {each: _news(current, read_back, each) for each in Language})
    live.publish(conversation.agent.shop_id, conversation.topic, "inbox", "overview")


def _news(doubt: UnknownOutcome, read_back: Result | None, language: Language) -> str:
    call = doubt.call
    tool = find_tool(call.tool, call.step.turn.conversation.agent)
    if tool and read_back and doubt.took_effect:
        return tool.confirmation(read_back, language)
    notice = Notice.WENT_THROUGH if doubt.took_effect else Notice.FELL_THROUGH
    return notice.say(language, _request(call, language))


def _request(call: Call, language: Language) -> str:
    """Name a call as it was shown to the customer, or else by their own message."""
    if approvals_of(call):
        return str(approvals_of(call)[-1].proposal.wordings[language])
    return quoted(call.step.turn.text[:MAX_QUOTED])


def _require_open(doubt: UnknownOutcome) -> None:
    if doubt.settled_at:
        raise Refusal(f"Nothing was changed: {doubt.settled_by} has settled this already.")
