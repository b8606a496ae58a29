"""Records events, raises again those that wait too long, and prunes old ones."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from console.alerts.models import Event, Kind
from console.models import Problem, Shop

KEPT_FOR = timedelta(days=30)
REPEAT_AFTER = (timedelta(minutes=10), timedelta(minutes=50), timedelta(hours=3))  # Each from the one before.

# For the kinds that wait for a person: whether an event still does. Higher layers register these.
WAIT_CHECKS: dict[str, Callable[[Event], bool]] = {}


def record(shop: Shop | None, kind: Kind, key: str, link: str, /, **ids: int | str | None) -> None:
    """Record an event in the caller's transaction, unless one of this kind has the same key.

    `link` is a path in the console. Neither it nor `key` nor `ids` may hold anything personal.
    """
    event = Event(shop=shop, kind=kind, key=key, link=link, data=ids, repeat_at=_repeat_time(kind, 0))
    Event.objects.bulk_create([event], ignore_conflicts=True)


def record_problem(problem: Problem) -> None:
    """Record a new problem's event, which leaves out its words: they may quote a customer."""
    link = reverse("overview", args=[problem.shop.slug]) if problem.shop else reverse("home")
    record(problem.shop, Kind.PROBLEM, str(problem.pk), link, problem=problem.pk)


def is_settled(event: Event) -> bool:
    """Whether the event waited for a person, and no longer does."""
    return event.kind in WAIT_CHECKS and not WAIT_CHECKS[event.kind](event)


@transaction.atomic
def repeat_overdue() -> None:
    """Raise again, as a new event, each one whose time has come and that is not settled."""
    for event in Event.objects.select_for_update(skip_locked=True).filter(repeat_at__lte=timezone.now()):
        Event.objects.filter(pk=event.pk).update(repeat_at=None)
        if not is_settled(event):
            same = {name: getattr(event, name) for name in ("shop_id", "kind", "key", "link", "data")}
            repeat = event.repeat + 1
            again = Event(**same, repeat=repeat, repeat_at=_repeat_time(event.kind, repeat))
            Event.objects.bulk_create([again], ignore_conflicts=True)


def prune() -> None:
    """Delete old events, with their sends."""
    Event.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


def _repeat_time(kind: str, repeat: int) -> datetime | None:
    repeats = kind in WAIT_CHECKS and repeat < len(REPEAT_AFTER)
    return timezone.now() + REPEAT_AFTER[repeat] if repeats else None
