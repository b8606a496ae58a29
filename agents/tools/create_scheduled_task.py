"""Sets a reminder, for one time or on a schedule."""

from django.utils import timezone

from agents.base.messages import Message, phrase
from agents.base.proposals import Proposal
from agents.base.results import Result
from agents.base.voice import IN_ENGLISH
from agents.models import Reminder
from agents.tools.base import Context, Tool
from agents.tools.reminders import storage, wording
from agents.tools.reminders.arguments import NewReminder


class CreateScheduledTask(Tool[NewReminder]):
    name = "create_scheduled_task"
    label = "Set reminders"
    description = (
        "Set a reminder when the user asks to be reminded, once or on a schedule. "
        "Its text is sent to this conversation when it is due; it runs nothing."
    )
    arguments = NewReminder
    changes = True
    for_customers = True
    is_business = True

    def propose(self, context: Context, arguments: NewReminder) -> Proposal:
        """Show the time as it was asked for, since "in 2 hours" must stay what was agreed to."""
        schedule = arguments.schedule(context.shop.zone, timezone.now())
        storage.require_room(context.conversation)
        when = schedule.cron or arguments.run_at or arguments.cron_expr
        detail = f"“{arguments.reminder_text}”, {when} ({schedule.zone.key})"
        return Proposal(title=phrase("Set a reminder"), detail=detail)

    def run(self, context: Context, arguments: NewReminder) -> Result:
        schedule = arguments.schedule(context.shop.zone, timezone.now())
        with context.fenced():
            reminder = storage.add(context.conversation, context.call_id, arguments.reminder_text, schedule)
        return _created_result(reminder)

    def read_back(self, context: Context, arguments: NewReminder) -> Result | None:
        reminder = Reminder.objects.filter(call__uid=context.call_id).first()
        return _created_result(reminder) if reminder else None

    def confirmation(self, result: Result) -> Message:
        return wording.was_set(result.data)


def _created_result(reminder: Reminder) -> Result:
    data = wording.for_model(reminder)
    summary = IN_ENGLISH.say(wording.was_set(data))
    return Result.succeeded(summary, data=data, subjects=(reminder.subject,))


TOOL = CreateScheduledTask()
