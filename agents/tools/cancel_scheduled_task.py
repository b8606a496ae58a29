"""Cancels one of the user's own reminders."""

from agents.base.messages import Message, phrase
from agents.base.notices import Notice
from agents.base.proposals import Proposal
from agents.base.results import Result
from agents.models import Reminder
from agents.tools.base import Context, Tool
from agents.tools.reminders import storage, wording
from agents.tools.reminders.arguments import Cancellation
from console.text import N_


class CancelScheduledTask(Tool[Cancellation]):
    name = "cancel_scheduled_task"
    label = "Cancel reminders"
    description = "Cancel a reminder by its id, or else the latest one set in this conversation."
    arguments = Cancellation
    changes = True
    for_customers = True
    is_business = True

    def propose(self, context: Context, arguments: Cancellation) -> Proposal:
        reminder = storage.find_cancellable(context.conversation, arguments.task_id)
        return Proposal(
            title=phrase("Cancel a reminder"), detail=f"“{reminder.text}”", subjects=(reminder.subject,)
        )

    def run(self, context: Context, arguments: Cancellation) -> Result:
        """Cancel the reminder that was proposed, since the latest may have been delivered meanwhile."""
        assert context.proposal
        number = int(context.proposal.subjects[0].partition(":")[2])
        with context.fenced():
            reminder = storage.cancel(storage.find_cancellable(context.conversation, number), context.call_id)
        return _cancelled(reminder)

    def read_back(self, context: Context, arguments: Cancellation) -> Result | None:
        reminder = storage.visible_in(context.conversation).filter(cancelled_by=context.call_id).first()
        return _cancelled(reminder) if reminder else None

    def confirmation(self, result: Result) -> Message:
        return Notice.REMINDER_CANCELLED.message(text=str(result.data["reminderText"]))


def _cancelled(reminder: Reminder) -> Result:
    return Result.succeeded(
        N_(f"Cancelled reminder {reminder.pk}."),
        data=wording.for_model(reminder),
        subjects=(reminder.subject,),
    )


TOOL = CancelScheduledTask()
