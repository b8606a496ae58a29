"""A reminder's turn: policy → receipt → reply, in one transaction and without a model."""

from datetime import timedelta

from django.utils import timezone

from agents.base.language import Language
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.models import Reminder, Turn
from agents.models.policies import in_force
from agents.policy.decisions import tool_ruling
from agents.policy.rules import Mode
from agents.runtime import outbox, permissions, receipts
from agents.runtime.lease import Lease
from agents.tools.create_scheduled_task import TOOL
from agents.tools.reminders import keeping, schedule, wording
from audit import actions, ledger
from audit.models import Receipt
from audit.protocol.receipts import Risk, Statement
from console import live

LATE = timedelta(minutes=5)
PAUSED = "The agent is paused."
INTERRUPTED = "Its delivery kept being interrupted. The worker's log has the cause."


def deliver(lease: Lease, turn: Turn, *, is_hopeless: bool) -> None:
    with lease.fenced():
        claimed = Reminder.objects.filter(turn=turn, status=Reminder.Status.DELIVERING)
        reminder = claimed.select_for_update().first()
        if reminder is None:  # It was cancelled while its turn waited.
            return _withdraw(turn)
        missed = schedule.catch_up(reminder, timezone.now())
        receipt = _judge(reminder, turn, missed, is_hopeless)
        verdict = receipt.response.value if receipt.response else {}
        if verdict["status"] == CallStatus.SUCCEEDED and not is_hopeless:
            outbox.remind(turn, lambda language: _words(reminder, missed, language))
            reminder.trouble = ""
            keeping.save(reminder)
            return schedule.follow_up(reminder)
        trouble = verdict["trouble"] or INTERRUPTED
        (schedule.retry if trouble in (PAUSED, INTERRUPTED) else schedule.give_up)(reminder, trouble)
        return _withdraw(turn)


def _judge(reminder: Reminder, turn: Turn, missed: int, is_hopeless: bool) -> Receipt:
    """Holds it to the rules of today, as the gate would a call. An earlier attempt's verdict stands."""
    conversation = reminder.conversation
    rules = in_force(conversation.agent)
    ruling = tool_ruling(rules.policy, permissions.use_of(TOOL, conversation))
    status, trouble = CallStatus.SUCCEEDED, ""
    if ruling.mode is Mode.DENY:
        status, trouble = CallStatus.DENIED, f"Policy no longer allows it. {ruling.reason}"
    elif conversation.agent.paused:
        status, trouble = CallStatus.DENIED, PAUSED
    elif is_hopeless:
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
    due = wording.local(reminder.due_at, reminder.zone, Language.ENGLISH)
    sentences = [f"Reminder {reminder.pk} came due on {due}."]
    sentences += [Notice.REMINDER_MISSED.say(Language.ENGLISH, missed)] * bool(missed)
    sentences += [f"It was held back. {trouble}"] * bool(trouble)
    said: ledger.Said = {"status": status.value, "summary": " ".join(sentences), "trouble": trouble}
    return ledger.append(conversation.chain_id, f"{turn.uid} due", statement, None, said)


def _words(reminder: Reminder, missed: int, language: Language) -> str:
    lines = [Notice.REMINDER.say(language, reminder.text)]
    if missed or timezone.now() - reminder.due_at > LATE:
        lines.append(
            Notice.REMINDER_LATE.say(language, wording.local(reminder.due_at, reminder.zone, language))
        )
    if missed:
        lines.append(Notice.REMINDER_MISSED.say(language, missed))
    return "\n".join(lines)


def _withdraw(turn: Turn) -> None:
    """Nothing was said, so no channel and no history should show a turn."""
    Turn.objects.filter(pk=turn.pk).delete()
    conversation = turn.conversation
    live.publish(conversation.agent.shop_id, conversation.topic, "conversations", "overview")
