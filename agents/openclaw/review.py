"""Works out what importing a file would change in a shop, for the operator to read and confirm."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256

from agents.models import OpenClawFile, policies
from agents.openclaw.comparison import Abilities, BinComparison, compare_safe_bins, gained_abilities
from agents.openclaw.config.reader import Config
from agents.openclaw.connections import ServerPlan, plan_servers
from agents.policy.rules import Policy
from agents.tools import shop_tools
from console.text import N_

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


def _safe_bins_by_layer(config: Config, targets: Targets) -> Iterator[tuple[str, list[BinComparison]]]:
    """Yield the comparison for the top level, and for each agent whose comparison differs."""
    top_level = compare_safe_bins(config.policy(), config.shop)
    if top_level:
        yield N_("Top level"), top_level
    for agent in config.agents:
        own = compare_safe_bins(config.policy(agent.id), agent.block) if agent.id in targets else []
        if own and own != top_level:
            yield N_(f"Agent {agent.id}"), own
