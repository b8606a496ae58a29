"""Settles a call whose outcome was unknown: by asking its system again, or on a person's word."""

from django.db import transaction
from django.utils import timezone

from agents.models import Doubt
from agents.results import CallStatus
from agents.runtime import gate, receipts
from console import live
from console.changes import Actor
from console.errors import Refusal


def check_again(actor: Actor, doubt: Doubt) -> str:
    """It only reads. Returns what the system shows, or refuses if that settles nothing."""
    _require_open(doubt)
    found = gate.look_again(doubt.call)
    if found is None or found.status in (CallStatus.UNKNOWN, CallStatus.PENDING):
        raise Refusal("Keepword still cannot tell. Look in the other system, and say here what you find.")
    _settle(actor, doubt, found.status is CallStatus.SUCCEEDED, found.summary, found.subjects)
    return found.summary


def settle(actor: Actor, doubt: Doubt, *, took_effect: bool) -> None:
    """Nothing is run. From now on the same call may be made again."""
    did = "took effect" if took_effect else "did not take effect"
    _settle(actor, doubt, took_effect, f"{actor.label} found that {doubt.call.tool} {did}.", None)


@transaction.atomic
def _settle(
    actor: Actor, doubt: Doubt, took_effect: bool, summary: str, read_back: tuple[str, ...] | None
) -> None:
    current = Doubt.objects.select_for_update().get(pk=doubt.pk)
    _require_open(current)
    current.took_effect, current.settled_by, current.settled_at = took_effect, actor.label, timezone.now()
    current.save()
    receipts.settlement(current, actor, summary, read_back)
    conversation = doubt.call.step.turn.conversation
    live.publish(conversation.agent.shop_id, conversation.topic, "inbox", "overview")


def _require_open(doubt: Doubt) -> None:
    if doubt.settled_at:
        raise Refusal(f"Nothing was changed: {doubt.settled_by} has settled this already.")
