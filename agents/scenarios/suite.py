"""Stores an agent's scenarios, and starts and cancels runs of them. `background` carries the runs out."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from agents.models import Agent, Comparison, Conversation, DrawnScenario, RunResult, StoredScenario, SuiteRun
from agents.scenarios import background, drawing
from agents.scenarios.runner import MAX_REPEATS
from agents.scenarios.schema import MAX_SCENARIOS, Scenario
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.text import N_

MAX_OPEN_RUNS = 4  # Of one shop. One runs, and the others wait.
MAX_TRIALS = 2000  # Of one run: its scenarios times its repeats.
KEPT_RUNS = 30  # Of one agent, besides a comparison's and those that hold a scenario's last result.


def scenarios_of(agent: Agent) -> QuerySet[StoredScenario]:
    """Return an agent's suite: its own scenarios, and those of its whole shop."""
    return StoredScenario.objects.filter(Q(agent=agent) | Q(agent=None), shop=agent.shop_id)


@transaction.atomic
def redraw(agent: Agent) -> None:
    """Bring an agent's starting suite up to date with its shop. Call it before the suite is shown or run.

    A scenario that an operator has edited or deleted is left alone. Nobody acts, so there is no receipt.
    """
    fresh = drawing.draw(agent)
    _lock(agent.shop)
    earlier = {each.kind: each for each in agent.drawn_scenarios.select_related("stored")}
    for kind, drawn in earlier.items():
        if drawn.stored and drawn.is_untouched and kind not in fresh:
            drawn.stored.results.all().delete()
            drawn.stored.delete()
            DrawnScenario.objects.filter(pk=drawn.pk).delete()
    for kind, scenario in fresh.items():
        drawn, written = earlier.get(kind) or DrawnScenario(agent=agent, kind=kind), scenario.as_written()
        if drawn.pk and (drawn.definition == written or not drawn.is_untouched):
            continue
        stored = drawn.stored or StoredScenario(shop=agent.shop, agent=agent)
        is_name_taken = scenarios_of(agent).exclude(pk=stored.pk).filter(name=scenario.name).exists()
        if is_name_taken or (not stored.pk and agent.shop.scenarios.count() >= MAX_SCENARIOS):
            continue
        stored.name, stored.definition = scenario.name, written
        stored.save()
        drawn.stored, drawn.definition = stored, written
        drawn.save()


def last_results(agent: Agent) -> QuerySet[RunResult]:
    """Return each stored scenario's latest result with the live agent."""
    done = RunResult.objects.filter(run__agent=agent, run__draft__isnull=True, passes__isnull=False)
    latest = done.exclude(scenario=None).values("scenario").annotate(latest=Max("pk")).values("latest")
    return RunResult.objects.filter(pk__in=latest)


@transaction.atomic
def save(
    actor: Actor,
    shop: Shop,
    agent: Agent | None,
    scenario: Scenario,
    stored: StoredScenario | None = None,
    *,
    saved_from: Conversation | None = None,
) -> StoredScenario:
    """Add a scenario, or replace `stored` with it. Without an agent, all the shop's agents have it."""
    _lock(shop)
    stored = stored or StoredScenario(shop=shop, saved_from=saved_from)
    others = shop.scenarios.exclude(pk=stored.pk)
    if others.count() >= MAX_SCENARIOS:
        raise Refusal(_("A shop keeps %(most)d scenarios at most. Delete some.") % {"most": MAX_SCENARIOS})
    if (scenarios_of(agent) & others if agent else others).filter(name=scenario.name).exists():
        raise Refusal(
            _("Another scenario is named “%(name)s”. Choose another name.") % {"name": scenario.name}
        )
    stored.agent, stored.name, stored.definition = agent, scenario.name, scenario.as_written()
    stored.save()
    announce(shop, actor, "scenario.save", f"scenario:{stored.pk}", N_(f"saved scenario {stored.pk}"))
    live.publish(shop.pk, background.TOPIC)
    return stored


@transaction.atomic
def save_all(actor: Actor, agent: Agent, scenarios: Iterable[Scenario]) -> None:
    """Add scenarios to an agent's suite, all or none. Each replaces any of the same name."""
    _lock(agent.shop)
    existing = {each.name: each for each in scenarios_of(agent).select_related("agent")}
    for scenario in scenarios:
        stored = existing.get(scenario.name)
        save(actor, agent.shop, stored.agent if stored else agent, scenario, stored)


@transaction.atomic
def delete(actor: Actor, stored: StoredScenario) -> None:
    """Delete a scenario, with its results, since they repeat its words."""
    _lock(stored.shop)
    summary = N_(f"deleted scenario {stored.pk}")
    announce(stored.shop, actor, "scenario.delete", f"scenario:{stored.pk}", summary)
    live.publish(stored.shop_id, background.TOPIC)
    stored.results.all().delete()
    stored.delete()


@transaction.atomic
def start(
    agent: Agent,
    scenarios: Sequence[StoredScenario] | None = None,
    *,
    repeat: int = 1,
    draft: dict[str, Any] | None = None,
    comparison: Comparison | None = None,
) -> SuiteRun:
    """Queue a run of some scenarios, or of the whole suite. A shop's runs take turns, oldest first.

    `background.draft_hooks` apply a `draft` to the copy before each trial.
    """
    redraw(agent)
    _lock(agent.shop)
    suite = scenarios_of(agent)
    chosen = [*(suite if scenarios is None else suite.filter(pk__in=[each.pk for each in scenarios]))]
    if not chosen:
        raise Refusal(_("There is no scenario to run. Add one first."))
    most = min(MAX_REPEATS, MAX_TRIALS // len(chosen))
    if not 1 <= repeat <= most:
        raise Refusal(_("These scenarios can be repeated between 1 and %(most)d times.") % {"most": most})
    under_way = agent.shop.suite_runs.filter(state__in=SuiteRun.OPEN)
    if comparison:  # It is queued whole, however many agents it concerns.
        under_way = under_way.exclude(comparison=comparison)
    if under_way.count() >= MAX_OPEN_RUNS:
        raise Refusal(
            _("This shop has %(most)d runs under way. Wait for one, or cancel it.") % {"most": MAX_OPEN_RUNS}
        )
    run = SuiteRun.objects.create(
        shop=agent.shop, agent=agent, repeat=repeat, draft=draft, comparison=comparison
    )
    RunResult.objects.bulk_create(
        RunResult(run=run, scenario=each, name=each.name, definition=each.definition) for each in chosen
    )
    _prune(agent)
    live.publish(agent.shop_id, background.TOPIC)
    transaction.on_commit(background.wake)
    return run


def cancel(run: SuiteRun) -> None:
    """End a run, and keep the results that it has. Its worker stops after the trial that it is in."""
    is_open = SuiteRun.objects.filter(pk=run.pk, state__in=SuiteRun.OPEN)
    is_open.update(state=SuiteRun.State.CANCELLED, ended_at=Now())
    live.publish(run.shop_id, background.TOPIC)


def _prune(agent: Agent) -> None:
    old = agent.suite_runs.exclude(pk__in=agent.suite_runs.values("pk")[:KEPT_RUNS])
    old = old.exclude(state__in=SuiteRun.OPEN).exclude(pk__in=last_results(agent).values("run"))
    old.filter(comparison=None).delete()


def _lock(shop: Shop) -> None:
    Shop.objects.select_for_update(no_key=True).get(pk=shop.pk)
