"""A policy layer as the pages use it, and the page that lists a shop's layers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.models import Agent, PolicyVersion, policies
from agents.models.policies import latest_versions
from agents.policy.decisions import staff_ruling
from agents.policy.differences import describe_limits, differences
from agents.policy.presets import PRESETS
from agents.policy.rules import Policy, Rules
from agents.tools import all_tools, shop_tools, tools_of
from agents.tools.base import Tool
from agents.views.policy.tool_rows import modes_in_words
from console.access import OPERATORS, ShopRequest, shop_view
from console.models import Shop
from console.translation import localize


@dataclass(frozen=True)
class Layer:
    """An agent's rules or, without an agent, the shop's own."""

    shop: Shop
    agent: Agent | None
    current: PolicyVersion
    shop_rules: Rules

    @classmethod
    def at(cls, request: ShopRequest, slug: str | None) -> "Layer":
        """Return the layer of the agent with this slug, or the shop's own if there is no slug."""
        shop = request.shop
        agent = get_object_or_404(shop.agents, slug=slug) if slug else None
        shop_version = policies.current(shop)
        return cls(shop, agent, policies.current(shop, agent) if agent else shop_version, shop_version.rules)

    @property
    def name(self) -> str:
        return self.agent.name if self.agent else _("Whole shop")

    @property
    def url(self) -> str:
        if self.agent:
            return reverse("agent-policy", args=[self.shop.slug, self.agent.slug])
        return reverse("shop-policy", args=[self.shop.slug])

    @property
    def versions(self) -> QuerySet[PolicyVersion]:
        return self.shop.policy_versions.filter(agent=self.agent).order_by("-number")

    @cached_property
    def tools(self) -> dict[str, Tool[Any]]:
        return tools_of(self.agent) if self.agent else shop_tools(self.shop)

    def version(self, posted: str | None) -> PolicyVersion:
        """Return the version whose number a form posted. Version 0 has no rules."""
        if posted == "0":
            return PolicyVersion(shop=self.shop, agent=self.agent, number=0)
        is_number = posted and posted.isdecimal() and len(posted) < 10
        if found := is_number and self.versions.filter(number=int(posted or 0)).first():
            return found
        raise BadRequest("This policy has no such version.")

    def policy(self, rules: Rules) -> Policy:
        """Return the policy that would be in force if these were the layer's rules."""
        return Policy(self.shop_rules, rules) if self.agent else Policy(rules)

    @property
    def summary(self) -> str:
        """Describe the layer in a line, such as "Customer service · 2 tools allowed, 2 ask first"."""
        rules = self.current.rules
        if not differences(Rules(), rules):
            name = _("No rules of its own") if self.agent else _("No rules")
        else:
            matching_presets = (
                localize(each.label) for each in PRESETS.values() if not differences(each.rules, rules)
            )
            name = next(matching_presets, _("Custom"))
        policy = self.policy(rules)
        modes = modes_in_words(staff_ruling(policy, tool).mode for tool in all_tools())
        limits = sum(len(describe_limits(rule)) for rule in rules.tools.values())
        counted = ngettext("%(number)s limit", "%(number)s limits", limits) % {"number": limits}
        return f"{name} · {modes}" + (f", {counted}" if limits else "")


@shop_view(OPERATORS)
def layer_list(request: ShopRequest) -> HttpResponse:
    shop, latest, blank = request.shop, latest_versions(request.shop), PolicyVersion(number=0)
    shop_version = latest.get(None, blank)
    layers = [
        Layer(shop, None, shop_version, shop_version.rules),
        *(Layer(shop, agent, latest.get(agent.pk, blank), shop_version.rules) for agent in shop.agents.all()),
    ]
    return render(request, "agents/policy/layers.html", {"layers": layers})
