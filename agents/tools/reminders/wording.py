"""Describes a reminder to the model, and to a person in English and Vietnamese."""

from datetime import datetime
from zoneinfo import ZoneInfo

from pydantic import JsonValue

from agents.base.language import Language
from agents.base.notices import Notice
from agents.base.proposals import Wording
from agents.models import Reminder
from agents.tools.reminders import times

WEEKDAYS = ("thứ Hai", "thứ Ba", "thứ Tư", "thứ Năm", "thứ Sáu", "thứ Bảy", "Chủ nhật")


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


def local(at: datetime, zone: ZoneInfo, language: Language) -> str:
    if language == Language.ENGLISH:
        return times.local(at, zone)
    there = at.astimezone(zone)
    return f"{there:%H:%M} {WEEKDAYS[there.weekday()]}, {there:%d/%m/%Y} ({zone.key})"


def was_set(data: dict[str, JsonValue], language: Language) -> str:
    """Confirm a new reminder, from the `data` that `for_model` made."""
    at = datetime.fromisoformat(str(data.get("nextRunAt") or data["dueAt"]))
    when = local(at, ZoneInfo(str(data["timezone"])), language)
    if "cronExpr" not in data:
        return Notice.REMINDER_SET.say(language, when)
    if language == Language.ENGLISH:
        words = times.in_words(str(data["cronExpr"]))
        when += f". It repeats {words[0].lower()}{words[1:]}"
    return Notice.RECURRING_SET.say(language, when)


def proposed(english: str, vietnamese: str, detail: str) -> dict[Language, Wording]:
    titles = {Language.ENGLISH: english, Language.VIETNAMESE: vietnamese}
    return {language: Wording(title=title, detail=detail) for language, title in titles.items()}
