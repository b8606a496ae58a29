"""Moves reminders through their states. Each move is made with the reminder's row locked.

    active → delivering → done, or active at its next time
                        → active, to retry → … → failed, or active at its next time

A claim is a turn in the conversation's inbox, committed with the state. So two schedulers cannot both make
it, and one whose worker dies is taken up by the sweep, like any message.
"""

from datetime import datetime, timedelta
from uuid import uuid4

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agents.models import Conversation, Delivery, Reminder, Turn
from agents.runtime import deliveries, inbox
from agents.tools.reminders import keeping, times
from console import problems

Status = Reminder.Status

BATCH = 200
BACKOFF = [timedelta(minutes=each) for each in (0.5, 1, 5, 15, 60)]
NOTE = "(A reminder came due.)"


def tick() -> None:
    """Any number of these may run at once."""
    due = Reminder.objects.filter(status=Status.ACTIVE, try_at__lte=timezone.now())
    for number, conversation_id in due.order_by("try_at", "pk").values_list("pk", "conversation")[:BATCH]:
        _claim(number, conversation_id)
    sending = Reminder.objects.filter(status=Status.DELIVERING, turn__answered_at__isnull=False)
    for number in sending.values_list("pk", flat=True):
        with transaction.atomic():
            if reminder := sending.select_for_update(of=["self"], skip_locked=True).filter(pk=number).first():
                follow_up(reminder)


def catch_up(reminder: Reminder, now: datetime) -> int:
    """Moves on to the latest due time that has passed, and returns how many were missed before it."""
    missed = 0
    for at in times.due_times(reminder.cron, reminder.zone, reminder.due_at) if reminder.cron else ():
        if at > now:
            break
        reminder.last_missed_at, reminder.due_at = reminder.due_at, at
        missed += 1
    reminder.missed += missed
    return missed


def follow_up(reminder: Reminder) -> None:
    """Ends a delivery whose reply is written, once the channel has sent it or given up."""
    assert reminder.turn
    match deliveries.state_of(reminder.turn):
        case Delivery.State.SENT:
            reminder.delivered_at = timezone.now()
            _move_on(reminder, Status.DONE)
            problems.resolve(reminder.conversation.agent.shop, _problem_key(reminder))
        case Delivery.State.FAILED:  # The channel has retried already, and another reply might be a second.
            channel = reminder.conversation.get_channel_display()
            give_up(reminder, f"It could not be sent on {channel}. Its conversation has the cause.")


def retry(reminder: Reminder, trouble: str) -> None:
    """Gives up when the pauses run out, or when the next due time would come first."""
    if reminder.retries == len(BACKOFF):
        return give_up(reminder, trouble)
    again, following = timezone.now() + BACKOFF[reminder.retries], _next_after(reminder, reminder.due_at)
    if following and following <= again:
        return give_up(reminder, trouble)
    reminder.status, reminder.turn, reminder.trouble = Status.ACTIVE, None, trouble
    reminder.try_at, reminder.retries = again, reminder.retries + 1
    return keeping.save(reminder)


def give_up(reminder: Reminder, trouble: str) -> None:
    agent = reminder.conversation.agent
    reminder.trouble = trouble
    if reminder.cron:
        reminder.missed, reminder.last_missed_at = reminder.missed + 1, reminder.due_at
    _move_on(reminder, Status.FAILED)
    title, link = f"{agent.name} could not deliver a reminder", reverse("reminders", args=[agent.shop.slug])
    problems.report(agent.shop, _problem_key(reminder), title, trouble, link)


@transaction.atomic
def _claim(number: int, conversation_id: int) -> None:
    """A busy conversation is left for the next tick, as is one whose message is still being typed."""
    now = timezone.now()
    conversations = Conversation.objects.select_for_update(no_key=True, skip_locked=True)
    conversation = conversations.filter(pk=conversation_id).first()
    if conversation is None or conversation.turns.filter(answered_at=None, due_at__gt=now).exists():
        return
    due = conversation.reminders.filter(pk=number, status=Status.ACTIVE, try_at__lte=now)
    if reminder := due.select_for_update().first():
        reminder.turn = inbox.add_turn(conversation, uuid4().urn, NOTE, Turn.Kind.REMINDER)
        reminder.status = Status.DELIVERING
        keeping.save(reminder)


def _move_on(reminder: Reminder, ending: Reminder.Status) -> None:
    """Times that passed during a slow delivery are missed too, so that no burst follows it."""
    now = timezone.now()
    if catch_up(reminder, now):
        reminder.last_missed_at = reminder.due_at
    reminder.status, reminder.turn, reminder.retries = ending, None, 0
    if following := _next_after(reminder, now):
        reminder.status, reminder.due_at, reminder.try_at = Status.ACTIVE, following, following
    keeping.save(reminder)


def _next_after(reminder: Reminder, moment: datetime) -> datetime | None:
    return next(times.due_times(reminder.cron, reminder.zone, moment), None) if reminder.cron else None


def _problem_key(reminder: Reminder) -> str:
    return f"agent-{reminder.conversation.agent_id}-reminders"
