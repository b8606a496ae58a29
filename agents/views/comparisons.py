"""The comparison of a draft with what is live, as a review shows it, and a scenario's two transcripts."""

from itertools import zip_longest
from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy

from agents.models import comparisons
from agents.models.comparisons import Candidate
from agents.models.versions import MAX_REASON
from agents.scenarios import comparing
from agents.scenarios.results import ScenarioResult
from agents.scenarios.schema import Scenario
from console.access import OPERATORS, ShopRequest, shop_view
from console.errors import Refusal
from console.models import Shop

PANEL = "agents/comparison/panel.html"
REPEATS = {"1": gettext_lazy("Once each"), "4": gettext_lazy("4 times each")}


class OverrideForm(forms.Form):
    """Takes the reason for publishing over a new failure. The service decides whether one is needed."""

    override = forms.CharField(max_length=MAX_REASON, required=False)


def review_context(candidate: Candidate) -> dict[str, Any]:
    """Return what `comparison/section.html` shows of a draft."""
    return {
        "can_compare": any(comparing.agents_to_compare(candidate)),
        "repeats": REPEATS.items(),
        **_panel_context(candidate.shop, candidate.fingerprint, candidate.series),
    }


def compare(request: ShopRequest, candidate: Candidate) -> HttpResponse:
    """Answer a review's Compare button with the panel."""
    repeat, refused = request.POST.get("repeat", ""), ""
    try:
        comparing.start(candidate, int(repeat) if repeat in REPEATS else 1)
    except Refusal as refusal:
        refused = str(refusal)
    return render(request, PANEL, review_context(candidate) | {"not_started": refused})


@shop_view(OPERATORS)
def panel(request: ShopRequest, comparison: int) -> HttpResponse:
    """Draw the panel again while its comparison runs. A POST stops the comparison."""
    found = get_object_or_404(request.shop.comparisons, pk=comparison)
    if request.method == "POST":
        comparisons.stop(request.shop, found.fingerprint, found.series)
    return render(request, PANEL, _panel_context(request.shop, found.fingerprint, found.series))


@shop_view(OPERATORS)
def transcripts(request: ShopRequest, comparison: int, compared: int) -> HttpResponse:
    found = get_object_or_404(request.shop.comparisons, pk=comparison)
    pairs = [each for each in found.pairs(with_trials=False) if each.draft.pk == compared]
    if not pairs or pairs[0].gain is None:
        raise Http404
    sides = []
    for row in (pairs[0].live, pairs[0].draft):
        result = ScenarioResult.model_validate(row.result)
        trial, turns = result.first_failure or result.trials[0], Scenario.model_validate(row.definition).turns
        sides.append((row, trial, [*zip_longest(trial.exchanges, turns[: len(trial.exchanges)])]))
    context = {"comparison": found, "pair": pairs[0], "sides": sides}
    return render(request, "agents/comparison/transcripts.html", context)


def _panel_context(shop: Shop, fingerprint: str, series: str) -> dict[str, Any]:
    every = [*comparisons.of_draft(shop, fingerprint, series)]
    exact = [each for each in every if each.fingerprint == fingerprint]
    report = comparing.Report.of(exact[0]) if exact else None
    failures = comparisons.new_failures(shop, fingerprint, series)
    shown = [*failures, *(report.pairs if report else [])]
    listed = {each.draft.pk for each in report.newly_failing} if report else set()
    return {
        "comparison": exact[0] if exact else None,
        "report": report,
        "is_outdated": bool(every and not exact),
        "needs_override": bool(failures),
        "earlier_failures": [each for each in failures if each.draft.pk not in listed],
        "names_agents": len({each.draft.run.agent_id for each in shown}) > 1,
        "max_reason": MAX_REASON,
    }
