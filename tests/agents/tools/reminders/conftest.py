from datetime import datetime, timedelta

import pytest

from agents.models import Reminder
from agents.runtime import lease, reminders
from agents.runtime.turn import answer_waiting
from tests.servers.models import Say, call


class Clock:
    """Replaces `timezone.now`. It advances a little at each reading, so that events keep their order."""

    def __init__(self):
        self.set("2026-06-01T02:00Z")  # A Monday, at 09:00 in the shop.

    def set(self, moment):
        self.moment = datetime.fromisoformat(moment)

    def skip(self, **length):
        self.moment += timedelta(**length)

    def __call__(self):
        self.skip(microseconds=1)
        return self.moment


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", clock := Clock())
    return clock


@pytest.fixture
def use(model, say):
    """Has the model make one call, and returns the turn."""

    def use(tool, who=None, words="Hello", **arguments):
        model.script = [call(f"{tool}_scheduled_task{'s' * (tool == 'list')}", **arguments), Say("Right.")]
        return say(words, **who or {})

    return use


@pytest.fixture
def remind(use, clock):
    def remind(text="Water the plants", who=None, words="Hello", **when):
        [result] = use("create", who, words, reminderText=text, **when or {"runAt": "in 1 hour"}).results
        return Reminder.objects.get(pk=result.data["taskId"])

    return remind


@pytest.fixture
def tick():
    """Runs one tick of the scheduler, and then the turns that it queued."""

    def tick():
        reminders.tick()
        for conversation_id in lease.unattended_conversations():
            answer_waiting(conversation_id)

    return tick
