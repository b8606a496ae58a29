"""Which days, agent and channel a report covers."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Agent
from agents.models.reports import ReportRow
from console.models import Shop

MAX_DAYS = 366


@dataclass(frozen=True)
class Scope:
    shop: Shop
    since: date
    until: date  # The last day, in the shop's time zone.
    agent: Agent | None = None
    channel: str = ""
    now: datetime = field(default_factory=timezone.now)  # Nothing later is counted.

    @property
    def days(self) -> list[date]:
        return [self.since + timedelta(offset) for offset in range((self.until - self.since).days + 1)]

    @property
    def before(self) -> "Scope":
        """As many days just before. While today is unfinished, they too end at this time of day."""
        length = timedelta(len(self.days))
        now = self.now.astimezone(self.shop.zone) - length
        return replace(self, since=self.since - length, until=self.until - length, now=now)

    def rows(self, model: type[ReportRow]) -> QuerySet[Any]:
        end = min(self.shop.start_of(self.until + timedelta(1)), self.now)
        rows = model._default_manager.filter(
            shop=self.shop, at__gte=self.shop.start_of(self.since), at__lt=end
        )
        if self.agent:
            rows = rows.filter(agent=self.agent)
        return rows.filter(channel=self.channel) if self.channel else rows

    def query(self, **changes: object) -> str:
        """Return the query string that asks for this scope, with some parameters changed or added."""
        own = {"since": self.since, "until": self.until, "channel": self.channel}
        parameters = own | {"agent": self.agent and self.agent.slug} | changes
        return urlencode({name: value for name, value in parameters.items() if value})
