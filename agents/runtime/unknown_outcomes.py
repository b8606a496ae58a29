"""Puts a call whose outcome is unknown in the Inbox, and keeps it from being repeated meanwhile."""

import re
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from agents.models import Call, UnknownOutcome
from agents.models.events import record_unknown_outcome
from agents.policy.decisions import Ruling
from agents.policy.rules import Mode
from console import live
from console.text import N_

REMEMBERED = timedelta(days=30)  # How long a repeat needs staff, once a call is found to have taken effect.
CODE = re.compile(r"(?=.*\d)[\w./-]{1,80}")
MEASURE = re.compile(
    r"amount|total|price|quantity|qty|\bcount|phone|days|hours|reason|note|date|time", re.IGNORECASE
)


def put_in_inbox(call: Call) -> None:
    conversation = call.step.turn.conversation
    record_unknown_outcome(conversation, UnknownOutcome.objects.get_or_create(call=call)[0])
    live.publish(conversation.agent.shop_id, "inbox", "overview")


def repeat_ruling(call: Call, *, is_repeatable: bool) -> Ruling | None:
    """Say whether a call is refused, or needs staff, because it may repeat one whose answer was lost."""
    conversation, ruling = call.step.turn.conversation, None
    relevant = Q(settled_at=None)
    if not is_repeatable:
        relevant |= Q(took_effect=True, settled_at__gt=timezone.now() - REMEMBERED)
    in_shop = UnknownOutcome.objects.filter(
        call__step__turn__conversation__agent__shop=conversation.agent.shop_id
    )
    related = ("call__arguments", "call__step__turn__conversation")
    for unknown in in_shop.filter(relevant, call__tool=call.tool).select_related(*related):
        earlier, is_open = unknown.call, unknown.settled_at is None
        is_theirs = earlier.step.turn.conversation.principal_id == conversation.principal_id
        is_same = earlier.fingerprint == call.fingerprint
        if is_open and is_theirs and is_same:
            reason = N_("The same call may have taken effect, or still may. Staff are checking.")
            return Ruling(Mode.DENY, reason)
        may_be_reworded = is_open and is_theirs and not conversation.principal.is_staff
        if is_same or may_be_reworded or _record_ids(earlier) & _record_ids(call):
            reason = N_(
                "An earlier call like it may have taken effect."
                if is_open
                else "An earlier call like it was found to have taken effect."
            )
            ruling = Ruling(Mode.ASK_STAFF, reason)
    return ruling


def _record_ids(call: Call) -> set[tuple[str, str]]:
    """Return the arguments that name what a call acts on, such as an order's number, by their digits."""
    arguments = call.arguments.value if isinstance(call.arguments.value, dict) else {}
    named = ((name, str(value).lstrip("#").casefold()) for name, value in arguments.items())
    return {(name, value) for name, value in named if CODE.fullmatch(value) and not MEASURE.search(name)}
