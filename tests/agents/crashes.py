"""Kills a turn in this process, at a chosen moment."""

from datetime import timedelta
from itertools import count

import pytest
from django.utils import timezone

from agents.models import Conversation
from agents.runtime import lease
from agents.runtime.turn import answer_waiting


class Killed(BaseException):
    """Simulates the death of the process: no `except Exception` handler catches it."""


def kill(*_):
    raise Killed


def expire_leases():
    Conversation.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def dies_at_commit(turn, number):
    """Runs the turn and kills it in its `number`th transaction. Returns False if it finished first."""
    fenced, commits = lease.Lease.fenced, count(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lease.Lease, "fenced", lambda self: kill() if next(commits) == number else fenced(self))
        try:
            answer_waiting(turn.conversation_id)
        except Killed:
            return True
    return False
