"""Describes a reminder to the model, and to a person."""

from datetime import datetime

from pydantic import JsonValue

from agents.base.messages import Message, Moment
from agents.base.notices import Notice
from agents.models import Reminder
from agents.tools.reminders import times


def for_model(reminder: Reminder) -> dict[str, JsonValue]:
    due = reminder.due_at.astimezone(reminder.zone).isoformat(timespec="seconds")
    data: dict[str, JsonValue] = {
        "taskId": reminder.pk,
        "taskStatus": str(reminder.status),  # "status" is the call's own.
        "kind": "recurring" if reminder.cron else "once",
        "reminderText": reminder.text,
        "cronExpr": reminder.cron,
        "timezone": reminder.time_zone,
        "nextRunAt" if reminder.is_open else "dueAt": due,
        "missed": reminder.missed,
    }
    return {name: value for name, value in data.items() if value}


def was_set(data: dict[str, JsonValue]) -> Message:
    """Confirm a new reminder, from the `data` that `for_model` made."""
    at = datetime.fromisoformat(str(data.get("nextRunAt") or data["dueAt"]))
    time = Moment(at=at, zone=str(data["timezone"]))
    if "cronExpr" not in data:
        return Notice.REMINDER_SET.message(time=time)
    words = times.in_words(str(data["cronExpr"]))
    return Notice.RECURRING_SET.message(time=time, schedule_in_english=words[0].lower() + words[1:])
