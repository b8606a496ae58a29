"""An agent's Channels tab, and the view that resends or dismisses an undelivered reply."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from agents.api.mcp import views as mcp
from agents.channels import all_channels, links
from agents.channels.base import ChatChannel
from agents.connectors.fields import ONE_WORD
from agents.models import Link
from agents.runtime import deliveries
from agents.views.conversations import visible_conversations
from agents.views.forms import SECRET_IS_STORED
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_action, shop_view
from console.forms import refusal_as_form_error, refusal_as_message
from console.translation import localize

MAX_SECRET = 1000


@shop_view(OPERATORS)
def channel_list(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(request.shop.agents, slug=agent)
    linked = {each.link.kind: each for each in links.summarize(found.links.all())}
    in_order = sorted(all_channels().values(), key=lambda each: (each.kind not in linked, bool(each.secrets)))
    cards = [
        (each, linked.get(each.kind), _render_extras(request, linked.get(each.kind))) for each in in_order
    ]
    context = {
        "agent": found,
        "cards": cards,
        "mcp_address": mcp.endpoint_url(found),
        "mcp_lines": mcp.openclaw_snippet(found),
        "key_placeholder": mcp.KEY_PLACEHOLDER,
    }
    return render(request, "agents/channels/channels.html", context)


@shop_view(OPERATORS)
def channel_settings(request: ShopRequest, agent: str, kind: str) -> HttpResponse:
    found, channel = get_object_or_404(request.shop.agents, slug=agent), all_channels().get(kind)
    if channel is None:
        raise Http404
    link = found.links.filter(kind=kind).first()
    form = _settings_form(request, channel, link)
    if form.is_valid():
        settings = dict(form.cleaned_data)
        secrets = {name: settings.pop(name, "") for name in channel.secrets}
        with refusal_as_form_error(form):
            links.save(request.actor, found, channel, settings, **secrets)
            messages.success(request, _("Saved."))
            if channel.steps:  # The steps that are left need what this page now shows.
                return redirect("channel", request.shop.slug, found.slug, kind)
            return redirect("channels", request.shop.slug, found.slug)
    summary = links.LinkSummary.of(link) if link else None
    context = {"agent": found, "channel": channel, "link": link, "form": form, "summary": summary}
    context["extras"] = _render_extras(request, summary) if channel.steps else ""
    return render(request, "agents/channels/settings.html", context)


@shop_action(OPERATORS)
def channel_act(request: ShopRequest, agent: str, kind: str) -> HttpResponse:
    """Test a channel, switch it on or off, or remove it."""
    found = get_object_or_404(request.shop.agents, slug=agent)
    link = found.links.filter(kind=kind).first()
    match request.POST.get("do"):
        case _ if link is None:
            messages.error(request, _("That channel is not connected."))
        case "test":
            with refusal_as_message(request):
                messages.success(request, links.test(link))
        case "on" | "off" as position:
            links.switch(request.actor, link, on=position == "on")
        case "remove":
            links.remove(request.actor, link)
            messages.success(request, _("Removed. Its conversations stay."))
        case _:
            return HttpResponse("Choose test, on, off or remove.", status=422, content_type="text/plain")
    if link and "stay" in request.POST:
        return redirect("channel", request.shop.slug, found.slug, kind)
    return redirect("channels", request.shop.slug, found.slug)


@shop_action(MERCHANTS)
def unsent(request: ShopRequest, conversation: int) -> HttpResponse:
    """Send a conversation's undelivered reply again, or dismiss it."""
    found = get_object_or_404(visible_conversations(request), pk=conversation)
    if "dismiss" in request.POST:
        deliveries.dismiss(found)
        messages.success(request, _("The Overview no longer lists this. The reply stays unsent."))
    else:
        deliveries.retry(request.actor, found)
    return redirect("conversation", request.shop.slug, found.pk)


def _settings_form(request: ShopRequest, channel: ChatChannel, link: Link | None) -> forms.Form:
    data = request.POST if request.method == "POST" else None
    form = channel.form(data, initial=link.settings if link else None)
    for name, prompt in channel.secrets.items():
        if prompt is None:
            continue
        form.fields[name] = forms.CharField(
            label=localize(prompt.label),
            help_text=SECRET_IS_STORED if link and not prompt.is_optional else localize(prompt.help_text),
            required=link is None and not prompt.is_optional,
            max_length=MAX_SECRET,
            validators=[ONE_WORD],
            widget=forms.PasswordInput({"autocomplete": "new-password"}),
        )
    form.order_fields([*(form.field_order or ()), *channel.secrets])
    return form


def _render_extras(request: ShopRequest, summary: links.LinkSummary | None) -> str:
    if not (summary and summary.channel.extras):
        return ""
    context = {"link": summary.link, **summary.channel.extras_context(summary.link)}
    return render_to_string(summary.channel.extras, context, request)
