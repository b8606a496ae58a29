"""Tries a search as an agent would, and shows why each record ranked."""

from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import render

from console.access import MERCHANTS, ShopRequest, shop_view
from console.pagination import query_of
from knowledge.search import search
from knowledge.tasks import vector_from_worker
from knowledge.views.telling import summary


@shop_view(MERCHANTS)
def try_search(request: ShopRequest) -> HttpResponse:
    if not (query := query_of(request)):
        return render(request, "knowledge/search.html")
    results = search(request.shop, query, embed=vector_from_worker)
    prefetch_related_objects([hit.record for hit in results.hits], "source")
    context = {
        "query": query,
        "results": results,
        "rows": [(hit, summary(hit.record.entry)) for hit in results.hits],
        "words_only": all(hit.meaning is None for hit in results.hits),
    }
    return render(request, "knowledge/search.html", context)
