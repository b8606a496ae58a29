"""What the ways that reach a person share: who gets what, in which language, and how often."""

from abc import abstractmethod
from datetime import timedelta

from django.conf import settings
from django.db.models import F
from django.utils import timezone, translation
from django_stubs_ext import StrOrPromise

from console.alerts import recipients
from console.alerts.events import is_settled
from console.alerts.models import Destination, Event, Send
from console.alerts.way import SendFailed, Way
from console.alerts.wording import Alert, alert_of
from console.errors import Refusal
from console.text import N_

BURST, BURST_WINDOW = 5, timedelta(hours=1)


class PersonalWay(Way):
    label: StrOrPromise
    retry_after = tuple(timedelta(seconds=each) for each in (10, 60, 300, 1800, 7200))
    batch = 500
    gap = timedelta(minutes=1)  # Between messages after a burst. What happens meanwhile goes in one.

    @abstractmethod
    def transmit(self, destination: Destination, alert: Alert) -> None:
        """Hand an alert to the service, or raise `SendFailed`."""

    def destinations(self, event: Event) -> list[int]:
        return [each.pk for each in recipients.destinations_for(event, self.name)]

    def is_ready(self, destination: int) -> bool:
        now = timezone.now()
        recent = Send.objects.filter(way=self.name, destination=destination, tried_at__gt=now - BURST_WINDOW)
        times = list(recent.order_by("-tried_at").values_list("tried_at", flat=True).distinct()[:BURST])
        return len(times) < BURST or times[0] <= now - self.gap  # type: ignore[operator]

    def send(self, destination: int, sends: list[Send]) -> None:
        """Send as one alert the events that are still wanted and not settled, and forget the others."""
        found = Destination.objects.select_related("user").filter(pk=destination).first()
        kept = {
            each.pk: each.event
            for each in sends
            if found and recipients.wants(found, each.event) and not is_settled(each.event)
        }
        Send.objects.filter(pk__in=[each.pk for each in sends if each.pk not in kept]).delete()
        if found and kept:
            with translation.override(found.user.language or found.language or settings.LANGUAGE_CODE):
                self.deliver(found, alert_of([*kept.values()]))

    def deliver(self, destination: Destination, alert: Alert) -> None:
        """Transmit an alert, and keep count of the destination's failures for its owner to see."""
        row = Destination.objects.filter(pk=destination.pk)
        try:
            self.transmit(destination, alert)
        except Refusal as failure:
            is_final = isinstance(failure, SendFailed) and failure.is_final
            row.update(
                failures=F("failures") + (Destination.FAILURES_SHOWN if is_final else 1), error=str(failure)
            )
            raise
        row.update(failures=0, error="")


def http_failure(host: str, status: int, wait: timedelta) -> SendFailed:
    """Return the failure for an HTTP status. Only a busy or broken service is tried again."""
    return SendFailed(
        N_(f"{host} answered with status {status}."), is_final=status < 500 and status != 429, wait=wait
    )
