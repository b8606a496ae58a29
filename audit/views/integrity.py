"""The Integrity page: the signer, the ledger's checkpoints and the last inspection."""

from contextlib import suppress

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from audit import inspection, ledger, sealing, tasks
from audit.protocol.checkpoints import MAX_BYTES
from audit.protocol.keys import fingerprint, public_pem
from audit.signer import roles, signer
from console.access import AUDITORS, OPERATORS, ShopRequest, shop_action, shop_view
from console.downloads import download
from console.errors import Refusal
from console.forms import refusal_as_form_error

MAX_UPLOAD_BYTES = min(MAX_BYTES, 50 * 2**20)


class CheckpointForm(forms.Form):
    file = forms.FileField(
        label=_("A checkpoint that you kept"), widget=forms.FileInput({"data-max-bytes": MAX_UPLOAD_BYTES})
    )


class WebhookForm(forms.Form):
    url = forms.CharField(
        label=_("Webhook address"),
        required=False,
        max_length=sealing.MAX_URL,
        widget=forms.TextInput({"placeholder": "https://", "autocomplete": "off", "inputmode": "url"}),
    )


@shop_view(AUDITORS)
def overview(request: ShopRequest) -> HttpResponse:
    """Show the page. A POST checks the shop's chains against an uploaded checkpoint."""
    form = CheckpointForm(request.POST, request.FILES) if request.method == "POST" else CheckpointForm()
    compared = None
    if form.is_valid():
        with refusal_as_form_error(form, "file"):
            data = form.cleaned_data["file"].read()
            if not (heads := inspection.read_heads(data, request.shop, ledger.public_keys())):
                raise Refusal(f"That file has no checkpoint of {request.shop.name}. Choose this shop's own.")
            compared = inspection.inspect(request.shop, heads)
    return _render(request, checkpoint_form=form, compared=compared)


@shop_action(AUDITORS)
def inspect(request: ShopRequest) -> HttpResponse:
    sealing.request_inspection(request.shop)
    tasks.inspect.delay(request.shop.pk)
    messages.success(request, gettext("The inspection is queued. Its result will appear here."))
    return redirect("integrity", request.shop.slug)


@shop_action(OPERATORS)
def webhook(request: ShopRequest) -> HttpResponse:
    form = WebhookForm(request.POST)
    if form.is_valid():
        with refusal_as_form_error(form, "url"):
            sealing.set_webhook(request.actor, request.shop, form.cleaned_data["url"])
            tasks.seal.delay(request.shop.pk)
            return redirect("integrity", request.shop.slug)
    return _render(request, webhook_form=form)


@shop_view(AUDITORS)
def checkpoint(request: ShopRequest) -> HttpResponse:
    signed = signer().checkpoint(request.shop.pk, request.shop.slug, None)
    return download(f"{request.shop.slug}-checkpoint.json", f"{signed}\n".encode(), "application/json")


@shop_view(AUDITORS)
def public_key(request: ShopRequest) -> HttpResponse:
    pem = "".join(map(public_pem, ledger.public_keys()))
    return download("keepword.pem", pem.encode(), "application/x-pem-file")


def _render(request: ShopRequest, **extra: object) -> HttpResponse:
    context: dict[str, object] = {
        "state": sealing.get_state(request.shop),
        "ledger": ledger.ledger_chain(request.shop),
        "daemon": bool(settings.SIGNER_SOCKET),
        "can_write": roles.can_write_receipts(),
        "filed": bool(settings.CHECKPOINT_FILE),
        "checkpoint_form": CheckpointForm(),
        "webhook_form": WebhookForm(),
    }
    with suppress(Refusal):  # The Overview's problem says what to do.
        context["webhook"] = sealing.webhook_of(request.shop)
    try:
        context["keys"] = [*map(fingerprint, reversed(ledger.public_keys()))]
    except Refusal as refusal:
        context["signer_fault"] = str(refusal)
    return render(request, "audit/integrity.html", context | extra)
