"""An agent's Container tab. Viewing it does not start the container."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.base.container_paths import WORKSPACE
from agents.models import Agent, Call, Container, policies
from agents.sandbox import backends, controls
from agents.sandbox.backends import missing_bins
from agents.sandbox.base import EnforcedLimits, Unavailable
from console.access import OPERATORS, ShopRequest, shop_action, shop_view
from console.database import release_connection
from console.errors import Refusal
from console.forms import refusal_as_form_error, refusal_as_message
from console.models import Role
from console.translation import localize

RECENT_COMMANDS = 15
CODE_INPUT = {"class": "mono", "autocapitalize": "none", "spellcheck": "false"}
POWER_ACTIONS = {"start": controls.start, "stop": controls.stop, "restart": controls.restart}


class FolderForm(forms.Form):
    folder = forms.CharField(
        label=gettext_lazy("Working folder"),
        max_length=controls.MAX_FOLDER,
        help_text=format_lazy(
            gettext_lazy("Where commands start, and what relative paths are relative to. Inside {folder}."),
            folder=WORKSPACE,
        ),
        widget=forms.TextInput(CODE_INPUT),
    )


def get_agent_or_404(request: ShopRequest, slug: str) -> Agent:
    return get_object_or_404(request.shop.agents.select_related("container"), slug=slug)


@shop_view(OPERATORS)
def container(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    form = FolderForm(request.POST or None, initial={"folder": found.container.folder})
    if form.is_valid():
        with refusal_as_form_error(form, "folder"):
            controls.set_folder(request.actor, found, form.cleaned_data["folder"])
            messages.success(request, _("Saved. The next command starts there."))
            return redirect(request.path)
    context = {
        "agent": found,
        "container": found.container,
        "form": form,
        "commands": _recent_commands(found),
        **_sandbox_context(found),
    }
    return render(request, "agents/container/container.html", context)


@shop_action(OPERATORS)
def power(request: ShopRequest, agent: str) -> HttpResponse:
    found, action = get_agent_or_404(request, agent), POWER_ACTIONS.get(request.POST.get("do", ""))
    if action is None:
        return HttpResponse(_("Choose start, stop or restart."), status=422, content_type="text/plain")
    try:
        action(request.actor, found)
    except Refusal as refusal:
        return HttpResponse(localize(refusal), status=503, content_type="text/plain")
    return HttpResponse(status=204)  # The page's live regions show the change.


@shop_action(frozenset({Role.ADMIN}))
def network(request: ShopRequest, agent: str) -> HttpResponse:
    found, on = get_agent_or_404(request, agent), "on" in request.POST
    with refusal_as_message(request):
        controls.set_network(request.actor, found, on)
        messages.success(request, _("The network is on.") if on else _("The network is off."))
    return redirect("container", request.shop.slug, found.slug)


def _sandbox_context(agent: Agent) -> dict[str, Any]:
    """Describe the sandbox. A running container shows the limits that it was started with."""
    policy, context = policies.in_force(agent).policy, dict[str, Any]()
    release_connection()
    with suppress(Unavailable):
        context["backend"] = backends.get_backend()
    try:
        probed = backends.probe()
    except Unavailable as error:
        context["fault"] = str(error)
    else:
        context.update(shell=probed.shell, enforced=probed.enforced, missing=missing_bins(policy, probed))
    if agent.container.state == Container.State.RUNNING:
        context["enforced"] = EnforcedLimits(**agent.container.enforced)
    return context


def _recent_commands(agent: Agent) -> list[Call]:
    """Return the latest exec calls. Their ids are selected first, so that only those are joined."""
    calls = Call.objects.filter(tool="exec", step__turn__conversation__agent=agent).order_by("-pk")
    related = ("step__turn__conversation__principal", "step__turn__conversation__chain", "outcome__response")
    latest = Call.objects.filter(pk__in=calls.values("pk")[:RECENT_COMMANDS])
    return list(latest.select_related("arguments", "intent", *related).order_by("-pk"))
