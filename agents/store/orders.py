"""Places, finds and cancels the built-in store's orders."""

from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db import transaction
from django.db.models import IntegerField, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from agents.models import Channel, Conversation, Order, OrderEvent, OrderLine, Ownership, Principal, Store
from agents.models.events import record_order
from agents.store.quotes import Quote
from agents.store.reports import Declined, Obstacle, Problem
from agents.store.requests import OrderRequest
from agents.store.stock import move_stock, open_counts
from agents.store.terms import PaymentMethod, Terms, read_terms
from console import live
from console.models import Shop
from console.prepared import Among

_CLOSED: dict[str, Problem] = {
    Order.Status.CANCELLED: Problem.CANCELLED,
    Order.Status.SHIPPED: Problem.SHIPPED,
}


@transaction.atomic
def place(
    conversation: Conversation, call_id: UUID, request: OrderRequest, price: Callable[[Terms], Quote]
) -> Order:
    """Place an order. Repeating a `call_id` returns the order that it placed.

    `price` is called under the store's lock, so the stock and the code's uses that it sees stay true.
    """
    shop = conversation.agent.shop
    store = lock_store(shop)
    if placed := Order.objects.filter(shop=shop, placed_by=call_id).first():
        return placed
    terms = read_terms(shop, store.terms)
    quote = price(terms)
    open_counts([line.record for line in quote.lines if line.record])
    store.last_number += 1
    store.save(update_fields=["last_number"])
    order = Order(
        shop=shop,
        number=store.last_number,
        principal=conversation.principal,
        conversation=conversation,
        currency=quote.currency,
        discount_code=quote.code and quote.code.model_dump(mode="json"),
        placed_by=call_id,
        is_test=conversation.channel == Channel.CONSOLE,
        **request.details,
    )
    save_quote(order, quote, terms)
    move_stock(order, ((line, line.quantity) for line in quote.lines))
    record_order(conversation, order)
    return order


def save_quote(order: Order, quote: Quote, terms: Terms) -> None:
    """Save an order with a quote's lines, amounts and way to pay. A deadline to pay is never put off."""
    is_awaited = quote.total and not order.paid and quote.method not in (None, PaymentMethod.CASH)
    deadline = order.pay_by or timezone.now() + timedelta(hours=terms.hours_to_pay)
    order.payment_method, order.pay_by = quote.method or "", deadline if is_awaited else None
    order.discount, order.total = quote.discount, quote.total
    order.shipping, order.is_shipping_extra = quote.shipping.fee, quote.shipping.is_extra
    order.save()
    order.lines.all().delete()
    for line in quote.lines:
        line.pk, line.order = None, order
    OrderLine.objects.bulk_create(quote.lines)
    live.publish(order.shop_id, "orders", "overview", "inbox")


def lock_store(shop: Shop) -> Store:
    """Lock a shop's store until the transaction ends. Any conversation is locked before it, never after."""
    return Store.objects.select_for_update().get_or_create(shop=shop)[0]


def lock(order: Order) -> None:
    """Lock an order's store, and read the order again."""
    lock_store(order.shop)
    order.refresh_from_db()


def add_event(
    order: Order,
    kind: OrderEvent.Kind,
    by: str = "",
    amount: Decimal | None = None,
    call_id: UUID | None = None,
) -> None:
    """Save a locked order, and add what happened to its timeline."""
    order.save()
    order.events.create(kind=kind, by=by, amount=amount, call_id=call_id)
    live.publish(order.shop_id, "orders", "overview", "inbox")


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
    """Raise `Declined` if an order has been cancelled or has left the shop."""
    if order.status not in Order.OPEN:
        problem = _CLOSED.get(order.status, Problem.FULFILLED)
        message = f"Order {order.number} is already {order.status}, so it was not changed."
        raise Declined(message, Obstacle(problem=problem), (subject(order),))


@transaction.atomic
def cancel(
    order: Order, kind: OrderEvent.Kind = OrderEvent.Kind.CANCELLED, by: str = "", call_id: UUID | None = None
) -> None:
    """Cancel an open order, which releases its stock. Of two callers at once, the second is declined."""
    lock(order)
    require_open(order)
    order.status, order.cancelled_by, order.pay_by = Order.Status.CANCELLED, call_id, None
    add_event(order, kind, by, call_id=call_id)


def subject(order: Order) -> str:
    return f"order:{order.number}"
