"""An agent's Skills tab, which lists, installs, shows, switches and removes skills."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from agents.models import Agent
from agents.sandbox.base import File
from agents.sandbox.guest.skills import MANIFEST
from agents.sandbox.skill_import import sources
from agents.sandbox.skills import catalogue, installer, manifest, packages
from agents.sandbox.skills.catalogue import Scope
from agents.tools import skill_status
from agents.tools.skill_status import SkillState, SkillStatus
from agents.views.containers import CODE_INPUT, get_agent_or_404
from console.access import OPERATORS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.text import N_
from console.translation import localize

TONES = {
    SkillState.READY: "good",
    SkillState.DISABLED: "plain",
    SkillState.INVALID: "bad",
    SkillState.NEEDS_SETUP: "warn",
    SkillState.BLOCKED: "warn",
    SkillState.NEEDS_MODEL: "warn",
    SkillState.HIDDEN: "plain",
}
SCOPES = {
    Scope.BUNDLED: gettext_lazy("Bundled"),
    Scope.SHOP: gettext_lazy("All agents"),
    Scope.AGENT: gettext_lazy("This agent"),
}


class InstallForm(forms.Form):
    source = forms.CharField(
        label=gettext_lazy("Source"),
        max_length=sources.MAX_SOURCE,
        help_text=format_lazy(
            gettext_lazy(
                "A git address, owner/repo on GitHub, or a folder in this agent’s workspace. "
                "A skill may have {files} files and {size} MB."
            ),
            files=packages.MAX_FILES,
            size=packages.MAX_BYTES >> 20,
        ),
        widget=forms.TextInput(CODE_INPUT),
    )
    name = forms.CharField(
        label=gettext_lazy("Skill name"),
        required=False,
        max_length=64,
        help_text=gettext_lazy("Only if the source holds several."),
        widget=forms.TextInput(CODE_INPUT),
    )
    target = forms.ChoiceField(
        label=gettext_lazy("For"),
        choices=[("local", gettext_lazy("This agent")), ("global", gettext_lazy("All the shop’s agents"))],
        initial="local",
        widget=forms.RadioSelect,
    )
    overwrite = forms.BooleanField(label=gettext_lazy("Overwrite a skill of the same name"), required=False)


@shop_view(OPERATORS)
def skills(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    form = InstallForm(request.POST or None)
    if form.is_valid():
        try:
            return _install(request, found, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, N_(f"Nothing was installed. {refusal}"))
    statuses = skill_status.statuses(found)
    listed = sorted([*statuses, *skill_status.shadowed_statuses(found)], key=lambda each: each.entry.name)
    context = {
        "agent": found,
        "form": form,
        "skills": [_skill_context(each) for each in listed],
        "count": len(statuses),
        "ready": sum(each.state is SkillState.READY for each in statuses),
    }
    return render(request, "agents/skills/list.html", context)


@shop_view(OPERATORS)
def skill(request: ShopRequest, agent: str, skill: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    hidden = skill_status.shadowed_statuses(found) if request.GET.get("scope") == Scope.SHOP else []
    statuses = [*hidden, *skill_status.statuses(found)]
    status = next((each for each in statuses if each.entry.name == skill), None)
    files = {file.path: file for file in status.entry.files()} if status else {}
    opened = files.get(request.GET.get("file", MANIFEST))
    if not (status and opened):
        raise Http404
    context = {
        "agent": found,
        "skill": _skill_context(status),
        "installed": request.shop.skills.filter(pk=status.entry.pk or 0).first(),
        "files": files.values(),
        "opened": opened,
        "text": _display_text(opened),
        "is_cut": len(opened.data) > manifest.MAX_BYTES,
        "max_bytes": manifest.MAX_BYTES,
    }
    return render(request, "agents/skills/skill.html", context)


@shop_action(OPERATORS)
def switch(request: ShopRequest, agent: str, skill: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    if all(entry.name != skill for entry in catalogue.skills_of(found)):
        raise Http404
    on = request.POST.get("to") == "on"
    installer.switch(request.actor, found, skill, on)
    status = next(each for each in skill_status.statuses(found) if each.entry.name == skill)
    if on and status.state is not SkillState.READY:
        messages.warning(request, N_(f"{skill} is switched on, but cannot be used yet. {status.reason}"))
    elif on:
        messages.success(request, N_(f"{skill} is switched on, from the next message."))
    else:
        messages.success(request, N_(f"{skill} is switched off, from the next message."))
    return redirect("skills", request.shop.slug, found.slug)


@shop_action(OPERATORS)
def remove(request: ShopRequest, agent: str, skill: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    owner = None if request.POST.get("scope") == Scope.SHOP else found
    installer.remove(request.actor, get_object_or_404(request.shop.skills, agent=owner, name=skill))
    messages.success(request, N_(f"{skill} is removed."))
    return redirect("skills", request.shop.slug, found.slug)


def _install(
    request: ShopRequest, agent: Agent, source: str, name: str, target: str, overwrite: bool
) -> HttpResponse:
    package = sources.locate(source, sources.SourceAccess.for_operator(agent)).package(name or None)
    owner = agent if target == "local" else None
    skill = installer.install(
        request.actor, request.shop, owner, package, overwrite=overwrite, starts_on=False
    )
    note = installer.shadowing_note(skill)
    messages.success(request, N_(f"{skill.name} is installed for {installer.describe_owner(owner)}.") + note)
    query = {} if owner else {"scope": Scope.SHOP}
    return redirect(reverse("skill", args=[request.shop.slug, agent.slug, skill.name], query=query))


def _skill_context(status: SkillStatus) -> dict[str, Any]:
    return {
        "entry": status.entry,
        "label": localize(status.state.label),
        "tone": TONES[status.state],
        "reason": localize(status.reason),
        "is_hidden": status.state is SkillState.HIDDEN,
        "scope": SCOPES[status.entry.scope],
    }


def _display_text(file: File) -> str | None:
    """Return a file's text, or None if it is binary.

    Invisible characters are escaped, so that an operator sees all that a model would read.
    """
    text = manifest.text_of(file.data[: manifest.MAX_BYTES])
    if "\0" in text and file.path != MANIFEST:
        return None
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)
