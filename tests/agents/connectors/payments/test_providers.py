"""What every payment provider's connector must do, and what each has to get right besides."""

import json
from dataclasses import replace

import pytest
from django.test import Client

from agents.connectors import connections
from agents.connectors.registry import connector_for
from agents.models import Order, Payment
from agents.runtime.payment_providers import reconcile
from agents.runtime.payments import record_by_staff
from agents.store import orders
from agents.store.order_reports import report
from audit.models import Content, Receipt
from console.changes import SYSTEM
from console.errors import Refusal
from tests.catalogues import publish
from tests.servers.payments import PAYMENT_PROVIDERS, SECRET, Notice


def only(*kinds):
    return pytest.mark.parametrize("kind", kinds)


every, with_a_page = only(*PAYMENT_PROVIDERS), only("payos", "stripe")


def page_for(order):
    return Client().get(f"/pay/{order.pay_token}/checkout")["Location"]


def pay(provider, order, **changes):
    if transfer := report(order).transfer:
        return provider.pay(transfer.note, int(order.balance), **changes)
    return provider.pay(page_for(order), **changes)


def paid():
    return Order.objects.get().paid


@every
@pytest.mark.parametrize("steps", ["notice", "look", "notice notice look look", "look notice"])
def test_a_payment_counts_once_however_it_is_learned_of(provider, buy, steps):
    notice = pay(provider, buy())
    for step in steps.split():
        if step == "look":
            reconcile(provider.connection.pk)
        else:
            assert provider.send(notice) == 200

    assert (paid(), Payment.objects.count()) == (200_000, 1)
    about = Receipt.objects.filter(subjects=["order:1001"])
    assert sum(b'"order.pay"' in bytes(each.line) for each in about) == 1


@every
def test_money_that_staff_recorded_waits_in_the_inbox_and_is_not_counted_again(provider, buy, signed_in):
    notice = pay(provider, order := buy())
    record_by_staff(SYSTEM, order, order.total, "seen in the bank's app")

    assert [provider.send(notice), provider.send(notice)] == [200, 200]

    assert (paid(), Payment.objects.filter(order=None).count()) == (200_000, 1)
    assert "If it is the same money" in signed_in("merchant").get("/shops/tea-house/inbox/").text


@every
def test_an_altered_or_unsigned_notice_pays_nothing(provider, buy):
    notice = pay(provider, buy())
    altered = replace(notice, body=notice.body.replace(b"200000", b"900000"))
    unsigned = Notice(notice.body.replace(b'"signature"', b'"other"'), {})

    assert (provider.send(altered), provider.send(unsigned)) == (401, 401)
    for body in (b"", b"[]", b"\xff", b'{"code":"00","signature":"\xc3\xa9"}', b"[" * 9999, b" " * 300_000):
        assert provider.send(replace(notice, body=body)) in (400, 401, 413)
    assert not Payment.objects.exists()


@every
def test_its_page_gives_the_address_and_no_secret(provider, buy, signed_in, kind):
    assert connections.test(provider.connection)
    provider.send(pay(provider, buy()))

    page = signed_in("operator").get(f"/shops/tea-house/connections/{kind}/").text

    assert f"/pay/notices/{provider.connection.uid}" in page
    kept = page + str([*map(bytes, Content.objects.values_list("data", flat=True))])
    assert SECRET not in kept
    assert provider.key not in kept


@every
def test_a_wrong_key_fails_its_test(provider):
    provider.key = "another"

    with pytest.raises(Refusal, match="401"):
        connections.test(provider.connection)


@only("sepay", "stripe")
def test_an_old_signature_is_refused(provider, buy):
    assert provider.send(provider.signed(pay(provider, buy()).body, age=600)) == 401


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("sepay", {"transferType": "out"}),
        ("sepay", {"accountNumber": "999999"}),
        ("payos", {"code": "01"}),
        ("payos", {"orderCode": 123}),
        ("stripe", {"payment_status": "unpaid"}),
        ("stripe", {"client_reference_id": "another-program"}),
        ("stripe", {"event": {"livemode": False}}),
        ("stripe", {"event": {"account": "acct_other"}}),
    ],
)
def test_a_genuine_notice_of_something_else_is_acknowledged_and_ignored(provider, buy, changes):
    assert provider.send(pay(provider, buy(), **changes)) == 200
    assert not Payment.objects.exists()


@only("stripe")
def test_another_currency_waits_for_staff(provider, buy):
    provider.send(pay(provider, buy(), currency="usd"))

    assert (paid(), [*Payment.objects.values_list("order", "amount", "currency")]) == (
        0,
        [(None, 2000, "USD")],
    )


@with_a_page
def test_a_page_is_made_once_and_replaced_when_the_amount_changes(provider, buy):
    order = buy()
    assert not provider.requests
    first = page_for(order)
    assert page_for(order) == first
    record_by_staff(SYSTEM, order, order.total / 4, "deposit")

    provider.pay(page_for(order))
    Client().get(f"/pay/{order.pay_token}/return")

    assert (paid(), len(provider.pages)) == (200_000, 2)
    assert page_for(order) == f"/pay/{order.pay_token}"
    with pytest.raises(AssertionError, match="takes no money"):
        provider.pay(first)


@with_a_page
def test_a_cancelled_orders_page_is_closed(provider, buy):
    url = page_for(order := buy())
    orders.cancel(order)

    reconcile(provider.connection.pk)

    with pytest.raises(AssertionError, match="takes no money"):
        provider.pay(url)


@with_a_page
def test_a_provider_that_is_down_is_said_to_be(provider, buy):
    order = buy()
    provider.play("write", *["server_error"] * 3)

    response = Client().get(f"/pay/{order.pay_token}/checkout")

    assert (response.status_code, "could not be opened" in response.text) == (503, True)


@only("stripe")
def test_cards_are_offered_only_while_stripe_is_on(provider, call):
    def ways():
        return call("quote_order", {"items": [{"product": "Lotus Tea", "quantity": 1}]}).data.get(
            "other_ways_to_pay"
        )

    assert ways() == ["card"]
    connections.switch(SYSTEM, provider.connection, on=False)
    assert ways() is None


@only("stripe")
def test_dollars_go_to_stripe_as_cents(provider, shop, set_terms, buy):
    set_terms("USD", needs=(), shipping=(), ways_to_pay=["card"])
    publish(shop, "Name,Price,Stock\nLotus Tea,$12.55,5\n")

    provider.send(pay(provider, buy()))

    assert ([each["amount_total"] for each in provider.pages.values()], str(paid())) == ([2510], "25.1000")


@only("stripe")
def test_with_no_secret_yet_no_notice_is_believed(provider, buy, connect):
    body = pay(provider, buy()).body
    connections.save(
        SYSTEM,
        provider.connection.shop,
        "stripe",
        "stripe",
        {"url": provider.url, "secret": None},
        is_new=False,
    )

    assert provider.send(provider.signed(body, secret="")) == 401


def test_sepay_may_send_its_key_instead_of_a_signature(provider, buy):
    body = pay(provider, buy()).body

    statuses = [provider.send(Notice(body, {"Authorization": f"Apikey {key}"})) for key in ("wrong", SECRET)]

    assert (statuses, paid()) == ([401, 200], 200_000)


def test_sepays_list_is_paged_and_leaves_out_what_came_before_the_connection(provider, buy):
    provider.pay("old", 5000, transactionDate="2020-01-01 10:00:00")
    pay(provider, buy())
    for _ in range(100):
        provider.pay("rent", 1000, transferType="out")

    reconcile(provider.connection.pk)

    assert (paid(), Payment.objects.count()) == (200_000, 1)


def test_two_providers_cannot_both_report_transfers(provider, connect):
    with pytest.raises(Refusal, match="already reports"):
        connect("payos", provider.typed())


@only("payos")
def test_payos_documented_notice_verifies(provider):
    empty = ("counterAccountBankId", "counterAccountBankName", "counterAccountName", "counterAccountNumber")
    data = dict.fromkeys((*empty, "virtualAccountName", "virtualAccountNumber"), "") | {
        "orderCode": 123,
        "amount": 3000,
        "description": "VQRIO123",
        "accountNumber": "12345678",
        "reference": "TF230204212323",
        "transactionDateTime": "2023-02-04 18:25:00",
        "currency": "VND",
        "paymentLinkId": "124c33293c43417ab7879e14c8d9eb18",
        "code": "00",
        "desc": "Thành công",
    }
    signature = "412e915d2871504ed31be63c8f62a149a4410d34c4c42affc9006ef9917eaa03"
    body = json.dumps({"code": "00", "data": data, "signature": signature}).encode()

    [received] = connector_for(provider.connection).read_notice(body, {})

    assert (received.amount, received.checkout) == (3000, 123)
