"""A customer asks for a return, an exchange or a refund."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from agents.base.voice import Voice
from agents.models import Order, Return
from agents.runtime.erasure import customers
from agents.store.terms import Terms, save_terms
from agents.tools import all_tools
from audit.models import ERASED
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.shopper import Shopper

PHONE = "0903 111 222"
DELIVERY = {"name": "Lan Pham", "phone": PHONE, "address": "12 Le Loi, Hue"}
TOOL = all_tools()["request_return"]


@pytest.fixture
def buyer(agent, teas):
    save_terms(SYSTEM, agent.shop, Terms())
    buyer = Shopper(agent)
    buyer.call("create_order", items=[{"product": "Lotus Tea", "quantity": 3}], **DELIVERY)
    Order.objects.update(status="delivered")
    Order.objects.get().events.create(kind="delivered")
    return buyer


def test_a_request_is_recorded_for_staff_to_decide(buyer):
    result = buyer.call("request_return", number="#1001", kind="exchange", product="lotus", quantity=2)
    assert result.data.items() >= {"return_kind": "exchange", "return_state": "requested"}.items()
    assert "(exchange: 2 × Lotus Tea). The shop has yet to decide" in Voice().say(TOOL.confirmation(result))
    [order] = buyer.call("get_order").data["orders"]
    assert [each["contents"] for each in order["returns"]] == ["2 × Lotus Tea"]
    assert order["state"] == "delivered"
    assert not Return.objects.get().is_from_elsewhere


def test_no_more_is_asked_back_than_was_bought(buyer):
    def ask(*quantities):
        items = [{"product": "Lotus Tea", "quantity": each} for each in quantities]
        data = buyer.call("request_return", number=1001, items=items).data
        return data.get("contents") or data["problem"]

    assert [ask(2, 2), ask(2), ask(2)] == ["too_many_to_return", "2 × Lotus Tea", "too_many_to_return"]
    assert [ask(), ask()] == ["1 × Lotus Tea", "too_many_to_return"]
    Return.objects.update(status="declined")
    assert ask() == "3 × Lotus Tea"


@pytest.mark.parametrize(
    ("status", "problem"), [("packed", "not_sent_yet"), ("cancelled", "already_cancelled"), ("shipped", None)]
)
def test_only_what_was_sent_can_go_back(buyer, status, problem):
    Order.objects.update(status=status)
    assert buyer.call("request_return", number=1001).data.get("problem") == problem


def test_the_window_ends_at_midnight_in_the_shops_time_zone(buyer, monkeypatch):
    buyer.shop.time_zone = "Asia/Ho_Chi_Minh"
    buyer.shop.save()
    Order.objects.get().events.update(at=datetime(2026, 3, 1, 18, tzinfo=UTC))
    [order] = buyer.call("get_order").data["orders"]
    assert (order["delivered_on"], order["last_day_to_ask_return"]) == ("2026-03-02", "2026-03-09")
    for hour, problem in ((17, "too_late_to_return"), (16, None)):
        monkeypatch.setattr(timezone, "now", lambda hour=hour: datetime(2026, 3, 9, hour, tzinfo=UTC))
        assert buyer.call("request_return", number=1001).data.get("problem") == problem


@pytest.mark.parametrize(("days", "status"), [(6, "succeeded"), (9, "failed")])
def test_an_order_without_a_timeline_counts_from_its_placing(buyer, days, status):
    Order.objects.get().events.all().delete()
    Order.objects.update(status="fulfilled", placed_at=timezone.now() - timedelta(days))
    assert buyer.call("request_return", number=1001).status == status


def test_a_shop_without_a_window_needs_a_person(buyer):
    save_terms(SYSTEM, buyer.shop, Terms(return_days=0))
    assert "need a person" in buyer.call("request_return", number=1001).summary
    assert "last_day_to_ask_return" not in buyer.call("get_order").data["orders"][0]


def test_a_repeated_call_records_one_request(buyer):
    arguments, context = TOOL.parse({"number": 1001, "quantity": 1}), buyer.context()
    context = replace(context, proposal=TOOL.propose(context, arguments))
    assert TOOL.read_back(context, arguments) is None
    assert TOOL.run(context, arguments) == TOOL.run(context, arguments) == TOOL.read_back(context, arguments)
    assert Return.objects.count() == 1


def test_only_what_was_agreed_to_is_recorded(buyer):
    arguments, context = TOOL.parse({"number": 1001}), buyer.context()
    context = replace(context, proposal=TOOL.propose(context, arguments))
    buyer.call("request_return", number=1001, quantity=1)
    with pytest.raises(Refusal, match="changed just now"):
        TOOL.run(context, arguments)


def test_a_request_from_another_device_needs_proof_and_is_flagged(agent, buyer):
    visitor = Shopper(agent)
    assert visitor.call("request_return", number=1001).data == {"problem": "unproven_order"}
    visitor.call("request_return", number=1001, detail=PHONE)
    assert Return.objects.get().is_from_elsewhere


def test_erasure_reaches_the_reason_and_the_tracking_number(buyer):
    Order.objects.update(tracking_number="GHN123456")
    buyer.call("request_return", number=1001, reason="My son is allergic")
    customers.erase(SYSTEM, buyer.principal)
    assert (Return.objects.get().reason, Order.objects.get().tracking_number) == (ERASED, ERASED)
