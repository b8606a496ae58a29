"""Money and stock hold while customers, staff, payment notices and the clock act at once.

A seed fixes what each thread tries, and not how they interleave. A deadlock fails as PostgreSQL's error.
"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from random import Random
from threading import Barrier

import pytest
from django.db import connection, transaction
from django.utils import timezone

from agents.models import Order, OrderEvent, Payment, Return
from agents.runtime import payments, returns
from agents.runtime.order_status import set_status
from agents.store import orders
from agents.store.returns import units_in
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.shopper import Shopper
from tests.agents.store.sales import GOODS, HANOI, LAN, SAIGON, TERMS, items, stock_left
from tests.catalogues import publish

pytestmark = pytest.mark.django_db(transaction=True)

THREADS, STEPS = 4, 25
AMOUNTS = (100000, 220000, 700000)


class Customer(Shopper):
    """Locks their conversation to write, as a turn does."""

    def context(self):
        return replace(super().context(), fenced=self._fenced)

    @contextmanager
    def _fenced(self):
        with transaction.atomic():
            self.conversation.lock()
            yield


class Trade:
    """Things that can happen to a shop's orders. Each picks an order that suits it, if there is one."""

    def __init__(self, shop, customers, seed):
        self.shop, self.random, self.notices = shop, Random(seed), set()
        self.customers = {each.principal.pk: each for each in customers}

    def step(self):
        actions = (
            [self.buy] * 3 + [self.change] * 4 + [self.pay] * 2 + [self.cancel, self.expire, self.send_back]
        )
        order = self.random.choice([*self.shop.orders.filter(status__in=Order.OPEN)] or [None])
        with suppress(Refusal):
            (self.random.choice(actions) if order else self.buy)(order)

    def buy(self, _):
        pick = self.random.choice
        goods = items(**{pick(["BM", "BL", "WM"]): pick([1, 2]), "TEA": pick([1, 3])})
        terms = {"discount_code": pick(["", "TEN", "BIG"]), "payment": pick(["cash", "transfer"])}
        pick([*self.customers.values()]).call("create_order", items=goods, **terms, **LAN)

    def change(self, order):
        pick = self.random.choice
        given = [
            {"product": "shirt", "size": pick("ML"), "quantity": pick([1, 2, 3])},
            {"product": "tea", "quantity": pick([0, 2, 6])},
            {"address": pick([HANOI, SAIGON]), "payment": pick(["cash", "transfer"])},
        ]
        self.customers[order.principal_id].call("change_order", number=order.number, **pick(given))

    def cancel(self, order):
        self.customers[order.principal_id].call("cancel_order", number=order.number)

    def expire(self, _):
        self.shop.orders.filter(pk=self._any_order().pk).exclude(pay_by=None).update(pay_by=timezone.now())
        payments.expire_unpaid()

    def pay(self, _):
        """Sends one of an order's few notices, so that many are repeats and some are late."""
        order, amount = self._any_order(), self.random.choice(AMOUNTS)
        notice = {"reference": f"{order.number} {amount}", "amount": Decimal(amount), "currency": "VND"}
        for _ in range(2):
            payments.record(SYSTEM, Payment(shop=self.shop, provider="sepay", **notice), order)
        self.notices.add((order.number, amount))

    def send_back(self, order):
        set_status(SYSTEM, order, Order.Status.FULFILLED)
        asked = {"number": order.number, "kind": "return", "items": [{"product": "shirt", "quantity": 1}]}
        self.customers[order.principal_id].call("request_return", **asked)
        for request in Return.objects.filter(status=Return.Status.REQUESTED):
            returns.approve(SYSTEM, request)
            returns.receive(SYSTEM, request, restock=True)

    def _any_order(self):
        return self.random.choice([*self.shop.orders.all()])


@transaction.atomic
def check_books(shop, counted):
    orders.lock_store(shop)
    held, code_uses = Counter(), 0
    for order in shop.orders.prefetch_related("lines", "payments", "returns"):
        lines = order.lines.all()
        assert order.total == sum(each.total for each in lines) - order.discount + order.shipping
        assert order.paid == sum(each.amount for each in order.payments.all())
        assert 0 <= order.credited <= order.total
        if order.status != Order.Status.CANCELLED:
            back = units_in(order, [each for each in order.returns.all() if each.status == "received"])
            held.update({line.sku: line.quantity - back.get(line, 0) for line in lines})
            code_uses += (order.discount_code or {}).get("code") == "BIG"
    assert stock_left() == {sku: units - held[sku] for sku, units in counted.items()}  # None is below 0.
    assert code_uses <= 1


def at_once(work, jobs):
    start = Barrier(len(jobs))

    def run(job):
        try:
            start.wait(30)
            return work(job)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return [*pool.map(run, jobs)]


@pytest.fixture
def customers(shop, set_terms, agent):
    set_terms(**TERMS)
    publish(shop, GOODS)
    return [Customer(agent) for _ in range(THREADS)]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_books_balance_after_every_step(shop, customers, seed):
    counted, trades = stock_left(), [Trade(shop, customers, f"{seed} {n}") for n in range(THREADS)]

    def work(trade):
        for _ in range(STEPS):
            trade.step()
            check_books(shop, counted)

    at_once(work, trades)

    notices = set().union(*(each.notices for each in trades))
    for order in shop.orders.all():
        assert order.paid == sum(amount for number, amount in notices if number == order.number)
    assert {"changed", "paid"} <= {*OrderEvent.objects.values_list("kind", flat=True)}


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("create_order", {"items": items(TEA=1, WM=1, WL=1), "discount_code": "BIG", **LAN}),
        ("change_order", {"items": [{"size": "L", "quantity": 2}]}),
    ],
)
def test_of_those_who_were_offered_the_last_use_or_the_last_units_one_gets_them(shop, customers, tool, given):
    counted, offered = stock_left(), Barrier(THREADS)
    numbers = {each: each.call("create_order", items=items(BM=1), **LAN).data["number"] for each in customers}

    def take(customer):
        fenced = customer._fenced
        customer._fenced = lambda: (offered.wait(30), fenced())[1]
        return customer.call(tool, number=numbers[customer], **given).status

    assert sorted(at_once(take, customers)) == ["failed"] * (THREADS - 1) + ["succeeded"]
    check_books(shop, counted)


def test_two_customers_who_change_each_others_orders_at_once_do_not_deadlock(customers):
    pair, start = customers[:2], Barrier(2, timeout=30)
    numbers = [each.call("create_order", items=items(TEA=1), **LAN).data["number"] for each in pair]

    def rename(customer, number):
        try:
            for name in ("Mai", "Hoa") * 5:
                start.wait()
                changed = customer.call("change_order", number=number, detail=LAN["phone"], name=name)
                assert changed.status == "succeeded"
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        [*pool.map(rename, pair, reversed(numbers))]
