"""The pages that review and publish the draft of an agent's persona and model, and list its versions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_htmx.http import HttpResponseClientRefresh

from agents.llm.base import ROUTER
from agents.llm.choice import model_label
from agents.llm.providers import PROVIDERS
from agents.models import Agent
from agents.models.versions import MAX_REASON, VERSIONED, document_of
from agents.runtime import profiles
from agents.views import comparisons
from agents.views.forms import ProfileForm
from console.access import OPERATORS, ShopRequest, shop_view
from console.errors import Refusal
from console.forms import refusal_as_form_error, refusal_as_message
from console.pagination import page_of


class RevisionForm(forms.Form):
    revision = forms.IntegerField()


class PublishForm(comparisons.OverrideForm):
    note = forms.CharField(
        label=gettext_lazy("Note"),
        max_length=MAX_REASON,
        required=False,
        help_text=gettext_lazy("Kept in the history, and on the receipt."),
    )


@dataclass(frozen=True)
class FieldChange:
    label: str
    edits: list[tuple[str, str]]
    """Each run of lines that differs, as it was and as it is."""


@shop_view(OPERATORS)
def review(request: ShopRequest, agent: str) -> HttpResponse:
    """Show what the draft changes. Compare, publish or discard it."""
    found, action = get_object_or_404(request.shop.agents, slug=agent), request.POST.get("do")
    form = PublishForm(request.POST if action == "publish" else None)
    if action == "discard":
        with refusal_as_message(request):
            profiles.discard_draft(request.actor, found, _revision(request))
            messages.success(request, _("The draft is discarded."))
        return redirect("agent", request.shop.slug, found.slug)
    if form.is_valid():
        with refusal_as_form_error(form):
            version = profiles.publish(request.actor, found, _revision(request), **form.cleaned_data)
            messages.success(request, _describe_effect(version.agent, version.number))
            return redirect("agent", request.shop.slug, found.slug)
    draft = profiles.draft_of(found)
    if action == "compare":
        if draft and draft.agent.revision == _revision(request):
            return comparisons.compare(request, profiles.candidate_of(draft))
        messages.error(request, profiles.CONFLICT)
        return HttpResponseClientRefresh()
    if draft is None:
        if form.is_bound:
            messages.error(request, profiles.CONFLICT)
        else:
            messages.info(request, _("There is no draft. These settings are live."))
        return redirect("agent", request.shop.slug, found.slug)
    found = draft.agent  # Read with the draft, so that its revision is that of what the page shows.
    context = {
        "agent": found,
        "draft": draft,
        "form": form,
        "number": profiles.live_number(found) + 1,
        "changes": [*_changes(document_of(found), document_of(draft))],
        "lacks_key": draft.provider in PROVIDERS and not draft.model_key,
        **comparisons.review_context(profiles.candidate_of(draft)),
    }
    return render(request, "agents/agent/review.html", context)


@shop_view(OPERATORS)
def history(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(request.shop.agents, slug=agent)
    if request.method == "POST":
        return _restore(request, found)
    page = page_of(request, found.versions.all())
    numbers = [version.number - 1 for version in page]
    earlier = {version.number: version.document for version in found.versions.filter(number__in=numbers)}
    context = {
        "agent": found,
        "page": page,
        "rows": [(each, [*_changes(earlier.get(each.number - 1, {}), each.document)]) for each in page],
        "live_number": profiles.live_number(found),
        "draft": profiles.draft_of(found),
    }
    return render(request, "agents/agent/history.html", context)


def _restore(request: ShopRequest, agent: Agent) -> HttpResponse:
    posted = request.POST.get("version", "")
    if not (posted.isdecimal() and len(posted) < 10):
        raise BadRequest("This agent has no such version.")
    version = get_object_or_404(agent.versions, number=int(posted))
    try:
        profiles.restore(request.actor, version, _revision(request))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(request.path)
    return redirect("agent-review", request.shop.slug, agent.slug)


def _revision(request: ShopRequest) -> int:
    form = RevisionForm(request.POST)
    if not form.is_valid():
        raise BadRequest("The form does not say which revision of the agent it showed.")
    return int(form.cleaned_data["revision"])


def _changes(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[FieldChange]:
    for name in VERSIONED:
        was, now = before.get(name, ""), after[name]
        if was == now:
            continue
        if name == "provider" and before:
            was, now = (each or _("The installation’s default") for each in (was, now))
        old, new = was.split("\n"), now.split("\n")
        runs = [each[1:] for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
        edits = [("\n".join(old[a:b]), "\n".join(new[c:d])) for a, b, c, d in runs]
        yield FieldChange(str(ProfileForm.base_fields[name].label), edits)


def _describe_effect(agent: Agent, number: int) -> str:
    if agent.paused:
        effect = _("It applies once the agent is resumed.")
    elif model_label(agent) == ROUTER:
        effect = _("The built-in router answers. It does not read the identity, persona or rules.")
    else:
        effect = _("The next message is answered with it.")
    return _("Version %(number)s is published.") % {"number": number} + " " + effect
