"""The router's price limits and orderings. Wordings are model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.llm.router.languages import LEXICONS
from agents.llm.router.price_limits import take_filters
from agents.store.search.query import ProductQuery
from tests.agents.shopper import Shopper
from tests.catalogues import publish

GOODS = """Name,Category,Price,Stock
Trail Backpack,Bags,900.000 ₫,5
City Backpack,Bags,450.000 ₫,5
Alpine Backpack,Bags,2.400.000 ₫,0
Loa Sóng Xanh,Loa,1.590.000 ₫,5
Loa Mini,Loa,690.000 ₫,5
Stone Mug,Kitchen,120.000 ₫,5
"""
LIMITS = {
    "under $50?": (None, 50),
    "anything under 50": (None, 50),
    "500k or less": (None, 500_000),
    "between 1 and 2 million": (1_000_000, 2_000_000),
    "over $20 but under $49.99": (20, 49.99),
    "dưới 1 triệu rưỡi": (None, 1_500_000),
    "duoi 500.000d": (None, 500_000),
    "tầm 1tr5": (1_200_000, 1_800_000),
    "từ 500k đến 1 triệu": (500_000, 1_000_000),
    "300-500k": (300_000, 500_000),
    "2 triệu trở lên": (2_000_000, None),
    **dict.fromkeys(
        (
            "under 2 kg",
            "a cable under 2m",
            "for kids under 12",
            "dưới 5 ngày",
            "size 38 to 40",
            "a 4k screen",
        ),
        (None, None),
    ),
}
# The parts that the last reply has, and after a "!" those that it lacks.
REPLIES = {
    "something for my dad, under 500k": ["up to 500.000 ₫", "City", "Mug", "!Trail", "!Loa"],
    "quà cho bố dưới 500k": ["City", "Mug", "!Trail"],
    "loa nào dưới 1 triệu": ["Loa Mini", "!Sóng", "!Mug"],
    "tu 500k den 1 trieu": ["Trail", "Loa Mini", "!Mug"],
    "cheapest backpack": ["cheapest", "1. City Backpack", "!Mug"],
    "most expensive backpack in stock": ["1. Trail Backpack", "!Alpine"],
    "what backpacks do you have? > which is the cheapest?": ["1. City Backpack"],
    "backpacks under 100k": ["nothing that matches", "City"],
    "cheapest lawnmower": ["!cheapest"],
    "What do you have under $50?": ["another currency", "!up to"],
    "what do you sell?": ["Bags", "Kitchen", "6 in all"],
    "how much is the Alpine Backpack?": ["out of stock", "similar", "City"],
    "cheapest backpack > I'll take it": ["is placed: 1 × City Backpack"],
    "loa nào dưới 1 triệu > lấy cái đầu tiên": ["1 × Loa Mini"],
    "co loa nao re khong > ok lấy loa đó > 1": ["1 × Loa Mini"],
    "anything under 500k? > I'll take the Stone Mug": ["is placed: 1 × Stone Mug"],
}


def limits_in(text):
    filters = max((take_filters(text, lexicon)[0] for lexicon in LEXICONS.values()), key=len)
    query = ProductQuery.model_validate(filters)
    return tuple(each and float(each) for each in (query.min_price, query.max_price))


@pytest.mark.parametrize("text", LIMITS)
def test_only_prices_are_read_as_limits(text):
    assert limits_in(text) == LIMITS[text]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from(["từ {}k đến {}k", "between {} and {}k"]))
def test_a_range_is_read_in_either_order(first, second, wording):
    assert limits_in(wording.format(first, second)) == tuple(sorted((first * 1000, second * 1000)))


def test_a_gift_is_what_the_shop_describes_as_one_for_that_person(shop, agent):
    publish(
        shop,
        "Name,Description,Price\n"
        "Aux Cable,A cable.,79.000 ₫\n"
        "Pocket Radio,A gift for a dad. Quà tặng bố.,390.000 ₫\n"
        "Turntable,A gift for a dad. Quà tặng bố.,5.000.000 ₫\n",
    )
    for wish in ("something for my dad, under 500k", "quà cho bố dưới 500k"):
        reply = Shopper(agent).talk(wish)
        assert [name for name in ("Cable", "Radio", "Turntable") if name in reply] == ["Radio"]
    assert "1 × Pocket Radio" in Shopper(agent).talk("something for my dad, under 500k > I'll take it")


def test_a_list_marks_a_product_whose_every_size_is_sold_out(shop, agent):
    publish(shop, "Name,Size,Price,Stock\nFlak Helmet,S,$4,0\nFlak Helmet,M,$4,0\nAero Helmet,S,$6,1\n")
    assert "1. Flak Helmet: $4.00, out of stock\n2. Aero" in Shopper(agent).talk("cheapest helmet")


def test_a_list_quotes_a_price_that_is_only_text(shop, agent):
    publish(shop, "Name,Size,Price\nSuit,S,Ask us\nSuit,M,Ask us\nTie,S,$6\nBelt,S,$7\nCap,S,$8\n")
    assert "Suit: Ask us" in Shopper(agent).talk("what do you sell?")


def test_a_wheelset_is_a_wheel_but_a_headset_is_no_head(shop, agent):
    publish(shop, "Name,Price\nTrack Wheelset,$130\nPro Wheel,$160\nHeadset,$5\nShower Head,$9\n")
    assert "1. Track Wheelset" in Shopper(agent).talk("cheapest wheel")
    assert "1. Shower Head" in Shopper(agent).talk("cheapest head")


def test_a_colour_is_understood_in_the_other_language(shop, agent):
    publish(shop, "Name,Colour,Price\nRadio,Brown,$5\nRadio,Cream,$5\nMug,Đen,$3\nMug,Trắng,$3\n")
    assert "1 × Radio (Brown)" in Shopper(agent).talk("Cho mình đặt 1 Radio màu nâu")
    assert "1 × Mug (Trắng)" in Shopper(agent).talk("Order 1 Mug in white")


def test_what_fits_is_listed_and_can_be_ordered(shop, agent):
    def is_right(reply, parts):
        return all(part[1:] not in reply if part[0] == "!" else part in reply for part in parts)

    publish(shop, GOODS)
    replies = ((script, Shopper(agent).talk(script)) for script in REPLIES)
    assert [f"{s} => {reply}" for s, reply in replies if not is_right(reply, REPLIES[s])] == []
