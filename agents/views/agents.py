"""The pages that list, create, edit, pause and archive agents."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from agents.llm.choice import default_label, second_model
from agents.models import Agent, policies
from agents.models.versions import document_of
from agents.ops import archiving
from agents.policy.decisions import ToolUse, tool_ruling
from agents.runtime import agent_settings, profiles
from agents.tools import tools_of
from agents.views.chat import chat_context
from agents.views.forms import AgentForm, NewAgentForm
from agents.views.model_choice import check_model
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.forms import refusal_as_form_error
from console.text import N_
from console.translation import localize

EDITED_MEANWHILE = N_(
    "Someone else changed this agent while you were editing. Open it in another tab to see how, "
    "or save again to replace their version with yours."
)


@shop_view(MERCHANTS)
def agent_list(request: ShopRequest) -> HttpResponse:
    archived = Agent.objects.filter(shop=request.shop).exclude(archived_at=None)
    context = {"agents": request.shop.agents.all(), "archived": archived, "default_model": default_label()}
    return render(request, "agents/agent/list.html", context)


@shop_view(OPERATORS)
def new_agent(request: ShopRequest) -> HttpResponse:
    if "check" in request.POST:
        return check_model(request, Agent())
    form = NewAgentForm(request.POST or None)
    if form.is_valid():
        slug, key, preset = (form.cleaned_data[name] for name in ("slug", "model_key", "preset"))
        with refusal_as_form_error(form, "slug"):
            agent = agent_settings.create_agent(request.actor, request.shop, slug, form.profile, key, preset)
            messages.success(request, _("%(name)s is ready. Try it in the test chat.") % {"name": agent.name})
            return redirect("agent", request.shop.slug, agent.slug)
    return render(request, "agents/agent/new.html", {"form": form})


@shop_view(MERCHANTS)
def agent_detail(request: ShopRequest, agent: str) -> HttpResponse:
    """Show an agent's test chat, and to operators also its settings form."""
    found = get_object_or_404(Agent.objects, shop=request.shop, slug=agent)
    if request.method == "POST" and request.role not in OPERATORS:
        raise PermissionDenied
    if found.archived_at:
        return render(request, "agents/agent/archived.html", {"agent": found})
    draft = profiles.draft_of(found)
    if "check" in request.POST:
        return check_model(request, draft or found)
    form = AgentForm(request.POST.copy() or None, initial=model_to_dict(found) | document_of(draft or found))
    if form.is_valid():
        revision, key = form.cleaned_data["revision"], form.cleaned_data["model_key"]
        try:
            saved = profiles.save_draft(request.actor, found, revision, form.profile, key)
        except profiles.EditConflict:
            form.add_error(None, EDITED_MEANWHILE)
            form.data["revision"] = found.revision  # type: ignore[index]
        else:
            if saved and "review" in request.POST:
                return redirect("agent-review", request.shop.slug, found.slug)
            messages.success(
                request, _("Saved as a draft.") if saved else _("Saved. There is nothing to publish.")
            )
            return redirect(request.get_full_path())
    policy = policies.in_force(found).policy
    tools = []
    for tool in tools_of(found).values():
        ruling = tool_ruling(policy, ToolUse(tool.name, tool.for_customers, by_staff=True))
        tools.append((tool, ruling, tool.missing_setup(found)))
    tools.sort(key=lambda each: bool(each[2]))  # Those that need set-up go last.
    context = {"agent": found, "draft": draft, "form": form, "tools": tools, **chat_context(request, found)}
    context |= {"edited": draft or found, "second": second_model(found)}
    return render(request, "agents/agent/detail.html", context)


@shop_action(OPERATORS)
def pause(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(request.shop.agents, slug=agent)
    agent_settings.set_paused(request.actor, found, paused="pause" in request.POST)
    return HttpResponse(status=204)  # The page's live regions show the change.


@shop_action(OPERATORS)
def archive(request: ShopRequest, agent: str) -> HttpResponse:
    """Archive the agent, or restore it."""
    found = get_object_or_404(Agent.objects, shop=request.shop, slug=agent)
    try:
        if "restore" in request.POST:
            archiving.restore(request.actor, found)
            messages.success(request, _("%(name)s is restored, and answers again.") % {"name": found.name})
        elif "archive" in request.POST:
            archiving.archive(request.actor, found)
            messages.success(request, _("%(name)s is archived.") % {"name": found.name})
    except Refusal as refusal:
        unchanged = _("Nothing was changed, because its container could not be stopped.")
        messages.error(request, f"{unchanged} {localize(refusal)}")
    return redirect("agent", request.shop.slug, found.slug)
