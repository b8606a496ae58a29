"""Sets the ceilings on what models may cost, reads spending against them, and alerts people near them."""

from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from agents.models import Agent, Conversation, Principal, Spend
from agents.models.budgets import CUSTOMER_DOLLARS, Scope
from console import problems
from console.changes import Actor, announce
from console.models import Shop
from console.text import N_

Alert = Spend.Alert

NEAR = Decimal("0.8")


@dataclass(frozen=True)
class Payer:
    """Whom a request to a model is counted for."""

    shop: Shop
    agent: Agent | None = None
    conversation: Conversation | None = None


@dataclass(frozen=True)
class Standing:
    """What a scope has spent in its current period, beside its ceiling."""

    scope: Scope
    ceiling: Decimal | None
    spent: Decimal = Decimal(0)
    unpriced_tokens: int = 0
    held: Decimal = Decimal(0)
    alert: int = Alert.NONE
    spend_id: int = 0

    @property
    def is_near(self) -> bool:
        return self.ceiling is not None and self.spent >= self.ceiling * NEAR

    @property
    def is_reached(self) -> bool:
        return self.ceiling is not None and (self.spent >= self.ceiling or self.alert == Alert.REACHED)


def standings(shop: Shop) -> dict[tuple[Scope, int], Standing]:
    """Return the standings by scope and agent's id, or 0. The customers' is of the one who spent most."""
    ceilings: dict[tuple[str, int], Decimal | None] = {(Scope.CUSTOMER, 0): CUSTOMER_DOLLARS}
    ceilings |= {(each.scope, each.subject): each.dollars for each in shop.ceilings.all()}
    keys = [(Scope.SHARED, 0), (Scope.SHOP, 0), (Scope.CUSTOMER, 0)]
    for agent_id, tokens in shop.agents.values_list("pk", "daily_tokens"):
        keys += [(Scope.AGENT, agent_id), (Scope.AGENT_TOKENS, agent_id)]
        ceilings[Scope.AGENT_TOKENS, agent_id] = None if tokens is None else Decimal(tokens)
    found = {key: Standing(key[0], ceilings.get(key)) for key in keys}
    for scope in Scope:
        current = shop.spends.filter(scope=scope, period=scope.period_of(shop)).order_by("-spent")
        for each in current[:1] if scope == Scope.CUSTOMER else current:
            key = (scope, 0 if scope == Scope.CUSTOMER else each.subject)
            found[key] = Standing(
                scope, ceilings.get(key), each.spent, each.unpriced_tokens, alert=each.alert
            )
    return found


@transaction.atomic
def set_ceiling(
    actor: Actor, shop: Shop, scope: Scope, dollars: Decimal | None, agent: Agent | None = None
) -> None:
    """Set a ceiling in US dollars, or remove it with None. It holds from the next request."""
    default = {"dollars": CUSTOMER_DOLLARS if scope == Scope.CUSTOMER else None}
    locking = shop.ceilings.select_for_update()
    ceiling, _ = locking.get_or_create(
        shop=shop, scope=scope, subject=agent.pk if agent else 0, defaults=default
    )
    if ceiling.dollars == dollars:
        return
    before, after = (None if each is None else f"{each:.2f}" for each in (ceiling.dollars, dollars))
    ceiling.dollars = dollars
    ceiling.save()
    reset_alerts(shop, scope, agent)
    subject, name = f"agent:{agent.slug}" if agent else f"shop:{shop.slug}", _name(scope, agent)
    summary = N_(f"changed a budget: {name}, ${after}" if after else f"removed a budget: {name}")
    announce(shop, actor, "budget.update", subject, summary, scope=scope.value, before=before, after=after)


def alert(payer: Payer, standing: Standing, level: Spend.Alert) -> None:
    """Report that a ceiling is near or reached, once for each ceiling and period."""
    if standing.alert >= level:
        return
    shop, scope, name = payer.shop, standing.scope, _name(standing.scope, payer.agent)
    amount = f"{standing.ceiling:,.0f}" if scope == Scope.AGENT_TOKENS else f"${standing.ceiling:,.2f}"
    if level == Alert.NEAR:
        title = N_(f"{name} ({amount}) is 80% used")
        effect = N_("Once it is used up, the model is not asked, and customers are offered a person.")
    else:
        title = N_(f"{name} ({amount}) is used up")
        effect = N_("Too little is left to ask the model, so customers are offered a person.")
    remedy = N_("An admin can raise it." if scope == Scope.SHARED else "An operator can raise it.")
    link = reverse("budgets", args=[shop.slug])
    if scope == Scope.CUSTOMER and payer.conversation:
        link = reverse("conversation", args=[shop.slug, payer.conversation.pk])
    with transaction.atomic():
        if Spend.objects.filter(pk=standing.spend_id, alert__lt=level).update(alert=level):
            problems.resolve(shop, _problem_key(standing.spend_id, Alert.NEAR))
            problems.report(shop, _problem_key(standing.spend_id, level), title, f"{effect} {remedy}", link)


def reset_alerts(shop: Shop, scope: Scope, agent: Agent | None = None) -> None:
    """Clear the problems of a ceiling that has changed, so that the new one gets its own."""
    spends = shop.spends.filter(scope=scope)
    _clear(spends.filter(subject=agent.pk) if agent else spends)


@transaction.atomic
def close_periods() -> None:
    """Clear the problems of the days and months that have ended."""
    for each in Spend.objects.filter(alert__gt=0).select_related("shop"):
        if each.period != Scope(each.scope).period_of(each.shop):
            _clear(Spend.objects.filter(pk=each.pk))


def forget(customer: Principal) -> None:
    theirs = Spend.objects.filter(shop=customer.shop_id, scope=Scope.CUSTOMER, subject=customer.pk)
    _clear(theirs)
    theirs.delete()


def _clear(spends: QuerySet[Spend]) -> None:
    for each in spends.filter(alert__gt=0).select_related("shop").select_for_update(of=["self"]):
        problems.resolve(each.shop, _problem_key(each.pk, each.alert))
        Spend.objects.filter(pk=each.pk).update(alert=Alert.NONE)


def _name(scope: Scope, agent: Agent | None) -> str:
    if agent and scope == Scope.AGENT:
        return N_(f"The monthly budget of the agent {agent.slug}")
    if agent and scope == Scope.AGENT_TOKENS:
        return N_(f"The daily cap on tokens of the agent {agent.slug}")
    if scope == Scope.SHARED:
        return N_("The shop’s monthly budget on the default model")
    return N_("A customer’s daily budget" if scope == Scope.CUSTOMER else "The shop’s monthly budget")


def _problem_key(spend_id: int, level: int) -> str:
    return f"budget-{spend_id}-{level}"
