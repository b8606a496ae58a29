"""Writes a scenario in forms: a new one, a stored one, or one recorded from a conversation."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from agents.models import Agent, Conversation, StoredScenario
from agents.scenarios import recording, suite
from agents.tools import tools_of
from agents.views.containers import get_agent_or_404
from agents.views.scenarios.form import ScenarioForm
from agents.views.scenarios.runs import start_run
from console.access import OPERATORS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.translation import localize


@shop_view(OPERATORS)
def edit(request: ShopRequest, agent: str, scenario: int | None = None) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    stored = None if scenario is None else get_object_or_404(suite.scenarios_of(found), pk=scenario)
    if request.method == "POST":
        return _submit(request, found, stored)
    written = stored.definition if stored else {"turns": [{}]}
    form = ScenarioForm.of(written, is_shared=bool(stored and not stored.agent_id))
    return _page(request, found, form, stored=stored)


@shop_view(OPERATORS)
def record(request: ShopRequest, conversation: int) -> HttpResponse:
    """Show a conversation as a scenario, for review. Nothing is stored until the form is saved."""
    conversations = Conversation.objects.filter(agent__shop=request.shop).select_related("agent", "principal")
    found = get_object_or_404(conversations, pk=conversation)
    if request.method == "POST":
        return _submit(request, found.agent, None, source=found)
    try:
        recorded = recording.record(found)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("conversation", request.shop.slug, found.pk)
    return _page(request, found.agent, ScenarioForm.of(recorded.written), source=found, recorded=recorded)


@shop_action(OPERATORS)
def delete(request: ShopRequest, agent: str, scenario: int) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    suite.delete(request.actor, get_object_or_404(suite.scenarios_of(found), pk=scenario))
    messages.success(request, _("The scenario is deleted."))
    return redirect("scenarios", request.shop.slug, found.slug)


def _submit(
    request: ShopRequest, agent: Agent, stored: StoredScenario | None, source: Conversation | None = None
) -> HttpResponse:
    form = ScenarioForm.posted(request.POST)
    if command := request.POST.get("rearrange"):
        form.rearrange(command)
    elif scenario := form.scenario():
        owner = None if form.is_shared else agent
        try:
            stored = suite.save(request.actor, request.shop, owner, scenario, stored, saved_from=source)
        except Refusal as refusal:
            form.errors[""] = localize(refusal)
        else:
            messages.success(request, _("The scenario is saved."))
            if "run" in request.POST:
                return start_run(request, agent, [stored])
            return redirect("scenarios", request.shop.slug, agent.slug)
    return _page(request, agent, form, stored=stored, source=source)


def _page(request: ShopRequest, agent: Agent, form: ScenarioForm, **more: Any) -> HttpResponse:
    tools = [(name, name) for name in sorted(tools_of(agent))]
    context = {"agent": agent, "form": form, "cards": form.sections(tools), "error": form.errors.get("")}
    return render(request, "agents/scenarios/editor.html", context | more)
