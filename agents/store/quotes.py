"""Works out what an order costs: its items, discount, shipping and total. No figure comes from a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Protocol

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Order, OrderLine
from agents.store import delivery
from agents.store.catalogue import Offer
from agents.store.dues import checkout_connections
from agents.store.pricing import price_lines
from agents.store.remote import Product
from agents.store.reports import Declined, Obstacle, Problem
from agents.store.requests import OrderRequest
from agents.store.terms import DiscountCode, PaymentMethod, Terms
from console.models import Shop
from knowledge.money import decimal_places, money


@dataclass(frozen=True)
class Shipping:
    fee: Decimal | None = None
    """None where the total has no fee in it."""
    is_extra: bool = False
    """Whether the customer has to expect a fee besides the total."""


@dataclass(frozen=True)
class StorePrice:
    """A connected store's own figures for an order."""

    total: Decimal
    discount: Decimal = Decimal(0)
    code: str = ""
    """The customer's discount code, if the store applied it. A discount may also come without one."""
    tax: Decimal = Decimal(0)
    """Only tax that comes on top of the prices."""
    rate: str = ""
    """The store's id of the shipping rate, for its `place`."""


@dataclass(frozen=True)
class Quote:
    lines: Sequence[OrderLine]
    """Priced, and not yet saved."""
    currency: str
    code: DiscountCode | None = None
    shipping: Shipping = Shipping()
    method: PaymentMethod | None = None
    other_methods: tuple[PaymentMethod, ...] = ()
    by_store: StorePrice | None = None

    @property
    def code_name(self) -> str:
        return self.by_store.code if self.by_store else self.code.code if self.code else ""

    @property
    def tax(self) -> Decimal:
        return self.by_store.tax if self.by_store else Decimal(0)

    @property
    def subtotal(self) -> Decimal:
        return sum((line.total for line in self.lines), Decimal(0))

    @property
    def discount(self) -> Decimal:
        """What the code takes off the goods, rounded to the currency's smallest coin."""
        if self.by_store:
            return self.by_store.discount
        if not self.code or self.subtotal < self.code.minimum:
            return Decimal(0)
        coin = Decimal(10) ** -decimal_places(self.subtotal.to_integral_value(), self.currency)
        share = (self.subtotal * (self.code.percent or 0) / 100).quantize(coin, ROUND_HALF_UP)
        return min(self.code.amount or share, self.subtotal)

    @property
    def goods(self) -> Decimal:
        return self.subtotal - self.discount

    @property
    def total(self) -> Decimal:
        return self.by_store.total if self.by_store else self.goods + (self.shipping.fee or 0)


class Pricer(Protocol):
    """A store that prices orders itself. See `PricingConnector`."""

    def ways_to_pay(self) -> tuple[PaymentMethod, ...]: ...

    def price(self, request: OrderRequest, quote: Quote, terms: Terms) -> Quote: ...


def quote(
    shop: Shop, terms: Terms, request: OrderRequest, offers: Sequence[Offer], store: Pricer | None = None
) -> Quote:
    """Price a request, or raise `Declined`. Details that are missing are no obstacle here."""
    lines, currency = price_lines(shop, request, offers), offers[0].variant.currency
    is_connected = isinstance(offers[0].record, Product)
    delivery.check_details(request.phone, request.address, terms)
    if store:
        method, *others = _chosen_first(store.ways_to_pay(), request.payment)
        return store.price(request, Quote(lines, currency, method=method, other_methods=(*others,)), terms)
    code = _usable_code(shop, terms, request.discount_code, Quote(lines, currency), is_connected)
    shipping = shipping_for(shop, terms, request.address, Quote(lines, currency, code))
    methods = ways_to_pay(shop, terms, request.payment, currency, is_connected)
    return Quote(lines, currency, code, shipping, next(iter(methods), None), methods[1:])


def shipping_for(shop: Shop, terms: Terms, address: str, priced: Quote) -> Shipping:
    """Return the fee for sending goods to an address. Raises `Declined` if the shop does not go there."""
    if not (terms.delivers and terms.shipping):
        return Shipping()
    if not address and any(rule.regions for rule in terms.shipping):
        return Shipping(is_extra=True)
    rule = delivery.require_rule(address, terms.shipping)
    if (rule.fee or rule.free_from) and priced.currency != shop.currency:  # The two cannot be added.
        return Shipping(is_extra=True)
    if rule.free_from is not None and priced.goods >= rule.free_from:
        return Shipping(Decimal(0))
    return Shipping(rule.fee, is_extra=rule.fee is None)


def unusable_code(reason: str, problem: Problem = Problem.CODE, minimum: str = "") -> Declined:
    message = f"{reason} Tell the customer, and ask whether to go on without it."
    return Declined(message, Obstacle(problem=problem, minimum=minimum))


def _usable_code(
    shop: Shop, terms: Terms, typed: str, priced: Quote, is_connected: bool
) -> DiscountCode | None:
    if not typed:
        return None
    code = next((each for each in terms.codes if each.code == typed.upper()), None)
    if code is None or is_connected:  # A connected store's orders are not counted here.
        raise unusable_code("That discount code is not one that can be used here.")
    if code.last_day and code.last_day < timezone.localdate(timezone=shop.zone):
        raise unusable_code("That discount code has expired.")
    if is_used_up(shop, code):
        raise unusable_code("That discount code has been used up.")
    if (code.amount or code.minimum) and priced.currency != shop.currency:
        raise unusable_code("That discount code is for goods in another currency.")
    if priced.subtotal < code.minimum:
        least = money(code.minimum, priced.currency)
        raise unusable_code(
            f"That discount code needs goods for {least} or more.", Problem.CODE_MINIMUM, least
        )
    return code


def is_used_up(shop: Shop, code: DiscountCode) -> bool:
    uses = counted_orders(shop).filter(discount_code__code=code.code)
    return code.max_uses is not None and uses.count() >= code.max_uses


def counted_orders(shop: Shop) -> QuerySet[Order]:
    """Return the orders that count as uses of their discount codes."""
    return shop.orders.filter(is_test=False).exclude(status=Order.Status.CANCELLED)


def ways_to_pay(
    shop: Shop, terms: Terms, chosen: PaymentMethod | None, currency: str, is_connected: bool
) -> tuple[PaymentMethod, ...]:
    """Return the ways in which this order can be paid, with the one that it takes first."""

    def is_possible(method: PaymentMethod) -> bool:
        if method is PaymentMethod.CASH:
            return True
        is_transfer = method is PaymentMethod.TRANSFER
        if is_connected or not (currency == "VND" if is_transfer else currency.isalpha()):
            return False
        return bool(terms.bank) if is_transfer else checkout_connections(shop, method).exists()

    return _chosen_first(tuple(filter(is_possible, terms.ways_to_pay)), chosen)


def _chosen_first(ways: tuple[PaymentMethod, ...], chosen: PaymentMethod | None) -> tuple[PaymentMethod, ...]:
    if chosen and chosen not in ways:
        advice = "Ask the customer to choose one of ways_to_pay." if ways else "Leave payment out."
        obstacle = Obstacle(problem=Problem.PAYMENT, ways_to_pay=ways)
        raise Declined(f"This order cannot be paid that way here. {advice}", obstacle)
    return tuple(sorted(ways, key=lambda each: each != chosen))
