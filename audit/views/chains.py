"""The audit pages: chains, one chain's timeline, and what an auditor takes away."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from audit import ledger
from audit.finding import find_receipts
from audit.timeline import tell
from audit.verification import verify_chain
from audit.views.downloads import download
from console.access import AUDITORS, ShopRequest, shop_view
from console.paging import PAGE_SIZE, page_of, query_of


@shop_view(AUDITORS)
def chain_list(request: ShopRequest) -> HttpResponse:
    if query := query_of(request):
        page = page_of(request, find_receipts(request.shop, query))
        return render(request, "audit/chains.html", {"query": query, "page": page, "found": map(tell, page)})
    chains = request.shop.chains.filter(length__gt=0).order_by("-updated_at")
    return render(request, "audit/chains.html", {"page": page_of(request, chains)})


@shop_view(AUDITORS)
def chain_detail(request: ShopRequest, chain: str) -> HttpResponse:
    found = get_object_or_404(request.shop.chains, name=chain)
    page = page_of(request, found.receipts.select_related("parameters", "response").order_by("sequence"))
    verification = verify_chain(found) if "verify" in request.GET else None
    faults = verification.faults if verification else {}
    broken_at = min(faults, default=None)
    rows = [
        (tell(receipt), faults.get(position), broken_at is not None and position >= broken_at)
        for position, receipt in enumerate(page, page.start_index() - 1)
    ]
    context = {"chain": found, "page": page, "rows": rows, "verification": verification}
    return render(request, "audit/chain.html", context)


@shop_view(AUDITORS)
def receipt(request: ShopRequest, chain: str, sequence: int) -> HttpResponse:
    """A lasting address for one receipt, whichever page of its chain it falls on."""
    get_object_or_404(get_object_or_404(request.shop.chains, name=chain).receipts, sequence=sequence)
    address = reverse("chain", args=[request.shop.slug, chain])
    return redirect(f"{address}?page={(sequence - 1) // PAGE_SIZE + 1}#receipt-{sequence}")


@shop_view(AUDITORS)
def export(request: ShopRequest, chain: str) -> HttpResponse:
    found = get_object_or_404(request.shop.chains, name=chain)
    lines = b"".join(line + b"\n" for line in ledger.lines(found))
    return download(f"{found.name}.jsonl", lines, "application/jsonl")
