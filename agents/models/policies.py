"""The published versions of a shop's rules and of each agent's, and the functions that read and add them."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.db import models, transaction
from django.db.models import Q, QuerySet

from agents.models import comparisons
from agents.models.agents import Agent
from agents.models.versions import MAX_REASON, Version
from agents.policy.rules import Policy, Rules
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.prepared import Prepared
from console.text import N_


class PolicyVersion(Version):
    """One version of the rules."""

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="policy_versions")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="policy_versions")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["shop", "agent", "number"], name="one_policy_per_number", nulls_distinct=False
            )
        ]

    @cached_property
    def rules(self) -> Rules:
        return Rules.model_validate(self.document)

    @property
    def layer(self) -> str:
        """Whose rules these are, as receipts name it."""
        return f"policy:agent:{self.agent.slug}" if self.agent else "policy:shop"


class VersionConflict(Refusal):
    """Someone else published a version first."""


@dataclass(frozen=True)
class InForce:
    """The shop's and the agent's current rules together."""

    policy: Policy
    versions: str
    """Such as "shop 2, agent 5", for receipts."""


def current(shop: Shop, agent: Agent | None = None) -> PolicyVersion:
    """Return the latest version of an agent's rules, or the shop's. Until there is one, it is an empty 0."""
    latest = shop.policy_versions.filter(agent=agent).order_by("-number").first()
    return latest or PolicyVersion(shop=shop, agent=agent, number=0)


def in_force(agent: Agent) -> InForce:
    latest = {each.agent_id: each for each in _binding(agent.shop_id, agent.pk)}
    shops, own = (latest.get(owner, PolicyVersion(number=0)) for owner in (None, agent.pk))
    return InForce(Policy(shops.rules, own.rules), f"shop {shops.number}, agent {own.number}")


def all_in_force(shop: Shop) -> dict[Agent, Policy]:
    latest, blank = latest_versions(shop), PolicyVersion(number=0)
    shops = latest.get(None, blank).rules
    return {agent: Policy(shops, latest.get(agent.pk, blank).rules) for agent in shop.agents.all()}


def latest_versions(shop: Shop) -> dict[int | None, PolicyVersion]:
    """Map agent ids to their latest versions, with the shop's own under None. Unpublished ones are absent."""
    return {each.agent_id: each for each in _latest(shop.policy_versions.all())}


def lock(shop: Shop) -> None:
    """Take the lock that is held while any of the shop's rules are published."""
    Shop.objects.select_for_update(no_key=True).get(pk=shop.pk)


def candidate_of(actor: Actor, base: PolicyVersion, rules: Rules) -> comparisons.Candidate:
    """Describe a draft of the version after `base`. Each operator has drafts of their own."""
    document = rules.model_dump(mode="json", exclude_defaults=True)
    changes = {"policy": document, "for_shop": base.agent is None}
    fingerprint = comparisons.fingerprint_of(base.layer, base.number, document)
    return comparisons.Candidate(base.shop, base.agent, changes, fingerprint, f"{base.layer} {actor.id}")


@transaction.atomic
def publish(
    actor: Actor,
    shop: Shop,
    agent: Agent | None,
    rules: Rules,
    reason: str,
    *,
    based_on: int,
    override: str | None = None,
) -> PolicyVersion:
    """Publish rules, unless they are unchanged.

    `based_on` is the number of the version that the actor saw. `override` says why, if a scenario newly fails
    with them. It is None for a rollback or an import, which nothing holds up: there `reason` stands for it.
    """
    lock(shop)
    before = current(shop, agent)
    if before.number != based_on:
        raise VersionConflict(
            N_(
                f"{before.author} published version {before.number} while you were editing "
                f"(“{before.reason}”). Nothing of yours is published yet: look at their change first."
            )
        )
    if before.number and rules == before.rules:
        return before
    candidate = candidate_of(actor, before, rules)
    if override is None:
        candidate, override = replace(candidate, series=""), reason
    document, subject = candidate.changes["policy"], f"{before.layer}:{based_on + 1}"
    overridden = comparisons.settle(actor, candidate, override, subject)
    version = shop.policy_versions.create(
        agent=agent,
        number=based_on + 1,
        document=document,
        author=actor.label,
        reason=reason[:MAX_REASON],
        **overridden,
    )
    whose = N_(f"the agent {agent.slug}") if agent else N_("the shop")
    announce(
        shop,
        actor,
        "policy.publish",
        subject,
        N_(f"published version {version.number} of the policy of {whose}: {version.reason}"),
        before=before.document,
        after=document,
        **overridden,
    )
    live.publish(shop.pk, "policy")
    return version


def roll_back(actor: Actor, version: PolicyVersion, *, based_on: int) -> PolicyVersion:
    reason = N_(f"Rolled back to version {version.number}")
    return publish(actor, version.shop, version.agent, version.rules, reason, based_on=based_on)


@Prepared
def _binding(shop_id: int, agent_id: int) -> QuerySet[PolicyVersion]:
    return _latest(PolicyVersion.objects.filter(Q(agent=agent_id) | Q(agent=None), shop=shop_id))


def _latest(versions: QuerySet[PolicyVersion]) -> QuerySet[PolicyVersion]:
    return versions.order_by("agent_id", "-number").distinct("agent_id")
