"""The pages that list, show and export orders."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from agents.models import Order
from agents.runtime.order_status import set_status
from audit.search import order_number
from console.access import MERCHANTS, ShopRequest, shop_view
from console.downloads import Cell, csv_download
from console.forms import refusal_as_message
from console.models import Shop
from console.pagination import page_of, query_of

COLUMNS = [
    *("Order", "Placed", "Status", "Customer", "Name", "Phone", "Address", "Note"),
    *("Product", "Variant", "SKU", "Quantity", "Unit price", "Line total", "Currency"),
]


def matching_orders(shop: Shop, query: str) -> QuerySet[Order]:
    orders = shop.orders.select_related("principal").prefetch_related("lines").order_by("-number")
    if not query:
        return orders
    matching = Q(number__startswith=query.lstrip("#")) | Q(number=order_number(query) or 0)
    for field in ("principal__label", "name", "phone", "lines__product", "lines__sku"):
        matching |= Q(**{f"{field}__icontains": query})
    return orders.filter(pk__in=shop.orders.filter(matching))


@shop_view(MERCHANTS)
def order_list(request: ShopRequest) -> HttpResponse:
    page = page_of(request, matching_orders(request.shop, query_of(request)))
    return render(request, "agents/orders/list.html", {"page": page})


@shop_view(MERCHANTS)
def order_detail(request: ShopRequest, order: int) -> HttpResponse:
    found = get_object_or_404(request.shop.orders, number=order)
    if request.method == "POST":
        with refusal_as_message(request):
            set_status(request.actor, found, request.POST.get("status", ""))
        return redirect("order", request.shop.slug, order)
    return render(request, "agents/orders/detail.html", {"order": found})


@shop_view(MERCHANTS)
def export(request: ShopRequest) -> HttpResponse:
    orders = matching_orders(request.shop, "").filter(is_test=False).iterator(chunk_size=500)
    rows = (row for each in orders for row in _csv_rows(each))
    return csv_download(f"{request.shop.slug}-orders", COLUMNS, rows)


def _csv_rows(order: Order) -> Iterator[list[Cell]]:
    placed = f"{timezone.localtime(order.placed_at):%Y-%m-%d %H:%M:%S}"
    customer = [order.principal.label, order.name, order.phone, order.address, order.note]
    for line in order.lines.all():
        item: list[Cell] = [line.product, line.variant, line.sku, line.quantity, line.unit_price, line.total]
        yield [order.number, placed, order.status, *customer, *item, order.currency]
