"""The page of one record, which conversations cite, and the page for trying a search."""

from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import render

from console.access import MERCHANTS, ShopRequest, shop_view
from console.pagination import query_of
from knowledge.models import Version
from knowledge.search import search
from knowledge.tasks import vector_from_worker
from knowledge.views.formatting import differences, format_price, summarize, variants_today
from knowledge.views.lookups import record_of


@shop_view(MERCHANTS)
def record_detail(request: ShopRequest, record: int) -> HttpResponse:
    found = record_of(request, record)
    successor = None if found.live else found.source.records.filter(live=True, key=found.key).first()
    context = {
        "record": found,
        "version": Version.objects.filter(changes__after=found).defer("members").first(),
        "successor": successor,
        "differences": differences(found.entry, successor.entry) if successor else [],
        "variants": [(variant, format_price(variant)) for variant in variants_today(found.entry)],
    }
    return render(request, "knowledge/record.html", context)


@shop_view(MERCHANTS)
def try_search(request: ShopRequest) -> HttpResponse:
    """Search as an agent would, and show why each record ranked."""
    if not (query := query_of(request)):
        return render(request, "knowledge/search.html")
    results = search(request.shop, query, embed=vector_from_worker)
    prefetch_related_objects([hit.record for hit in results.hits], "source")
    context = {
        "query": query,
        "results": results,
        "rows": [(hit, summarize(hit.record.entry)) for hit in results.hits],
        "words_only": all(hit.meaning is None for hit in results.hits),
    }
    return render(request, "knowledge/search.html", context)
