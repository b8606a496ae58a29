"""How repeated, late, partial, excess and unmatched payments end, for the customer, staff and stock."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from random import Random
from uuid import uuid4

import pytest
from django.db import connection as database
from django.test import Client
from django.utils import timezone

from agents.channels.webchat.transcript import transcript_of
from agents.models import Order, Payment
from agents.runtime import payments
from agents.runtime.erasure.customers import erase
from agents.runtime.turn import answer_waiting
from agents.store import orders, vietqr
from agents.store.dues import due_on
from agents.store.order_reports import report
from agents.store.stock import Stock, enter_count
from agents.store.terms import BankAccount, terms_of
from agents.tasks import sweep
from audit.models import ERASED
from console.changes import SYSTEM
from console.errors import Refusal

BANK = BankAccount(bin="970403", number="0011012345678", holder="A")
INBOX = "/shops/tea-house/inbox/"


@pytest.fixture
def transfer(provider):
    def transfer(order, amount):
        note = vietqr.note_for(BANK, order.pay_token)
        assert provider.send(provider.pay(note, amount)) == 200
        order.refresh_from_db()

    return transfer


@pytest.fixture
def merchant(signed_in):
    return signed_in("merchant")


def told(order):
    answer_waiting(order.conversation_id)
    return order.conversation.turns.latest("pk").reply.text


def left(shop):
    record = shop.records.get(live=True)
    return Stock([record]).left(record, record.entry.variants[0])


def let_time_run_out():
    Order.objects.exclude(pay_by=None).update(pay_by=timezone.now())
    sweep()


def test_a_code_is_written_as_the_published_ones():
    reusable = "00020101021138540010A00000072701240006970423011000999999990208QRIBFTTA53037045802VN"
    once = "00020101021238570010A00000072701270006970403011300110123456780208QRIBFTTA530370454061800005802VN"

    assert vietqr.with_checksum(reusable).endswith("6304CBB4")
    assert vietqr.with_checksum(f"{once}62340107NPS68690819thanh toan don hang").endswith("63042E2E")
    assert vietqr.payload(BANK, 180_000, "KW1") == vietqr.with_checksum(f"{once}62070803KW1")


def test_a_reference_survives_what_banks_do_to_it():
    random = Random(1)
    for _ in range(300):
        token = uuid4()
        spread = "".join(
            each + random.choice(["", "", " ", "-", "."]) for each in vietqr.note_for(BANK, token)
        )
        note = (
            random.choice(["", "KW", "MBVCB.12.", "kwa"])
            + spread.lower()
            + random.choice(["", "123", "CT tu"])
        )

        assert [low <= token <= high for low, high in vietqr.tokens_in(note)] == [True]


def test_a_customer_is_told_how_to_pay_and_sees_no_code_once_paid(buy, transfer):
    order = buy()
    page, note = f"/pay/{order.pay_token}", report(order).transfer.note
    for each in (page, note, "Vietcombank", "Please pay by"):
        assert each in told(order)
    assert note in Client().get(page).text
    assert Client().get(f"{page}/qr.png").content.startswith(b"\x89PNG")
    assert transcript_of(order.conversation).exchanges[-1].payment.amount == "200.000 ₫"

    transfer(order, 200_000)

    assert told(order) == "The shop has received 200.000 ₫ for your order 1001. The order is paid in full."
    assert "paid in full" in Client().get(page).text
    assert Client().get(f"{page}/qr.png").status_code == 404
    assert not any(each.payment for each in transcript_of(order.conversation).exchanges)


def test_saying_so_pays_nothing_and_asking_gives_the_link_again(buy, say):
    order = buy()

    say("I've paid for order 1001")
    say("Where is order 1001?")

    assert (Order.objects.get().paid, f"/pay/{order.pay_token}" in told(order)) == (0, True)


def test_a_changed_order_asks_for_its_new_total(buy, call, transfer):
    transfer(order := buy(), 200_000)

    changed = call("change_order", {"number": order.number, "items": [{"quantity": 3}]}, by=None)

    assert (changed.data["amount_due"], "Pay 100.000 ₫ here" in told(order)) == ("100.000 ₫", True)
    assert "5406100000" in due_on(Order.objects.get()).qr


def test_a_part_waits_in_the_inbox_and_does_not_expire(buy, transfer, merchant):
    transfer(order := buy(), 150_000)
    let_time_run_out()

    assert "50.000 ₫ is still to pay" in told(order)
    assert "50.000 ₫ is still to pay" in merchant.get(INBOX).text
    transfer(order, 50_000)
    assert (order.status, "Nothing is waiting" in merchant.get(INBOX).text) == ("placed", True)


def test_too_much_is_a_refund_due(buy, transfer, merchant):
    transfer(order := buy(), 230_000)

    assert "30.000 ₫ too much" in told(order)
    assert "The shop owes 30.000 ₫" in merchant.get(INBOX).text
    assert "1 payment needs attention" in merchant.get("/shops/tea-house/overview/").text


def test_an_unpaid_order_expires_and_a_shipped_one_does_not(shop, buy):
    unpaid, shipped = buy(), buy(1, chat=False)
    Order.objects.filter(pk=shipped.pk).update(status="shipped")

    let_time_run_out()

    assert [*Order.objects.order_by("pk").values_list("status", flat=True)] == ["cancelled", "shipped"]
    assert (left(shop), "no payment was recorded in time" in told(unpaid)) == (4, True)


def test_a_late_payment_takes_the_stock_again_even_after_a_recount(shop, buy, transfer):
    order, record = buy(), shop.records.get(live=True)
    let_time_run_out()
    enter_count(SYSTEM, record, record.entry.variants[0], 3)

    transfer(order, 200_000)

    assert (order.status, left(shop), "stands again" in told(order)) == ("placed", 1, True)


@pytest.mark.parametrize("obstacle", ["sold out", "code used up", "cancelled", "too little"])
def test_a_payment_that_cannot_bring_an_order_back_is_a_refund_due(buy, transfer, merchant, obstacle):
    order = buy()
    if obstacle == "cancelled":
        orders.cancel(order)
    let_time_run_out()
    buy(4 if obstacle == "sold out" else 1, chat=False)
    if obstacle == "code used up":
        Order.objects.update(discount_code={"code": "TET", "percent": "1", "minimum": "1e9", "max_uses": 1})

    transfer(order, 1000 if obstacle == "too little" else 200_000)

    assert (order.status, "will not be sent" in told(order)) == ("cancelled", True)
    assert "Refund due" in merchant.get(INBOX).text


def test_staff_assign_or_dismiss_what_matches_no_order(buy, provider, merchant):
    order = buy()
    for note in ("<b>tien tra", "rent"):
        provider.send(provider.pay(note, 200_000))
    theirs, other = (f"{INBOX}payments/{each.pk}/" for each in Payment.objects.all())
    assert "&lt;b&gt;tien tra" in merchant.get(INBOX).text

    assert "No order has that number" in merchant.post(theirs, {"order": "7"}, follow=True).text
    merchant.post(theirs, {"order": "1001"})
    merchant.post(other, {"dismiss": ""})

    assert "dealt with" in merchant.post(theirs, {"order": "1001"}, follow=True).text
    assert (Order.objects.get().paid, "paid in full" in told(order)) == (200_000, True)
    assert [*Payment.objects.values_list("note", flat=True)] == ["", ""]


def test_a_note_that_names_two_orders_waits_for_staff(buy, provider):
    notes = [report(buy(1, chat=False)).transfer.note for _ in range(2)]

    provider.send(provider.pay(" ".join(notes), 200_000))

    assert Payment.objects.get().order is None


def test_a_shop_that_shares_the_account_keeps_its_own_payments(shop, other_shop, set_terms, buy, transfer):
    set_terms(of=other_shop, bank=terms_of(shop).bank)
    order = buy()
    Order.objects.update(shop=other_shop)

    transfer(order, 200_000)

    assert not Payment.objects.exists()


def test_a_test_order_takes_no_money(buy, transfer):
    buy()
    Order.objects.update(is_test=True)

    transfer(order := Order.objects.get(), 200_000)

    assert (order.paid, report(order).payment_link, report(order).transfer) == (0, "", None)


@pytest.mark.parametrize("amount", ["0", "-5", "NaN", "Infinity", "1e30", "0.5"])
def test_staff_cannot_record_an_impossible_amount(buy, amount):
    with pytest.raises(Refusal):
        payments.record_by_staff(SYSTEM, buy(), Decimal(amount), "key")


def test_erasure_reaches_an_unmatched_payments_note(buy, provider):
    order = buy()
    Order.objects.update(name="Nguyễn Thị Lan")
    for note in ("NGUYEN THI LAN chuyen tien", "TRAN VAN BA"):
        provider.send(provider.pay(note, 1000))

    erase(SYSTEM, order.principal)

    assert [each.note == ERASED for each in Payment.objects.all()] == [True, False]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("seed", range(2))
def test_money_and_stock_add_up_when_notices_expiry_and_sales_race(shop, buy, provider, seed):
    placed = [buy(1, chat=False) for _ in range(5)]
    notices = [provider.pay(report(each).transfer.note, 50_000) for each in placed * 2]
    Order.objects.update(pay_by=timezone.now())
    jobs = [*(lambda each=each: provider.send(each) for each in notices * 2), *[payments.expire_unpaid] * 3]
    Random(seed).shuffle(jobs)
    jobs.insert(8, lambda: buy(1, chat=False))

    def run(job):
        try:
            job()
        finally:
            database.close()

    with ThreadPoolExecutor(4) as pool:
        [*pool.map(run, jobs)]

    assert [each.paid for each in Order.objects.order_by("pk")[:5]] == [100_000] * 5
    assert Payment.objects.count() == 10
    assert Order.objects.exclude(status="cancelled").count() == 5 == 5 - left(shop)
