"""Creates, changes and pauses agents."""

from dataclasses import asdict, dataclass

from django.db import transaction

from agents import policies
from agents.models import Agent, Container
from agents.policy.presets import CUSTOMER_SERVICE, Preset
from agents.runtime import allowance
from console import live, problems
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.secrets import seal


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All that an operator edits, except the model's key."""

    name: str
    identity: str = ""
    soul: str = ""
    rules: str = ""
    provider: str = ""
    model_name: str = ""
    model_url: str = ""
    daily_tokens: int | None = None


@transaction.atomic
def create_agent(
    actor: Actor, shop: Shop, slug: str, profile: Profile, key: str = "", preset: Preset = CUSTOMER_SERVICE
) -> Agent:
    agent, created = shop.agents.get_or_create(slug=slug, defaults=asdict(profile))
    if not created:
        raise Refusal(f"This shop already has an agent named {slug}. Choose another short name.")
    _save(agent, key)
    Container.objects.create(agent=agent)
    policies.lock(shop)  # Before the first receipt locks the chain, as in any other publishing.
    announce(shop, actor, "agent.create", f"agent:{slug}", f"created the agent {slug}", **asdict(profile))
    policies.publish(
        actor, shop, agent, preset.rules, f"Started from the preset “{preset.label}”", based_on=0
    )
    return agent


@transaction.atomic
def update_agent(actor: Actor, agent: Agent, revision: int, profile: Profile, key: str = "") -> None:
    """`revision` is the one that the operator saw. Without a new `key`, one is kept only for its address."""
    agent = Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    if agent.revision != revision:
        raise Refusal(
            "Someone else changed this agent while you were editing. Open it in another tab to see how, "
            "or save again to replace their version with yours."
        )
    address = agent.model_address
    after = {name: value for name, value in asdict(profile).items() if getattr(agent, name) != value}
    before = {name: getattr(agent, name) for name in after}
    if not (after or key):
        return
    for name, value in after.items():
        setattr(agent, name, value)
    if agent.model_address != address:
        agent.model_key = b""
    if "daily_tokens" in after:
        problems.resolve(agent.shop, allowance.problem_key(agent))
    agent.revision += 1
    _save(agent, key)
    summary = f"changed the agent {agent.slug}: {', '.join([*after, *['model_key'] * bool(key)])}"
    announce(agent.shop, actor, "agent.update", f"agent:{agent.slug}", summary, before=before, after=after)


@transaction.atomic
def set_paused(actor: Actor, agent: Agent, paused: bool) -> None:
    if Agent.objects.filter(pk=agent.pk, paused=not paused).update(paused=paused):
        verb = "pause" if paused else "resume"
        announce(agent.shop, actor, f"agent.{verb}", f"agent:{agent.slug}", f"{verb}d the agent {agent.slug}")
        live.publish(agent.shop_id, "overview")


@transaction.atomic
def set_guard(actor: Actor, agent: Agent, mode: Agent.Guard) -> None:
    if Agent.objects.filter(pk=agent.pk).exclude(guard=mode).update(guard=mode):
        summary = f"set the guard of the agent {agent.slug} to {mode.value}"
        announce(agent.shop, actor, "agent.guard", f"agent:{agent.slug}", summary)


def _save(agent: Agent, key: str) -> None:
    if key:
        agent.model_key = seal(key, bound_to=agent.model_address)
    agent.save()
    live.publish(agent.shop_id, "overview")
