"""Hands over evidence bundles. Each gets a receipt, so they are asked for by POST."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from audit import evidence
from audit.models import Receipt
from audit.views.downloads import download
from console.access import AUDITORS, ShopRequest, shop_view
from console.errors import Refusal


@shop_view(AUDITORS)
@require_POST
def of_chain(request: ShopRequest, chain: str) -> HttpResponse:
    found = get_object_or_404(request.shop.chains, name=chain)
    return _hand_over(request, lambda: evidence.of_chain(request.actor, found))


@shop_view(AUDITORS)
@require_POST
def of_order(request: ShopRequest, order: int) -> HttpResponse:
    touching = Receipt.objects.filter(chain__shop=request.shop, subjects__contains=[f"order:{order}"])
    get_object_or_404(touching[:1])
    return _hand_over(request, lambda: evidence.of_order(request.actor, request.shop, order))


def _hand_over(request: ShopRequest, make: Callable[[], evidence.Bundle]) -> HttpResponse:
    try:
        made = make()
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("audit", request.shop.slug)
    return download(made.name, made.data, "application/zip")
