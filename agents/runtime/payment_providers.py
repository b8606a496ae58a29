"""Takes payments from providers: by their notices, by asking them, and through their checkout pages.

No lock or transaction is held while a provider is asked.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.connectors.base import one_at_a_time
from agents.connectors.errors import NotFound
from agents.connectors.payments.base import METHOD, CheckoutConnector, NotGenuine, PaymentConnector, Received
from agents.connectors.registry import connectors_for
from agents.models import Checkout, Connection, Order, Payment
from agents.runtime import payments
from agents.store import dues, vietqr
from agents.store.terms import terms_of
from console.changes import Actor
from console.errors import Refusal
from console.text import N_

LIFETIME = timedelta(hours=1)
TIME_TO_PAY = timedelta(minutes=10)  # A page with less left is not offered again.
CLEARING, CLEARING_PAUSE = timedelta(days=21), timedelta(hours=1)
MAX_CHECKOUTS = 100
MAX_NOTE = 500
BUSY = N_("A payment page is being opened for this order. Try again.")


def connections() -> QuerySet[Connection]:
    """Return the payment connections. One that is off opens no page, but money on its way still counts."""
    return Connection.objects.filter(learned__has_key=METHOD).select_related("shop")


def connector_among(found: Iterable[Connection]) -> PaymentConnector | None:
    return next((each for each in connectors_for(found) if isinstance(each, PaymentConnector)), None)


def take_notice(connector: PaymentConnector, body: bytes, headers: Mapping[str, str]) -> None:
    """Verify a notice and commit what it reports. Raises `NotGenuine`, or `ValueError` if it is garbled."""
    try:
        received = connector.read_notice(body, headers)
    except (NotGenuine, ValueError):
        connector.learn(refused_at=timezone.now().isoformat())
        raise
    _record(connector, received)
    connector.learn(accepted_at=timezone.now().isoformat())


def reconcile(connection_id: int) -> None:
    """Ask a provider for the payments whose notices may be lost. A failure shows on the connection's page."""
    if not (connector := connector_among(connections().filter(pk=connection_id))):
        return
    with suppress(Refusal):
        if connector.connection.enabled:
            _record(connector, connector.missed())
    due = Checkout.objects.filter(order__shop=connector.connection.shop, check_at__lte=timezone.now())
    for checkout in due.filter(provider=connector.kind):
        with suppress(Refusal):
            _follow(connector, checkout)


def follow_checkouts(order: Order) -> None:
    """Ask about an order's open checkouts now, as when its customer is back from one."""
    for checkout in order.checkouts.exclude(check_at=None):
        if connector := connector_among(connections().filter(shop=order.shop, kind=checkout.provider)):
            _follow(connector, checkout)
    order.refresh_from_db()


def checkout_url(order: Order, title: str) -> str | None:
    """Return a provider's page for what is due on an order now, or None if there is nothing to pay on one.

    A page is stored before anybody gets its address, so one that a crash leaves behind cannot be paid.
    """
    with one_at_a_time(f"checkout {order.pk}", BUSY):
        follow_checkouts(order)
        due = dues.due_on(order)
        connector = connector_among(dues.checkout_connections(order.shop, order.payment_method))
        if not (due and isinstance(connector, CheckoutConnector)):
            return None
        now, live = timezone.now(), order.checkouts.filter(provider=connector.kind).exclude(check_at=None)
        if latest := live.filter(amount=due.amount, expires_at__gt=now + TIME_TO_PAY).last():
            return latest.url
        if order.checkouts.count() >= MAX_CHECKOUTS:
            raise Refusal(f"An order has {MAX_CHECKOUTS} payment pages at most.")
        checkout = Checkout(order=order, provider=connector.kind, amount=due.amount, check_at=now)
        checkout.code, checkout.expires_at = secrets.randbits(52), now + LIFETIME  # JavaScript can hold it.
        checkout.remote_id, checkout.url = connector.open(checkout, title, f"{due.link}/return")
        checkout.save()
        return checkout.url


def _follow(connector: PaymentConnector, checkout: Checkout) -> None:
    """Record what a checkout has taken, and close it once it asks for another amount than is due."""
    assert isinstance(connector, CheckoutConnector)
    this, now = Checkout.objects.filter(pk=checkout.pk), timezone.now()
    if now > checkout.expires_at + CLEARING:
        this.update(check_at=None)
    try:
        progress = connector.progress(checkout)
    except NotFound:  # The connection now leads to another account.
        this.update(check_at=None)
        return
    _record(connector, progress.received)
    (order := checkout.order).refresh_from_db()
    is_wanted = (order.balance, order.payment_method) == (checkout.amount, connector.method)
    if progress.is_clearing:
        this.exclude(check_at=None).update(check_at=now + CLEARING_PAUSE)
    elif not progress.is_open:
        this.update(check_at=None)
    elif not is_wanted or now > checkout.expires_at:
        # It is read once more, since it may have been paid just before it was closed.
        this.update(expires_at=min(now, checkout.expires_at))
        connector.cancel(checkout)


def _record(connector: PaymentConnector, received: Iterable[Received]) -> None:
    shop, actor = connector.connection.shop, Actor(f"provider:{connector.kind}", connector.label)
    known = shop.payments.filter(provider=connector.kind)
    for each in received:
        if not each.amount or known.filter(reference=each.reference).exists():
            continue
        named = [*_orders_named(connector, each)]
        ours = [order for order in named if order.shop_id == shop.pk]
        if not ours and (named or each.checkout is not None):  # It is another shop's, or another program's.
            continue
        note = " ".join(each.note.replace("\0", "").split())[:MAX_NOTE]
        payment = Payment(shop=shop, provider=connector.kind, reference=each.reference, note=note)
        payment.amount, payment.currency = each.amount, each.currency
        is_clear = len(named) == 1 and ours[0].currency == each.currency and not ours[0].is_test
        payments.record(actor, payment, ours[0] if is_clear else None)


def _orders_named(connector: PaymentConnector, received: Received) -> Iterator[Order]:
    """Yield the orders that a payment names, of this shop and of any that has the same bank account."""
    shop = connector.connection.shop
    if received.checkout is not None:
        yield from shop.orders.filter(checkouts__provider=connector.kind, checkouts__code=received.checkout)
        return
    ranges = [Q(pay_token__range=each) for each in vietqr.tokens_in(received.note[:MAX_NOTE])]
    for order in Order.objects.filter(Q(*ranges, _connector=Q.OR)) if ranges else ():
        bank = None if order.shop_id == shop.pk else terms_of(order.shop).bank
        if order.shop_id == shop.pk or (bank and bank.number == connector.settings["account"]):
            yield order
