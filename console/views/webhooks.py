"""The settings pages for a shop's webhooks and their deliveries."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.access import OPERATORS, ShopRequest, shop_view
from console.alerts import webhooks
from console.alerts.models import Kind, Webhook
from console.alerts.ways.webhook import TYPES, message_id, send_test
from console.forms import refusal_as_form_error, refusal_as_message
from console.pagination import page_of
from console.submissions import show_once, take_secret


class EventsForm(forms.Form):
    kinds = forms.MultipleChoiceField(
        label=gettext_lazy("Events"),
        choices=[(kind.value, format_lazy("{} ({})", kind.label, TYPES[kind])) for kind in Kind],
        initial=Kind.values,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": gettext_lazy("Choose at least one event.")},
    )


class WebhookForm(EventsForm):
    field_order = ["url", "kinds"]
    url = forms.CharField(
        label="URL",
        max_length=webhooks.MAX_URL,
        widget=forms.URLInput({"placeholder": "https://example.com/hooks"}),
    )


@shop_view(OPERATORS)
def webhook_list(request: ShopRequest) -> HttpResponse:
    form = WebhookForm(request.POST or None)
    if form.is_valid():
        with refusal_as_form_error(form, "url"):
            webhooks.check_url(form.cleaned_data["url"])
            return show_once(request, webhooks.add(request.actor, request.shop, **form.cleaned_data))
    context = {"form": form, "secret": take_secret(request), "hooks": request.shop.webhooks.all()}
    return render(request, "console/settings_webhooks.html", context)


@shop_view(OPERATORS)
def webhook_detail(request: ShopRequest, webhook: int) -> HttpResponse:
    hook = get_object_or_404(request.shop.webhooks, pk=webhook)
    form = EventsForm(request.POST if "save" in request.POST else None, initial={"kinds": hook.kinds})
    if form.is_valid():
        webhooks.choose_events(request.actor, hook, form.cleaned_data["kinds"])
        messages.success(request, _("Saved."))
        return redirect(request.path)
    if request.method == "POST" and not form.is_bound:
        with refusal_as_message(request):
            return _act(request, hook)
        return redirect(request.get_full_path())
    page = page_of(request, hook.sends.select_related("event").order_by("-pk"))
    rows = [(send, TYPES[send.event.kind], message_id(send.event)) for send in page]
    context = {"hook": hook, "form": form, "secret": take_secret(request), "page": page, "rows": rows}
    return render(request, "console/settings_webhook.html", context)


def _act(request: ShopRequest, hook: Webhook) -> HttpResponse:
    """Do what the pressed button asks."""
    actor, pressed = request.actor, request.POST
    if "rotate" in pressed:
        return show_once(request, webhooks.rotate(actor, hook))
    if "remove" in pressed:
        webhooks.remove(actor, hook)
        messages.success(request, _("The webhook is removed."))
        return redirect("webhooks", request.shop.slug)
    if "test" in pressed:
        send_test(hook)
        messages.success(request, _("The receiver accepted a test event."))
    elif "on" in pressed:
        webhooks.switch_on(actor, hook)
    elif "off" in pressed:
        webhooks.switch_off(actor, hook)
    elif (send := pressed.get("resend", "")[:18]).isdecimal():
        webhooks.resend(actor, hook, get_object_or_404(hook.sends, pk=send))
    return redirect(request.get_full_path())
