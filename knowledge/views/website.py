"""The pages that were found on a website, and the merchant's choice among them."""

from itertools import groupby

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from console.access import MERCHANTS, ShopRequest, shop_view
from console.forms import refusal_as_message
from knowledge.pipeline import page_choice
from knowledge.sources import website
from knowledge.sources.site import chosen
from knowledge.sources.site.addresses import Group
from knowledge.views.lookups import source_of
from knowledge.views.sources import source_context

GROUPS = {
    Group.HOME: gettext_lazy("Home page"),
    Group.HELP: gettext_lazy("Policies, help and contact"),
    Group.PDF: gettext_lazy("Other PDFs"),
    Group.OTHER: gettext_lazy("Other pages"),
    Group.PRODUCT: gettext_lazy("Product pages"),
    Group.ARTICLE: gettext_lazy("Articles"),
    Group.LISTING: gettext_lazy("Lists of products"),
}


@shop_view(MERCHANTS)
def pages(request: ShopRequest, source: int) -> HttpResponse:
    found = source_of(request, source)
    if found.kind != website.KIND.name:
        return redirect(found)
    if request.method == "POST":
        ticked, shown = request.POST.getlist("page"), request.POST.getlist("shown")
        with refusal_as_message(request):
            if page_choice.choose(request.actor, found, ticked, shown):
                return redirect("review", request.shop.slug, found.pk)
            messages.info(request, _("Those are the pages in use, so there is nothing to review."))
        return redirect("source-pages", request.shop.slug, found.pk)
    rows = found.pages.exclude(key=chosen.SHARED).defer("document").annotate(has_text=~Q(document=""))
    listed = list(rows.order_by("group", "key"))
    readable = [page for page in listed if page.has_text]
    context = source_context(found)
    version = context["draft"] if context["draft"] and not context["draft"].unattended else context["current"]
    context |= {
        "groups": [
            (GROUPS[Group(group)], list(each)) for group, each in groupby(readable, lambda p: p.group)
        ],
        "unreadable": [page for page in listed if not page.has_text],
        "ticked": chosen.pages_of(version) & {page.key for page in readable}
        if version
        else chosen.suggested(found, readable),
    }
    return render(request, "knowledge/pages.html", context)
