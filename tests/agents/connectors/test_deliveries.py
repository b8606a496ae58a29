"""Shipping fees, changes of delivery and tracking in connected stores."""

import pytest

from agents.base.voice import IN_ENGLISH
from agents.models import Approval
from agents.tools import tools_of
from tests.agents.connectors.test_commerce import NUMBERS, store  # noqa: F401
from tests.agents.store.sales import HUE, LAN, SAIGON, TERMS
from tests.servers.haravan import FIRST_ID
from tests.servers.stores import PHONE

TEA = {"product": "Lotus Tea", "quantity": 2, **LAN}
NEXT_DOOR = "9 Hàng Bông, Hoàn Kiếm, Hà Nội"


@pytest.fixture
def haravan(store, set_terms):  # noqa: F811
    set_terms(**TERMS)
    return store("haravan")


def test_haravan_gets_the_quoted_fee_and_its_own_total_is_the_one_told(haravan, call, agent):
    assert call("quote_order", TEA).data["total"] == call("create_order", TEA).data["total"] == "260.000 ₫"
    haravan.tax = 24000
    told = tools_of(agent)["create_order"].confirmation(taxed := call("create_order", TEA, by="web:bob"))
    assert taxed.data["total"] == "284.000 ₫"
    assert "284.000 ₫. That is the store's total, and not the 260.000 ₫" in IN_ENGLISH.say(told)


@pytest.mark.parametrize("faults", [[], ["unanswered"]])
def test_a_buyer_changes_an_address_in_haravan_once_and_the_rest_stays(haravan, call, faults):
    call("create_order", TEA)
    haravan.play("write", *faults)
    assert call("change_order", {"number": 10002, "address": NEXT_DOOR}).status == "succeeded"
    stored = haravan.orders[FIRST_ID + 1]["shipping_address"]
    assert (stored["address1"], stored["phone"], stored["first_name"]) == (NEXT_DOOR, PHONE, "Lan")
    assert haravan.effects == 2


def test_a_change_that_haravan_takes_and_does_not_make_is_not_done(haravan, call):
    haravan.ignores_updates = True
    assert call("change_order", {"number": 10001, "phone": "0987654321"}, by=None).status == "pending"


def test_staff_decide_a_change_from_another_chat_or_to_another_fee(haravan, call):
    call("create_order", TEA)
    call("change_order", {"number": 10002, "address": SAIGON})
    call("change_order", {"number": 10002, "name": "Bob", "detail": PHONE}, by="web:bob")
    reasons = [each.proposal.needs_staff for each in Approval.objects.order_by("pk")]
    assert ("shipping fee" in reasons[0], "another chat" in reasons[1], haravan.effects) == (True, True, 1)


def test_what_haravan_cannot_change_is_not_sent(haravan, call):
    def change(**given):
        return call("change_order", {"number": 10001, **given}, by=None)

    assert "only an order's recipient" in change(name="Mai", quantity=3).summary
    assert change(address=HUE).data["problem"] == "no_delivery_there"
    haravan.orders[FIRST_ID]["shipping_address"] |= {"district": "Quận 1", "province": "Hồ Chí Minh"}
    assert "Only staff" in change(address=NEXT_DOOR).summary
    assert not haravan.seen("write")
    assert change(address=SAIGON).status == "succeeded"
    haravan.ship("readytopick")
    assert change(name="Mai").data["problem"] == "already_shipped"


@pytest.mark.parametrize("kind", ["shopee", "tiktok_shop"])
def test_a_marketplace_offers_no_quote_or_change(kind, store, agent):  # noqa: F811
    store(kind)
    for name in ("quote_order", "change_order"):
        assert "cannot do this" in tools_of(agent)[name].missing_setup(agent)


def tracked(call, kind):
    [order] = call("get_order", {"number": NUMBERS[kind]}, by=None).data["orders"]
    return order["state"], order.get("tracking")


def test_shopees_order_is_delivered_once_all_its_parcels_are(store, call):  # noqa: F811
    server = store("shopee")
    assert tracked(call, "shopee") == ("placed", None)
    server.orders[NUMBERS["shopee"]] = "SHIPPED"
    server.parcels = {"A": "LOGISTICS_DELIVERY_DONE", "B": "LOGISTICS_PICKUP_DONE"}
    assert tracked(call, "shopee") == ("shipped", "SPX Express SPX-A, SPX Express SPX-B")
    server.parcels["B"] = "LOGISTICS_DELIVERY_DONE"
    server.play("read", None, "error_in_200")
    assert tracked(call, "shopee") == ("delivered", "SPX Express, SPX Express")


def test_tiktoks_order_names_its_carrier_and_is_not_cancelled_once_delivered(store, call):  # noqa: F811
    server, number = store("tiktok_shop"), NUMBERS["tiktok_shop"]
    for status, state in (("IN_TRANSIT", "shipped"), ("DELIVERED", "delivered")):
        server.orders[number] = status
        assert tracked(call, "tiktok_shop") == (state, "J&T Express JT85")
    assert call("cancel_order", {"number": number}, by=None).data["problem"] == "already_fulfilled"
