"""Creates and pauses agents, and changes those of their settings that have no draft."""

from dataclasses import asdict, dataclass, field

from django.conf import settings
from django.db import transaction

from agents.llm import ceilings
from agents.llm.choice import model_label
from agents.models import Agent, Container, DefaultModel, FallbackModel, ModelChoice, ReaderModel, policies
from agents.models.budgets import Scope
from agents.models.versions import VERSIONED, ProfileDraft, document_of
from agents.policy.presets import CUSTOMER_SERVICE, Preset
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.secrets import seal
from console.text import N_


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

    def apply_to(self, row: Agent | ProfileDraft, key: str = "") -> None:
        """Copy the persona and model to a row, unsaved."""
        ModelInput(self.provider, self.model_name, self.model_url, key).apply_to(row)
        for name in VERSIONED:
            setattr(row, name, getattr(self, name))


@dataclass(frozen=True)
class ModelInput:
    """A model as it was typed into a form."""

    provider: str
    model_name: str = ""
    model_url: str = ""
    model_key: str = field(default="", repr=False)

    def apply_to(self, choice: ModelChoice) -> None:
        """Copy it to a row, unsaved. Without a new key, the row keeps its own only for the same address."""
        address = choice.model_address
        choice.provider, choice.model_name, choice.model_url = self.provider, self.model_name, self.model_url
        if self.model_key:
            choice.model_key = seal(self.model_key, bound_to=choice.model_address)
        elif choice.model_address != address:
            choice.model_key = b""


@transaction.atomic
def create_agent(
    actor: Actor, shop: Shop, slug: str, profile: Profile, key: str = "", preset: Preset = CUSTOMER_SERVICE
) -> Agent:
    agent, created = Agent.objects.get_or_create(shop=shop, slug=slug, defaults=asdict(profile))
    if agent.archived_at:
        raise Refusal(f"An archived agent is named {slug}. Restore it, or choose another short name.")
    if not created:
        raise Refusal(f"This shop already has an agent named {slug}. Choose another short name.")
    profile.apply_to(agent, key)
    agent.save()
    agent.versions.create(number=1, document=document_of(agent), author=actor.label, has_new_key=bool(key))
    live.publish(shop.pk, "overview")
    Container.objects.create(agent=agent)
    policies.lock(shop)  # Before the first receipt locks the chain, as in any other publishing.
    announce(shop, actor, "agent.create", f"agent:{slug}", N_(f"created the agent {slug}"), **asdict(profile))
    policies.publish(
        actor, shop, agent, preset.rules, N_(f"Started from the preset “{preset.label}”"), based_on=0
    )
    return agent


@transaction.atomic
def set_daily_tokens(actor: Actor, agent: Agent, cap: int | None) -> None:
    before, agent.daily_tokens = agent.daily_tokens, cap
    agent.save(update_fields=["daily_tokens"])
    ceilings.reset_alerts(agent.shop, Scope.AGENT_TOKENS, agent)
    summary = N_(f"changed the daily cap on tokens of the agent {agent.slug}")
    announce(
        agent.shop,
        actor,
        "agent.update",
        f"agent:{agent.slug}",
        summary,
        before={"daily_tokens": before},
        after={"daily_tokens": cap},
    )
    live.publish(agent.shop_id, "overview")


@transaction.atomic
def set_paused(actor: Actor, agent: Agent, paused: bool) -> None:
    if Agent.objects.filter(pk=agent.pk, paused=not paused).update(paused=paused):
        verb = "pause" if paused else "resume"
        summary = N_(f"paused the agent {agent.slug}" if paused else f"resumed the agent {agent.slug}")
        announce(agent.shop, actor, f"agent.{verb}", f"agent:{agent.slug}", summary)
        live.publish(agent.shop_id, "overview")


@transaction.atomic
def set_guard(actor: Actor, agent: Agent, mode: Agent.Guard) -> None:
    if Agent.objects.filter(pk=agent.pk).exclude(guard=mode).update(guard=mode):
        summary = N_(f"set the guard of the agent {agent.slug} to {mode.value}")
        announce(agent.shop, actor, "agent.guard", f"agent:{agent.slug}", summary)


@transaction.atomic
def set_fallback_model(actor: Actor, agent: Agent, given: ModelInput | None) -> None:
    label = _store_choice(FallbackModel.objects.get_or_create(agent=agent)[0], given)
    summary = N_(f"set the second model of the agent {agent.slug} to {label}")
    url = given.model_url if given else ""
    announce(agent.shop, actor, "agent.fallback", f"agent:{agent.slug}", summary, url=url)


@transaction.atomic
def set_reader_model(actor: Actor, agent: Agent, given: ModelInput | None) -> None:
    label = _store_choice(ReaderModel.objects.get_or_create(agent=agent)[0], given)
    summary = N_(f"set the reader of the agent {agent.slug} to {label}")
    url = given.model_url if given else ""
    announce(agent.shop, actor, "agent.reader", f"agent:{agent.slug}", summary, url=url)


@transaction.atomic
def set_default_model(actor: Actor, given: ModelInput | None) -> None:
    if settings.MODEL:
        raise Refusal("KEEPWORD_MODEL sets the default model. To choose one here, start Keepword without it.")
    label = _store_choice(DefaultModel.objects.get_or_create(pk=1)[0], given)
    for shop in Shop.objects.all():
        announce(shop, actor, "installation.update", "default-model", N_(f"set the default model to {label}"))
        live.publish(shop.pk, "overview")


def _store_choice(choice: ModelChoice, given: ModelInput | None) -> str:
    """Save or delete the row, and return the words for what it now names."""
    if given is None:
        choice.delete()
        return "none"
    given.apply_to(choice)
    choice.save()
    return model_label(choice, "the installation’s default")
