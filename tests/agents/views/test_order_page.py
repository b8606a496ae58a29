"""Staff take an order from payment to refund on its page."""

import csv
import io
import random
import re
from decimal import Decimal

import pytest
from django.urls import reverse

from agents.base.voice import Voice
from agents.models import Channel, Order, OrderLine, Return, Turn
from agents.runtime import inbox
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.store.returns import credit_for
from agents.store.stock import Stock
from audit.models import Receipt
from console.changes import SYSTEM
from tests.agents.shopper import Shopper

SHOP = "/shops/tea-house"
PAGE = f"{SHOP}/orders/1001/"
PHONE = "0903 111 222"
DELIVERY = {"name": "Lan Pham", "phone": PHONE, "address": "12 Le Loi, Hue"}


@pytest.fixture
def buyer(agent, teas, set_terms):
    """Has order 1001: three teas at $12.50, less $10, and $5 for shipping, to be paid in cash."""
    set_terms("USD", codes=[{"code": "TEN", "amount": 10}], shipping=[{"fee": 5}])
    buyer = Shopper(agent)
    buyer.call("create_order", items=[{"product": "Lotus Tea", "quantity": 3}], code="TEN", **DELIVERY)
    return buyer


@pytest.fixture
def merchant(signed_in, buyer):
    return signed_in("merchant")


@pytest.fixture
def take(merchant):
    """Opens the page, sends one of the steps that it offers, and returns the page that follows."""

    def take(step, **fields):
        page = merchant.get(PAGE).text
        assert f'name="step" value="{step}"' in page
        seen = re.search(r'name="seen" value="(\d+)"', page)[1]
        return merchant.post(PAGE, {"step": step, "seen": seen, **fields}, follow=True).text

    return take


@pytest.fixture
def send_back(buyer, take):
    def send_back(quantity, kind="return", **fields):
        buyer.call("request_return", number=1001, kind=kind, quantity=quantity)
        take("approve", request=Return.objects.last().pk)
        return take("receive", request=Return.objects.last().pk, **fields)

    return send_back


def order():
    return Order.objects.get()


def told(shopper, language="en"):
    notices = shopper.conversation.turns.filter(kind=Turn.Kind.NOTICE).order_by("pk")
    return [Voice(language).say(inbox.news_in(each)) for each in notices]


def in_stock():
    record = order().lines.get().record
    return Stock([record]).left(record, record.entry.variants[0])


def test_each_step_to_a_refund_has_a_receipt_and_is_told(buyer, merchant, take, send_back):
    take("packed")
    take("shipped", carrier="GHN", tracking_number="GHN123456")
    take("delivered", cash="on")
    assert 'value="27.50"' in send_back(3, restock="on")
    take("refunded", amount="27.50")

    assert (order().status, order().balance, in_stock()) == ("returned", 0, 100)
    assert told(buyer) == [
        "Your order 1001 is packed.",
        "Your order 1001 has been shipped.\nCarrier: GHN\nTracking number: GHN123456",
        "The shop has marked your order 1001 as delivered.",
        "The shop has received $32.50 for your order 1001. The order is paid in full.",
        "The shop has approved your request about order 1001 (return for a refund: 3 × Lotus Tea).\n"
        "Next, the goods go back to the shop. Ask it how to send them, if you do not know.",
        "The shop has received the goods from order 1001 (return for a refund: 3 × Lotus Tea).",
        "The shop says that it has refunded $27.50 for your order 1001.",
    ]
    signed = Receipt.objects.filter(subjects__contains=["order:1001"])
    assert [each.principal for each in signed] == [f"user:{merchant.user.pk}"] * 7
    [report] = buyer.call("get_order").data["orders"]
    assert (report["tracking"], report["amount_refunded"]) == ("GHN GHN123456", "$27.50")


def test_the_news_comes_in_the_customers_language(buyer, take):
    turn = buyer.conversation.turns.get()
    inbox.accept(
        turn.conversation.agent, Channel.API, buyer.principal, "c", "2", "cảm ơn bạn, đơn của tôi đâu rồi"
    )
    take("packed")
    answer_waiting(turn.conversation_id)
    assert "đã được đóng gói" in buyer.conversation.turns.latest("pk").reply.text


def test_an_order_that_the_customer_changed_is_not_shipped_from_the_old_page(buyer, merchant):
    buyer.call("change_order", number=1001, address="99 Tran Phu, Da Nang")
    page = merchant.post(PAGE, {"step": "shipped", "seen": 0, "tracking_number": "GHN123456"}).text
    assert order().status == "placed"
    assert all(each in page for each in ("changed after you opened it", "99 Tran Phu", 'value="GHN123456"'))


def test_a_step_that_is_sent_twice_counts_once(merchant):
    for step, seen in (("paid", 0), ("paid", 0), ("refunded", 1), ("refunded", 1)):
        merchant.post(PAGE, {"step": step, "seen": seen, "amount": 5})
    assert (order().paid, order().refunded) == (5, 5)


def test_shipping_an_unpaid_prepaid_order_warns_and_stops_its_expiry(merchant, take):
    assert "not paid in full" not in merchant.get(PAGE).text
    Order.objects.update(payment_method="bank_transfer", pay_by=order().placed_at)
    assert "Send it anyway?" in take("packed")
    assert order().pay_by
    take("shipped")
    assert order().pay_by is None


def test_returns_share_the_discount_and_restock_only_when_asked(take, send_back):
    take("fulfilled", cash="on")
    states = []
    for restock in ("on", "", "on"):
        send_back(1, restock=restock)
        states.append((order().credited, order().status, in_stock()))
    assert states == [
        (Decimal("9.17"), "fulfilled", 98),
        (Decimal("18.33"), "fulfilled", 98),
        (Decimal("27.50"), "returned", 99),
    ]


def test_credit_grows_with_each_unit_and_ends_at_what_the_goods_cost():
    chance = random.Random(20)
    for _ in range(300):
        currency, coin = chance.choice([("USD", Decimal("0.01")), ("VND", Decimal(1))])
        lines = [OrderLine(pk=pk, unit_price=coin * chance.randint(0, 999), quantity=3) for pk in range(1, 4)]
        price = sum(line.total for line in lines)
        discount = coin * chance.randint(0, int(price / coin))
        sold = Order(currency=currency, discount=discount, total=price - discount)
        units, credits = dict.fromkeys(lines, 0), []
        for line in chance.sample(lines * 3, 9):
            units[line] += 1
            credits.append(credit_for(sold, units))
        assert credits == sorted(credits)
        assert credits[-1] == sold.total
        assert not any(each % coin for each in credits)


@pytest.mark.parametrize("step", ["approve", "decline"])
def test_a_decision_on_a_return_carries_staffs_message(buyer, take, step):
    take("fulfilled")
    buyer.call("request_return", number=1001, kind="return")
    take(step, request=Return.objects.get().pk, message="Ring {me} on\r\n0912345678.")
    assert told(buyer)[-1].endswith("Lotus Tea).\nThe shop writes: Ring {me} on 0912345678.")


def test_an_exchange_credits_nothing(take, send_back):
    take("fulfilled", cash="on")
    send_back(1, "exchange")
    assert (order().credited, order().balance) == (0, 0)


def test_a_refund_without_a_return_is_owed_once_it_is_approved(buyer, merchant, take):
    take("fulfilled", cash="on")
    buyer.call("request_return", number=1001, kind="refund")
    assert 'value="receive"' not in take("approve", request=Return.objects.get().pk)
    for step in ("receive", "decline"):
        sent = {"step": step, "seen": order().events.count(), "request": Return.objects.get().pk}
        assert "dealt with this return" in merchant.post(PAGE, sent).text
    assert (order().balance, order().status, in_stock()) == (Decimal("-27.50"), "fulfilled", 97)


@pytest.mark.parametrize("amount", ["32.51", "0", "-1", "0.001", "20.000", "NaN", "1e30", "lots", ""])
def test_a_refund_that_cannot_be_right_is_refused(take, amount):
    take("fulfilled", cash="on")
    assert re.search('role="alert"|errorlist', take("refunded", amount=amount))
    assert order().refunded == 0


def test_a_refund_before_the_goods_are_back_is_neither_due_again_nor_owed_twice(take, send_back):
    take("fulfilled", cash="on")
    take("refunded", amount="27.50")
    assert order().balance == 0
    send_back(3)
    assert order().balance == 0


def test_an_order_with_no_record_of_payment_can_be_refunded_up_to_its_total(buyer, take):
    Order.objects.update(payment_method="", status="fulfilled")
    take("refunded", amount="30")
    assert "Enter at most $2.50" in take("refunded", amount="3")
    [report] = buyer.call("get_order").data["orders"]
    assert report["payment_state"] == "partly_refunded"
    assert not report.keys() & {"amount_due", "refund_due"}


def test_staff_add_a_return_for_a_parcel_that_came_back(take):
    take("shipped")
    field = f"line_{order().lines.get().pk}"
    assert "at least one unit" in take("new_return", kind="return", **{field: 0})
    take("new_return", kind="return", **{field: 3})
    take("receive", request=Return.objects.get().pk, restock="on")
    assert (order().status, in_stock()) == ("returned", 100)


def test_a_request_waits_in_the_inbox_and_its_answer_reaches_both_devices(agent, buyer, merchant, take):
    take("shipped")
    visitor = Shopper(agent)
    visitor.call("request_return", number=1001, detail=PHONE, reason="<b>Stale</b>")
    waiting = merchant.get(f"{SHOP}/inbox/").text
    assert all(each in waiting for each in ("From another chat", "&lt;b&gt;Stale"))
    assert "Nothing is waiting" not in waiting
    assert "1 return waits" in merchant.get(reverse("overview", args=["tea-house"])).text
    take("decline", request=Return.objects.get().pk)
    assert "Nothing is waiting" in merchant.get(f"{SHOP}/inbox/").text
    assert told(visitor) == told(buyer)[1:]
    assert "declined" in told(visitor)[0]


def test_an_erased_customers_order_goes_on_and_nobody_is_told(agent, buyer, take):
    visitor = Shopper(agent)
    visitor.call("get_order", number=1001, detail=PHONE)
    customers.erase(SYSTEM, buyer.principal)
    take("packed")
    assert (order().status, told(buyer), told(visitor)) == ("packed", [], [])


def test_the_list_is_filtered_by_status_and_payment(merchant, take):
    def found():
        filters = ("status=placed", "status=cancelled", "payment=due", "payment=paid", "payment=refund_due")
        return [each for each in filters if "#1001" in merchant.get(f"{SHOP}/orders/?{each}").text]

    assert found() == ["status=placed", "payment=due"]
    take("paid", amount="32.50")
    assert found() == ["status=placed", "payment=paid"]
    take("cancelled")
    assert found() == ["status=cancelled", "payment=refund_due"]


def test_the_export_ends_with_the_sale(merchant, take):
    take("shipped", carrier="GHN", tracking_number="GHN123456")
    response = merchant.get(reverse("orders-export", args=["tea-house"]))
    [row] = csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))
    assert [*row].index("Currency") == 14
    assert [Decimal(row[each]) for each in ("Discount", "Shipping", "Order total")] == [10, 5, 32.5]
    assert (row["Payment"], row["Tracking number"]) == ("unpaid", "GHN123456")
