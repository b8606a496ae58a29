"""What WooCommerce leaves to its clients, and the ways in which its hosts get in the way."""

import json
from decimal import Decimal

import pytest
from django.utils import timezone
from hypothesis import given, seed
from hypothesis import strategies as st

from agents.connectors import connections, errors
from agents.connectors.commerce.source import as_csv
from agents.connectors.commerce.woocommerce.client import json_in
from agents.connectors.commerce.woocommerce.connector import Form
from agents.connectors.registry import connector_for
from agents.models import Connection
from agents.policy.rules import Mode, ToolRule
from agents.runtime import handoffs
from agents.store.terms import ShippingRule
from tests.agents.connectors.test_commerce import run, store, titles  # noqa: F401
from tests.catalogues import publish
from tests.servers import models
from tests.servers.provider import Reply
from tests.servers.stores import PHONE, Product
from tests.servers.woocommerce import FIRST_ID, KEY, NOTICE, ORDER, SECRET

NEW = FIRST_ID + 1
TEA = {"product": "Lotus Tea", "quantity": 2}
TRACKED = {
    "key": "_wc_shipment_tracking_items",
    "value": [{"tracking_provider": "GHN", "tracking_number": "G1"}],
}


@pytest.fixture
def woo(store):  # noqa: F811
    return store("woocommerce")


@pytest.fixture
def use(run):  # noqa: F811
    return run


def connector():
    return connector_for(Connection.objects.get())


def coupon(**fields):
    return {"code": "tet", "status": "publish", "discount_type": "percent", "amount": "10.00"} | fields


def looked_up(use, number=ORDER, **more):
    return use("get_order", number=number, **more).data["orders"][0]


def test_only_an_https_address_is_taken():
    form = Form({"address": "http://shop.example", "consumer_key": KEY, "consumer_secret": SECRET})
    assert "https://" in form.errors["address"][0]


def test_the_key_goes_in_the_address_only_by_choice_and_is_never_shown(woo, use, connect, caplog):
    for woo.has_plain_permalinks in (False, True):
        assert use("get_order", number=ORDER).status == "succeeded"
    woo.strips_header = True  # The site then answers as it does to a key that it does not know.
    with pytest.raises(errors.Broken, match="strips the Authorization header"):
        connections.test(Connection.objects.get())
    assert not [each for each in woo.requests if "consumer_key" in each.query]
    typed = {"address": woo.url, "consumer_key": KEY, "consumer_secret": SECRET, "key_in_address": True}
    connect("woocommerce", typed, woo.host, is_new=False)
    for woo.has_plain_permalinks in (True, False):
        assert use("create_order", **TEA).status == "succeeded"
    assert (woo.effects, "access logs" in connections.test(Connection.objects.get())) == (2, True)
    echo = {"code": "waf", "message": f"Blocked ?consumer_key={KEY}&consumer_secret={SECRET}"}
    woo.play("read", Reply(echo, 403))
    seen = use("get_order", number=ORDER).summary + Connection.objects.get().error + caplog.text
    assert ("Blocked" in seen, KEY in seen, SECRET in seen) == (True, False, False)


def test_each_cause_of_a_refused_connection_is_named(woo, use):
    woo.is_read_only = True
    assert "Read/Write" in use("create_order", **TEA).summary
    page, moved = Reply(b"<html>Shop</html>"), Reply(b"", 301, {"Location": "https://www.shop.example/"})
    for answer, cause in ((page, "home page"), (moved, "redirects")):
        woo.play("token", answer, answer)
        with pytest.raises(errors.Broken, match=cause):
            connections.test(Connection.objects.get())
    woo.sees_https = False
    with pytest.raises(errors.Broken, match="came over HTTPS"):
        connections.test(Connection.objects.get())


@pytest.mark.parametrize("prefix", [NOTICE, b"\xef\xbb\xbf"], ids=["notice", "mark"])
def test_what_php_prints_first_hides_neither_a_list_nor_an_error(woo, use, prefix):
    woo.prefix = prefix
    woo.stock_up(110)
    assert len(connector().catalogue(200)) == 112
    assert use("get_order", number="999").data == {"problem": "unknown_order"}
    assert use("create_order", **TEA).status == "succeeded"


@seed(21)
@given(st.lists(st.dictionaries(st.text(max_size=3), st.lists(st.text(max_size=5), max_size=2))), st.data())
def test_an_answer_is_read_whole_or_not_at_all(rows, data):
    sent = json.dumps(rows).encode()
    assert json_in(NOTICE + sent + b"\n<!-- cached -->") == rows
    assert json_in(NOTICE + sent[: data.draw(st.integers(0, len(sent) - 1))]) is None


def test_a_list_is_read_to_its_stated_total(woo):
    woo.page_cap = 7
    woo.stock_up(20)
    assert len(list(connector().headings())) == 22
    woo.play("read", None, Reply([], headers={"X-WP-Total": "22"}))
    with pytest.raises(errors.UnknownOutcomeError, match="7 of 22"):
        list(connector().headings())


def test_only_what_the_public_can_buy_is_offered(woo, use):
    woo.stock_up(5)
    woo.fields = {
        100: {"catalog_visibility": "hidden"},
        101: {"status": "private"},
        102: {"type": "external"},
        103: {"post_password": "vip"},
        104: {"price": "", "purchasable": False, "categories": [{"name": "Home &amp; Garden"}]},
        22: {"status": "private"},
    }
    found = {each.title: each.entry.variants for each in connector().catalogue(99)}
    assert {title: [each.price for each in found[title]] for title in found} == {
        "Lotus Tea": [120000],
        "Áo thun cổ tròn": [199000],
        "Candle 104": [None],
    }
    assert titles(use("search_products", category="garden")) == ["Candle 104"]
    for name in ("C-100", "record:101", "SAMPLE", "AT-DEN-L", "C-104"):
        assert use("create_order", product=name, quantity=1).status == "failed"
    assert not woo.seen("write")


def test_stock_is_checked_here_since_the_store_does_not(woo, use):
    def sells(quantity, **fields):
        woo.fields[1] = fields
        return use("quote_order", product="007", quantity=quantity).status == "succeeded"

    assert (sells(40), sells(41), sells(1, stock_status="outofstock")) == (True, False, False)
    assert sells(99, manage_stock=False, stock_quantity=None)
    assert sells(99, stock_quantity=-2, stock_status="onbackorder", backorders="notify")
    woo.fields.clear()
    sold_out = use("create_order", **TEA, meanwhile=lambda: woo.products[0].variants[0].__setitem__(4, 1))
    assert (sold_out.data["problem"], woo.seen("write")) == ("too_little_stock", [])


def test_variations_share_their_parents_stock(woo, use, shop):
    shared = {"manage_stock": "parent", "stock_quantity": 3, "stock_status": "instock", "sku": "AT"}
    woo.fields = {2: {"manage_stock": True, "stock_quantity": 3, "sku": "AT"}, 21: shared, 22: shared}

    def order(*counts):
        items = [
            {"product": "AT", "variant": size, "quantity": n} for size, n in zip("ML", counts, strict=True)
        ]
        return use("create_order", items=items)

    assert order(2, 2).data["problem"] == "too_little_stock"
    assert [line["variant"] for line in order(2, 1).data["items"]] == ["Đen / M", "Đen / L"]
    assert [(w["product_id"], w["variation_id"]) for w in woo.orders[NEW]["line_items"]] == [(2, 21), (2, 22)]
    publish(shop, as_csv(connector().products([2])).decode())
    assert [each.label for each in shop.records.get().entry.variants] == ["Đen / M", "Đen / L"]


def test_a_variation_for_any_size_needs_a_size_and_the_order_carries_it(woo, use):
    woo.fields = {21: {"attributes": [{"name": "Màu", "option": "Đen"}]}, 22: {"status": "private"}}
    assert use("create_order", product="AT-DEN-M", quantity=1).data["problem"] == "missing_variant"
    both = [{"product": "AT-DEN-M", "variant": size, "quantity": 3} for size in "ML"]
    assert use("create_order", items=both).data["problem"] == "too_little_stock"
    assert use("create_order", items=both[1:]).data["items"][0]["variant"] == "Đen / L"


def test_variants_that_differ_in_a_fourth_option_stay_apart_in_the_sync(woo, shop):
    variants = [[50 + n, dict.fromkeys("ABC", "x") | {"D": d}, "", 1000, 1] for n, d in enumerate("yz")]
    woo.products.append(Product(5, "Desk", variants))
    publish(shop, as_csv(connector().products([5])).decode())
    assert [each.label for each in shop.records.get().entry.variants] == ["x / x / x / y", "x / x / x / z"]


def test_an_order_is_found_by_its_number_and_never_by_anothers_id(woo, use):
    other = woo.add_order({"line_items": [{"product_id": 1, "quantity": 5}]})
    woo.first["number"], other["number"] = "wc-0042", ORDER
    assert [looked_up(use, each)["items"][0]["quantity"] for each in ("#WC-0042", ORDER)] == [2, 5]
    assert use("get_order", number=str(NEW)).status == "failed"
    assert use("get_order", by="api:0").data["orders"] == []  # A guest's order.
    for other["status"] in ("checkout-draft", "trash"):
        assert use("get_order", number=ORDER).status == "failed"
        assert len(use("get_order").data["orders"]) == 1


def test_an_orders_day_and_prices_are_those_that_the_customer_saw(woo, use, shop):
    shop.time_zone = "Asia/Ho_Chi_Minh"
    shop.save()
    woo.first |= {"date_created_gmt": "2026-03-01T18:00:00", "prices_include_tax": True}
    woo.first["line_items"][0] |= {"subtotal": "218182", "subtotal_tax": "21818"}
    order = looked_up(use)
    assert (order["placed_on"], order["items"][0]["unit_price"]) == ("2026-03-02", "120.000 ₫")


def test_tracking_is_read_from_the_common_plugins(woo, use):
    custom = {"tracking_provider": "", "custom_tracking_provider": "GHN", "tracking_number": "G1"}
    for meta in (
        {TRACKED["key"]: TRACKED["value"]},
        {TRACKED["key"]: {"1": custom}},
        {"_aftership_tracking_items": [{"slug": "GHN", "tracking_number": "G1"}]},
        {"ywot_tracking_code": "G1", "ywot_carrier_name": "GHN", TRACKED["key"]: ""},
    ):
        woo.first["meta_data"] = [{"key": key, "value": value} for key, value in meta.items()]
        order = looked_up(use)
        assert (order["state"], order["tracking"]) == ("shipped", "GHN G1")


def test_only_an_order_that_is_certainly_unsent_is_changed(woo, use):
    states = {"completed": "fulfilled", "refunded": "marked as refunded", "dang-giao": "dang-giao"}
    for woo.first["status"], state in states.items():
        assert looked_up(use)["state"] == state
        assert use("cancel_order", number=ORDER).status == "failed"
        assert use("change_order", number=ORDER, phone="0987654321").status == "failed"
    woo.first["status"] = "processing"
    order = connector().order(ORDER)
    woo.first["meta_data"] = [TRACKED]
    with pytest.raises(errors.Rejected, match="no longer open"):
        connector().cancel(order)
    assert not woo.seen("write")


def test_a_change_counts_only_once_the_order_shows_it(woo, use):
    woo.ignores_updates = True
    assert use("cancel_order", number=ORDER).status == "pending"
    assert use("change_order", number=ORDER, phone="0987654321").status == "pending"


def test_an_address_changes_within_its_town_and_keeps_the_coupon(woo, use):
    woo.first["shipping"] = dict.fromkeys(woo.first["shipping"], "")
    woo.first["billing"] |= {"last_name": "Ng", "address_2": "Flat 2", "city": "Huế", "postcode": "49000"}
    woo.first["coupon_lines"], woo.tax = [{"code": "tet"}], 5000
    assert use("change_order", number=ORDER, address="9 Hai Bà Trưng, Hà Nội").status == "failed"
    changed = use("change_order", number=ORDER, address="9 Hùng Vương, Huế, 49000").data
    assert (changed["name"], changed["address"]) == ("Lan Ng", "9 Hùng Vương, Huế, 49000")
    assert (changed["total"], woo.first["coupon_lines"]) == ("260.000 ₫", [{"code": "tet"}])


def test_cancelling_a_paid_order_says_that_no_money_came_back_and_tells_staff(woo, say, shop):
    woo.first |= {"payment_method": "stripe", "date_paid_gmt": "2026-03-01T18:00:00"}
    assert "255.000 ₫" in say(f"Where is order {ORDER}? My phone is {PHONE}").reply
    assert "cancelling has returned no money" in say(f"Cancel order {ORDER}").reply
    assert [each.json for each in woo.seen("write")] == [{"status": "cancelled"}]
    assert handoffs.open_handoffs(shop).count() == 1


def test_cancelling_a_paid_order_while_the_shop_is_closed_says_when_it_opens(woo, say, set_terms):
    set_terms(hours={(timezone.now().weekday() + 3) % 7: ("09:30", "17:00")})
    woo.first |= {"payment_method": "stripe", "date_paid_gmt": "2026-03-01T18:00:00"}
    assert "09:30" not in say(f"Where is order {ORDER}? My phone is {PHONE}").reply
    assert say(f"Cancel order {ORDER}").reply.endswith("09:30 (GMT+7).")


def test_an_order_is_for_cash_or_has_a_link_and_is_never_marked_paid(woo, use):
    cash, online = (
        use("create_order", by="web:ann", **TEA, payment=way, phone=PHONE).data for way in ("cod", "card")
    )
    assert (cash["state"], "payment_link" in cash, woo.products[0].variants[0][4]) == ("placed", False, 38)
    assert (online["state"], online["payment_link"]) == ("unpaid", woo.orders[NEW + 1]["payment_url"])
    assert [each["date_paid_gmt"] for each in woo.orders.values()] == [None] * 3
    assert "payment_link" not in looked_up(use, online["number"], by="web:bob", detail=PHONE)
    for woo.orders[NEW + 1]["status"], has_link in (
        ("failed", True),
        ("on-hold", False),
        ("cancelled", False),
    ):
        assert ("payment_link" in looked_up(use, online["number"])) is has_link
    woo.gateways["cod"] = False
    assert use("create_order", **TEA, payment="cod").data["ways_to_pay"] == ["card"]
    woo.gateways.clear()
    assert "No payment method" in use("quote_order", **TEA).summary


def test_a_coupon_is_worked_out_or_declined_before_anything_is_saved(woo, use, set_terms):
    set_terms(shipping=(ShippingRule(fee=Decimal(30000)),))

    def quoted(**fields):
        woo.coupons = [coupon(**fields)]
        data = use("quote_order", **TEA, code="TET").data
        return data.get("total") or data["problem"]

    assert [quoted(discount_type=kind, amount="5000") for kind in ("fixed_cart", "fixed_product")] == [
        "265.000 ₫",
        "260.000 ₫",
    ]
    assert (quoted(minimum_amount="0.00"), quoted(free_shipping=True)) == ("246.000 ₫", "216.000 ₫")
    assert quoted(minimum_amount="300000") == "under_code_minimum"
    for unusable in (
        {"code": "other"},
        {"status": "draft"},
        {"date_expires_gmt": "2020-01-01T00:00:00"},
        {"usage_limit": 2, "usage_count": 2},
        {"maximum_amount": "100000"},
        {"product_ids": [2]},
        {"usage_limit_per_user": 1},
    ):
        assert quoted(**unusable) == "unusable_code"
    assert not woo.seen("write")


@pytest.mark.parametrize("names_drafts", [True, False])
def test_what_a_refused_coupon_leaves_is_deleted(woo, use, names_drafts):
    woo.coupons, woo.refused_coupons, woo.names_drafts = [coupon()], {"tet"}, names_drafts
    assert (use("create_order", **TEA, code="tet").data, [*woo.orders]) == (
        {"problem": "unusable_code"},
        [FIRST_ID],
    )
    woo.play("write", None, "server_error")
    left = use("create_order", **TEA, code="tet")
    assert (left.status, "for staff to delete" in left.summary) == ("failed", True)


def test_a_half_saved_order_is_not_taken_for_a_placed_one(woo, call):
    woo.coupons, woo.refused_coupons, woo.names_drafts = [coupon()], {"tet"}, False
    woo.play("write", "unanswered")
    assert call("create_order", TEA | {"code": "tet", "payment": "card"}).status == "unknown"
    assert (woo.orders[NEW]["status"], len(woo.seen("write"))) == ("pending", 1)


def test_an_answer_that_a_firewall_replaced_is_looked_up_and_not_sent_again(woo, call):
    def blocked():
        woo.answer(woo.requests[-1])
        return Reply(b"<h1>Forbidden</h1>", 403)

    woo.blocked = blocked
    woo.play("write", "blocked")
    assert (call("create_order", TEA).data["number"], len(woo.seen("write"))) == (str(NEW), 1)


@pytest.mark.parametrize("faults", [(), ("unanswered",)])
def test_a_return_is_a_private_note_and_goes_to_the_inbox(woo, call, shop, set_terms, faults):
    set_terms(return_days=7)
    asked = {"number": ORDER, "detail": PHONE, "reason": "<b>Damp</b> & torn"}
    assert call("request_return", asked).data["problem"] == "not_sent_yet"
    woo.first["status"] = "completed"
    woo.play("write", *faults)
    assert (
        call("request_return", asked | {"product": "007", "quantity": 1}).data["contents"] == "1 × Lotus Tea"
    )
    [(_, note)] = woo.notes
    assert ("&lt;b&gt;Damp" in note["note"], note["customer_note"]) == (True, False)
    assert handoffs.open_handoffs(shop).count() == 1
    assert (
        call("request_return", asked | {"product": "007", "quantity": 2}).data["problem"]
        == "too_many_to_return"
    )
    assert call("get_order", {"number": ORDER}).data["orders"][0]["returns"][0]["return_state"] == "requested"


def test_a_whole_sale(woo, model, say, rule, set_terms):
    set_terms(shipping=(ShippingRule(fee=Decimal(30000)),))
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    woo.coupons = [coupon()]
    to = {"name": "Lan", "phone": PHONE, "address": "1 Lê Lợi, Huế"}
    model.script = [
        models.call("search_products", query="áo thun"),
        models.Say("Size M is 199.000 ₫."),
        models.call("create_order", product="AT-DEN-M", quantity=2, code="tet", payment="card", **to),
        models.Say("Thank you!"),
        models.call("get_order", number=NEW),
        models.Say(f"Order {NEW} is shipped, with GHN G1."),
    ]
    assert say("How much is the áo thun?").reply == "Size M is 199.000 ₫."
    summary = say(f"2 in M with code tet, paid online. Lan, {PHONE}, 1 Lê Lợi, Huế").reply
    assert ("−39.800 ₫" in summary, "Total: 388.200 ₫" in summary, woo.effects) == (True, True, 0)
    placed, order = say("yes").reply, woo.orders[NEW]
    assert f"Pay 388.200 ₫ here: {order['payment_url']}" in placed
    assert (order["total"], order["status"], order["shipping"]["address_1"]) == (
        "388200",
        "pending",
        to["address"],
    )
    order |= {"status": "completed", "date_paid_gmt": order["date_created_gmt"], "meta_data": [TRACKED]}
    assert say("Where is my order?").reply == f"Order {NEW} is shipped, with GHN G1."
