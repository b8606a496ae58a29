"""What a change does to an order's lines, money and stock."""

from decimal import Decimal

import pytest

from agents.models import Order
from agents.runtime import payments
from agents.store.stock import enter_count
from console.changes import SYSTEM
from tests.agents.shopper import Shopper
from tests.agents.store.sales import GOODS, HUE, LAN, SAIGON, TERMS, items, stock_left
from tests.catalogues import publish


@pytest.fixture
def lan(shop, set_terms, agent):
    set_terms(**TERMS)
    publish(shop, GOODS)
    return Shopper(agent)


def buy(who, code="", payment=None, **quantities):
    assert who.call(
        "create_order", items=items(**quantities), discount_code=code, payment=payment, **LAN
    ).subjects


def change(who, **given):
    return who.call("change_order", number=1001, **given).data


def test_another_size_keeps_the_colour_and_moves_the_stock(lan):
    buy(lan, WM=2)
    assert change(lan, size="L")["total"] == "460.000 ₫"
    assert lan.bought == "2 Shirt White / L"
    assert {"WM": 4, "WL": 1}.items() <= stock_left().items()


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"product": "shirt", "size": "L"}, "too_little_stock"),
        ({"product": "shirt", "quantity": 6}, "too_little_stock"),
        ({"product": "shirt", "size": "XXL"}, "unknown_variant"),
        ({"product": "shirt", "size": "M"}, "nothing_to_change"),
        ({"items": items(BM=0, TEA=0)}, "nothing_to_change"),
        ({"quantity": 2}, "unclear_item"),
        ({"address": HUE, "items": items(TEA=2)}, "no_delivery_there"),
        ({"phone": "0912"}, "invalid_phone"),
        ({"payment": "card"}, "unknown_way_to_pay"),
    ],
)
def test_a_change_that_cannot_be_made_changes_nothing(lan, given, problem):
    buy(lan, BM=3, TEA=1)
    before = (lan.bought, stock_left())
    assert change(lan, **given)["problem"] == problem
    assert (lan.bought, stock_left()) == before


def test_a_line_keeps_its_price_unless_it_grows(lan, shop):
    buy(lan, BM=2)
    publish(shop, GOODS.replace("200.000đ", "210.000đ"))
    assert change(lan, quantity=1)["subtotal"] == "200.000 ₫"
    assert (change(lan, quantity=5)["total"], stock_left()["BM"]) == ("1.050.000 ₫", 0)


def test_two_lines_that_become_one_variant_become_one_line(lan):
    buy(lan, BM=1, BL=1)
    change(lan, product="BM", size="L")
    assert (lan.bought, stock_left()["BL"]) == ("2 Shirt Black / L", 0)
    change(lan, quantity=1)
    assert {"BM": 5, "BL": 1}.items() <= stock_left().items()


def test_the_last_unit_of_a_shared_count_can_change_its_size(shop, set_terms, agent):
    set_terms(**TERMS)
    publish(shop, 'Name,Size,Price,Stock\nCap,"S, M, L",90.000đ,1\n')
    lan = Shopper(agent)
    lan.call("create_order", product="Cap", variant="S", quantity=1, **LAN)
    change(lan, size="L")
    assert (lan.bought, {*stock_left().values()}) == ("1 Cap L", {0})
    assert change(lan, size="M", quantity=2)["problem"] == "too_little_stock"


def test_a_count_made_after_the_order_loses_only_what_is_added_since(lan, shop):
    buy(lan, TEA=5)
    tea = shop.records.get(title="Tea")
    enter_count(SYSTEM, tea, tea.entry.variants[0], 2)
    for quantity, left in ((7, 0), (6, 1), (1, 2)):
        change(lan, quantity=quantity)
        assert stock_left()["TEA"] == left


def test_shipping_and_the_code_follow_the_goods_and_the_address(lan, set_terms):
    buy(lan, "BIG", BM=3)
    set_terms(**TERMS | {"codes": []})
    totals = [
        change(lan, **each)["total"] for each in ({"quantity": 1}, {"quantity": 2}, {"address": SAIGON})
    ]
    assert totals == ["220.000 ₫", "370.000 ₫", "385.000 ₫"]
    set_terms(shipping=[{"fee": 99000}])
    assert change(lan, name="Mai", address=SAIGON)["total"] == "385.000 ₫"


def test_an_order_from_before_there_were_fees_gets_none_and_keeps_to_the_regions(lan, set_terms):
    set_terms(shipping=[])
    buy(lan, BM=1)
    set_terms(**TERMS)
    assert change(lan, address=HUE)["problem"] == "no_delivery_there"
    assert change(lan, address=SAIGON)["total"] == "200.000 ₫"


def test_the_way_to_pay_changes_until_money_comes_and_its_deadline_is_not_put_off(lan):
    buy(lan, BM=1)
    assert change(lan, payment="transfer")["payment_method"] == "bank_transfer"
    deadline = lan.orders.get().pay_by
    change(lan, quantity=2)
    assert lan.orders.get().pay_by == deadline is not None
    change(lan, payment="cod")
    assert lan.orders.get().pay_by is None
    payments.record_by_staff(SYSTEM, lan.orders.get(), Decimal(1000), "k")
    assert change(lan, payment="transfer")["problem"] == "unknown_way_to_pay"


def test_a_free_order_that_comes_to_cost_something_gets_a_deadline(lan, set_terms):
    set_terms(**TERMS | {"shipping": [], "codes": [{"code": "GIFT", "amount": 50000}]})
    buy(lan, "GIFT", "transfer", TEA=1)
    for quantity, has_deadline in ((2, True), (1, False)):
        change(lan, quantity=quantity)
        assert bool(lan.orders.get().pay_by) == has_deadline


def test_a_packed_order_is_packed_again_and_a_shipped_one_stays(lan):
    buy(lan, BM=1)
    lan.orders.update(status=Order.Status.PACKED)
    assert change(lan, size="L")["state"] == "placed"
    lan.orders.update(status=Order.Status.SHIPPED)
    assert change(lan, size="M")["problem"] == "already_shipped"
