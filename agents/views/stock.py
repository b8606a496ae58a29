"""Records the stock counts that staff enter on a product's page, or in a draft's review."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from agents.store.stock import enter_count
from console.access import MERCHANTS, ShopRequest, shop_action
from console.errors import Refusal
from console.forms import refusal_as_message
from console.text import N_
from knowledge.views.lookups import record_of, source_of

MAX_UNITS = 999_999_999
_UNITS = forms.IntegerField(min_value=0, max_value=MAX_UNITS)


@shop_action(MERCHANTS)
def count(request: ShopRequest, record: int) -> HttpResponse:
    found = record_of(request, record)
    variant = next((each for each in found.entry.variants if each.key == request.POST.get("variant")), None)
    try:
        if not variant:
            raise Refusal("This product has no such variant. Enter the count in one of the rows below.")
        enter_count(request.actor, found, variant, _UNITS.clean(request.POST.get("units")))
        messages.success(request, _("Counted. Orders from now on are taken from this number."))
    except forms.ValidationError:
        messages.error(
            request, N_(f"Nothing was changed. A count is a whole number from 0 to {MAX_UNITS:,}.")
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
    current = found.source.records.filter(live=True, key=found.key).first()
    return redirect("record", request.shop.slug, (current or found).pk)


@shop_action(MERCHANTS)
def restock(request: ShopRequest, source: int) -> HttpResponse:
    """Reset the ticked variants to the file's number. Uploading the same number again does not do that."""
    found = source_of(request, source)
    ticked = set(request.POST.getlist("restocked"))
    ids = [int(pk) for pk in {value.partition(":")[0] for value in ticked} if pk.isdecimal() and len(pk) < 18]
    with refusal_as_message(request):
        if not ticked:
            raise Refusal("None of these has a number in the file. Set a count on each product’s page.")
        with transaction.atomic():
            for record in found.records.filter(pk__in=ids):
                for variant in record.entry.variants:
                    if f"{record.pk}:{variant.key}" in ticked and variant.stock is not None:
                        enter_count(request.actor, record, variant, variant.stock)
        messages.success(request, _("Restocked. Orders from now on are taken from the file’s numbers."))
    return redirect("review", request.shop.slug, found.pk)
