"""What the online stores do beyond the shared contract. `run` skips the gate, where it adds nothing."""

import json
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from decimal import Decimal
from uuid import uuid4

import httpx2
import pytest
from django.urls import reverse
from hypothesis import given, seed
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from agents import grounding
from agents.base.results import Result
from agents.connectors import connections, errors
from agents.connectors.commerce import shopee, tiktok_shop
from agents.connectors.commerce.source import as_csv
from agents.connectors.registry import connector_for
from agents.grounding.cases import Case, OfferedTool, RecordedCall
from agents.models import Channel, Connection, Guess, Intervention, Order
from agents.policy.rules import Comparison, Limit, Mode, Policy, ToolRule
from agents.runtime import inbox
from agents.runtime.amendments import withdraw
from agents.runtime.erasure import customers
from agents.runtime.inbox import add_notice
from agents.store.remote import Heading, Product, rank_by_name, variant_of
from agents.store.requests import OrderCode
from agents.tools import tools_of
from agents.tools.base import Context
from audit.models import Content
from console.alerts.models import Event
from console.changes import SYSTEM
from console.errors import Refusal
from knowledge.models import Source
from knowledge.pipeline import fetching, publishing
from tests.agents.connectors.cases import haravan as haravan_case
from tests.agents.connectors.cases import shopee as shopee_case
from tests.agents.connectors.cases import shopify as shopify_case
from tests.agents.connectors.cases import tiktok_shop as tiktok_case
from tests.agents.connectors.cases import woocommerce as woo_case
from tests.catalogues import publish
from tests.knowledge.workers import embedder, work  # noqa: F401
from tests.servers import models
from tests.servers.provider import Reply
from tests.servers.stores import BUYER_ID, PHONE, USERNAME

CASES = {case.kind: case for case in (shopee_case.CASE, tiktok_case.CASE, haravan_case.CASE)}
NUMBERS = {"shopee": shopee_case.ORDER, "tiktok_shop": tiktok_case.ORDER, "haravan": haravan_case.ORDER}
CASES["woocommerce"], NUMBERS["woocommerce"] = woo_case.CASE, woo_case.ORDER
CASES["shopify"], NUMBERS["shopify"] = shopify_case.CASE, shopify_case.ORDER
every = pytest.mark.parametrize("kind", CASES)


@pytest.fixture
def store(connect):
    with ExitStack() as servers:

        def store(kind, **typed):
            server = servers.enter_context(CASES[kind].server())
            connect(kind, CASES[kind].typed(server) | typed, server.host)
            return server

        yield store


@pytest.fixture
def run(agent):
    def run(name, /, by="user:0", meanwhile=lambda: None, **given):
        principal = inbox.principal_of(agent, by, "Ann", is_staff=by == "user:0")
        tool, context = (
            tools_of(agent)[name],
            Context(
                agent.shop,
                principal,
                inbox.locked_conversation(agent, Channel.MCP, principal, "calls"),
                uuid4(),
                nullcontext,
                Policy(),
                add_notice,
                withdraw,
            ),
        )
        arguments = tool.arguments.model_validate(given)
        proposal = tool.propose(context, arguments)
        meanwhile()
        return (
            proposal
            if isinstance(proposal, Result)
            else tool.run(replace(context, proposal=proposal), arguments)
        )

    return run


def titles(result):
    return [found["title"] for found in result.data["results"]]


def test_the_worked_signatures_match():
    assert (
        shopee.sign("testkey", 1001, "/api/v2/order/get_order_detail", 1700000000, "tok", 2002)
        == "2c194b14852e8d74d40767e8ae4f728db7da90cb5f68f5dc783945fb71ae7fa3"
    )
    query = {"timestamp": 1700000000, "shop_cipher": "cipher", "page_size": 20, "app_key": "key"}
    assert (
        tiktok_shop.sign("sec", "/order/202309/orders/search", query, b'{"buyer_user_id":"7"}')
        == "ae60ccc2ce477f9a55e773bf098ab42317f05cf95ad25b9762463e9b1fd584c5"
    )


def test_shopees_codes_decide_whatever_the_status():
    meanings = {
        "invalid_acceess_token": errors.TokenRejected,
        "invalid_access_token": errors.TokenRejected,
        "common.error_auth": errors.Broken,
        "source_ip_undeclared": errors.Broken,
        "error_limit": errors.Throttled,
        "order.error_limit": errors.Rejected,
        "error_not_found": errors.NotFound,
        "error_server": errors.UnknownOutcomeError,
    }
    assert {code: type(shopee.error_for(code, "", httpx2.Response(200))) for code in meanings} == meanings
    assert 0 < shopee.error_for("error_limit", "", httpx2.Response(200)).wait <= 86400


@seed(9)
@given(st.one_of(st.text(), st.integers(), st.from_regex(r"order #\w{1,9}[/?,&.]\w{0,3}", fullmatch=True)))
def test_an_order_number_is_one_plain_word_or_refused(typed):
    try:
        code = TypeAdapter(OrderCode).validate_python(typed)
    except ValidationError:
        return
    assert len(code) <= 40
    assert set(code) <= set("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_-")


def test_names_are_matched_without_accents_and_the_exact_one_comes_first():
    names = ["Ốp lưng iPhone 15", "iPhone 15", "Kẹo dừa", "Kẹo dứa"]
    headings = [Heading(n, name, (f"KX-{n}0",)) for n, name in enumerate(names)]
    asked = {"iphone 15": [1, 0], "op lung": [0], "kẹo dừa": [2], "keo dua": [2, 3], "kx30": [3], "tea": []}
    assert {query: [each.pk for each in rank_by_name(headings, query)] for query in asked} == asked


def test_the_built_in_store_searches_its_products_alone(shop, teas, run):
    publish(shop, "Question,Answer\nIs Lotus Tea organic?,Yes.\n", name="faq.csv")
    assert titles(run("search_products", query="lotus tea")) == ["Lotus Tea"]
    assert len(titles(run("search_products"))) == 2


@every
def test_every_store_reports_products_and_orders_alike(kind, store, run):
    server = store(kind)
    assert run("search_products", query="Áo thun").data["results"][0]["variants"] == [
        {"options": {"Màu": "Đen", "Size": "M"}, "sku": "AT-DEN-M", "price": "199.000 ₫", "stock": 5},
        {"options": {"Màu": "Đen", "Size": "L"}, "sku": "AT-DEN-L", "price": "219.000 ₫", "stock": 0},
    ]
    assert (
        titles(run("search_products", query="lotus"))
        == titles(run("search_products", sku="007"))
        == ["Lotus Tea"]
    )
    assert len(titles(run("search_products", query="what do you sell?"))) == 2
    assert titles(run("search_products", query="bicycle")) == []
    [order] = run("get_order", by=f"api:{BUYER_ID}").data["orders"]
    assert {name: each for name, each in order.items() if name not in ("payment_state", "sends_no_news")} == {
        "number": NUMBERS[kind],
        "state": "placed",
        "placed_on": order["placed_on"],
        "items": [{"product": "Lotus Tea", "sku": "007", "quantity": 2, "unit_price": "120.000 ₫"}],
        "total": "255.000 ₫",
    }
    assert "address" in run("get_order").data["orders"][0]
    assert [run("get_order", by=by).data["orders"] for by in ("api:70099999", f"web:{BUYER_ID}")] == [[], []]
    real, unreal = NUMBERS[kind], NUMBERS[kind][:-1] + "9"
    told = [
        run("cancel_order", by="web:bob", number=each, detail="guest@haravan.com") for each in (real, unreal)
    ]
    assert (told[0].summary.replace(real, unreal), told[0].data) == (told[1].summary, told[1].data)
    assert run("cancel_order", by=f"api:{BUYER_ID}", number=real).data["state"] == "cancelled"
    assert (run("cancel_order", number=real).data, server.effects) == ({"problem": "already_cancelled"}, 1)
    assert run("request_return", number=real, kind="refund").data == {"problem": "returns_need_a_person"}


@pytest.mark.parametrize("kind", ["tiktok_shop", "haravan"])
def test_names_are_paged_once_up_to_a_cap_and_prices_are_read_afresh(kind, store, run, monkeypatch):
    for module in ("connectors.commerce.base", "tools.search_products"):
        monkeypatch.setattr(f"agents.{module}.MAX_SEARCHED", 120)
    server = store(kind)
    server.stock_up(130)
    found = run("search_products", query="candle 210")
    assert (titles(found), "first 120" in found.summary) == (["Candle 210"], True)
    server.products[1].variants[0][3], before = 150000, len(server.requests)
    assert run("search_products", query="ao thun").data["results"][0]["variants"][0]["price"] == "150.000 ₫"
    assert len(server.requests) == before + 1


@every
def test_every_store_filters_variants_and_says_when_it_compared_only_some(kind, store, run, monkeypatch):
    store(kind)
    [shirt] = run("search_products", min_price="200k").data["results"]
    assert [each["sku"] for each in shirt["variants"]] == ["AT-DEN-L"]
    assert run("search_products", query="áo thun", min_price="200k", in_stock=True).data["is_nearest"]
    cheapest = run("search_products", sort="cheapest")
    assert (titles(cheapest), "compared" in cheapest.summary) == (["Lotus Tea", "Áo thun cổ tròn"], False)
    monkeypatch.setattr("agents.tools.search_products.MAX_COMPARED", 1)
    assert "others may fit better" in run("search_products", sort="cheapest").summary


def test_only_a_provider_that_is_on_and_able_is_used(store, agent, teas, call):
    store("shopee")
    order = {"items": [{"product": "Lotus Tea", "quantity": 1}]}
    assert "Shopee cannot do this" in call("create_order", order).summary
    connections.switch(SYSTEM, Connection.objects.get(), on=False)
    tools = tools_of(agent)
    for name in ("search_products", "get_order", "create_order", "cancel_order"):
        assert "switched off" in tools[name].missing_setup(agent)
    assert not Order.objects.exists()


@every
def test_nothing_public_or_guessable_proves_an_order(kind, store, run):
    store(kind)

    def status(detail, by="web:eve"):
        return run("get_order", by=by, number=NUMBERS[kind], detail=detail).status

    public = (USERNAME, str(BUYER_ID), "Lan", "1 Lê Lợi", PHONE[-4:], NUMBERS[kind], "guest@haravan.com")
    assert {status(each, f"web:eve{n}") for n, each in enumerate(public)} == {"failed"}
    assert (status(PHONE), status("", f"api:{BUYER_ID}")) == ("succeeded", "succeeded")


@pytest.mark.parametrize("kind", ["shopee", "tiktok_shop"])
def test_a_masked_or_placeholder_phone_number_proves_nothing(kind, store, run):
    server = store(kind)
    for server.phone in ("******78", "(+84)91xxxxx78", "091•••••78", "0900000000", "0123456789"):
        assert run("get_order", by="web:eve", number=NUMBERS[kind], detail=server.phone).status == "failed"


@pytest.mark.parametrize("is_connected", [False, True])
def test_denying_search_knowledge_closes_the_catalogue(is_connected, store, teas, rule, call, say):
    if is_connected:
        store("haravan")
    rule(deny=["search_knowledge"])
    assert call("search_products", {"query": "Lotus Tea"}).status == "denied"
    for asked in ("How much is the lotus tea?", "What do you sell?"):
        assert not {"$", "₫"} & set(say(asked).reply)


def test_shopee_needs_an_app_that_reads_products(store):
    store("shopee").app_type = "Order Management"
    with pytest.raises(errors.Broken, match="Use an ERP System or Seller In House System app"):
        connections.test(Connection.objects.get())


def test_shopees_unavailable_models_and_extended_descriptions_are_read(store):
    server = store("shopee")
    server.unavailable_models.add(21)
    server.products[1].description = "Cotton.\nWash cold."
    [shirt] = connector_for(Connection.objects.get()).products([2])
    assert (shirt.entry.answer, [each.stock for each in shirt.entry.variants]) == (
        "Cotton.\nWash cold.",
        [0, 0],
    )


def test_shopees_total_is_its_own_and_a_bundles_lines_have_no_price(store, run):
    server = store("shopee")
    for server.bundle_price in (0, 150000):
        [order] = run("get_order").data["orders"]
        line = {"product": "Lotus Tea", "sku": "007", "quantity": 2}
        assert (order["items"], order["total"]) == ([line], "255.000 ₫")
    server.orders[shopee_case.ORDER] = "UNPAID"
    assert run("get_order").data["orders"][0]["total"] == "N/A"


def test_haravans_order_is_delivered_only_once_the_carrier_has_delivered_it(store, run):
    server = store("haravan")
    expected = {
        ("ready_to_pick",): "placed",
        ("Delivering",): "shipped",
        ("not_meet_customer",): "shipped",
        (None,): "shipped",
        ("delivered", "delivering"): "shipped",
        ("waitingforreturn",): "returning",
        ("return",): "returned",
        ("cancel", "DELIVERED"): "delivered",
    }
    for codes, state in expected.items():
        server.ship(*codes)
        [order] = run("get_order").data["orders"]
        assert (order["state"], run("cancel_order", number=order["number"]).status) == (state, "failed")
    assert (order["tracking"], server.effects) == ("GHN GHN1", 0)
    server.ship("delivered", status="partial")
    assert run("get_order").data["orders"][0]["state"] == "shipped"
    server.ship("cancel")
    assert run("cancel_order", number=haravan_case.ORDER).status == "succeeded"


def test_a_cancellation_that_shopee_has_yet_to_grant_is_pending_and_not_sent_twice(store, run):
    server = store("shopee", grant="pasted-refresh-token", grant_kind="refresh")
    server.after_cancelling = "IN_CANCEL"
    assert [run("cancel_order", number=shopee_case.ORDER).status for _ in range(2)] == ["pending", "pending"]
    assert len(server.seen("write")) == 1
    server.orders[shopee_case.ORDER] = "SHIPPED"
    assert run("cancel_order", number=shopee_case.ORDER).data == {"problem": "already_shipped"}


def test_tiktoks_code_0_proves_no_cancellation_and_no_untrue_reason_is_given(store, run):
    server = store("tiktok_shop")

    def cancel(**more):
        return run("cancel_order", number=tiktok_case.ORDER, **more)

    for server.cancel_status, status in (
        ("PENDING", "pending"),
        ("COMPLETE", "pending"),
        ("CANCEL", "failed"),
    ):
        assert cancel().status == status
    assert {"buyer_requested" in each.json["cancel_reason"] for each in server.seen("write")} == {True}
    assert cancel(meanwhile=lambda: server.play("read", None, *["server_error"] * 3)).status == "failed"
    server.reasons.pop()
    assert ("TikTok app" in cancel().summary, len(server.seen("write"))) == (True, 3)


def test_tiktoks_shop_is_found_and_a_new_grant_replaces_a_lapsed_one(store, connect):
    server = store("tiktok_shop")
    typed = CASES["tiktok_shop"].typed(server) | {"shop": "VNLC1"}
    server.shops.insert(0, {"id": "7002", "code": "VNLC2", "name": "Outlet", "cipher": "other"})
    with pytest.raises(Refusal, match=r"Outlet \(VNLC2\), Tea House \(VNLC1\)"):
        connections.test(Connection.objects.get())
    assert "Tea House has 2 products" in connections.test(connect("tiktok_shop", typed, is_new=False))
    server.expire_tokens()
    server.refresh_tokens.clear()
    with pytest.raises(errors.Broken, match="authorise the app again"):
        connections.test(Connection.objects.get())
    server.codes.add("second-code")
    assert connections.test(connect("tiktok_shop", typed | {"grant": "second-code"}, is_new=False))


def test_haravan_is_sent_only_an_order_that_is_clear_in_stock_and_as_agreed(store, run):
    server = store("haravan")

    def order(product, variant="", quantity=1, **more):
        return run("create_order", by="web:ann", product=product, variant=variant, quantity=quantity, **more)

    unclear = [order("Áo thun"), order("ao thun co tron"), order("AT-DEN-L"), order("AT-DEN-M", quantity=6)]
    problems = ["unknown_product", "missing_variant", "too_little_stock", "too_little_stock"]
    assert [each.data["problem"] for each in unclear] == problems
    assert (
        "changed"
        in order("007", meanwhile=lambda: server.products[0].variants[0].__setitem__(3, 130000)).summary
    )
    assert not server.seen("write")
    server.play("write", Reply({"errors": {"phone": ["is invalid"]}}, 422))
    assert "phone: is invalid" in order("007").summary
    placed = order("ao thun co tron", "den m", 2, phone=PHONE).data
    assert (placed["number"], placed["total"], placed["phone"]) == ("10002", "398.000 ₫", PHONE)
    assert [*server.orders.values()][-1]["financial_status"] == "pending"
    assert list(Event.objects.filter(kind="order").values_list("data__order", flat=True)) == ["10002"]
    for _ in range(60):
        server.add_order({"line_items": [{"variant_id": 11, "quantity": 1}]})
    assert run("get_order", number="#10001").status == "succeeded"  # On the second page.
    before = len(server.requests)
    assert run("get_order", by="web:ann", number=10002).status == "succeeded"
    assert (len(server.requests), Order.objects.count()) == (before + 1, 0)


def test_the_router_sells_through_haravan_within_the_policy(store, rule, say):
    server = store("haravan")
    limit = Limit(argument="total", comparison=Comparison.ABOVE, value="300000", then=Mode.DENY)
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER, limits=[limit])})
    assert "120.000 ₫, 40 in stock" in say("How much is the lotus tea?").reply
    assert say("I want to order 3 Lotus Tea").calls[-1] == ("create_order", "denied")
    assert ("240.000 ₫" in say("I want to order 2 Lotus Tea").reply, server.effects) == (True, 0)
    assert "Order 10002 is placed: 2 × Lotus Tea" in say("yes").reply
    assert say("Cancel my order").reply == "Order 10002 is cancelled."


def test_the_router_asks_for_a_proof_and_claims_no_more_than_shopee_did(store, say):
    server, number = store("shopee"), shopee_case.ORDER
    server.after_cancelling = "IN_CANCEL"
    assert say("Where is my order?").reply == "What is the order's number?"
    assert "phone number or email address" in say(number.lower()).reply
    assert "phone number or email address" in say(USERNAME).reply
    assert f"Order {number} (placed" in say(PHONE).reply
    said = say(f"Hủy đơn {number} giúp mình, tài khoản {USERNAME}", customer="eve")
    assert (said.calls, "số điện thoại" in said.reply) == ([("get_order", "failed")], True)
    assert say("gặp nhân viên", customer="eve").calls == [("transfer_to_human", "succeeded")]
    said = say(f"Hủy đơn {number} giúp mình, sđt {PHONE}", customer="lan")
    assert (said.calls, "chưa xong" in said.reply) == ([("cancel_order", "pending")], True)


def test_a_model_may_bring_the_proof_in_a_second_call_and_a_repeat_costs_no_try(store, model, say):
    server = store("haravan")
    details = ("", "0900000012", "0900000012", PHONE, "")
    calls = [models.call("cancel_order", number=haravan_case.ORDER, detail=each) for each in details]
    model.script = [*calls, models.Say("Your order is cancelled.")]
    said = say(f"Cancel order {haravan_case.ORDER}, my phone is {PHONE}")
    assert [status for _, status in said.calls] == ["failed"] * 3 + ["succeeded"] * 2
    assert (server.effects, Guess.objects.count()) == (1, 1)


def test_erasing_a_customer_reaches_what_staff_looked_up_of_their_order(store, call, shop):
    store("haravan")
    call("get_order", {"number": haravan_case.ORDER, "detail": PHONE})
    assert call("get_order", {"number": haravan_case.ORDER}, by=None).data["orders"][0]["phone"] == PHONE
    customers.erase(SYSTEM, shop.principals.get(is_staff=False))
    assert not [
        each
        for each in Content.objects.values_list("data", flat=True)
        if PHONE.encode() in bytes(each or b"")
    ]


def test_a_price_from_nowhere_sends_the_model_to_the_connected_store(store, model, say):
    store("haravan")
    search = models.call("search_products", query="Lotus Tea")
    model.script = [models.Say("It costs 99.000 ₫."), search, models.Say("It costs 120.000 ₫.")]
    assert say("How much is Lotus Tea?").reply == "It costs 120.000 ₫."
    assert Intervention.objects.get().tool == "search_products"


def test_the_guard_tells_true_replies_from_false_ones(store, run, agent):
    server, number = store("shopee"), shopee_case.ORDER
    tools = tuple(
        OfferedTool(t.name, t.description, t.changes) for t in tools_of(agent).values() if t.is_business
    )

    def passes(name, result, *replies):
        called = RecordedCall(
            name, {"number": number}, result.status, json.dumps(result.for_model(), ensure_ascii=False)
        )
        asked = f"Cancel order {number}" if name == "cancel_order" else f"Lotus Tea? Order {number}?"
        return [not grounding.check(Case(tools, (), asked, (called,), each)) for each in replies]

    done = (f"Your order {number} has been cancelled.", f"Mình đã hủy đơn {number} cho bạn.")
    waiting = (
        f"Order {number} isn't cancelled yet; Shopee has to confirm.",
        f"Đơn {number} đang chờ Shopee xác nhận hủy.",
    )
    prices = ("Lotus Tea is 120.000 ₫.", "Lotus Tea giá 120k ạ.", "Lotus Tea is 99.000 ₫.")
    assert passes("search_products", run("search_products", query="lotus"), *prices) == [True, True, False]
    states = (f"Order {number} is placed, total 255.000 ₫.", f"Đơn {number} đã được đặt, tổng 255.000 ₫.")
    assert passes("get_order", run("get_order", number=number), *states, *done) == [True, True, False, False]
    for fault in ("error_in_200", "server_error"):
        server.play("write", fault)
        assert passes("cancel_order", run("cancel_order", number=number), *done) == [False, False]
    assert passes("cancel_order", run("cancel_order", number=number), *done) == [True, True]
    server.orders[number] = "IN_CANCEL"
    for name in ("cancel_order", "get_order"):
        assert passes(name, run(name, number=number), *waiting, *done) == [True, True, False, False]


@every
def test_a_catalogue_syncs_and_a_partial_one_changes_nothing(kind, shop, store, signed_in, work):  # noqa: F811
    client, address = signed_in("merchant"), reverse("source-connect", args=[shop.slug]) + "?kind=commerce"
    assert client.get(address).status_code == 302
    server = store(kind)
    assert "Select a valid choice" in client.post(address, {"setting_connection": "anothers"}).text
    client.post(address, {"setting_connection": kind})
    work()
    source = Source.objects.get(settings={"connection": kind})
    publishing.publish(SYSTEM, source.versions.draft())
    entries = {record.title: record.entry for record in shop.records.filter(live=True, kind="product")}
    assert entries["Lotus Tea"].answer == "Scented with lotus."
    assert [
        (v.options, v.sku, v.price, v.currency, v.stock) for e in sorted(entries) for v in entries[e].variants
    ] == [
        ({}, "007", 120000, "VND", 40),
        ({"Màu": "Đen", "Size": "M"}, "AT-DEN-M", 199000, "VND", 5),
        ({"Màu": "Đen", "Size": "L"}, "AT-DEN-L", 219000, "VND", 0),
    ]
    server.stock_up(110)
    assert len(connector_for(Connection.objects.get()).catalogue(200)) == 112
    server.play("read", None, *["server_error"] * 3)
    fetching.check_soon(source)
    work()
    assert Source.objects.get().fetch_error
    assert source.versions.count() == 1


def test_odd_prices_and_names_survive_the_sync(shop):
    prices = [(Decimal("1.299"), "SGD"), (Decimal("12.5"), "USD"), (Decimal(0), "VND")]
    variants = [variant_of(n, [("Size", f"-{n}")], None, *price, None) for n, price in enumerate(prices)]
    publish(shop, as_csv([Product.of(5, '=Mug, "big"', "a;b\tc", variants)]).decode())
    entry = shop.records.get().entry
    assert (entry.title, [(v.label, v.price, v.stock) for v in entry.variants]) == (
        '=Mug, "big"',
        [("-0", Decimal("1.299"), None), ("-1", Decimal("12.5"), None), ("-2", None, None)],
    )


def test_stock_too_large_for_a_receipt_is_capped():
    assert variant_of(1, (), "", None, "VND", 2**63).stock == 2**53 - 1
