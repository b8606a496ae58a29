"""Places, finds, reports and closes the built-in store's orders, and changes the store's settings."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from agents.models import Channel, Conversation, Order, OrderLine, Principal, Store
from agents.store.catalogue import Offer
from agents.store.pricing import price_lines
from agents.store.remote import RemoteLine
from agents.store.reports import MAX_NAME, Declined, Line, Obstacle, OrderReport, Problem
from agents.store.requests import OrderRequest
from agents.store.stock import open_counts
from console import live
from console.changes import Actor, announce
from console.models import Shop
from knowledge.models import Record
from knowledge.money import money


@transaction.atomic
def place(
    shop: Shop,
    principal: Principal,
    conversation: Conversation,
    call_id: UUID,
    request: OrderRequest,
    offers: Sequence[Offer],
) -> Order:
    """Place an order under the store's lock. Repeating a `call_id` returns the order that it placed."""
    store, _ = Store.objects.select_for_update().get_or_create(shop=shop)
    if placed := Order.objects.filter(shop=shop, placed_by=call_id).first():
        return placed
    open_counts([offer.record for offer in offers if isinstance(offer.record, Record)])
    lines = price_lines(shop, request, offers)
    store.last_number += 1
    store.save(update_fields=["last_number"])
    order = Order.objects.create(
        shop=shop,
        number=store.last_number,
        principal=principal,
        conversation=conversation,
        total=sum(line.total for line in lines),
        currency=offers[0].variant.currency,
        placed_by=call_id,
        is_test=conversation.channel == Channel.CONSOLE,
        **request.model_dump(exclude={"items"}),
    )
    for line in lines:
        line.order = order
    OrderLine.objects.bulk_create(lines)
    live.publish(shop.pk, "orders", "overview")
    return order


def visible_orders(shop: Shop, principal: Principal) -> QuerySet[Order]:
    """Return the orders that a principal may see, newest first: all for staff, and a customer's own."""
    orders = Order.objects.filter(shop=shop).select_related("shop").prefetch_related("lines")
    return (orders if principal.is_staff else orders.filter(principal=principal)).order_by("-number")


def find_order(shop: Shop, principal: Principal, number: int) -> Order:
    """Return an order by number, or raise `Declined`.

    Another customer's order is declined in the same words as one that does not exist.
    """
    if order := visible_orders(shop, principal).filter(number=number).first():
        return order
    message = f"No order {number} was found for this customer. Check the number."
    raise Declined(message, Obstacle(problem=Problem.NO_ORDER))


def require_open(order: Order) -> None:
    """Raise `Declined` if an order is already cancelled or fulfilled."""
    if order.status != Order.Status.PLACED:
        problem = Problem.CANCELLED if order.status == Order.Status.CANCELLED else Problem.FULFILLED
        message = f"Order {order.number} is already {order.status}, so it was not changed."
        raise Declined(message, Obstacle(problem=problem), (subject(order),))


@transaction.atomic
def close(order: Order, status: Order.Status, call_id: UUID | None = None) -> None:
    """Mark an order cancelled or fulfilled. If two callers close it at once, the second is declined."""
    order.status = Order.objects.select_for_update().get(pk=order.pk).status
    require_open(order)
    order.status, order.cancelled_by = status, call_id
    order.save(update_fields=["status", "cancelled_by"])
    live.publish(order.shop_id, "orders", "overview")


def subject(order: Order) -> str:
    return f"order:{order.number}"


def line_report(line: OrderLine | RemoteLine, currency: str) -> Line:
    return Line(
        product=line.product[:MAX_NAME],
        variant=line.variant[:MAX_NAME],
        sku=line.sku[:MAX_NAME],
        quantity=line.quantity,
        unit_price=money(line.unit_price, currency),
    )


def report(order: Order) -> OrderReport:
    return OrderReport(
        number=order.number,
        state=str(order.status),
        placed_on=order.placed_at.astimezone(order.shop.zone).date().isoformat(),
        items=tuple(line_report(line, order.currency) for line in order.lines.all()),
        total=money(order.total, order.currency),
        name=order.name,
        phone=order.phone,
        address=order.address,
        note=order.note,
        is_test=order.is_test,
    )


@transaction.atomic
def ask_for_delivery_details(actor: Actor, shop: Shop, needed: bool) -> None:
    Store.objects.update_or_create(shop=shop, defaults={"needs_delivery_details": needed})
    summary = f"made delivery details {'required' if needed else 'optional'} for orders"
    announce(shop, actor, "store.update", "store", summary)
