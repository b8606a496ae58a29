"""Places, finds, reports and closes the built-in store's orders, and changes the store's settings."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db import transaction
from django.db.models import IntegerField, Q, QuerySet
from django.db.models.functions import Cast

from agents.models import Channel, Conversation, Order, OrderLine, Ownership, Principal, Store
from agents.store.catalogue import Offer
from agents.store.pricing import price_lines
from agents.store.remote import RemoteLine
from agents.store.reports import MAX_NAME, Declined, Line, Obstacle, OrderReport, Problem
from agents.store.requests import OrderRequest
from agents.store.stock import open_counts
from console import live
from console.changes import Actor, announce
from console.models import Shop
from console.prepared import Among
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


def visible_orders(principal: Principal) -> QuerySet[Order]:
    """Return the orders that a principal may see, newest first: all for staff, and a customer's own."""
    shop_id = principal.shop_id
    orders = Order.objects.filter(shop=shop_id) if principal.is_staff else owned_by(shop_id, principal.pk)
    return orders.select_related("shop").prefetch_related("lines").order_by("-number")


def owned_by(shop_id: int, customer_id: int) -> QuerySet[Order]:
    """Return the orders that a customer placed, and those that they have proved to be theirs."""
    proofs = Ownership.objects.filter(connection=None, principal=customer_id)
    proved = ArraySubquery(proofs.values(number=Cast("reference", IntegerField())))
    return Order.objects.filter(Q(principal=customer_id) | Q(Among("number", proved), shop=shop_id))


def may_see_delivery(order: Order, principal: Principal) -> bool:
    """Whether a principal is staff or placed the order. Knowing its phone number must not reveal the rest."""
    return principal.is_staff or order.principal_id == principal.pk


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


def report(order: Order, reader: Principal | None = None) -> OrderReport:
    """Describe an order for a tool's result. It has delivery details only for a reader who may see them."""
    delivery = {"name": order.name, "phone": order.phone, "address": order.address, "note": order.note}
    return OrderReport(
        number=order.number,
        state=str(order.status),
        placed_on=order.placed_at.astimezone(order.shop.zone).date().isoformat(),
        items=tuple(line_report(line, order.currency) for line in order.lines.all()),
        total=money(order.total, order.currency),
        is_test=order.is_test,
        **(delivery if reader and may_see_delivery(order, reader) else {}),
    )


@transaction.atomic
def ask_for_delivery_details(actor: Actor, shop: Shop, needed: bool) -> None:
    Store.objects.update_or_create(shop=shop, defaults={"needs_delivery_details": needed})
    summary = f"made delivery details {'required' if needed else 'optional'} for orders"
    announce(shop, actor, "store.update", "store", summary)
