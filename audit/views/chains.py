"""The list of chains, one chain's timeline, its export, and evidence bundles."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from django.core.paginator import Paginator
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from audit import broken_chains, evidence, ledger, timeline
from audit.models import Receipt
from audit.protocol.files import json_lines
from audit.verification import verdicts, verify_chain, verify_on_opening
from console.access import AUDITORS, ShopRequest, shop_action, shop_view
from console.downloads import download
from console.errors import Refusal
from console.forms import refusal_as_message
from console.pagination import PAGE_SIZE

UNANSWERED_LISTED = 10


@shop_view(AUDITORS)
def chain_list(request: ShopRequest) -> HttpResponse:
    chains = request.shop.chains.filter(length__gt=0).order_by("-updated_at")
    with suppress(ValueError, OverflowError):
        if (start := datetime.fromisoformat(request.GET.get("from", ""))).tzinfo:
            chains = chains.filter(updated_at__lte=start.astimezone(request.shop.zone))
    found = [*chains[: PAGE_SIZE + 1]]
    older = found[PAGE_SIZE].updated_at.isoformat() if found[PAGE_SIZE:] else None
    context = {"chains": found[:PAGE_SIZE], "older": older, "broken": broken_chains.reasons(request.shop)}
    return render(request, "audit/chains.html", context)


@shop_view(AUDITORS)
def chain_detail(request: ShopRequest, chain: str) -> HttpResponse:
    found = get_object_or_404(request.shop.chains, name=chain)
    last = found.receipts.aggregate(last=Max("sequence"))["last"] or 0
    page = Paginator(range(last), PAGE_SIZE).get_page(request.GET.get("page"))
    context: dict[str, object] = {"chain": found, "page": page, "today": timezone.localdate()}
    shown = found.receipts.filter(sequence__range=(page.start_index(), page.end_index())).order_by("sequence")
    verification = None
    try:
        verification = verify_chain(found) if "verify" in request.GET else verify_on_opening(found, shown)
    except Refusal as refusal:  # The signer has the public keys. Without it, the chain can still be read.
        context["signer_fault"] = str(refusal)
        context["earlier_fault"] = broken_chains.reasons(request.shop).get(found.name)
    if verification:
        waiting = [*timeline.unanswered(found).values_list("sequence", flat=True)]
        context |= {"verdicts": verdicts(found, verification), "unanswered": len(waiting)}
        context["first_unanswered"] = waiting[:UNANSWERED_LISTED]
    entries = timeline.entries(found, [*shown.select_related("parameters", "response")], verification)
    return render(request, "audit/chain.html", context | {"verification": verification, "entries": entries})


@shop_view(AUDITORS)
def receipt(request: ShopRequest, chain: str, sequence: int) -> HttpResponse:
    """Redirect a receipt's permanent address to the page of its chain that shows it."""
    get_object_or_404(get_object_or_404(request.shop.chains, name=chain).receipts, sequence=sequence)
    address = reverse("chain", args=[request.shop.slug, chain])
    verify = "&verify=1" if "verify" in request.GET else ""
    return redirect(f"{address}?page={(sequence - 1) // PAGE_SIZE + 1}{verify}#receipt-{sequence}")


@shop_view(AUDITORS)
def export(request: ShopRequest, chain: str) -> HttpResponse:
    found = get_object_or_404(request.shop.chains, name=chain)
    return download(f"{found.name}.jsonl", json_lines(ledger.lines(found)), "application/jsonl")


@shop_action(AUDITORS)
def chain_bundle(request: ShopRequest, chain: str) -> HttpResponse:
    found = get_object_or_404(request.shop.chains, name=chain)
    return _download_bundle(request, lambda: evidence.bundle_chain(request.actor, found))


@shop_action(AUDITORS)
def order_bundle(request: ShopRequest, order: int) -> HttpResponse:
    about_order = Receipt.objects.filter(chain__shop=request.shop, subjects__contains=[f"order:{order}"])
    get_object_or_404(about_order[:1])
    return _download_bundle(request, lambda: evidence.bundle_order(request.actor, request.shop, order))


def _download_bundle(request: ShopRequest, build: Callable[[], evidence.Bundle]) -> HttpResponse:
    """Build a bundle and send it. That writes a receipt, which is why its views take only POST."""
    with refusal_as_message(request):
        bundle = build()
        return download(bundle.name, bundle.data, "application/zip")
    return redirect("audit", request.shop.slug)
