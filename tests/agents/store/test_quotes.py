"""Totals, discount codes, remembered details, and what a customer's yes covers."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from agents.models import OrderLine
from agents.policy.presets import CUSTOMER_SERVICE
from agents.runtime.erasure import customers
from agents.store.quotes import Quote
from agents.store.terms import DiscountCode
from console.changes import SYSTEM
from tests.agents.shopper import Shopper
from tests.agents.store.sales import GOODS, HANOI, HUE, LAN, SAIGON, TERMS, items
from tests.catalogues import publish
from tests.servers.models import call


@pytest.fixture(autouse=True)
def _goods(shop, set_terms):
    set_terms(**TERMS)
    publish(shop, GOODS)


@pytest.fixture
def lan(agent):
    return Shopper(agent)


@pytest.mark.parametrize(
    ("price", "currency", "code", "discount"),
    [
        ("33335", "VND", {"percent": 10}, "3334"),
        ("10.05", "USD", {"percent": 10}, "1.01"),
        ("199999", "", {"percent": 10}, "20000"),
        ("30", "USD", {"amount": 50}, "30"),
    ],
)
def test_a_discount_is_whole_coins_and_at_most_the_goods(price, currency, code, discount):
    lines = [OrderLine(quantity=1, unit_price=Decimal(price))]
    assert Quote(lines, currency, DiscountCode(code="XX", **code)).discount == Decimal(discount)


def test_a_quote_is_what_the_order_then_costs_and_orders_nothing(lan):
    asked = {"items": items(BL=2, TEA=2), "discount_code": "ten", **LAN}
    costs = {"subtotal": "506.666 ₫", "discount": "50.667 ₫", "shipping": "20.000 ₫", "total": "475.999 ₫"}
    assert costs.items() <= lan.call("quote_order", **asked).data.items()
    assert not lan.orders.exists()
    assert lan.call("quote_order", **asked | {"discount_code": ""}).data["shipping"] == "0 ₫"
    assert costs.items() <= lan.call("create_order", **asked).data.items()


def test_goods_in_another_currency_are_sold_without_the_shops_fee(lan, shop):
    publish(shop, "Name,Price\nKettle,$12.50\n", "imported.csv")
    order = lan.call("create_order", items=[{"product": "Kettle", "quantity": 2}], **LAN).data
    assert (order["total"], order["shipping_is_extra"]) == ("$25.00", True)


def test_without_an_address_a_quote_says_that_shipping_is_to_come(lan):
    data = lan.call("quote_order", items=items(BM=1)).data
    assert (data["total"], data["shipping_is_extra"], data["missing"]) == ("200.000 ₫", True, [*LAN])


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"name": ""}, "missing_name"),
        ({"phone": "091234"}, "invalid_phone"),
        ({"address": HUE}, "no_delivery_there"),
        ({"discount_code": "FREE"}, "unusable_code"),
        ({"discount_code": "BIG"}, "under_code_minimum"),
        ({"payment": "card"}, "unknown_way_to_pay"),
    ],
)
def test_what_the_terms_do_not_allow_is_not_ordered(lan, given, problem):
    assert lan.call("create_order", items=items(BM=1), **LAN | given).data["problem"] == problem


def test_a_code_holds_through_its_last_day_in_the_shops_zone(lan, shop, set_terms):
    today = timezone.localdate(timezone=shop.zone)
    for last_day, status in ((today, "succeeded"), (today - timedelta(1), "failed")):
        set_terms(codes=[{"code": "TEN", "percent": 10, "last_day": last_day}])
        assert lan.call("quote_order", items=items(BM=1), discount_code="TEN").status == status


def test_cancelling_gives_a_codes_use_back(lan):
    asked = {"items": items(BM=2), "discount_code": "BIG", **LAN}
    assert [lan.call("create_order", **asked).status for _ in range(2)] == ["succeeded", "failed"]
    lan.call("cancel_order", number=1001)
    assert lan.call("create_order", **asked).data["discount"] == "50.000 ₫"


def test_details_are_remembered_for_their_customer_alone_until_erased(lan, agent):
    staff = Shopper(agent, is_staff=True)
    for each in (lan, staff):
        each.call("create_order", items=items(TEA=1), **LAN)
    again = lan.call("quote_order", items=items(TEA=1), name="Dad").data
    assert (again["name"], again["phone"], again["address"]) == ("Dad", LAN["phone"], HANOI)
    assert lan.call("quote_order", items=items(TEA=1), phone="123").data["problem"] == "invalid_phone"
    for each in (Shopper(agent), staff):
        assert each.call("quote_order", items=items(TEA=1)).data["missing"] == [*LAN]
    customers.erase(SYSTEM, lan.principal)
    assert lan.call("quote_order", items=items(TEA=1)).data["missing"] == [*LAN]


def test_a_remembered_address_that_the_shop_no_longer_serves_is_asked_for(lan, set_terms):
    lan.call("create_order", items=items(TEA=1), **LAN)
    set_terms(shipping=[{"regions": ["HCM"], "fee": 1000}])
    assert lan.call("create_order", items=items(BM=1)).data["missing"] == ["address"]


def test_remembered_details_are_confirmed_where_policy_asks_nobody_and_meet_its_limits(
    model, say, shop, rule
):
    model.script = [call("create_order", items=items(TEA=1), **LAN)]
    say("A tea")
    model.script = [call("create_order", items=items(BM=1))]
    assert (f"Address: “{HANOI}”" in say("A shirt").reply, shop.orders.count()) == (True, 1)
    say("yes")
    assert shop.orders.get(number=1002).address == HANOI

    limit = {"argument": "address", "comparison": "contains", "value": "ha noi", "then": "deny"}
    rule(tools={"create_order": {"limits": [limit]}})
    model.script = [call("create_order", items=items(WM=1))]
    assert say("A white one").calls == [("create_order", "denied")]


@pytest.mark.parametrize("what", ["fee", "address"])
def test_a_yes_does_not_cover_a_fee_or_a_detail_that_has_changed_since(
    model, say, shop, rule, set_terms, what
):
    model.script = [call("create_order", items=items(TEA=1), **LAN)]
    say("A tea")
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    model.script = [call("create_order", items=items(BM=1))]
    assert "Total: 220.000 ₫" in say("A shirt").reply
    if what == "fee":
        set_terms(**TERMS | {"shipping": [{"fee": 35000}]})
    else:
        shop.orders.update(address=SAIGON)

    assert ("Total: 235.000 ₫" in say("yes").reply, shop.orders.count()) == (True, 1)
    say("yes")
    assert shop.orders.get(number=1002).total == 235000
