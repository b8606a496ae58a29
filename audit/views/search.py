"""The audit search: its page, and its matches as a spreadsheet."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect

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
        return HttpResponseClientRedirect(answer.url) if request.htmx else answer
    form.set_choices(search.kinds)
    params = {name: request.GET[name] for name in form.fields if request.GET.get(name)}
    context = {"form": form, "given": params, "query": urlencode(params), "order": order_number(text)}
    if form.is_valid():
        context |= _page_context(request, search)
        context |= {"breakdown": breakdown_of(search, params), "most": MAX_EXPORTED}
    response = render(request, "audit/search.html", context)
    response["HX-Replace-Url"] = f"{request.path}?{urlencode(params)}".rstrip("?")
    return response


@shop_view(AUDITORS)
def spreadsheet(request: ShopRequest) -> HttpResponse:
    form = SearchForm(request.shop, request.GET)
    if not form.is_valid():  # The page says what is wrong.
        return redirect(f"{reverse('audit', args=[request.shop.slug])}?{request.GET.urlencode()}")
    rows = _csv_rows(Search(request.shop, form.filters))
    exported = [*islice(rows, MAX_EXPORTED)]
    name = f"{request.shop.slug}-receipts" + (f"-newest-{MAX_EXPORTED}-only" if next(rows, None) else "")
    return csv_download(name, COLUMNS, exported)


def _page_context(request: ShopRequest, search: Search) -> dict[str, object]:
    """Return a page of matches. It starts at a receipt, not an offset, so a deep page costs no more."""
    newer = search.following(PAGE_SIZE + 1, after) if (after := _cursor_receipt(request, "after")) else []
    if newer[PAGE_SIZE:]:
        page, has_newer, has_older = newer[:PAGE_SIZE][::-1], True, True
    else:
        before = _cursor_receipt(request, "before")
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


def _cursor_receipt(request: ShopRequest, name: str) -> Receipt | None:
    pk = request.GET.get(name, "")
    if not (pk.isascii() and pk.isdigit() and len(pk) < 19):
        return None
    return Receipt.objects.filter(pk=pk, chain__shop=request.shop).only("at").first()


def _csv_rows(search: Search) -> Iterator[list[Cell]]:
    batch = search.newest(BATCH)
    while batch:
        broken = verify_listed(search.shop, batch)
        staff = {who for each in batch for who in each.subjects if who.startswith(("user:", "key:"))}
        labels = people.labels(search.shop, staff | {each.principal for each in batch})
        for receipt in batch:
            description, at = describe(receipt), timezone.localtime(receipt.at, search.shop.zone)
            kind = description.kind
            yield [
                *(at.isoformat(" ", "seconds"), description.sentence, description.quote),
                *(kind.agent, labels[receipt.principal], kind.tool, receipt.risk, kind.outcome),
                " ".join(labels[each] if each in staff else each for each in receipt.subjects),
                *(receipt.chain.name, receipt.sequence, receipt.urn, broken.get(receipt.chain.name, "")),
            ]
        batch = search.newest(BATCH, batch[-1])
