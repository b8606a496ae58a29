"""Sends each event to each of its destinations, at least once.

A send is claimed for a while, and marked only when its receiver has answered, so another process repeats it
after a crash. A destination is served by one thread at a time, which is not one of those that run turns. So a
slow receiver delays only its own sends.
"""

import logging
from datetime import timedelta
from threading import Thread

from django.db import connection, transaction
from django.db.models import F, Min, QuerySet
from django.utils import timezone

from console import live
from console.alerts.models import Event, Send, SendState
from console.alerts.way import SendFailed, Way
from console.errors import Refusal
from console.prepared import execute
from console.text import N_

CLAIM = timedelta(minutes=2)
EVENTS_PER_SWEEP = 500
THREADS_PER_SWEEP = 20

WAYS: dict[str, Way] = {}

log = logging.getLogger(__name__)


def sweep() -> list[Thread]:
    """Route new events, and start a thread for each destination that has something due."""
    route()
    threads = [Thread(target=_serve_on_thread, args=each, daemon=True) for each in due_destinations()]
    for thread in threads:
        thread.start()
    return threads


@transaction.atomic
def route() -> None:
    """Make a send for each destination of each new event."""
    new = Event.objects.select_for_update(skip_locked=True).filter(is_routed=False).order_by("pk")
    if not (events := list(new[:EVENTS_PER_SWEEP])):
        return
    sends = [
        Send(event=event, way=way.name, destination=destination)
        for event in events
        for way in WAYS.values()
        for destination in way.destinations(event)
    ]
    Send.objects.bulk_create(sends, ignore_conflicts=True)
    Event.objects.filter(pk__in=[event.pk for event in events]).update(is_routed=True)


def due_destinations() -> list[tuple[Way, int]]:
    """Return the destinations that have a send due and none under way, longest waiting first."""
    busy = set(_claimed().values_list("way", "destination"))
    due = _due().filter(way__in=WAYS).values("way", "destination").annotate(since=Min("due_at"))
    free = [each for each in due.order_by("since").values_list("way", "destination") if each not in busy]
    return [(WAYS[way], pk) for way, pk in free if WAYS[way].is_ready(pk)][:THREADS_PER_SWEEP]


def serve(way: Way, destination: int) -> None:
    """Send what is due for a destination, until one attempt fails."""
    while sends := _claim(way, destination):
        failure = _attempt(way, destination, sends)
        _finish(way, sends, failure)
        if failure:
            return


def _serve_on_thread(way: Way, destination: int) -> None:
    try:
        serve(way, destination)
    except Exception:
        log.exception("Sends by %s to destination %s were interrupted", way.name, destination)
    finally:
        connection.close()


def _due() -> QuerySet[Send]:
    return Send.objects.filter(state=SendState.WAITING, due_at__lte=timezone.now())


def _claimed() -> QuerySet[Send]:
    return Send.objects.filter(state=SendState.WAITING, claimed_until__gt=timezone.now())


@transaction.atomic
def _claim(way: Way, destination: int) -> list[Send]:
    execute("SELECT pg_advisory_xact_lock(hashtext(%s))", f"alerts {way.name} {destination}")
    if _claimed().filter(way=way.name, destination=destination).exists() or not way.is_ready(destination):
        return []
    due, now = _due().filter(way=way.name, destination=destination), timezone.now()
    ids = list(due.order_by("pk").values_list("pk", flat=True)[: way.batch])
    due.filter(pk__in=ids).update(claimed_until=now + CLAIM, tried_at=now, attempts=F("attempts") + 1)
    return list(Send.objects.filter(pk__in=ids, tried_at=now).select_related("event__shop").order_by("pk"))


def _attempt(way: Way, destination: int, sends: list[Send]) -> SendFailed | None:
    try:
        way.send(destination, sends)
    except SendFailed as failure:
        return failure
    except Refusal as refusal:
        return SendFailed(str(refusal))
    except Exception:  # It counts as an attempt, or it would be repeated for ever.
        log.exception("A send by %s to destination %s failed", way.name, destination)
        return SendFailed(N_("Keepword failed while sending. The worker's log has the cause."))
    return None


def _finish(way: Way, sends: list[Send], failure: SendFailed | None) -> None:
    for send in sends:
        ours = Send.objects.filter(pk=send.pk, claimed_until=send.claimed_until)
        if not failure:
            ours.update(claimed_until=None, error="", state=SendState.SENT)
        elif failure.is_final or send.attempts > len(way.retry_after):
            ours.update(claimed_until=None, error=str(failure), state=SendState.FAILED)
        else:
            wait = max(way.retry_after[send.attempts - 1], failure.wait)
            ours.update(claimed_until=None, error=str(failure), due_at=timezone.now() + wait)
        if send.event.shop_id:
            live.publish(send.event.shop_id, "sends")
