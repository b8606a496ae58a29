"""Rate limits. Attempts are counted in PostgreSQL, so that a limit holds across processes and restarts."""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from console.errors import Refusal
from console.models import Attempt
from console.prepared import execute
from console.secrets import digest

WINDOW = timedelta(minutes=15)


@dataclass(frozen=True)
class Limit:
    """How many attempts under one name are allowed within `WINDOW`."""

    name: str
    attempts: int

    @property
    def bucket(self) -> str:
        return digest(self.name)  # Names hold what people typed, which may be a password.


@transaction.atomic
def spend(*limits: Limit) -> list[Attempt]:
    """Count an attempt against each limit, or raise `Refusal` if one is used up.

    Call it before the attempt, so that parallel guesses cannot slip past the limit.
    """
    now = timezone.now()
    execute("SELECT pg_advisory_xact_lock(hashtext('throttle'))")
    Attempt.objects.filter(at__lt=now - WINDOW).delete()
    for limit in limits:
        made = list(Attempt.objects.filter(bucket=limit.bucket).order_by("at").values_list("at", flat=True))
        if len(made) >= limit.attempts:
            minutes = math.ceil((made[0] + WINDOW - now) / timedelta(minutes=1))
            raise Refusal(f"Too many attempts. Try again in {minutes} minute{'s' * (minutes != 1)}.")
    return Attempt.objects.bulk_create(Attempt(bucket=limit.bucket) for limit in limits)


def refund(attempts: list[Attempt]) -> None:
    """Take back attempts that `spend` counted."""
    Attempt.objects.filter(pk__in=[attempt.pk for attempt in attempts]).delete()


def forget(limit: Limit) -> None:
    Attempt.objects.filter(bucket=limit.bucket).delete()
