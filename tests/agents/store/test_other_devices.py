"""A customer reaches a built-in order from another device, by its number and its phone number."""

from decimal import Decimal

import pytest

from agents.connectors import ownership
from agents.models import Guess, Order, Ownership, Turn
from agents.runtime import payments
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.erasure import customers
from agents.runtime.order_status import set_status
from agents.runtime.turn import answer_waiting
from audit.models import Content
from console.changes import SYSTEM
from console.models import Shop
from tests.agents.shopper import Shopper

PHONE = "0903 111 222"
DELIVERY = {"name": "Lan Pham", "phone": PHONE, "address": "12 Le Loi", "note": "Blue gate"}


@pytest.fixture
def buyer(agent, teas):
    buyer = Shopper(agent)
    buyer.call("create_order", items=[{"product": "Lotus Tea", "quantity": 2}], **DELIVERY)
    return buyer


@pytest.fixture
def visitor(agent, buyer):
    return Shopper(agent)


@pytest.mark.parametrize("typed", ["0903111222", "+84 903 111 222", "090.311.1222"])
def test_the_phone_number_opens_the_order_for_good_but_not_its_delivery_details(buyer, visitor, typed):
    assert visitor.call("get_order").data == {"orders": []}
    found = visitor.call("get_order", number=1001, detail=typed)
    assert found.data["orders"][0]["total"] == "$25.00"
    assert visitor.call("get_order").data == found.data
    cancelled = visitor.call("cancel_order", number=1001)
    assert Order.objects.get().status == "cancelled"
    assert not DELIVERY.keys() & {*found.data["orders"][0], *cancelled.data}
    assert buyer.call("get_order").data["orders"][0].items() >= DELIVERY.items()
    assert not Turn.objects.filter(kind=Turn.Kind.NOTICE).exists()  # It was not the shop that cancelled.


@pytest.mark.parametrize("tool", ["get_order", "cancel_order"])
@pytest.mark.parametrize("detail", ["", "0903111223", "Lan Pham"])
def test_a_wrong_proof_gets_the_same_answer_as_a_missing_order(visitor, tool, detail):
    real, missing = (visitor.call(tool, number=number, detail=detail) for number in (1001, 1002))
    assert real.data == {"problem": "unproven_order"}
    assert real.model_dump_json() == missing.model_dump_json().replace("1002", "1001")


def test_wrong_guesses_are_limited_in_each_shop_by_itself(agent, visitor):
    other = create_agent(SYSTEM, Shop.objects.create(name="Other", slug="other"), "a", Profile(name="A"))
    for _ in range(ownership.TRIES_PER_RECORD):
        Shopper(other).call("get_order", number=1001, detail=PHONE)
    for digit in range(ownership.TRIES_PER_CUSTOMER):
        visitor.call("get_order", number=1001, detail=f"091234000{digit}")
    assert "Too many" in visitor.call("get_order", number=1001, detail=PHONE).summary
    assert Shopper(agent).call("get_order", number=1001, detail=PHONE).status == "succeeded"
    assert not Ownership.objects.filter(principal__shop=other.shop).exists()


def test_no_phone_number_opens_a_test_order(visitor):
    Order.objects.update(is_test=True)
    assert visitor.call("get_order", number=1001, detail=PHONE).status == "failed"


def test_a_device_that_proved_an_order_gets_all_of_its_news(agent, buyer, visitor):
    visitor.call("get_order", number=1001, detail=PHONE)
    payments.record_by_staff(SYSTEM, Order.objects.get(), Decimal(5), "first")
    staff = Shopper(agent, is_staff=True)
    staff.call("change_order", number=1001, name="Mai")
    staff.call("cancel_order", number=1001)
    news = [
        [turn.text for turn in each.conversation.turns.filter(kind=Turn.Kind.NOTICE).order_by("pk")]
        for each in (buyer, visitor, staff)
    ]
    assert (len(news[0]), news[1], news[2]) == (3, news[0], [])


def test_erasing_the_buyer_removes_tracking_numbers_from_other_devices(buyer, visitor):
    visitor.call("get_order", number=1001, detail=PHONE)
    for number in ("MISTYPED1", "GHN777"):
        set_status(SYSTEM, Order.objects.get(), "shipped", "GHN", number)
    answer_waiting(visitor.conversation.pk)

    def kept():
        stored = " ".join(str(each.value) for each in Content.objects.exclude(data=b""))
        return [each for each in ("MISTYPED1", "GHN777", "hello") if each in stored]

    assert len(kept()) == 3
    customers.erase(SYSTEM, buyer.principal)
    assert kept() == ["hello"]


def test_erasing_the_buyer_closes_the_order_to_other_devices(buyer, visitor):
    visitor.call("get_order", number=1001, detail=PHONE)
    customers.erase(SYSTEM, buyer.principal)
    assert visitor.call("get_order", number=1001, detail=PHONE).status == "failed"
    customers.erase(SYSTEM, visitor.principal)
    assert (Ownership.objects.count(), Guess.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    ("script", "state"),
    [
        ("where is my order? > 1001 > +84 903 111 222", "placed"),
        ("where is order 1001? my phone is 0903111222", "placed"),
        ("cancel order 1001 > 0903 111 222", "cancelled"),
        ("hủy đơn 1001 sđt 0903111222", "cancelled"),
    ],
)
def test_the_router_asks_for_the_phone_number_and_uses_it(visitor, script, state):
    assert "1001" in visitor.talk(script)
    assert (Order.objects.get().status, Ownership.objects.get().principal) == (state, visitor.principal)
