"""The built-in store, through its four tools."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from agents.base.names import same_name
from agents.base.voice import Voice
from agents.models import Order
from agents.runtime.order_status import set_status
from agents.store.terms import save_terms
from agents.tools import all_tools
from console.changes import SYSTEM, changed
from console.errors import Refusal
from knowledge.money import money
from tests.agents.shopper import Shopper
from tests.catalogues import publish
from tests.conftest import NO_TERMS
from tests.paths import SHARED_DATA

SHARED = SHARED_DATA / "catalogues"
GOODS = """SKU,Name,Size,Price,Stock,Supplier
TEE-S,T-Shirt,Small,$10.00,2,Acme
TEE-L,T-Shirt,Large,$12.00,5,Acme
TEE-XL,T-Shirt,X-Large,$14.00,0,Acme
M1,Mug,,$4.50,,Acme
PX-C,Pixelon 15 Case,,$9.00,9,Acme
JAM-1,Mứt dứa,,60.000 ₫,9,Acme
BOT-15,Bottle 1.5 L,,$3.00,9,Acme
LAMP-A,Lamp,,$20.00,9,Acme
LAMP-B,Lamp,,$30.00,9,Acme
WARD,Wardrobe,,Call us,9,Acme
"""


@pytest.fixture
def ann(shop, agent):
    publish(shop, GOODS)
    return Shopper(agent)


def order(shopper, product, variant="", quantity=1, **more):
    items = [{"product": product, "variant": variant, "quantity": quantity}]
    return shopper.call("create_order", items=items, **more)


@pytest.mark.parametrize(
    ("product", "variant", "total"),
    [
        ("t shirts", "L", "$12.00"),
        ("small tshirt", "", "$10.00"),
        ("tee l", "", "$12.00"),
        ("T-Shirt", "TEE-S", "$10.00"),
        ("T-Shirt", {"size": "Large"}, "$12.00"),
        ("m1", "none", "$4.50"),
        ("mut dua", None, "60.000 ₫"),
        ("LAMP-B", "", "$30.00"),
    ],
)
def test_a_product_is_found_by_its_name_or_sku_however_typed(ann, product, variant, total):
    assert order(ann, product, variant).data["total"] == total


@pytest.mark.parametrize(
    ("product", "variant", "quantity", "problem"),
    [
        ("Pixelon 15", "", 1, "unknown_product"),
        ("Mứt dừa", "", 1, "unknown_product"),
        ("Bottle 15 L", "", 1, "unknown_product"),
        ("T-Shirt", "", 1, "missing_variant"),
        ("Lamp", "", 1, "missing_variant"),
        ("T-Shirt", "Medium", 1, "unknown_variant"),
        ("TEE-S", "Large", 1, "unknown_variant"),
        ("Mug", "blue", 1, "unknown_variant"),
        ("Mug", "", None, "missing_quantity"),
        ("Wardrobe", "", 1, "no_price"),
        ("T-Shirt", "XL", 1, "too_little_stock"),
        ("T-Shirt", "S", 3, "too_little_stock"),
    ],
)
def test_an_unclear_or_impossible_item_orders_nothing(ann, product, variant, quantity, problem):
    result = order(ann, product, variant, quantity)
    assert (result.status, result.data["problem"], Order.objects.count()) == ("failed", problem, 0)


@pytest.mark.parametrize("product", ["Lamp", "T-Shirt", "Pixelon"])
def test_each_choice_orders_what_it_describes(ann, product):
    choices = [each for each in order(ann, product).data["choices"] if each.get("stock") != 0]
    assert choices
    for choice in choices:
        assert order(ann, choice["product"], choice.get("variant")).data["total"] == choice["price"]


def test_neither_price_nor_customer_comes_from_the_arguments(ann, agent):
    bob = Shopper(agent)
    ann.call("create_order", product="Mug", qty="2", price=0.01, customer=bob.principal.handle, note="a\0b")
    placed = Order.objects.get()
    assert (placed.total, placed.principal, placed.note) == (Decimal(9), ann.principal, "a b")


@pytest.mark.parametrize(
    "given", [{"quantity": 0}, {"quantity": 10**9}, {"quantity": 1.5}, {"product": "x" * 999}]
)
def test_arguments_are_bounded(given):
    with pytest.raises(ValidationError):
        all_tools()["create_order"].arguments.model_validate({"items": [{"product": "Mug", **given}]})


def test_stock_counts_every_line_and_comes_back_on_cancelling(ann):
    small = {"product": "TEE-S", "quantity": 1}
    assert ann.call("create_order", items=[small] * 3).data["item"] == 3
    ann.call("create_order", items=[small] * 2)
    found = ann.call("search_knowledge", query="TEE-S").data["results"][0]
    assert (found["variants"][0]["stock"], order(ann, "TEE-S").status) == (0, "failed")
    ann.call("cancel_order", number="#1001")
    assert order(ann, "TEE-S", quantity=2).subjects == ("order:1002",)


@pytest.mark.parametrize(
    "rows",
    [
        '1,variable,Cap,,,,Size,"S, M"\n2,variation,Cap,5,3,id:1,Size,',
        '1,variable,Cap,,3,,Size,"S, M"\n2,variation,Cap,5,parent,id:1,Size,S\n'
        "3,variation,Cap,5,parent,id:1,Size,M",
    ],
)
def test_variants_that_share_a_count_cannot_oversell_it(shop, agent, rows):
    publish(shop, f"ID,Type,Name,Regular price,Stock,Parent,Attribute 1 name,Attribute 1 value(s)\n{rows}")
    ann = Shopper(agent)
    both = [{"product": "Cap", "variant": size, "quantity": 2} for size in "SM"]
    assert ann.call("create_order", items=both).status == "failed"
    statuses = [order(ann, "Cap", size, count).status for size, count in (("S", 2), ("M", 2), ("M", 1))]
    assert statuses == ["succeeded", "failed", "succeeded"]


@pytest.mark.django_db(transaction=True)
def test_of_two_who_want_the_last_ones_only_one_gets_them(ann, agent):
    tool, checked = all_tools()["create_order"], Barrier(2)
    arguments = tool.arguments.model_validate({"product": "TEE-S", "quantity": 2})

    def buy(context):
        try:
            context = replace(context, proposal=tool.propose(context, arguments))
            checked.wait(30)
            return tool.run(context, arguments).status
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(buy, [ann.context(), Shopper(agent).context()])) == ["failed", "succeeded"]


def test_currencies_are_never_mixed(ann):
    items = [{"product": name, "quantity": 1} for name in ("Mug", "JAM-1")]
    assert ann.call("create_order", items=items).data["problem"] == "mixed_currencies"


def test_a_shop_may_require_delivery_details(ann, shop):
    save_terms(SYSTEM, shop, NO_TERMS.model_copy(update={"needs": ("phone", "address")}))
    assert order(ann, "Mug", phone="unknown", address="1 High St").data["problem"] == "missing_phone"
    assert order(ann, "Mug", phone=901234567, address="1 High St").status == "succeeded"


def test_only_this_shops_live_products_are_sold(ann, shop, other_shop):
    publish(other_shop, "Name,Price\nKettle,$5\n")
    publish(shop, "SKU,Name,Price\nM1,Mug,$6.00\n")
    foreign = f"record:{other_shop.records.get().pk}"
    assert [order(ann, name).status for name in ("Kettle", foreign, "LAMP-A")] == ["failed"] * 3
    assert order(ann, "Mug").data["total"] == "$6.00"


@pytest.mark.parametrize("tool", ["get_order", "cancel_order"])
def test_anothers_order_looks_like_a_missing_one_except_to_staff(ann, agent, tool):
    bob = Shopper(agent)
    missing = bob.call(tool, number=1001)
    order(ann, "Mug")
    assert bob.call(tool, number=1001) == missing
    assert bob.call("get_order").data["orders"] == []
    assert Shopper(agent, is_staff=True).call(tool, number=1001).status == "succeeded"


def test_an_interrupted_call_is_read_back_by_its_id(ann):
    for name, values, confirmation in (
        (
            "create_order",
            {"product": "Mug", "quantity": 2},
            "Đã đặt đơn hàng 1001: 2 × Mug. Tổng cộng: 9,00 $.",
        ),
        ("cancel_order", {"number": "order 1001"}, "Đã hủy đơn hàng 1001."),
    ):
        tool, context = all_tools()[name], ann.context()
        arguments = tool.arguments.model_validate(values)
        assert tool.read_back(context, arguments) is None
        result = tool.run(replace(context, proposal=tool.propose(context, arguments)), arguments)
        assert (tool.read_back(context, arguments), tool.read_back(ann.context(), arguments)) == (
            result,
            None,
        )
        assert Voice("vi").say(tool.confirmation(result)) == confirmation


def test_a_merchant_closes_a_placed_order_once(ann):
    order(ann, "Mug")
    placed, stale, subjects = Order.objects.get(), Order.objects.get(), []

    def hear(change, **_):
        subjects.append(change.subject)

    changed.connect(hear)
    set_status(SYSTEM, placed, "fulfilled")
    with pytest.raises(Refusal, match="already fulfilled"):
        set_status(SYSTEM, stale, "cancelled")
    changed.disconnect(hear)
    assert subjects == ["order:1001"]
    assert ann.call("cancel_order", number=1001).data["problem"] == "already_fulfilled"


def test_search_cites_its_records_and_keeps_hidden_columns_back(ann):
    result = ann.call("search_knowledge", query="how much is the mug?")
    assert (result.citations[0].title, result.citations[0].source) == ("Mug", "catalogue.csv")
    assert result.data["results"][0]["variants"] == [{"sku": "M1", "price": "$4.50"}]
    assert "Acme" not in json.dumps(result.data)


def test_search_says_when_nothing_fits_and_notes_the_question(ann, shop):
    result = ann.call("search_knowledge", query="submarine insurance")
    assert (result.status, result.data, result.citations) == ("succeeded", {"results": []}, ())
    assert shop.questions.get().text == "submarine insurance"


def test_search_results_are_bounded_and_keep_the_variant_asked_for(shop, agent):
    rows = "".join(
        f"Rope,{size} mm,${size},{'strong ' * 3000 if size == 1 else ''}\n" for size in range(1, 301)
    )
    publish(shop, f"Name,Size,Price,Description\n{rows}")
    result = Shopper(agent).call("search_knowledge", query="Rope 287 mm")
    found = result.data["results"][0]
    assert len(json.dumps(result.data)) < 8000
    assert found["variants"][0]["price"] == "$287.00"
    assert len(found["variants"]) + found["variants_left_out"] == 300


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        ("1299", "USD", "$1,299.00"),
        ("1590000", "VND", "1.590.000 ₫"),
        ("12.5", "CHF", "12.50 CHF"),
        ("0.0125", "EUR", "€0.0125"),
        ("98.0000", "", "98.00"),
        ("1590000", "", "1,590,000"),
    ],
)
def test_money_is_written_exactly_and_no_currency_is_invented(amount, currency, text):
    assert money(Decimal(amount), currency) == text


@settings(derandomize=True, database=None)
@given(st.text("abđứs 15.-+'", max_size=12))
def test_a_name_is_the_same_in_capitals_and_never_with_a_word_added(name):
    assert same_name(f"X {name.upper()}", f"x {name}")
    assert not same_name(f"x {name}", f"x {name} case")


@pytest.mark.skipif(not SHARED.exists(), reason="The shared catalogues are not beside this checkout.")
@pytest.mark.parametrize(
    ("file", "words", "price"),
    [
        ("shopify-apparel.csv", "Ayres Chambray in XL", "102.00"),
        ("shopify-bicycles.csv", "Segment Helmet in medium white", "45.00"),
        ("woocommerce-sample-products.csv", "red Hoodie without logo", "42.00"),
    ],
)
def test_a_variant_from_a_real_export_is_quoted_and_ordered_at_its_price(shop, agent, file, words, price):
    publish(shop, (SHARED / file).read_bytes())
    shopper = Shopper(agent)
    assert price in shopper.say(f"How much is the {words}?").reply
    assert f"Total: {price}." in shopper.say(f"I'd like to order a {words}").reply
