"""Records payments, each once and with a receipt, expires unpaid orders, and tells the customer of both.

Money counts only on a provider's verified word or a member of staff's. No tool records any.
"""

from contextlib import nullcontext
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from agents.base.messages import Money, Text, joined
from agents.base.voice import Phrases
from agents.models import Order, OrderEvent, Payment
from agents.runtime.order_status import LockedOrder, working_on
from agents.store import balances, orders
from console import live
from console.changes import SYSTEM, Actor, announce
from console.errors import Refusal
from console.text import N_
from knowledge.money import MAX_PRICE, decimal_places, money

STAFF = "staff"
MAX_KEY = 100
EXPIRED_AT_ONCE = 100


class News(Phrases):
    RECEIVED = "The shop has received {amount} for your order {number}."
    REINSTATED = "It came late, but the goods are still there, so your order stands again."
    IN_FULL = "The order is paid in full."
    IN_PART = "{amount} is still to pay."
    TOO_MUCH = "That is {amount} too much. The shop has been told that it owes you this."
    CANCELLED = (
        "That order is cancelled and will not be sent. The shop has been told that it owes you {amount}."
    )
    EXPIRED = (
        "Your order {number} is cancelled, as no payment was recorded in time. "
        "If you have paid, tell the shop."
    )


def check_amount(order: Order, amount: Decimal) -> None:
    """Refuse an amount that cannot be paid or refunded in an order's currency."""
    if not (amount.is_finite() and 0 < amount < MAX_PRICE):
        raise Refusal(f"Enter an amount above 0 and below {MAX_PRICE:,}.")
    places = max(decimal_places(each, order.currency) for each in (Decimal(0), order.total))
    if amount != round(amount, places):
        raise Refusal("That amount has more decimals than the order's currency. Check it.")


def record_by_staff(actor: Actor, order: Order, amount: Decimal, key: str) -> None:
    """Record a payment on the word of a member of staff. Repeating an order's `key` does nothing."""
    check_amount(order, amount)
    if not 0 < len(key) <= MAX_KEY or not key.isprintable():
        raise Refusal("This form is incomplete. Open the page again.")
    reference = f"{order.number} {key}"
    record(
        actor,
        Payment(shop=order.shop, provider=STAFF, reference=reference, amount=amount, currency=order.currency),
        order,
    )


@transaction.atomic
def record(actor: Actor, payment: Payment, order: Order | None) -> None:
    """Save a payment and credit it to its order, unless it is known already. With none, staff decide."""
    shop = payment.shop
    with working_on(actor, order) if order else nullcontext() as step:
        orders.lock_store(shop)
        if shop.payments.filter(provider=payment.provider, reference=payment.reference).exists():
            return
        payment.save()
        if order and _may_be_recorded_by_staff(payment, order):
            payment.note = N_(
                f"Staff recorded this amount for order {order.number}. If it is the same money, dismiss it."
            )
            payment.save()
            summary = N_(f"reported a payment of {_written(payment)} that staff may have recorded already")
            _announce(actor, payment, "payment.receive", orders.subject(order), summary)
        elif order and step:
            _credit(actor, payment, order, step)
        else:
            summary = N_(f"reported a payment of {_written(payment)} that matches no order")
            _announce(actor, payment, "payment.receive", f"payment:{payment.pk}", summary)


def assign(actor: Actor, payment: Payment, order: Order) -> None:
    """Credit an unmatched payment to the order that a member of staff names."""
    with working_on(actor, order) as step:
        _lock_unmatched(payment)
        if order.is_test:
            raise Refusal(f"Order {order.number} is a test, which takes no money. Choose another.")
        if order.currency != payment.currency:
            raise Refusal(f"Order {order.number} is in another currency. Record the payment on its own page.")
        _credit(actor, payment, order, step)


@transaction.atomic
def dismiss(actor: Actor, payment: Payment) -> None:
    """Note that an unmatched payment belongs to no order."""
    _lock_unmatched(payment)
    payment.dismissed_by, payment.note = actor.label, ""
    payment.save()
    summary = N_(f"said that a payment of {_written(payment)} belongs to no order")
    _announce(actor, payment, "payment.dismiss", f"payment:{payment.pk}", summary)


def expire_unpaid() -> None:
    """Cancel the orders on which nothing was paid in time, which releases their stock."""
    overdue = Order.objects.filter(pay_by__lte=timezone.now()).select_related("shop")
    for order in overdue.order_by("pay_by")[:EXPIRED_AT_ONCE]:
        _expire(order)


def _expire(order: Order) -> None:
    with working_on(SYSTEM, order) as step:
        if order.pay_by is None or order.pay_by > timezone.now():
            return
        if order.paid or not order.total or order.status not in Order.OPEN:
            Order.objects.filter(pk=order.pk).update(pay_by=None)
            return
        orders.cancel(order, OrderEvent.Kind.EXPIRED)
        note = N_(f"(Order {order.number} was cancelled, as it was not paid in time.)")
        step.tell(note, News.EXPIRED.message(number=str(order.number)))
        summary = N_(f"cancelled order {order.number}, as it was not paid in time")
        announce(order.shop, SYSTEM, "order.expire", orders.subject(order), summary)


def _may_be_recorded_by_staff(payment: Payment, order: Order) -> bool:
    """Whether a provider tells of an amount that staff have entered by hand, which must not count twice."""
    return payment.provider != STAFF and order.payments.filter(provider=STAFF, amount=payment.amount).exists()


def _credit(actor: Actor, payment: Payment, order: Order, step: LockedOrder) -> None:
    payment.order, payment.note = order, ""
    payment.save()
    is_reinstated = balances.credit(order, payment.amount, actor.label)
    note = N_(f"(The shop received {_written(payment)} for order {order.number}.)")
    step.tell(note, _news(order, payment, is_reinstated))
    summary = N_(f"recorded a payment of {_written(payment)} for order {order.number}")
    _announce(actor, payment, "order.pay", orders.subject(order), summary)
    if is_reinstated:
        summary = N_(f"reinstated order {order.number} after a late payment")
        announce(order.shop, SYSTEM, "order.reinstate", orders.subject(order), summary)


def _news(order: Order, payment: Payment, is_reinstated: bool) -> Text:
    amount, left = (
        Money(amount=each, currency=order.currency) for each in (payment.amount, abs(order.balance))
    )
    if order.status == Order.Status.CANCELLED:
        standing = News.CANCELLED.message(amount=left)
    elif order.balance:
        standing = (News.IN_PART if order.balance > 0 else News.TOO_MUCH).message(amount=left)
    else:
        standing = News.IN_FULL.message()
    received = News.RECEIVED.message(amount=amount, number=str(order.number))
    return joined(" ", [received, *[News.REINSTATED.message()] * is_reinstated, standing])


def _lock_unmatched(payment: Payment) -> None:
    orders.lock_store(payment.shop)
    payment.refresh_from_db()
    if payment.order_id or payment.dismissed_by:
        raise Refusal("Somebody has dealt with this payment already.")


def _announce(actor: Actor, payment: Payment, action: str, subject: str, summary: str) -> None:
    details = {"provider": payment.provider, "reference": payment.reference, "amount": _written(payment)}
    announce(payment.shop, actor, action, subject, summary, **details)
    live.publish(payment.shop_id, "overview", "inbox")


def _written(payment: Payment) -> str:
    return money(payment.amount, payment.currency)
