"""What each of a shop's agents has been doing, in a fixed number of queries."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from django.db.models import Count, Max, Min, Q, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from agents.models import Agent, Step, Turn
from console.models import Shop

DAYS = 14


@dataclass(frozen=True)
class Activity:
    agent: Agent
    daily_messages: list[int]
    tokens: int
    last_reply: datetime | None
    oldest_waiting: datetime | None

    @property
    def messages(self) -> int:
        return sum(self.daily_messages)


def period_start(shop: Shop) -> datetime:
    first_day = timezone.localdate(timezone=shop.zone) - timedelta(days=DAYS - 1)
    return datetime.combine(first_day, time.min, shop.zone)


def activity_of(shop: Shop) -> list[Activity]:
    start = period_start(shop)
    turns = Turn.objects.filter(conversation__agent__shop=shop)
    recent = turns.filter(received_at__gte=start)
    by_day = recent.filter(is_decision=False).values_list(
        "conversation__agent", TruncDate("received_at", tzinfo=shop.zone)
    )
    messages = Counter({(agent, day): count for agent, day, count in by_day.annotate(Count("pk"))})
    steps = Step.objects.filter(turn__in=recent).values_list("turn__conversation__agent")
    tokens = Counter(dict(steps.annotate(tokens=Sum("input_tokens") + Sum("output_tokens"))))
    days = [start.date() + timedelta(days=offset) for offset in range(DAYS)]
    agents = shop.agents.annotate(
        last_reply=Max("conversations__turns__answered_at"),
        oldest_waiting=Min(
            "conversations__turns__received_at", filter=Q(conversations__turns__answered_at=None)
        ),
    ).order_by("name", "slug")
    return [
        Activity(
            agent,
            [messages[agent.pk, day] for day in days],
            tokens[agent.pk],
            agent.last_reply,
            agent.oldest_waiting,
        )
        for agent in agents
    ]
