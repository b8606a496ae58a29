"""The page where a person chooses their alerts, and the admin's page for the Telegram bot."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from console.access import UserRequest, admin_only, signed_in
from console.alerts import destinations, recipients, telegram_bot, web_push
from console.alerts.models import Destination, Kind, TelegramBot
from console.alerts.ways import push, slack
from console.forms import refusal_as_form_error, refusal_as_message
from console.models import Role, User


class SlackForm(forms.Form):
    url = forms.CharField(
        label=gettext_lazy("Webhook address"),
        max_length=500,
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )
    name = forms.CharField(
        label=gettext_lazy("Channel’s name"),
        max_length=100,
        required=False,
        widget=forms.TextInput({"placeholder": "#shop"}),
    )


class PushForm(forms.Form):
    endpoint = forms.CharField(max_length=2000)
    browser_key = forms.RegexField(r"\A[A-Za-z0-9_-]{87}=?\Z")
    secret = forms.RegexField(r"\A[A-Za-z0-9_-]{22}(==)?\Z")
    name = forms.CharField(max_length=100, required=False)


class BotForm(forms.Form):
    token = forms.CharField(
        label=gettext_lazy("Bot token"), max_length=200, widget=forms.PasswordInput({"autocomplete": "off"})
    )


@signed_in
def alerts(request: UserRequest) -> HttpResponse:
    user, form = request.user, SlackForm(request.POST or None)
    if form.is_valid():
        with refusal_as_form_error(form, "url"):
            slack.add(user, **form.cleaned_data)
            return _added(request)
    bot, roles = TelegramBot.objects.first(), recipients.roles_of(user)
    theirs = recipients.destinations_of(User.objects.filter(pk=user.pk))
    context = {
        "destinations": [(each, destinations.way_of(each).label, _choices(each, roles)) for each in theirs],
        "slack_form": form,
        "sends_email": bool(settings.EMAIL_URL),
        "bot": bot,
        "telegram_link": bot and telegram_bot.waiting_link(bot, user),
        "push_key": web_push.public_key(),
    }
    return render(request, "console/account_alerts.html", context)


@signed_in
@require_POST
def change(request: UserRequest, destination: int) -> HttpResponse:
    """Save a destination's choices and perhaps test it, or remove it."""
    found = get_object_or_404(request.user.destinations, pk=destination)
    if "remove" in request.POST and found.way != recipients.EMAIL:
        destinations.remove(found)
        messages.success(request, _("Removed."))
        return redirect("alerts")
    destinations.choose(
        found, [kind for kind in Kind.values if kind in request.POST.getlist(f"kinds-{found.pk}")]
    )
    with refusal_as_message(request):
        if "test" in request.POST:
            destinations.send_test(found)
        messages.success(request, _("A test was sent.") if "test" in request.POST else _("Saved."))
    return redirect("alerts")


@signed_in
@require_POST
def link_telegram(request: UserRequest) -> HttpResponse:
    with refusal_as_message(request):
        telegram_bot.start_linking(request.user)
    return redirect("alerts")


@signed_in
@require_POST
def add_browser(request: UserRequest) -> HttpResponse:
    form = PushForm(request.POST)
    with refusal_as_message(request):
        if form.is_valid():
            push.add(request.user, **form.cleaned_data)
            return _added(request)
        messages.error(request, _("That did not work. Reload the page and try again."))
    return redirect("alerts")


@admin_only
def system_alerts(request: UserRequest) -> HttpResponse:
    if "remove" in request.POST:
        telegram_bot.remove(request.actor)
        messages.success(request, _("Removed."))
        return redirect("system-alerts")
    form = BotForm(request.POST or None)
    if form.is_valid():
        with refusal_as_form_error(form, "token"):
            telegram_bot.save(request.actor, form.cleaned_data["token"])
            messages.success(request, _("Saved. People can now link their chats under Account, Alerts."))
            return redirect("system-alerts")
    context = {"form": form, "bot": TelegramBot.objects.first(), "sends_email": bool(settings.EMAIL_URL)}
    return render(request, "console/system_alerts.html", context)


def _added(request: UserRequest) -> HttpResponse:
    messages.success(request, _("Added. Send a test to see that it works."))
    return redirect("alerts")


def _choices(destination: Destination, roles: set[Role]) -> list[tuple[Kind, bool]]:
    """Return the kinds of event that these roles may see, each with whether the destination gets it."""
    chosen = destination.kinds
    if chosen is None:
        chosen = [kind for kind in Kind if roles & recipients.BY_DEFAULT[kind]]
    return [(kind, kind in chosen) for kind in Kind if roles & recipients.MAY_SEE[kind]]
