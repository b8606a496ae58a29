"""Reads each agent's channels, last reply and longest wait for the Overview, in a fixed number of queries."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, Max, Min, OuterRef, Subquery
from django.utils import timezone

from agents.channels.links import LinkSummary, summarize
from agents.models import Agent, Channel, Conversation, CountedConversation, Link, Turn
from agents.models.conversations import is_chat
from agents.models.turns import turns_with_reply
from agents.reports.counting import RECENT
from console.models import Shop


@dataclass(frozen=True)
class AgentState:
    agent: Agent
    channels: list[Channel]  # The channels that need no link, and on which it has had a conversation.
    links: list[LinkSummary]
    last_reply: datetime | None
    oldest_waiting: datetime | None


def states_of(shop: Shop) -> list[AgentState]:
    turns = Turn.objects.filter(conversation__agent__shop=shop)
    waiting = dict(
        turns.filter(answered_at=None).values_list("conversation__agent").annotate(Min("received_at"))
    )
    recent = turns_with_reply(turns.filter(received_at__gte=timezone.now() - RECENT))
    replied = dict(recent.values_list("conversation__agent").annotate(Max("answered_at")))
    counted = CountedConversation.objects.filter(agent=OuterRef("pk"), replied_at__isnull=False)
    unlinked = [each for each in Channel if not is_chat(each)]
    links = summarize(Link.objects.filter(agent__shop=shop))
    reached = {
        f"on_{each}": Exists(Conversation.objects.filter(agent=OuterRef("pk"), channel=each))
        for each in unlinked
    }
    agents = shop.agents.select_related("container").annotate(
        replied_at=Subquery(counted.order_by("-replied_at").values("replied_at")[:1]), **reached
    )
    return [
        AgentState(
            agent,
            [each for each in unlinked if getattr(agent, f"on_{each}")],
            [each for each in links if each.link.agent_id == agent.pk],
            max(filter(None, (agent.replied_at, replied.get(agent.pk))), default=None),
            waiting.get(agent.pk),
        )
        for agent in agents
    ]
