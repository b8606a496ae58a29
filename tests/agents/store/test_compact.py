"""The store's results, as a language model reads them."""

import json

import pytest

from agents.llm.base import ToolCall, ToolMessage
from tests.agents.shopper import Shopper
from tests.catalogues import publish

SHIRTS = "Tên,Màu,Size,Giá,Tồn kho,Hình ảnh\n" + "".join(
    f"Áo thun,{colour},{size},199.000 ₫,{stock},https://cdn.example.test/shirts/{colour}-{size}.jpg\n"
    for colour in ("Trắng", "Xám", "Đen")
    for stock, size in enumerate(("S", "M", "L", "XL"))
)


@pytest.fixture
def read(agent):
    ann = Shopper(agent)

    def read(tool, **arguments):
        result = ann.call(tool, **arguments).for_model()
        return json.loads(ToolMessage(ToolCall("1", tool, arguments), result).text)

    return read


@pytest.mark.parametrize("tool", ["search_products", "search_knowledge"])
def test_every_variant_has_a_line_with_shared_facts_once_and_no_picture(shop, read, tool):
    publish(shop, SHIRTS)
    [shirt] = read(tool, query="áo thun")["results"]
    assert (len(shirt["variants"]), shirt["each_variant"]) == (12, "199.000 ₫")
    assert {"Đen / XL | 3 in stock", "Trắng / S | out of stock"} < {*shirt["variants"]}
    assert ("http" in str(shirt), str(shirt).count("199.000")) == (False, 1)


def test_a_price_is_not_called_shared_while_variants_are_left_out(shop, read):
    rows = "".join(f"Rope,{size} mm,${5 if size < 50 else 9}\n" for size in range(1, 61))
    publish(shop, f"Name,Size,Price\n{rows}")
    [rope] = read("search_products", query="rope")["results"]
    assert (rope["variants"][0], rope["variants_left_out"]) == ("1 mm | $5.00", 20)
    assert ("each_variant" in rope, rope["price_range"]) == (False, "$5.00 – $9.00")


@pytest.mark.parametrize(("query", "left"), [("", "leaving 35 more"), ("mug", "leaving 35 more")])
def test_a_search_counts_and_names_the_matches_that_it_leaves_out(shop, read, query, left):
    publish(shop, "Name,Price\n" + "".join(f"Mug no. {number},$5\n" for number in range(40)))
    result = read("search_products", query=query)
    assert (len(result["results"]), len(result["more_titles"]), left in result["summary"]) == (5, 15, True)


def test_a_refused_order_lists_its_choices_and_counts_the_rest(shop, read):
    publish(shop, "Name,Size,Price,Stock\n" + "".join(f"Rope,{n + 1} mm,$5,{n}\n" for n in range(36)))
    result = read("create_order", items=[{"product": "Rope", "variant": "1 mm", "quantity": 1}])
    assert (result["choices"]["variants"][0], result["choices_left_out"]) == ("2 mm | $5.00, 1 in stock", 5)


def test_orders_have_a_line_for_each_item_and_older_ones_are_counted(teas, read):
    for _ in range(7):
        read("create_order", items=[{"product": "Lotus Tea", "quantity": 2}])
    result = read("get_order")
    assert result["orders"][0]["items"] == ["2 × Lotus Tea | $12.50 each"]
    assert "left out (2)" in result["summary"]
