"""The pages that list, show and export orders."""

from collections.abc import Iterator
from decimal import Decimal

from django.db.models import F, Q, QuerySet, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.models import Order
from agents.runtime.order_status import set_status
from agents.store.balances import BALANCE
from agents.store.order_reports import payment_state
from agents.store.return_reports import return_report
from agents.store.terms import PaymentMethod
from agents.views.order_steps import STEPS, StepForm, offered_steps
from audit.search import order_number
from console.access import MERCHANTS, ShopRequest, shop_view
from console.downloads import Cell, csv_download
from console.forms import refusal_as_form_error, refusal_as_message
from console.models import Shop
from console.pagination import page_of, query_of

COLUMNS = [
    *("Order", "Placed", "Status", "Customer", "Name", "Phone", "Address", "Note"),
    *("Product", "Variant", "SKU", "Quantity", "Unit price", "Line total", "Currency"),
    *("Discount code", "Discount", "Shipping", "Order total", "Way to pay", "Payment", "Paid", "Credited"),
    *("Refunded", "Carrier", "Tracking number"),
]
WAYS_TO_PAY: dict[str, object] = {
    PaymentMethod.CASH: _("Cash on delivery"),
    PaymentMethod.TRANSFER: _("Bank transfer"),
    PaymentMethod.CARD: _("Card"),
}
PAYMENT_FILTERS = {
    "due": (_("Still to pay"), Q(due__gt=0) & (Q(paid__gt=0) | ~Q(payment_method=""))),
    "paid": (_("Paid"), Q(due=0, paid__gt=F("refunded"))),
    "refund_due": (_("Refund due"), Q(due__lt=0)),
    "refunded": (_("Refunded"), Q(refunded__gt=0)),
}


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
    orders = matching_orders(request.shop, query_of(request))
    if (status := request.GET.get("status")) in Order.Status.values:
        orders = orders.filter(status=status)
    if payment := PAYMENT_FILTERS.get(request.GET.get("payment", "")):
        orders = orders.alias(due=BALANCE).filter(payment[1])
    context = {
        "page": page_of(request, orders),
        "statuses": Order.Status.choices,
        "payments": [(name, label) for name, (label, _test) in PAYMENT_FILTERS.items()],
    }
    return render(request, "agents/orders/list.html", context)


@shop_view(MERCHANTS)
def order_detail(request: ShopRequest, order: int) -> HttpResponse:
    found = get_object_or_404(request.shop.orders, number=order)
    if request.method != "POST":
        return _order_page(request, found)
    if (step := request.POST.get("step", "")) not in STEPS:
        with refusal_as_message(request):
            set_status(request.actor, found, request.POST.get("status", ""))
        return redirect("order", request.shop.slug, order)
    form = STEPS[step](found, step, request.POST)
    if form.is_valid():
        with refusal_as_form_error(form):
            form.submit(request.actor)
    return _order_page(request, found, form) if form.errors else redirect("order", request.shop.slug, order)


def _order_page(request: ShopRequest, order: Order, refused: StepForm | None = None) -> HttpResponse:
    """Draw an order, keeping what was typed in a step that was refused.

    The events are read first. If the order changes while the page is drawn, its forms are then out of date.
    """
    events = [*order.events.all()]
    order.refresh_from_db()
    prefetch_related_objects([order], "lines", "returns")
    steps = offered_steps(order)
    if refused and refused.step in steps:
        steps[refused.step] = STEPS[refused.step](order, refused.step, request.POST)
    is_prepaid = order.payment_method not in ("", PaymentMethod.CASH)
    is_risky = is_prepaid and order.balance > 0 and order.status in Order.OPEN
    context = {
        "order": order,
        "events": events,
        "steps": steps,
        "refused": refused,
        "returns": [(each, return_report(each).contents) for each in order.returns.all()],
        "way_to_pay": WAYS_TO_PAY.get(order.payment_method),
        "unpaid_warning": _("This order is not paid in full. Send it anyway?") if is_risky else "",
    }
    return render(request, "agents/orders/detail.html", context)


@shop_view(MERCHANTS)
def export(request: ShopRequest) -> HttpResponse:
    orders = matching_orders(request.shop, "").filter(is_test=False).iterator(chunk_size=500)
    rows = (row for each in orders for row in _csv_rows(each))
    return csv_download(f"{request.shop.slug}-orders", COLUMNS, rows)


def _csv_rows(order: Order) -> Iterator[list[Cell]]:
    placed = f"{timezone.localtime(order.placed_at):%Y-%m-%d %H:%M:%S}"
    customer = [order.principal.label, order.name, order.phone, order.address, order.note]
    code = order.discount_code["code"] if order.discount_code else ""
    sale: list[Cell] = [code, order.discount, "" if order.shipping is None else order.shipping, order.total]
    sale += [order.payment_method, payment_state(order) or "", order.paid, order.credited, order.refunded]
    sale += [order.carrier, order.tracking_number]
    for line in order.lines.all():
        item: list[Cell] = [line.product, line.variant, line.sku, line.quantity, line.unit_price, line.total]
        yield [order.number, placed, order.status, *customer, *item, order.currency, *sale]
        sale = ["" if isinstance(each, Decimal) else each for each in sale]  # So that a column can be summed.
