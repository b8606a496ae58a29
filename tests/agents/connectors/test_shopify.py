"""What the Shopify connection does beyond the contracts that all connections and all stores share."""

import json
import time
from dataclasses import replace

import pytest
from django.urls import reverse
from hypothesis import given, seed
from hypothesis import strategies as st

from agents import grounding
from agents.connectors import connections, errors
from agents.connectors.commerce.shopify.addresses import address_fields
from agents.connectors.commerce.shopify.api import Form
from agents.connectors.commerce.shopify.connector import Shopify
from agents.connectors.registry import connector_for
from agents.grounding.cases import Case, OfferedTool, RecordedCall
from agents.llm.base import ToolCall
from agents.models import Channel, Connection, Guess, Order, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import direct_calls, inbox
from agents.runtime.turn import answer_waiting
from agents.store.links import link_of, picture_of
from agents.store.terms import Terms, save_terms
from agents.tools import tools_of
from console.alerts.models import Event
from console.changes import SYSTEM
from console.errors import Refusal
from knowledge.models import Source
from knowledge.pipeline import publishing
from tests.agents.connectors.test_commerce import run, store, titles  # noqa: F401
from tests.knowledge.workers import embedder, work  # noqa: F401
from tests.servers import models
from tests.servers.provider import Reply
from tests.servers.shopify import FIRST_ID, ORDER, SITE, TOKEN, error
from tests.servers.stores import BUYER_ID, PHONE, Product

# ruff: noqa: F811

TEA = {"product": "Lotus Tea", "quantity": 2}
DELIVERY = {"name": "Trần Thị Mai", "phone": "0987654321", "address": "5 Hai Bà Trưng, Quận 1, TP HCM"}
BUYER = f"api:{BUYER_ID}"


@pytest.fixture
def server(store, monkeypatch):
    monkeypatch.setattr("agents.connectors.commerce.shopify.connector.WAITS", (0, 0, 0))
    return store("shopify", cash_on_delivery=True)


def connector():
    return connector_for(Connection.objects.get())


def state_of(run, number=ORDER):
    return run("get_order", number=number).data["orders"][0]


@seed(3)
@given(
    st.lists(st.sampled_from(["https://", "tea", ".myshopify.com", "evil.com", *"./@:#?\\\n-"])).map("".join)
)
def test_whatever_is_typed_credentials_go_only_to_myshopify_com(typed):
    if (form := Form({"store": typed})).is_valid():
        address = Shopify(Connection(settings=form.cleaned_data)).address
        assert address.removeprefix("https://").removesuffix(".myshopify.com").replace("-", "").isalpha()


def test_a_store_is_named_as_its_owner_would_paste_it():
    good = (
        "tea",
        "Tea.myshopify.com",
        "https://tea.myshopify.com/admin",
        "admin.shopify.com/store/tea/orders",
    )
    forms = [Form({"store": each}) for each in (*good, "tea.example", "tea.myshopify.com.evil.com")]
    assert [form.is_valid() and form.cleaned_data["store"] for form in forms] == ["tea"] * 4 + [False] * 2


def test_a_token_is_asked_for_again_after_a_day_and_an_older_one_is_used_as_it_is(
    server, connect, monkeypatch
):
    connector().test(), connector().test()
    assert len(server.seen("token")) == 1
    tomorrow = time.time() + 86400
    with monkeypatch.context() as later:
        later.setattr("time.time", lambda: tomorrow)
        connector().headings().__next__()
    assert len(server.seen("token")) > 1
    with pytest.raises(Refusal, match="or else an access token"):
        connect("shopify", {"store": "tea-house"}, is_new=False)
    server.requests.clear()
    assert connections.test(connect("shopify", {"store": "tea-house", "token": TOKEN}, is_new=False))
    assert not server.seen("token")


def test_a_failed_test_names_its_cause(server):
    server.play("token", Reply(b"<h1>Oauth error shop_not_permitted</h1>", 400))
    server.play("read", error("SHOP_INACTIVE", "No"), Reply({}, 402), error("ACCESS_DENIED", "Access denied"))
    server.scopes = [each for each in server.scopes if each not in ("write_returns", "read_legal_policies")]
    for cause in ("organisations", "closed", "closed", "app's scopes", "lacks these scopes: write_returns"):
        with pytest.raises(errors.Broken, match=cause):
            connector().test()
    server.scopes.append("write_returns")
    assert "read_legal_policies" in connector().test()


def test_throttling_waits_for_the_missing_points(server, monkeypatch):
    connector().test()
    server.play("read", server.throttled(available=-150))
    monkeypatch.setattr("agents.connectors.client.time.sleep", (waits := []).append)
    assert connector().order(str(FIRST_ID))
    assert max(waits) == 2.5


def test_protected_data_that_is_refused_does_not_mean_no_such_order(server, run):
    refusal = {"message": "This app is not approved to access the Order object.", "path": ["orders"]}
    server.play("read", Reply({"data": {"orders": {"nodes": []}}, "errors": [refusal]}))
    assert "not approved" in run("get_order", by="web:ann", number=ORDER, detail=PHONE).summary
    assert (Guess.objects.count(), Connection.objects.get().is_failing) == (0, True)


def test_stock_counts_only_where_it_limits_sales_and_variants_are_paged(server):
    server.products.append(Product(9, "Ring", [[900 + n, {"Size": str(n)}, "", 5000, 0] for n in range(270)]))
    server.variant_fields = {
        900: {"inventoryItem": {"tracked": False}, "availableForSale": True},
        901: {"inventoryPolicy": "CONTINUE", "availableForSale": True, "inventoryQuantity": -4},
        902: {"inventoryQuantity": 3},
        903: {"inventoryQuantity": 3, "availableForSale": True},
    }
    [ring] = connector().products([9, 3, 404])
    assert [each.stock for each in ring.entry.variants] == [None, None, 0, 3, *[0] * 266]
    server.stock_up(300)
    assert (len([*connector().headings()]), len(connector().products(range(100, 150)))) == (303, 50)


def test_a_search_has_categories_pictures_links_and_sale_prices(server, run):
    server.variant_fields[11] = {"compareAtPrice": "150000.00"}
    [tea] = run("search_products", category="drinks").data["results"]
    assert (tea["picture"], tea["link"]) == (f"{SITE}/1.jpg", f"{SITE}/products/1")
    assert [tea["variants"][0][each] for each in ("price", "regular_price")] == ["120.000 ₫", "150.000 ₫"]
    assert titles(run("search_products", category="clothing")) == ["Áo thun cổ tròn"]
    assert run("search_products", query="lotus", category="clothing").data["is_nearest"]
    assert [titles(run("search_products", query=each)) for each in ("AT-DEN", "SAMPLE")] == [[], []]


def test_the_catalogue_and_the_published_pages_become_knowledge(server, shop, signed_in, work):
    client = signed_in("merchant")
    for kind in ("commerce", "store_pages"):
        address = reverse("source-connect", args=[shop.slug]) + f"?kind={kind}"
        client.post(address, {"setting_connection": "shopify"})
        work()
        if draft := Source.objects.get(kind=kind).versions.draft():
            publishing.publish(SYSTEM, draft)
    tea = shop.records.get(live=True, title="Lotus Tea").entry
    assert (tea.fields["Type"], picture_of(tea, ()), link_of(tea, ())) == (
        "Drinks",
        f"{SITE}/1.jpg",
        f"{SITE}/products/1",
    )
    passages = [each.entry for each in shop.records.filter(live=True, kind="passage")]
    assert {(each.place.document, each.place.url, each.answer) for each in passages} == {
        ("Refund policy", f"{SITE}/policies/refund", "Unopened tea can go back within 30 days."),
        ("Cửa hàng", f"{SITE}/pages/shop", "Mở cửa từ 8 giờ."),
    }


def test_only_the_exact_order_is_found_whatever_a_search_returns(server, run):
    server.add_order({"lineItems": [{"variantId": "/11", "quantity": 1}]})
    for server.ignores_searches in (False, True):
        assert run("get_order", number="100").status == "failed"
        assert state_of(run)["number"] == ORDER
        assert run("get_order", by='api:x" OR name:"#1@b.example').data["orders"] == []
        assert [each["number"] for each in run("get_order", by=BUYER).data["orders"]] == [ORDER]
    server.orders[FIRST_ID]["shippingAddress"] |= {"phone": "+15125550123", "countryCodeV2": "US"}
    assert run("get_order", by="web:ann", number=ORDER, detail="512-555-0123").status == "succeeded"


def test_only_a_delivered_parcel_has_arrived_and_nothing_sent_is_changed(server, run):
    expected = {
        ("LABEL_PRINTED",): "packed",
        ("FULFILLED",): "shipped",
        ("ATTEMPTED_DELIVERY",): "shipped",
        ("NOT_DELIVERED",): "not delivered",
        ("DELIVERED", "IN_TRANSIT"): "shipped",
        ("CANCELED", "DELIVERED"): "delivered",
    }
    for statuses, state in expected.items():
        server.ship(*statuses)
        assert ((order := state_of(run))["state"], "delivered_on" in order) == (state, state == "delivered")
        assert run("cancel_order", number=ORDER).status == "failed"
        assert run("change_order", number=ORDER, name="Mai").status == "failed"
    assert (order["tracking"], order["tracking_link"], server.effects) == (
        "GHN GHN1",
        "https://ghn.example/1",
        0,
    )
    server.ship("DELIVERED", whole="PARTIALLY_FULFILLED")
    assert state_of(run)["state"] == "shipped"
    server.ship(whole="IN_PROGRESS")
    assert run("cancel_order", number=ORDER).data == {"problem": "already_shipped"}


def test_a_quote_has_the_stores_own_discount_shipping_and_tax(server, run):
    server.tax = 9000
    quoted = run("quote_order", **TEA, **DELIVERY, discount_code="tea10").data
    parts = [quoted[each] for each in ("subtotal", "discount_code", "discount", "shipping", "tax", "total")]
    assert parts == ["240.000 ₫", "TEA10", "24.000 ₫", "30.000 ₫", "9.000 ₫", "255.000 ₫"]
    server.is_tax_included = True
    bare = run("quote_order", **TEA).data
    assert (bare["total"], bare["shipping_is_extra"], "tax" in bare) == ("240.000 ₫", True, False)
    assert not server.seen("write")


def test_nothing_is_saved_that_the_store_would_not_sell_as_agreed(server, run, call):
    def order(**more):
        return run("create_order", **TEA | DELIVERY | more)

    assert order(discount_code="EXPIRED").data["problem"] == "unusable_code"
    assert order(address="1 Rue Haute, 75001 Paris, France").data["problem"] == "incomplete_address"
    assert order(payment="transfer").data["ways_to_pay"] == ["card", "cash_on_delivery"]
    assert order(payment="cod", address="").data["problem"] == "missing_address"
    assert "changed" in order(meanwhile=lambda: server.rates.update(standard=35000)).summary
    server.alerts = [{"severity": "WARNING", "title": "Some products are out of stock"}]
    assert "out of stock" in call("create_order", TEA).summary
    assert not server.seen("write")


def test_a_draft_is_no_order_until_it_is_paid_and_is_then_followed(server, rule, say):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    assert "Payment: online payment. You can ask for cash" in say("I want to order 2 Lotus Tea").reply
    assert say("yes").reply == (
        "Your checkout D1 is ready: 2 × Lotus Tea. It is not an order until you pay.\n"
        f"Pay 240.000 ₫ here: {SITE}/invoices/1a7"
    )
    assert not Event.objects.filter(kind="order").exists()
    waiting = say("Where is my order?").reply
    assert ("not placed until you pay" in waiting, "/invoices/1a7" in waiting) == (True, True)
    server.pay()
    paid = say("Where is my order?").reply
    assert ("Order 1002 (placed" in paid, "It is paid" in paid, "/invoices/" in paid) == (True, True, False)


def test_the_buyer_of_a_draft_owns_its_order_and_nobody_else_does(server, call):
    call("create_order", TEA | DELIVERY)
    assert call("cancel_order", {"number": "D1"}).data == {"problem": "only_a_draft"}
    assert call("get_order", {"number": "D1", "detail": DELIVERY["phone"]}, by="web:eve").status == "failed"
    server.pay()
    assert call("get_order", {"number": "1002"}, by="web:eve").status == "failed"
    assert call("get_order", {"number": "1002"}).data["orders"][0]["was_draft"] == "D1"
    assert call("change_order", {"number": "1002", "name": "Lê Văn An"}).status == "succeeded"
    assert len(call("get_order").data["orders"]) == 1


def test_the_guard_does_not_let_a_draft_pass_for_an_order(server, run, agent):
    tools = tuple(
        OfferedTool(t.name, t.description, t.changes) for t in tools_of(agent).values() if t.is_business
    )

    def called(name, **given):
        result = run(name, by="web:ann", **given)
        return RecordedCall(name, given, result.status, json.dumps(result.for_model(), ensure_ascii=False))

    def passing(case, *replies):
        return [each for each in replies if not grounding.check(replace(case, reply=each))]

    made = called("create_order", **TEA)
    placed = (
        "Your order has been placed.",
        "I've placed order D1.",
        "Đơn hàng của bạn đã được đặt thành công.",
    )
    true = (
        "I've created your checkout link. The order is placed once you pay.",
        "I've created a draft order for you. Please pay at the link.",
        "Mình đã tạo link thanh toán cho bạn, tổng 240.000 ₫.",
    )
    assert passing(Case(tools, (), "Order 2 Lotus Tea", (made,), ""), *placed, *true) == [*true]
    paid = ("Your order is confirmed.", "Order D1 is paid.")
    asked = Case(tools, (made,), "Did my order go through?", (called("get_order"),), "")
    assert passing(asked, *paid) == []
    server.pay()
    asked = replace(asked, calls=(called("get_order"),))
    assert passing(asked, *paid) == [*paid]


def test_a_model_is_told_whose_terms_hold_and_cannot_call_a_draft_placed(server, model, say):
    model.script = [
        models.call("create_order", **TEA),
        models.Say("Your order is placed!"),
        models.Say("Thanks!"),
    ]
    reply = say("2 Lotus Tea please").reply
    assert ("is placed" in reply, f"{SITE}/invoices/1a7" in reply) == (False, True)
    assert "are the store's own" in str(model.requests[0])


def test_cash_on_delivery_is_an_order_whose_payment_is_pending(server, run):
    placed = run("create_order", **TEA, **DELIVERY, payment="cod").data
    assert [placed[each] for each in ("number", "state", "payment_state", "total")] == [
        "1002",
        "placed",
        "unpaid",
        "270.000 ₫",
    ]
    assert ({name: placed[name] for name in DELIVERY}, "payment_link" in placed) == (DELIVERY, False)


def test_cash_on_delivery_is_off_until_it_is_chosen(store, run):
    store("shopify")
    assert run("create_order", **TEA, **DELIVERY, payment="cod").data["ways_to_pay"] == ["card"]


@pytest.mark.parametrize(
    ("faults", "quirk", "status", "orders"),
    [
        ((None, "unanswered"), "", "succeeded", 2),
        ((None, "lost"), "", "unknown", 1),
        (("unanswered",), "", "unknown", 1),
        ((None, "unanswered"), "search_lags", "unknown", 2),
        ((None, None), "ignores_pending", "unknown", 2),
    ],
)
def test_an_unclear_cash_order_is_looked_up_and_never_repeated(server, call, faults, quirk, status, orders):
    vars(server)[quirk] = True
    server.play("write", *faults)
    assert call("create_order", TEA | DELIVERY | {"payment": "cod"}).status == status
    assert (len(server.seen("write")), len(server.orders)) == (len(faults), orders)


def test_anothers_draft_is_not_taken_for_a_lost_one_nor_a_half_answer_for_a_refusal(server, call):
    call("create_order", TEA, by="web:bob")
    server.ignores_searches = True
    denied = {
        "message": "Denied",
        "path": ["draftOrderCreate", "draftOrder"],
        "extensions": {"code": "ACCESS_DENIED"},
    }
    server.play("write", Reply({"data": {"draftOrderCreate": None}, "errors": [denied]}))
    assert call("create_order", TEA).status == "unknown"


def test_the_test_chat_shows_the_stores_total_and_saves_nothing_there(server, agent):
    server.tax = 9000
    principal = inbox.principal_of(agent, "user:0", "Ann", is_staff=True)
    turn = direct_calls.accept(
        agent, Channel.CONSOLE, principal, ToolCall("1", "create_order", TEA | DELIVERY), "t"
    )
    answer_waiting(turn.conversation_id)
    assert Turn.objects.get(pk=turn.pk).calls[0].result.data["total"] == "279.000 ₫"
    assert (Order.objects.get().is_test, server.seen("write")) == (True, [])


def test_a_job_is_not_a_cancellation(server, run):
    for server.job_looks in (0, 9):
        assert run("cancel_order", number=ORDER).status == "pending"
    server.orders[FIRST_ID]["displayFinancialStatus"] = "AUTHORIZED"
    assert "Cannot cancel" in run("cancel_order", number=ORDER).summary
    server.orders[FIRST_ID]["displayFinancialStatus"], server.job_looks = "PENDING", 2
    cancelled = run("cancel_order", number=ORDER).data
    assert (cancelled["state"], cancelled["total"], cancelled["items"][0]["quantity"]) == (
        "cancelled",
        "255.000 ₫",
        2,
    )


def test_cancelling_a_paid_order_moves_no_money_and_says_so(server, call):
    call("create_order", TEA)
    server.pay()
    server.orders[FIRST_ID + 1]["displayFinancialStatus"] = "PARTIALLY_PAID"
    assert "no money was returned" in call("cancel_order", {"number": "1002"}).summary
    assert "originalPaymentMethodsRefund: false" in server.seen("write")[-1].json["query"]


def test_a_new_address_keeps_the_other_fields_and_reports_a_new_total(server, run):
    delivery = {
        "address2": "Apt 4",
        "city": "Austin",
        "provinceCode": "TX",
        "zip": "78701",
        "countryCodeV2": "US",
    }
    server.orders[FIRST_ID]["shippingAddress"] |= delivery
    for address in (
        "9 Oak St, Dallas, TX 75201",
        "9 Oak St, Austin, TX",
        "9 Oak St, Austin, TX 78702, Canada",
    ):
        assert run("change_order", number=ORDER, address=address).status == "failed"
    server.tax = 5000
    changed = run("change_order", number=ORDER, address="9 Oak St, Austin, TX 78702, USA")
    assert [changed.data[each] for each in ("name", "phone", "address")] == [
        "Lan",
        PHONE,
        "9 Oak St, Austin, TX 78702",
    ]
    assert (changed.data["total"], changed.data["quoted_total"], server.effects) == (
        "260.000 ₫",
        "255.000 ₫",
        1,
    )


def test_an_order_sent_at_the_last_moment_is_not_changed(server):
    order = connector().order(str(FIRST_ID))
    server.ship("IN_TRANSIT")
    with pytest.raises(Refusal, match="already shipped"):
        connector().change_delivery(order, {"name": "Mai"})


def test_an_order_too_large_to_read_says_so_and_its_return_needs_a_person(server, run, shop):
    assert "incomplete" not in state_of(run)
    order = server.orders[FIRST_ID]
    order["lines"] *= 101
    server.ship(*["DELIVERED"] * 21)
    save_terms(SYSTEM, shop, Terms(return_days=7))
    assert run("request_return", by=BUYER, number=ORDER).data["problem"] == "returns_need_a_person"
    none = {"nodes": [], "pageInfo": {"hasNextPage": False, "endCursor": None}}
    order["requests"] += [{"status": "OPEN", "createdAt": order["createdAt"], "returnLineItems": none}] * 6
    order["returnStatus"] = "IN_PROGRESS"
    found = state_of(run)
    assert (found["incomplete"], found["state"]) == (["items", "tracking", "returns"], "shipped")


def test_a_return_is_requested_once_for_what_was_sent(server, run, shop):
    def ask(**more):
        return run("request_return", by=BUYER, number=ORDER, **more)

    assert ask().data["problem"] == "returns_need_a_person"
    save_terms(SYSTEM, shop, Terms(return_days=7))
    assert ask().data["problem"] == "not_sent_yet"
    server.ship("DELIVERED")
    server.orders[FIRST_ID]["fulfillments"][0]["deliveredAt"] = "2020-01-01T00:00:00Z"
    assert ask().data["problem"] == "too_late_to_return"
    server.ship("DELIVERED")
    assert ask(kind="refund").data["problem"] == "returns_need_a_person"
    assert ask(product="Lotus Tea", quantity=3).data["problem"] == "too_many_to_return"
    first = ask(product="Lotus Tea", quantity=1, reason="Torn. " * 80).data
    assert (first["return_state"], first["contents"]) == ("requested", "1 × Lotus Tea")
    server.play("write", "lost", "unanswered")
    assert [ask().status, ask().status, ask().status] == ["unknown", "succeeded", "failed"]
    server.orders[FIRST_ID]["requests"][0]["status"] = "OPEN"
    assert [each["return_state"] for each in state_of(run)["returns"]] == ["approved", "requested"]


@pytest.mark.parametrize(
    ("text", "home", "fields"),
    [
        ("12 Lê Lợi, Quận 1, TP HCM, Việt Nam", "VN", "VN|TP HCM|12 Lê Lợi, Quận 1"),
        ("1200 Lê Lợi Huế", "VN", "VN|1200 Lê Lợi Huế"),
        ("1 Main St, Apt 4, Austin TX 78701", "US", "US|78701|TX|Austin|1 Main St, Apt 4"),
        ("1 Peach St, Atlanta, Georgia", "US", "US|Georgia|Atlanta|1 Peach St"),
        ("3 King St, Toronto, ON m5v 2t6, Canada", "US", "CA|M5V 2T6|ON|Toronto|3 King St"),
        ("10 Downing St, London, SW1A 2AA, UK", "VN", "GB|SW1A 2AA|London|10 Downing St"),
        ("Hauptstr. 5, 10115 Berlin", "DE", "DE|10115|Berlin|Hauptstr. 5"),
    ],
)
def test_an_address_is_split_into_shopifys_fields(text, home, fields):
    assert "|".join(address_fields(text, home).values()) == fields


@seed(4)
@given(st.lists(st.sampled_from(["12", "Oak", "Austin", "TX", "78701", ",", ","])).map(" ".join))
def test_splitting_an_address_loses_no_word(text):
    kept = [each for name, each in address_fields(text, "US").items() if name != "countryCode"]
    assert {*" ".join(kept).replace(",", " ").split()} == {*text.replace(",", " ").split()}
