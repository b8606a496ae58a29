"""One record as it stood. Conversations cite this page."""

from django.http import HttpResponse
from django.shortcuts import render

from console.access import MERCHANTS, ShopRequest, shop_view
from knowledge.models import Version
from knowledge.views.lookups import record_of
from knowledge.views.telling import differences, price, variants_today


@shop_view(MERCHANTS)
def record_detail(request: ShopRequest, record: int) -> HttpResponse:
    found = record_of(request, record)
    successor = None if found.live else found.source.records.filter(live=True, key=found.key).first()
    context = {
        "record": found,
        "version": Version.objects.filter(changes__after=found).defer("members").first(),
        "successor": successor,
        "differences": differences(found.entry, successor.entry) if successor else [],
        "variants": [(variant, price(variant)) for variant in variants_today(found.entry)],
    }
    return render(request, "knowledge/record.html", context)
