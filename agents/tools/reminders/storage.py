"""Sets, finds and cancels reminders."""

from uuid import UUID

from django.db import transaction
from django.db.models import Case, Q, QuerySet, When

from agents.models import Call, Conversation, Delivery, Principal, Reminder, Turn
from agents.tools.reminders.arguments import Schedule
from audit import content
from console import live
from console.changes import Actor, announce
from console.errors import Refusal

Status = Reminder.Status

MAX_OPEN = 20  # For one person with one agent.
CANCELLED_UNSENT = "The reminder was cancelled while this waited to be sent."


def visible_in(conversation: Conversation, *, here_only: bool = False) -> QuerySet[Reminder]:
    """Return the person's reminders. In a group, only those that were set there."""
    reminders = conversation.reminders.all() if here_only or conversation.is_group else _all_of(conversation)
    return reminders.select_related("content")


def soonest_first(reminders: QuerySet[Reminder]) -> QuerySet[Reminder]:
    """Order reminders by due time, and then those that are over, newest first."""
    return reminders.order_by(Case(When(status__in=Reminder.OPEN, then="due_at")).asc(nulls_last=True), "-pk")


def require_room(conversation: Conversation) -> None:
    if _all_of(conversation).filter(status__in=Reminder.OPEN).count() >= MAX_OPEN:
        raise Refusal(f"No reminder was set: one person may have {MAX_OPEN} at a time. Cancel one first.")


def add(conversation: Conversation, call_id: UUID, text: str, schedule: Schedule) -> Reminder:
    """Store a reminder, in a transaction.

    The lock keeps two conversations from both taking the last place.
    """
    Principal.objects.select_for_update(no_key=True).get(pk=conversation.principal_id)
    require_room(conversation)
    live.publish(conversation.agent.shop_id, "reminders")
    return conversation.reminders.create(
        call=Call.objects.get(uid=call_id),
        content=content.store(conversation.chain_id, {"text": text}),
        cron=schedule.cron,
        time_zone=schedule.zone.key,
        due_at=schedule.first,
        try_at=schedule.first,
    )


def find_cancellable(conversation: Conversation, number: int | None) -> Reminder:
    """Find an open reminder by its number, or else the conversation's latest."""
    if not number:  # Models write 0 for "none".
        found = (
            visible_in(conversation, here_only=True).filter(status__in=Reminder.OPEN).order_by("pk").last()
        )
        missing = "this conversation has no active reminder"
    else:
        found, missing = (
            visible_in(conversation).filter(pk=number).first(),
            f"the user has no reminder {number}",
        )
    if found is None:
        raise Refusal(f"Nothing was cancelled: {missing}. list_scheduled_tasks shows theirs.")
    _require_open(found)
    return found


def cancel(reminder: Reminder, call_id: UUID | None = None) -> Reminder:
    """Cancel a reminder, in a transaction. A turn that waits to deliver it then says nothing."""
    reminder = Reminder.objects.select_for_update().get(pk=reminder.pk)
    _require_open(reminder)
    reminder.status, reminder.cancelled_by, reminder.trouble = Status.CANCELLED, call_id, ""
    save(reminder)
    unsent = Delivery.objects.filter(turn=reminder.turn, state=Delivery.State.WAITING)
    if unsent.update(state=Delivery.State.FAILED, error=CANCELLED_UNSENT):
        live.publish(reminder.conversation.agent.shop_id, reminder.conversation.topic, "conversations")
    return reminder


@transaction.atomic
def cancel_by_staff(actor: Actor, reminder: Reminder) -> None:
    cancel(reminder)
    shop = reminder.conversation.agent.shop
    announce(shop, actor, "reminder.cancel", reminder.subject, f"cancelled reminder {reminder.pk}")


def cancel_for_turns(turns: QuerySet[Turn]) -> None:
    """Cancel the reminders that some turns set or deliver. Erasure holds their conversation's lock."""
    concerned = Reminder.objects.filter(Q(call__step__turn__in=turns) | Q(turn__in=turns))
    for reminder in concerned.filter(status__in=Reminder.OPEN).select_for_update(of=["self"]):
        cancel(reminder)
    turns.filter(kind=Turn.Kind.REMINDER, answered_at=None).delete()


def save(reminder: Reminder) -> None:
    reminder.save()
    live.publish(reminder.conversation.agent.shop_id, "reminders")


def _all_of(conversation: Conversation) -> QuerySet[Reminder]:
    return Reminder.objects.filter(
        conversation__agent=conversation.agent_id, conversation__principal=conversation.principal_id
    )


def _require_open(reminder: Reminder) -> None:
    if not reminder.is_open:
        raise Refusal(f"Nothing was changed: reminder {reminder.pk} has already ended as {reminder.status}.")
