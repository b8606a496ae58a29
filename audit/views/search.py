"""The audit search: its page, and its matches as a spreadsheet."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from audit import people, timeline
from audit.breakdown import breakdown_of
from audit.descriptions import describe
from audit.forms import SearchForm
from audit.models import Receipt
from audit.search import Filters, Search, order_number
from audit.verification import verify_listed
from console.access import AUDITORS, ShopRequest, shop_view
from console.downloads import Cell, csv_download
from console.pagination import PAGE_SIZE

MAX_EXPORTED = 5_000
BATCH = 250  # A result may hold a picture, so only so many are in memory at once.
COLUMNS = [
    "Time",
    "What happened",
    "Words",
    "Agent",
    "Person",
    "Tool",
    "Risk",
    "Outcome",
    "Subjects",
    "Chain",
    "Sequence",
    "Receipt",
    "Chain broken",
]


@shop_view(AUDITORS)
def receipts(request: ShopRequest) -> HttpResponse:
    shop, form = request.shop, SearchForm(request.shop, request.GET)
    search = Search(shop, form.filters if form.is_valid() else Filters())
    text = search.filters.text
    if text.startswith("chain_") and shop.chains.filter(name=text).exists():
        answer = redirect("chain", shop.slug, text)
        return (
            HttpResponse(headers={"HX-Redirect": answer.url}) if "HX-Request" in request.headers else answer
        )
    form.offer(search.kinds)
    given = {name: request.GET[name] for name in form.fields if request.GET.get(name)}
    context: dict[str, object] = {"form": form, "given": given, "query": urlencode(given)}
    context["order"] = order_number(text)
    if form.is_valid():
        context |= _page(request, search) | {"breakdown": breakdown_of(search, given), "most": MAX_EXPORTED}
    response = render(request, "audit/search.html", context)
    response["HX-Replace-Url"] = f"{request.path}?{urlencode(given)}".rstrip("?")
    return response


@shop_view(AUDITORS)
def spreadsheet(request: ShopRequest) -> HttpResponse:
    form = SearchForm(request.shop, request.GET)
    if not form.is_valid():  # The page says what is wrong.
        return redirect(f"{reverse('audit', args=[request.shop.slug])}?{request.GET.urlencode()}")
    rows = _rows(Search(request.shop, form.filters))
    kept = [*islice(rows, MAX_EXPORTED)]
    name = f"{request.shop.slug}-receipts" + (f"-newest-{MAX_EXPORTED}-only" if next(rows, None) else "")
    return csv_download(name, COLUMNS, kept)


def _page(request: ShopRequest, search: Search) -> dict[str, object]:
    """A page begins at a receipt and not at a count, so a deep one costs what the first does."""
    newer = search.following(PAGE_SIZE + 1, after) if (after := _edge(request, "after")) else []
    if newer[PAGE_SIZE:]:
        page, has_newer, has_older = newer[:PAGE_SIZE][::-1], True, True
    else:
        before = _edge(request, "before")
        older = search.newest(PAGE_SIZE + 1, before)
        page, has_newer, has_older = older[:PAGE_SIZE], bool(before), bool(older[PAGE_SIZE:])
    labels = people.labels(request.shop, (each.principal for each in page))
    return {
        "page": page,
        "broken": verify_listed(request.shop, page),
        "answered": timeline.answered(page),
        "rows": [(describe(each), labels[each.principal]) for each in page],
        "newer": page[0].pk if page and has_newer else None,
        "older": page[-1].pk if has_older else None,
    }


def _edge(request: ShopRequest, name: str) -> Receipt | None:
    given = request.GET.get(name, "")
    if not (given.isascii() and given.isdigit() and len(given) < 19):
        return None
    return Receipt.objects.filter(pk=given, chain__shop=request.shop).only("at").first()


def _rows(search: Search) -> Iterator[list[Cell]]:
    batch = search.newest(BATCH)
    while batch:
        broken = verify_listed(search.shop, batch)
        labels = people.labels(
            search.shop, (who for each in batch for who in (each.principal, *_staff(each)))
        )
        for receipt in batch:
            told, at = describe(receipt), timezone.localtime(receipt.at, search.shop.zone)
            yield [
                *(at.isoformat(" ", "seconds"), told.sentence, told.quote),
                *(
                    told.kind.agent,
                    labels[receipt.principal],
                    told.kind.tool,
                    receipt.risk,
                    told.kind.outcome,
                ),
                " ".join(labels[each] if each in _staff(receipt) else each for each in receipt.subjects),
                *(receipt.chain.name, receipt.sequence, receipt.urn, broken.get(receipt.chain.name, "")),
            ]
        batch = search.newest(BATCH, batch[-1])


def _staff(receipt: Receipt) -> list[str]:
    """Return the members and keys among a receipt's subjects."""
    return [each for each in receipt.subjects if each.startswith(("user:", "key:"))]
