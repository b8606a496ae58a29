"""Starts and cancels runs of scenarios, and shows their progress and results."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.models import Agent, RunResult, StoredScenario, SuiteRun
from agents.scenarios import suite
from agents.scenarios.results import ScenarioResult, pass_at
from agents.scenarios.schema import Scenario
from agents.views.containers import get_agent_or_404
from console.access import OPERATORS, ShopRequest, shop_action, shop_view
from console.forms import refusal_as_message


def with_counts(runs: QuerySet[SuiteRun]) -> QuerySet[Any]:
    """Add to runs their numbers of scenarios: in all, done, and passed in every trial."""
    passed = Count("results", filter=Q(results__passes=F("repeat")))
    return runs.annotate(total=Count("results"), done=Count("results__passes"), passed=passed).order_by("-pk")


def start_run(
    request: ShopRequest, agent: Agent, scenarios: Sequence[StoredScenario] | None, repeat: int = 1
) -> HttpResponse:
    with refusal_as_message(request):
        run = suite.start(agent, scenarios, repeat=repeat)
        return redirect("scenario-run", request.shop.slug, agent.slug, run.pk)
    return redirect("scenarios", request.shop.slug, agent.slug)


@shop_action(OPERATORS)
def start(request: ShopRequest, agent: str) -> HttpResponse:
    """Run the whole suite, or the scenario whose id is posted as `only`."""
    found, only = get_agent_or_404(request, agent), request.POST.get("only")
    chosen = None if only is None else [*suite.scenarios_of(found).filter(pk=_number(only))]
    return start_run(request, found, chosen, _number(request.POST.get("repeat") or "1"))


@shop_action(OPERATORS)
def cancel(request: ShopRequest, agent: str, run: int) -> HttpResponse:
    suite.cancel(get_object_or_404(get_agent_or_404(request, agent).suite_runs, pk=run))
    return redirect("scenario-run", request.shop.slug, agent, run)


@shop_view(OPERATORS)
def run_detail(request: ShopRequest, agent: str, run: int) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    shown = get_object_or_404(with_counts(found.suite_runs.all()), pk=run)
    rows = [(row, _result(row)) for row in shown.results.defer("definition")]
    results = [result for _, result in rows if result]
    trials = [trial for result in results for trial in result.trials]
    costs = [trial.cost for trial in trials if trial.cost is not None]
    context = {
        "agent": found,
        "run": shown,
        "rows": sorted(rows, key=lambda row: row[0].passes in (None, shown.repeat)),  # Failures come first.
        "chances": [(k, f"{pass_at(k, results):.0%}") for k in sorted({1, shown.repeat}) if results],
        "seconds": sum(trial.seconds for trial in trials),
        "tokens": sum(trial.tokens for trial in trials),
        "cost": sum(costs, Decimal(0)) if len(costs) == len(trials) else None,
    }
    return render(request, "agents/scenarios/run.html", context)


@shop_view(OPERATORS)
def result_detail(request: ShopRequest, agent: str, result: int) -> HttpResponse:
    """Show one trial of a scenario: the one numbered in `trial`, or else the first that failed."""
    found = get_agent_or_404(request, agent)
    done = RunResult.objects.filter(run__agent=found, passes__isnull=False).select_related("run")
    row = get_object_or_404(done, pk=result)
    trials = ScenarioResult.model_validate(row.result).trials
    number = _number(request.GET.get("trial", ""))
    if not 1 <= number <= len(trials):
        number = next((at for at, each in enumerate(trials, 1) if not each.passed), 1)
    trial, scenario = trials[number - 1], Scenario.model_validate(row.definition)
    context = {
        "agent": found,
        "row": row,
        "trials": trials,
        "number": number,
        "trial": trial,
        "steps": [*zip_longest(trial.exchanges, scenario.turns[: len(trial.exchanges)])],
        "failed_at": next((at for at, each in enumerate(trial.exchanges, 1) if each.failures), None),
    }
    return render(request, "agents/scenarios/result.html", context)


def _result(row: RunResult) -> ScenarioResult | None:
    return None if row.passes is None else ScenarioResult.model_validate(row.result)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 18 else 0
