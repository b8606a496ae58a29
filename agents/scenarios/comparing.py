"""Runs the suite live and with a draft, and sums up how the two differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median
from typing import Any

from django.db import transaction

from agents.models import Agent, Comparison, RunResult, SuiteRun, comparisons, policies
from agents.models.comparisons import Candidate, Pair
from agents.runtime import profiles
from agents.runtime.agent_settings import Profile
from agents.scenarios import suite
from agents.scenarios.results import ScenarioResult
from console import throwaway
from console.errors import Refusal

KEPT_COMPARISONS = 50  # Of one shop.


@dataclass(frozen=True)
class Totals:
    """One side's figures, over the scenarios that both sides have run."""

    passed: int
    """The scenarios that passed every trial."""
    seconds: float
    """The median trial's. A sum would charge a worker's slow first request to the side that runs first."""
    tokens: int
    cost: Decimal | None
    """In US dollars. None if any price is not known."""

    @classmethod
    def of(cls, rows: Sequence[RunResult]) -> "Totals":
        results = [ScenarioResult.model_validate(each.result) for each in rows]
        trials = [trial for each in results for trial in each.trials]
        costs = [each.cost for each in trials if each.cost is not None]
        return cls(
            passed=sum(each.first_failure is None for each in results),
            seconds=median(each.seconds for each in trials),
            tokens=sum(each.tokens for each in trials),
            cost=sum(costs, Decimal(0)) if len(costs) == len(trials) else None,
        )


@dataclass(frozen=True)
class Report:
    """A comparison as far as it has come."""

    runs: list[SuiteRun]
    pairs: list[Pair]

    @classmethod
    def of(cls, comparison: Comparison) -> "Report":
        return cls([*comparison.runs.all()], comparison.pairs())

    @property
    def is_open(self) -> bool:
        return any(each.is_open for each in self.runs)

    @property
    def errors(self) -> set[str]:
        return {each.error for each in self.runs if each.error}

    @property
    def progress(self) -> tuple[int, int]:
        """The results that are in, and all that are due."""
        sides = [side for each in self.pairs for side in (each.live, each.draft)]
        return sum(each.passes is not None for each in sides), len(sides)

    @property
    def compared(self) -> list[Pair]:
        return [each for each in self.pairs if each.gain is not None]

    @property
    def newly_failing(self) -> list[Pair]:
        return [each for each in self.pairs if each.newly_fails]

    @property
    def newly_passing(self) -> list[Pair]:
        return [each for each in self.pairs if (each.gain or 0) > 0]

    @property
    def unchanged(self) -> list[Pair]:
        return [each for each in self.pairs if each.gain == 0]

    @property
    def totals(self) -> tuple[Totals, Totals]:
        """The live side's, then the draft's."""
        pairs = self.compared
        return Totals.of([each.live for each in pairs]), Totals.of([each.draft for each in pairs])


def agents_to_compare(candidate: Candidate) -> Iterator[Agent]:
    """Yield the agents that a draft concerns and that have a scenario."""
    for agent in [candidate.agent] if candidate.agent else candidate.shop.agents.all():
        suite.redraw(agent)
        if suite.scenarios_of(agent).exists():
            yield agent


@transaction.atomic
def start(candidate: Candidate, repeat: int = 1) -> Comparison:
    """Queue the two runs of each agent, in place of any that are under way for this draft."""
    shop = candidate.shop
    policies.lock(shop)  # Which also keeps operators from changing the scenarios between the two sides.
    if not (agents := [*agents_to_compare(candidate)]):
        raise Refusal("There is no scenario to run. Add one first.")
    comparisons.stop(shop, candidate.fingerprint, candidate.series)
    comparison = shop.comparisons.create(fingerprint=candidate.fingerprint, series=candidate.series)
    for agent in agents:
        for draft in (None, candidate.changes):
            suite.start(agent, repeat=repeat, draft=draft, comparison=comparison)
    shop.comparisons.exclude(pk__in=shop.comparisons.values("pk")[:KEPT_COMPARISONS]).delete()
    return comparison


def apply_draft(copy: Agent, changes: dict[str, Any]) -> None:
    """Apply a `Candidate`'s changes to the throwaway copy of an agent."""
    assert throwaway.is_open()
    if "profile" in changes:
        _apply_profile(copy, Profile(**changes["profile"]))
    if "policy" in changes:
        owner = None if changes["for_shop"] else copy
        number = policies.current(copy.shop, owner).number + 1
        copy.shop.policy_versions.create(agent=owner, number=number, document=changes["policy"])


def _apply_profile(copy: Agent, profile: Profile) -> None:
    """Set the persona and model. The key is not in the run, so it comes from the stored draft, sealed."""
    with throwaway.outside():
        stored = profiles.draft_of(copy)
    live_address = copy.model_address
    profile.apply_to(copy)
    if stored and stored.model_address == copy.model_address:
        copy.model_key = stored.model_key
    elif copy.model_address != live_address:
        raise Refusal("The draft’s model was changed during the comparison. Compare again.")
    copy.save()
