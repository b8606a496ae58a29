"""Counts each agent's recent messages and tokens for the Overview, in a fixed number of queries.

The Overview refreshes every second. Turns that were answered long ago no longer change, so each process
caches their totals for a few minutes, and counts only the later turns each time.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from django.db.models import Count, Exists, F, Max, Min, OuterRef, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from agents.channels.links import LinkSummary, summarize
from agents.models import Agent, Channel, Conversation, Link, Step, Turn
from agents.models.conversations import is_chat
from agents.models.turns import turns_with_reply
from console.models import Shop

DAYS = 14
CACHE_AFTER = timedelta(minutes=10)  # Far longer than a new turn can stay uncommitted.


@dataclass(frozen=True)
class Activity:
    agent: Agent
    channels: list[Channel]  # The channels that need no link, and on which it has had a conversation.
    links: list[LinkSummary]
    daily_messages: list[int]
    daily_tokens: list[int]
    last_reply: datetime | None
    oldest_waiting: datetime | None

    @property
    def messages(self) -> int:
        return sum(self.daily_messages)

    @property
    def tokens(self) -> int:
        return sum(self.daily_tokens)


@dataclass(frozen=True)
class _Totals:
    """Messages and tokens by agent id and day, and the time of the last reply by agent id."""

    messages: Counter[tuple[int, date]]
    tokens: Counter[tuple[int, date]]
    last_replies: dict[int, datetime]


def period_start(shop: Shop) -> datetime:
    first_day = timezone.localdate(timezone=shop.zone) - timedelta(days=DAYS - 1)
    return shop.start_of(first_day)


def activity_of(shop: Shop) -> list[Activity]:
    start, turns = period_start(shop), Turn.objects.filter(conversation__agent__shop=shop)
    waiting = dict(
        turns.filter(answered_at=None).values_list("conversation__agent").annotate(Min("received_at"))
    )
    cutoff = min([timezone.now() - CACHE_AFTER, *waiting.values()])
    cutoff -= (cutoff - start) % CACHE_AFTER
    earlier = _cached_count(shop.pk, cutoff, start, shop.zone)
    later = _count(turns.filter(received_at__gte=cutoff), start, shop.zone)
    messages, tokens = earlier.messages + later.messages, earlier.tokens + later.tokens
    days = [start.date() + timedelta(days=offset) for offset in range(DAYS)]
    unlinked = [each for each in Channel if not is_chat(each)]
    links = summarize(Link.objects.filter(agent__shop=shop))
    reached = {
        f"on_{each}": Exists(Conversation.objects.filter(agent=OuterRef("pk"), channel=each))
        for each in unlinked
    }
    return [
        Activity(
            agent,
            [each for each in unlinked if getattr(agent, f"on_{each}")],
            [each for each in links if each.link.agent_id == agent.pk],
            [messages[agent.pk, day] for day in days],
            [tokens[agent.pk, day] for day in days],
            max(filter(None, (each.last_replies.get(agent.pk) for each in (earlier, later))), default=None),
            waiting.get(agent.pk),
        )
        for agent in shop.agents.select_related("container").annotate(**reached)
    ]


@lru_cache(maxsize=256)
def _cached_count(shop_id: int, before: datetime, start: datetime, zone: ZoneInfo) -> _Totals:
    return _count(Turn.objects.filter(conversation__agent__shop=shop_id, received_at__lt=before), start, zone)


def _count(turns: QuerySet[Turn], start: datetime, zone: ZoneInfo) -> _Totals:
    recent = turns.filter(received_at__gte=start)
    messages = recent.filter(kind=Turn.Kind.MESSAGE).values_list(
        "conversation__agent", TruncDate("received_at", tzinfo=zone)
    )
    steps = Step.objects.filter(turn__in=recent).values_list(
        "turn__conversation__agent", TruncDate("turn__received_at", tzinfo=zone)
    )
    tokens = steps.annotate(tokens=Sum(F("input_tokens") + F("output_tokens")))
    replies = turns_with_reply(turns).values_list("conversation__agent")
    return _Totals(
        Counter({(agent, day): count for agent, day, count in messages.annotate(Count("pk"))}),
        Counter({(agent, day): count for agent, day, count in tokens}),
        dict(replies.annotate(Max("answered_at"))),
    )
