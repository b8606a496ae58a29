"""Holds an agent to its daily cap on tokens."""

from django.db.models import F, Sum
from django.urls import reverse

from agents.models import Agent, Step
from console import problems


def is_spent(agent: Agent) -> bool:
    """Asked before each request to the model, so turns that run at once can pass the cap by one each."""
    if agent.daily_tokens is None:
        return False
    shop = agent.shop
    today = Step.objects.filter(turn__conversation__agent=agent, turn__received_at__gte=shop.start_of())
    used = today.aggregate(used=Sum(F("input_tokens") + F("output_tokens"), default=0))["used"]
    if used < agent.daily_tokens:
        problems.resolve(shop, problem_key(agent))
        return False
    problems.report(
        shop,
        problem_key(agent),
        f"{agent.name} reached its daily cap of {agent.daily_tokens:,} tokens",
        "It gives a holding reply until the shop’s midnight, or until an operator raises the cap.",
        reverse("agent", args=[shop.slug, agent.slug]),
    )
    return True


def problem_key(agent: Agent) -> str:
    return f"agent-{agent.pk}-tokens"
