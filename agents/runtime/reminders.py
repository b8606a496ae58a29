"""Delivers reminders when they are due. Each change of state is made with the reminder's row locked.

    active → delivering → done, or active at its next time
                        → active, to retry → … → failed, or active at its next time

A due reminder becomes a turn in its conversation's inbox, committed with the state. So two schedulers cannot
both deliver it, and one whose worker dies is taken up by the sweep, like any message.
"""

from datetime import datetime, timedelta
from uuid import uuid4

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agents.base.messages import Moment, Text, joined
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.base.voice import IN_ENGLISH
from agents.models import Conversation, Delivery, Reminder, Turn
from agents.models.policies import in_force
from agents.runtime import deliveries, inbox, outbox, permissions, receipts
from agents.runtime.lease import Lease
from agents.runtime.outcomes import Announcement
from agents.tools.create_scheduled_task import TOOL
from agents.tools.reminders import storage, times
from audit import actions, ledger
from audit.models import Receipt
from audit.protocol.receipts import Risk, Statement
from console import live, problems

Status = Reminder.Status

BATCH = 200
BACKOFF = [timedelta(minutes=each) for each in (0.5, 1, 5, 15, 60)]
NOTE = "(A reminder came due.)"
LATE = timedelta(minutes=5)
PAUSED = "The agent is paused."
INTERRUPTED = "Its delivery kept being interrupted. The worker's log has the cause."


def tick() -> None:
    """Queue a turn for each reminder that is due, and finish those that were sent. Many may run at once."""
    due = Reminder.objects.filter(status=Status.ACTIVE, try_at__lte=timezone.now())
    for number, conversation_id in due.order_by("try_at", "pk").values_list("pk", "conversation")[:BATCH]:
        _claim(number, conversation_id)
    sending = Reminder.objects.filter(status=Status.DELIVERING, turn__answered_at__isnull=False)
    for number in sending.values_list("pk", flat=True):
        with transaction.atomic():
            if reminder := sending.select_for_update(of=["self"], skip_locked=True).filter(pk=number).first():
                follow_up(reminder)


def deliver(lease: Lease, turn: Turn, *, is_given_up: bool) -> None:
    """Answer a reminder's turn, in one transaction and without a model: check access, sign, and send."""
    with lease.fenced():
        claimed = Reminder.objects.filter(turn=turn, status=Reminder.Status.DELIVERING)
        reminder = claimed.select_for_update().first()
        if reminder is None:  # It was cancelled while its turn waited.
            return _delete_turn(turn)
        missed = catch_up(reminder, timezone.now())
        receipt = _record_check(reminder, turn, missed, is_given_up)
        verdict = receipt.response.value if receipt.response else {}
        if verdict["status"] == CallStatus.SUCCEEDED and not is_given_up:
            outbox.send(turn, Announcement(_reminder_text(reminder, missed)))
            reminder.trouble = ""
            storage.save(reminder)
            return follow_up(reminder)
        trouble = verdict["trouble"] or INTERRUPTED
        (retry if trouble in (PAUSED, INTERRUPTED) else give_up)(reminder, trouble)
        return _delete_turn(turn)


def catch_up(reminder: Reminder, now: datetime) -> int:
    """Advance to the latest due time that has passed, and return how many were missed before it."""
    missed = 0
    for at in times.due_times(reminder.cron, reminder.zone, reminder.due_at) if reminder.cron else ():
        if at > now:
            break
        reminder.last_missed_at, reminder.due_at = reminder.due_at, at
        missed += 1
    reminder.missed += missed
    return missed


def follow_up(reminder: Reminder) -> None:
    """End a delivery whose reply is written, once the channel has sent it or given up."""
    assert reminder.turn
    match deliveries.state_of(reminder.turn):
        case Delivery.State.SENT:
            reminder.delivered_at = timezone.now()
            _schedule_next(reminder, Status.DONE)
            problems.resolve(reminder.conversation.agent.shop, _problem_key(reminder))
        case Delivery.State.FAILED:  # The channel has retried already, and another reply might be a second.
            channel = reminder.conversation.channel_label
            give_up(reminder, f"It could not be sent on {channel}. Its conversation has the cause.")


def retry(reminder: Reminder, trouble: str) -> None:
    """Schedule another try, or give up if the delays have run out or the next due time comes first."""
    if reminder.retries == len(BACKOFF):
        return give_up(reminder, trouble)
    again, following = timezone.now() + BACKOFF[reminder.retries], _next_after(reminder, reminder.due_at)
    if following and following <= again:
        return give_up(reminder, trouble)
    reminder.status, reminder.turn, reminder.trouble = Status.ACTIVE, None, trouble
    reminder.try_at, reminder.retries = again, reminder.retries + 1
    return storage.save(reminder)


def give_up(reminder: Reminder, trouble: str) -> None:
    agent = reminder.conversation.agent
    reminder.trouble = trouble
    if reminder.cron:
        reminder.missed, reminder.last_missed_at = reminder.missed + 1, reminder.due_at
    _schedule_next(reminder, Status.FAILED)
    title, link = f"{agent.name} could not deliver a reminder", reverse("reminders", args=[agent.shop.slug])
    problems.report(agent.shop, _problem_key(reminder), title, trouble, link)


@transaction.atomic
def _claim(number: int, conversation_id: int) -> None:
    """Queue the turn of a due reminder.

    A conversation that is busy, or being typed in, waits for the next tick.
    """
    now = timezone.now()
    conversations = Conversation.objects.select_for_update(no_key=True, skip_locked=True)
    conversation = conversations.filter(pk=conversation_id).first()
    if conversation is None or conversation.turns.filter(answered_at=None, due_at__gt=now).exists():
        return
    due = conversation.reminders.filter(pk=number, status=Status.ACTIVE, try_at__lte=now)
    if reminder := due.select_for_update().first():
        reminder.turn = inbox.add_turn(conversation, uuid4().urn, NOTE, Turn.Kind.REMINDER)
        reminder.status = Status.DELIVERING
        storage.save(reminder)


def _schedule_next(reminder: Reminder, ending: Reminder.Status) -> None:
    """Set the next due time, or end the reminder.

    Times that passed meanwhile are missed, so no burst follows.
    """
    now = timezone.now()
    if catch_up(reminder, now):
        reminder.last_missed_at = reminder.due_at
    reminder.status, reminder.turn, reminder.retries = ending, None, 0
    if following := _next_after(reminder, now):
        reminder.status, reminder.due_at, reminder.try_at = Status.ACTIVE, following, following
    storage.save(reminder)


def _next_after(reminder: Reminder, moment: datetime) -> datetime | None:
    return next(times.due_times(reminder.cron, reminder.zone, moment), None) if reminder.cron else None


def _problem_key(reminder: Reminder) -> str:
    return f"agent-{reminder.conversation.agent_id}-reminders"


def _record_check(reminder: Reminder, turn: Turn, missed: int, is_given_up: bool) -> Receipt:
    """Check that today's rules still allow a reminder, and sign the result. An earlier attempt's stands."""
    conversation = reminder.conversation
    rules = in_force(conversation.agent)
    status, trouble = CallStatus.SUCCEEDED, ""
    if reason := permissions.why_denied(rules.policy, TOOL, conversation):
        status = CallStatus.DENIED
        trouble = PAUSED if reason == permissions.PAUSED else f"Policy no longer allows it. {reason}"
    elif is_given_up:
        status, trouble = CallStatus.FAILED, INTERRUPTED
    statement = Statement(
        principal=actions.principal_id(conversation.principal.actor),
        action=actions.REMINDER_DUE,
        risk=Risk.LOW,
        status=receipts.STATUSES[status],
        target="reminder",
        subjects=(reminder.subject,),
        error=status.value if trouble else None,
        runtime={"turn": str(turn.uid), "policy": rules.versions, "due": reminder.due_at.isoformat()},
    )
    due = times.local(reminder.due_at, reminder.zone)
    sentences = [f"Reminder {reminder.pk} came due on {due}."]
    sentences += [Notice.REMINDER_MISSED.say(IN_ENGLISH, count=missed)] * bool(missed)
    sentences += [f"It was held back. {trouble}"] * bool(trouble)
    said: ledger.ContentOrValue = {"status": status.value, "summary": " ".join(sentences), "trouble": trouble}
    return ledger.append(conversation.chain_id, f"{turn.uid} due", statement, None, said)


def _reminder_text(reminder: Reminder, missed: int) -> Text:
    lines = [Notice.REMINDER.message(text=reminder.text)]
    if missed or timezone.now() - reminder.due_at > LATE:
        lines.append(Notice.REMINDER_LATE.message(time=Moment(at=reminder.due_at, zone=reminder.time_zone)))
    if missed:
        lines.append(Notice.REMINDER_MISSED.message(count=missed))
    return joined("\n", lines)


def _delete_turn(turn: Turn) -> None:
    """Delete a turn in which nothing was said, so that no channel and no history shows it."""
    Turn.objects.filter(pk=turn.pk).delete()
    conversation = turn.conversation
    live.publish(conversation.agent.shop_id, conversation.topic, "conversations", "overview")
