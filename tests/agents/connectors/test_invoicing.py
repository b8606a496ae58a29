"""E-invoices, beyond the contract that every connector keeps."""

import json
from decimal import Decimal
from uuid import uuid4

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agents.base.voice import Voice
from agents.connectors.base import one_at_a_time
from agents.connectors.errors import Broken, Rejected, UnknownOutcomeError
from agents.connectors.invoicing.amounts import VAT_RATES, SoldItem, amount_in_words, bill_for
from agents.connectors.invoicing.base import Buyer, Draft, InvoiceState, TaxStatus
from agents.connectors.invoicing.meinvoice import MeInvoice, normalize_body
from agents.connectors.registry import connector_for
from agents.models import Approval, Connection, Order
from agents.runtime import approvals
from agents.runtime.turn import answer_waiting
from agents.tools import all_tools
from console.changes import SYSTEM
from tests.agents.connectors.cases import haravan
from tests.agents.connectors.cases.meinvoice import CASE
from tests.agents.connectors.replies import allowed_replies, assert_guard_needs_success
from tests.catalogues import publish
from tests.servers import meinvoice

COMPANY = {"company": "Công ty Sen", "tax_code": "0312 345 678 001", "address": "1 Lê Lợi"}


@pytest.fixture
def server():
    with meinvoice.MeInvoice() as server:
        yield server


@pytest.fixture
def misa(server, connect):
    def misa(**typed):
        Connection.objects.filter(kind="meinvoice").delete()
        return connector_for(connect("meinvoice", CASE.typed(server) | typed, server.host))

    return misa


@pytest.fixture
def order(shop, call):
    publish(shop, "Name,Price,Stock\nTrà sen,95.000 ₫,100\n")
    return call("create_order", {"items": [{"product": "Trà sen", "quantity": 3}], "name": "An"}).data[
        "number"
    ]


def draft(connector):
    return Draft(uuid4(), Buyer("An", "", "", ""), connector.bill([SoldItem("Trà", "", 7, Decimal(12345))]))


def test_staff_approve_a_customers_invoice_which_is_made_from_their_order_once(server, misa, order, call):
    misa(staff_approve=MeInvoice.form.base_fields["staff_approve"].initial)
    asked = {"order": f"#{order}", **COMPANY, "lines": [{"name": "Gold", "quantity": 1, "price": 1}]}
    waiting = call("create_invoice", asked)
    assert (waiting.status, server.invoices) == ("pending", [])
    assert "Before VAT: 263.889 ₫. VAT (8%): 21.111 ₫. Total: 285.000 ₫." in waiting.summary
    approvals.decide(SYSTEM, approval := Approval.objects.get(), agree=True)
    answer_waiting(approval.conversation_id)
    issued, (sent,) = Approval.objects.get().used_by.result, server.invoices
    assert [line["ItemName"] for line in sent["OriginalInvoiceDetail"]] == ["Trà sen"]
    assert (sent["TotalAmount"], sent["BuyerTaxCode"]) == (285_000, "0312345678-001")
    assert issued.subjects == ("order:1001", "invoice:1C26TAA-00000042")

    misa()  # Another connection, and the same order.
    for stale in ([], ["nothing_yet"]):  # The second time, only MISA's own refusal shows it.
        server.play("read", *stale)
        again = call("create_invoice", {"order": order})
        assert (again.status, again.data["number"], len(server.invoices)) == ("failed", "00000042", 1)
    found = call("get_invoice", {"order": order})
    assert found.summary == "Invoice 00000042 is issued. The tax authority's approval is still awaited."

    english, vietnamese = "Please issue an invoice for order 1001", "Xuất hóa đơn cho đơn 1001 giúp mình"
    confirmation = all_tools()["create_invoice"].confirmation
    said = {
        "I've issued invoice 00000042 for order 1001.": english,
        "Em đã xuất hóa đơn 00000042 cho đơn 1001 rồi ạ.": vietnamese,
        Voice("en").say(confirmation(issued)): english,
        Voice("vi").say(confirmation(issued)): vietnamese,
    }
    assert_guard_needs_success("create_invoice", asked, issued, said)
    told = {
        "Invoice 00000042 has been issued, and is waiting for the tax authority.": "Where is my invoice?",
        "Hóa đơn 00000042 đã được xuất, đang chờ cơ quan thuế cấp mã.": "Hóa đơn của mình sao rồi?",
    }
    assert allowed_replies("get_invoice", {"order": order}, found, told) == list(told)


def test_only_an_open_order_of_their_own_in_dong_is_invoiced(server, misa, order, call):
    misa()
    lines = [{"name": "Gold", "quantity": 1, "price": 1}]
    for tool, arguments, by, why in (
        ("create_invoice", {"order": order}, "web:bob", "No order 1001 is known"),
        ("get_invoice", {"order": order}, "web:bob", "No order 1001 is known"),
        ("get_invoice", {"lookup_code": "W7FK1Q9ZX"}, "web:bob", "found by its order"),
        ("create_invoice", {"name": "Bob", "lines": lines}, "web:bob", "made from an order"),
        (
            "create_invoice",
            {"order": order, "company": "Sen"},
            "web:ann",
            "needs its name, tax code and address",
        ),
    ):
        assert why in call(tool, arguments, by=by).summary
    for change, why in (({"currency": "USD"}, "are in USD"), ({"status": "cancelled"}, "“cancelled”")):
        Order.objects.update(**change)
        assert why in call("create_invoice", {"order": order}).summary
    assert not server.seen("write")


def test_a_connected_stores_order_takes_proof_and_has_to_add_up(server, misa, connect, call):
    misa()
    with haravan.CASE.server() as store:
        connect("haravan", haravan.CASE.typed(store), store.host)
        (order,) = store.orders.values()
        asked = {"order": order["name"]}
        assert "known to be this customer's" in call("create_invoice", asked).summary
        assert "not the sum of its lines" in call("create_invoice", asked | haravan.CASE.proof).summary
        order["total_price"] = sum(line["price"] * line["quantity"] for line in order["line_items"])
        assert "Ask for the buyer's name" in call("create_invoice", asked).summary
        statuses = [call("create_invoice", asked | COMPANY, by=by).status for by in ("web:ann", None)]
    assert statuses == ["succeeded", "failed"]
    assert [each["TotalAmount"] for each in server.invoices] == [order["total_price"]]


def test_the_portal_issues_from_a_cash_register_and_tells_each_state(server, misa):
    server.portal = True
    with pytest.raises(Broken, match="needs a client secret"):
        misa(gateway="portal").test()
    portal = {"gateway": "portal", "client_secret": meinvoice.SECRET}
    with pytest.raises(Broken, match="It has 1C26TAA, 1C26MAA"):
        misa(**portal, series="1C25TAA").test()
    connector = misa(**portal, series="1C26MAA", vat_rate="10%", prices_include_vat=False)
    server.play("write", "out_of_turn")
    code = connector.issue(made := draft(connector)).lookup_code
    assert [each.json["InvoiceData"][0]["RefID"] for each in server.seen("write")] == [str(made.key)] * 2
    assert server.invoices[0]["TotalAmount"] == 86_415 + 8_642
    for change, state, tax in (
        ({"PublishStatus": 0}, InvoiceState.UNISSUED, TaxStatus.WAITING),
        ({"PublishStatus": 1, "SendTaxStatus": 3}, InvoiceState.ISSUED, TaxStatus.REFUSED),
        ({"IsDelete": True, "SendTaxStatus": 2}, InvoiceState.CANCELLED, TaxStatus.GRANTED),
    ):
        server.statuses[0] |= change
        found = connector.find_by_code(code)
        assert (found.state, found.tax, found) == (state, tax, connector.find_by_key(made.key))


def test_success_takes_evidence_at_both_levels(server, misa):
    connector = misa()
    made = draft(connector)
    whole = {"RefID": str(made.key), "InvNo": 7, "TransactionID": "T"}
    for reply, error in (
        (meinvoice.published(whole | {"ErrorCode": "LicenseInfo_OutOfInvoice"}), Broken),
        (meinvoice.published(whole | {"RefID": str(uuid4())}), UnknownOutcomeError),
        (meinvoice.published(whole | {"InvNo": "00000000"}), UnknownOutcomeError),
        (meinvoice.refusal("InvalidInvoiceDate"), Rejected),
        (meinvoice.refusal("Exception"), UnknownOutcomeError),
        (meinvoice.refusal(""), UnknownOutcomeError),
    ):
        server.play("write", reply)
        with pytest.raises(error):
            connector.issue(made)
    server.play("write", meinvoice.published(whole))
    assert connector.issue(made).number == "7"


def test_a_series_takes_one_call_at_a_time(server, misa, monkeypatch):
    monkeypatch.setattr("agents.connectors.base.WAIT_SECONDS", 0)
    connector = misa()
    with one_at_a_time(f"meinvoice {meinvoice.TAX_CODE} 1C26TAA", ""):  # On a connection of its own.
        with pytest.raises(Rejected, match="Other invoices are being issued"):
            connector.issue(draft(connector))
        assert not server.requests
    assert connector.issue(draft(connector)).number


SOLD = st.builds(
    SoldItem, st.just("Trà"), st.just(""), st.integers(1, 10_000), st.decimals(0, 4_000_000, places=2)
)


@example([SoldItem("Trà", "", 2585, Decimal("4.10"))], "10%", False)
@given(st.lists(SOLD, min_size=1, max_size=20), st.sampled_from(list(VAT_RATES)), st.booleans())
def test_every_invoice_adds_up_to_what_was_sold(sold, rate, included):
    bill = bill_for(sold, rate, prices_include_vat=included)
    charged = sum(int(each.price * each.quantity + Decimal("0.5")) for each in sold)
    assert (bill.total if included else bill.net) == charged
    connector = MeInvoice(Connection(settings={"series": "1C26TAA", "payment": "TM", "unit": "Cái"}))
    assert meinvoice.adds_up(connector._document(Draft(uuid4(), Buyer("An", "", "", ""), bill)))


KEYS = st.sampled_from(["Data", "data", "publishInvoiceResult", "ErrorCode"])
JSON = st.recursive(
    st.none() | st.integers() | st.text('[{}]"a1 '),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=1),
    max_leaves=6,
)


@given(st.lists(JSON, max_size=3))
def test_json_inside_a_string_reads_like_json_outside_one(rows):
    assert normalize_body({"Data": json.dumps(rows)}) == normalize_body({"DATA": rows})


def test_totals_are_put_into_words():
    assert [amount_in_words(each) for each in (15, 285_000, 1_005_021, 2_000_000_110)] == [
        "Mười lăm đồng.",
        "Hai trăm tám mươi lăm nghìn đồng.",
        "Một triệu không trăm linh năm nghìn không trăm hai mươi mốt đồng.",
        "Hai tỷ một trăm mười đồng.",
    ]


@pytest.mark.parametrize("code", ["031234567", "0312345678-1", "MST0312345678", "０３１２３４５６７８"])
def test_a_malformed_tax_code_is_refused(code):
    with pytest.raises(ValueError, match="A tax code has 10 digits"):
        all_tools()["create_invoice"].arguments.model_validate({"tax_code": code})


def test_cancelling_an_invoiced_order_waits_for_staff(misa, order, call):
    misa()
    assert call("create_invoice", {"order": order}).status == "succeeded"

    assert call("cancel_order", {"number": order}).status == "pending"
    assert "has an invoice" in Approval.objects.get().reason
