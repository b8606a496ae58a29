"""Works out what importing a file would change in a shop, for the operator to read and confirm."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256

from agents.models import Agent, OpenClawFile, policies
from agents.openclaw.comparison import Abilities, BinComparison, compare_safe_bins, gained_abilities
from agents.openclaw.config.reader import Config, FileAgent
from agents.openclaw.connections import ServerPlan, plan_servers
from agents.policy.rules import Mode, Policy, Rules, ToolRule
from agents.tools import shop_tools
from console.models import Shop
from console.text import unaccented

MAX_SLUG = 30

Targets = Mapping[str, str]
"""Maps agent ids in the file to slugs in the shop, which may be new. An agent that is left out is skipped."""


@dataclass(frozen=True)
class AgentChange:
    """What one agent would gain and lose."""

    slug: str
    is_new: bool
    permitted: Abilities
    stopped: Abilities


@dataclass(frozen=True)
class Review:
    effects: tuple[AgentChange, ...]
    """One for every agent of the shop, since the shop's rules bind them all."""
    bins: tuple[tuple[str, list[BinComparison]], ...]
    fingerprint: str
    """A hash of everything that the review depends on, so that only what was shown can be confirmed."""
    servers: tuple[ServerPlan, ...] = ()


def build_review(draft: OpenClawFile, config: Config, targets: Targets) -> Review:
    shop, installed = draft.shop, list(shop_tools(draft.shop))
    shop_version = policies.current(shop)
    existing = {agent.slug: policies.current(shop, agent) for agent in shop.agents.all()}
    imported = {targets[agent.id]: agent.block.rules for agent in config.agents if agent.id in targets}
    effects = []
    for slug in {**existing, **imported}:
        before = Policy(shop_version.rules, existing[slug].rules) if slug in existing else None
        after = Policy(config.shop.rules, imported[slug] if slug in imported else existing[slug].rules)
        stopped = gained_abilities(after, before, installed) if before else Abilities()
        effects.append(AgentChange(slug, before is None, gained_abilities(before, after, installed), stopped))
    versions = sorted((slug, version.number) for slug, version in existing.items())
    servers = plan_servers(shop, config.servers)
    server_states = [(plan.existing and plan.existing.pk, plan.fault, plan.is_on) for plan in servers]
    basis = repr((draft.pk, sorted(targets.items()), shop_version.number, versions, server_states))
    return Review(
        tuple(effects),
        tuple(_safe_bins_by_layer(config, targets)),
        sha256(basis.encode()).hexdigest(),
        servers,
    )


def proposed_targets(shop: Shop, config: Config) -> dict[str, str]:
    """Map each agent in the file to the shop's agent of the same name, or else to a new slug."""
    existing, new = set(shop.agents.values_list("slug", flat=True)), new_slugs(shop, config)
    targets: dict[str, str] = {}
    for agent in config.agents:
        slug = _slug_of(agent)
        targets[agent.id] = slug if slug in existing and slug not in targets.values() else new[agent.id]
    return targets


def new_slugs(shop: Shop, config: Config) -> dict[str, str]:
    """Return an unused slug for each agent in the file."""
    taken, slugs = set(Agent.objects.filter(shop=shop).values_list("slug", flat=True)), {}
    for agent in config.agents:
        slug = stem = _slug_of(agent)
        number = 1
        while slug in taken:
            number += 1
            slug = f"{stem[: MAX_SLUG - 1 - len(str(number))]}_{number}"
        taken.add(slug)
        slugs[agent.id] = slug
    return slugs


def with_current_tool_rules(imported: Rules, shop: Shop, agent: Agent | None) -> Rules:
    """Add the layer's current approvals and limits to imported rules, since a file cannot hold them.

    The file's `ask: "always"` sets a tool's mode, unless the tool is denied.
    """
    tools = dict(policies.current(shop, agent).rules.tools)
    for name, rule in imported.tools.items():
        own = tools.get(name, ToolRule())
        tools[name] = own if own.mode is Mode.DENY else own.model_copy(update={"mode": rule.mode})
    return imported.model_copy(update={"tools": tools})


def _slug_of(agent: FileAgent) -> str:
    return re.sub("[^a-z0-9_]+", "_", unaccented(agent.id).lower()).strip("_")[:MAX_SLUG] or "agent"


def _safe_bins_by_layer(config: Config, targets: Targets) -> Iterator[tuple[str, list[BinComparison]]]:
    """Yield the comparison for the top level, and for each agent whose comparison differs."""
    top_level = compare_safe_bins(config.policy(), config.shop)
    if top_level:
        yield "Top level", top_level
    for agent in config.agents:
        if (
            agent.id in targets
            and (own := compare_safe_bins(config.policy(agent.id), agent.block))
            and own != top_level
        ):
            yield f"Agent {agent.id}", own
