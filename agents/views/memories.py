"""An agent's Memory tab, which lists what it remembers about each person, and erases it."""

from django.contrib import messages
from django.db.models import Count, Max, OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import ngettext

from agents.models import Agent, Principal
from agents.tools import memories
from console.access import MERCHANTS, OPERATORS, ShopRequest, shop_view
from console.pagination import page_of, query_of


@shop_view(MERCHANTS)
def people(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(Agent.objects, shop=request.shop, slug=agent)
    remembered = _visible_people(request).filter(memories__agent=found, label__icontains=query_of(request))
    rows = remembered.annotate(
        count=Count("memories"),
        saved_at=Max("memories__saved_at"),
        latest=Subquery(found.memories.filter(principal=OuterRef("pk")).values("text")[:1]),
    )
    page = page_of(request, rows.order_by("-saved_at"))
    return render(request, "agents/memory/people.html", {"agent": found, "page": page})


@shop_view(MERCHANTS)
def person(request: ShopRequest, agent: str, person: int) -> HttpResponse:
    found = get_object_or_404(Agent.objects, shop=request.shop, slug=agent)
    principal = get_object_or_404(_visible_people(request), pk=person)
    target = request.POST.get("erase", "")[:18]
    if target == "all" or target.isdecimal():
        count = memories.erase(request.actor, found, principal, None if target == "all" else int(target))
        erased = ngettext("Erased %(count)s memory.", "Erased %(count)s memories.", count)
        messages.success(request, erased % {"count": count})
        return redirect("memories-of", request.shop.slug, found.slug, principal.pk)
    saved = memories.stored_for(found, principal).defer("embedding")
    context = {"agent": found, "person": principal, "memories": saved, "max_memories": memories.MAX_MEMORIES}
    return render(request, "agents/memory/person.html", context)


def _visible_people(request: ShopRequest) -> QuerySet[Principal]:
    """Return the people whose memories this user may see. Merchants do not see staff's."""
    everyone = request.shop.principals.all()
    return everyone if request.role in OPERATORS else everyone.filter(is_staff=False)
