"""Comparisons of a draft with what is live, and the reason that publishing over a new failure takes."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from agents.models.agents import Agent
from agents.models.scenarios import RunResult, SuiteRun
from agents.models.versions import MAX_REASON
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.text import N_


@dataclass(frozen=True)
class Candidate:
    """A draft that may be compared and published."""

    shop: Shop
    agent: Agent | None
    """None for the shop's policy, which concerns each of its agents."""
    changes: dict[str, Any]
    """What a run applies to its copy of the shop. It is stored, so it never holds a key."""
    fingerprint: str
    """Names exactly this draft, on top of exactly this live version."""
    series: str
    """Shared with its earlier edits, whose failures stay with it. Empty if it has none."""


@dataclass(frozen=True)
class Pair:
    """One scenario's results with one agent, live and as drafted."""

    live: RunResult
    draft: RunResult

    @property
    def gain(self) -> int | None:
        """How many more trials the draft passed. None until both have run."""
        if self.live.passes is None or self.draft.passes is None:
            return None
        return self.draft.passes - self.live.passes

    @property
    def newly_fails(self) -> bool:
        return (self.gain or 0) < 0


class Comparison(models.Model):
    """Two runs of the suite for each agent that a draft concerns: one live, and one with the draft."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="comparisons")
    fingerprint = models.CharField(max_length=64)
    series = models.CharField(max_length=200, blank=True)  # Emptied when its draft is published or discarded.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def pairs(self, *, with_trials: bool = True) -> list[Pair]:
        """Return the scenarios that both sides were given, in the same words."""
        results = RunResult.objects.filter(run__comparison=self).select_related("run__agent")
        results = results if with_trials else results.defer("result")
        lives = {(each.run.agent_id, each.scenario_id): each for each in results if each.run.draft is None}
        return [
            Pair(before, each)
            for each in results
            if each.run.draft is not None
            and (before := lives.get((each.run.agent_id, each.scenario_id)))
            and before.definition == each.definition
        ]


class ReasonNeeded(Refusal):
    """The draft newly fails a scenario, and no reason was given to publish it anyway."""


def fingerprint_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def of_draft(shop: Shop, fingerprint: str, series: str) -> QuerySet[Comparison]:
    """Return the comparisons of a draft and of its earlier edits, newest first."""
    return shop.comparisons.filter(Q(fingerprint=fingerprint) | (Q(series=series) & ~Q(series="")))


def new_failures(shop: Shop, fingerprint: str, series: str) -> list[Pair]:
    """Return the new failures that stand against a draft.

    One of exactly this draft stands even if another try passes, unless the scenario was rewritten for that
    try. One of an earlier edit stands until the scenario is compared again.
    """
    deciding: dict[tuple[int, int | None], Pair] = {}
    for comparison in sorted(of_draft(shop, fingerprint, series), key=lambda c: c.fingerprint != fingerprint):
        for pair in comparison.pairs(with_trials=False):
            if pair.gain is None:
                continue
            key = (pair.draft.run.agent_id, pair.draft.scenario_id)
            later = deciding.setdefault(key, pair)
            is_same = (
                comparison.fingerprint == fingerprint and later.draft.definition == pair.draft.definition
            )
            if is_same and pair.newly_fails and not later.newly_fails:
                deciding[key] = pair
    return [each for each in deciding.values() if each.newly_fails]


def settle(actor: Actor, candidate: Candidate, override: str, subject: str) -> dict[str, Any]:
    """Refuse to publish over new failures without a reason, or record it. Call it while publishing.

    Returns the fields for the version and its receipt, which are none if nothing newly fails.
    """
    shop, override = candidate.shop, override.strip()[:MAX_REASON]
    failures = [each.draft for each in new_failures(shop, candidate.fingerprint, candidate.series)]
    names = [each.name if candidate.agent else f"{each.name} ({each.run.agent.slug})" for each in failures]
    if names and not override:
        raise ReasonNeeded(
            N_(
                "Nothing was published, because a comparison shows a scenario that newly fails. "
                "Mend the draft and compare again, or review it and say why it should be published anyway."
            )
        )
    close(candidate)
    if not names:
        return {}
    recorded: dict[str, Any] = {"newly_failing": sorted(names), "override": override}
    summary = N_(f"chose to publish over newly failing scenarios: {override}")
    announce(shop, actor, "comparison.override", subject, summary, **recorded)
    return recorded


def stop(shop: Shop, fingerprint: str, series: str) -> None:
    """Cancel what still runs for a draft and its earlier edits. The results so far are kept."""
    runs = SuiteRun.objects.filter(
        comparison__in=of_draft(shop, fingerprint, series), state__in=SuiteRun.OPEN
    )
    if runs.update(state=SuiteRun.State.CANCELLED, ended_at=Now()):
        live.publish(shop.pk, "scenarios")


def close(candidate: Candidate) -> None:
    """End a draft's series, so that its failures are not held against the next draft."""
    draft = (candidate.shop, candidate.fingerprint, candidate.series)
    stop(*draft)
    of_draft(*draft).update(series="")
