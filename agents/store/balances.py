"""Credits payments to the built-in store's orders, and finds the orders whose money needs staff."""

from decimal import Decimal

from django.db.models import Case, F, QuerySet, When

from agents.models import Order, OrderEvent, Payment
from agents.store import orders
from agents.store.catalogue import on_sale
from agents.store.changes import current_record
from agents.store.quotes import is_used_up
from agents.store.stock import Stock, move_stock, open_counts
from agents.store.terms import DiscountCode
from audit.models import ERASED
from console.models import Shop

Kind = OrderEvent.Kind

_OWED = Case(When(status=Order.Status.CANCELLED, then=Decimal(0)), default=F("total") - F("credited"))
BALANCE = _OWED - F("paid") + F("refunded")
"""`Order.balance`, for a query."""


def credit(order: Order, amount: Decimal, by: str) -> bool:
    """Add a payment to a locked order, which then no longer expires. Returns whether that reinstated it.

    An order that expired is reinstated if it is now paid in full, and its goods and code are still there.
    """
    order.paid, order.pay_by = order.paid + amount, None
    orders.add_event(order, Kind.PAID, by, amount)
    is_covered = order.paid - order.refunded >= order.total
    if not (is_covered and _has_expired(order) and _can_be_filled(order)):
        return False
    lines = [*order.lines.select_related("record")]
    open_counts([line.record for line in lines if line.record])
    order.stock_moves.all().delete()  # They would not count against a stock count made since.
    move_stock(order, ((line, line.quantity) for line in lines))
    order.status = Order.Status.PLACED
    orders.add_event(order, Kind.REINSTATED)
    return True


def unsettled_orders(shop: Shop) -> QuerySet[Order]:
    """Return the orders that are partly paid, or on which the shop owes a refund."""
    with_money = shop.orders.filter(is_test=False, paid__gt=F("refunded"))
    return with_money.alias(due=BALANCE).exclude(due=0).order_by("number")


def unmatched_payments(shop: Shop) -> QuerySet[Payment]:
    return shop.payments.filter(order=None, dismissed_by="")


def _has_expired(order: Order) -> bool:
    if order.status != Order.Status.CANCELLED:
        return False
    ending = order.events.filter(kind__in=(Kind.EXPIRED, Kind.CANCELLED)).last()
    return ending is not None and ending.kind == Kind.EXPIRED


def _can_be_filled(order: Order) -> bool:
    if ERASED in (order.name, order.phone, order.address):
        return False
    if order.discount_code and is_used_up(order.shop, DiscountCode.model_validate(order.discount_code)):
        return False
    wanted = [(line, current_record(line)) for line in order.lines.all()]
    stock = Stock(record for _, record in wanted if record)
    for line, record in wanted:
        variants = on_sale(order.shop, record) if record else []
        variant = next((each for each in variants if each.key == line.variant_key), None)
        if not (record and variant):
            return False
        if (left := stock.left(record, variant)) is not None and left < line.quantity:
            return False
        stock.take(record, variant, line.quantity)
    return True
