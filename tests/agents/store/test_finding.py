"""Finding products by kind, category, price and stock."""

import json
import random
from datetime import UTC, datetime
from decimal import Decimal
from importlib import import_module
from unittest.mock import patch

import pytest
from django.apps import apps
from django.db import connection

from agents import grounding
from agents.grounding.cases import Case, OfferedTool, RecordedCall
from agents.store.catalogue import on_sale
from agents.store.compact import compact
from agents.store.search.built_in import find_products
from agents.store.search.matches import filter_products, of_the_kind
from agents.store.search.query import ProductQuery
from agents.store.stock import enter_count
from console.changes import SYSTEM
from knowledge.models import Listing
from knowledge.pipeline import publishing
from tests.agents.shopper import Shopper
from tests.catalogues import publish

OUTDOOR = """Name,Colour,Category,Description,Price,Stock
Scout Backpack,Navy,Bags > Backpacks,Waterproof canvas.,$128,3
Scout Backpack,Moss,Bags > Backpacks,Waterproof canvas.,$98,0
Talon 22,,Bags > Backpacks,For day hikes.,$110,5
Derby Backpack - Large,,Bags,Leather.,$148,0
Backpack Rain Cover,,Bags > Backpacks,Keeps it dry.,$12,9
Backpacking Tent,,Tents,Fits in a backpack.,$60,2
Tent Peg,,Tents > Accessories,Steel.,$2,50
Wool Scarf,,Clothing,Warm.,$30,4
Logo T-Shirt,,Clothing,Cotton.,$20,4
Guided Hike,,Services,A day out.,Ask us,
"""
AUDIO = """Tên sản phẩm,Danh mục,Giá,Tồn kho
Dây loa 2m,Loa,50.000đ,9
Day loa dong,Phụ kiện,60.000đ,9
Loa JBL Go,Loa,900.000đ,9
Marshall Emberton,Speakers / Loa,3.500.000đ,9
Bánh dừa,Bánh,20.000đ,9
Bánh dứa,Bánh,10.000đ,9
"""
BACKPACKS = ["Scout Backpack", "Talon 22", "Derby Backpack - Large"]


@pytest.fixture
def find(agent):
    shopper = Shopper(agent)
    return lambda **arguments: shopper.call("search_products", **arguments)


def titles(result, among="results"):
    return [each["title"] for each in result.data.get(among, ())]


def test_only_the_kind_asked_for_is_compared(shop, find):
    publish(shop, OUTDOOR)
    for query in ("backpack", "Backpacks", "the cheapest backpack"):
        assert titles(find(query=query, sort="cheapest")) == BACKPACKS
    assert titles(find(query="backpack", sort="dearest"))[0] == "Derby Backpack - Large"
    for query, expected in {
        "tent": "Backpacking Tent",
        "waterproof backpack": "Scout Backpack",
        "rain cover for a backpack": "Backpack Rain Cover",
        "scarves": "Wool Scarf",
        "tshirts": "Logo T-Shirt",
        "tees": "Logo T-Shirt",
        "scout": "Scout Backpack",
    }.items():
        found = find(query=query, sort="cheapest")
        assert (titles(found), found.data["matches"]) == ([expected], 1)


def test_loaded_products_are_told_apart_by_kind_too(shop):
    publish(shop, OUTDOOR)
    products = shop.records.order_by("pk")
    assert [each.title for each in of_the_kind(products, "backpacks")] == BACKPACKS
    assert of_the_kind(products.filter(title="Backpack Rain Cover"), "backpack") == []


def test_vietnamese_names_are_read_with_or_without_accents(shop, find):
    publish(shop, AUDIO)
    assert titles(find(query="loa", sort="cheapest")) == ["Loa JBL Go", "Marshall Emberton"]
    assert titles(find(query="loa nào", max_price="1 triệu")) == ["Loa JBL Go"]
    assert titles(find(query="day loa", sort="cheapest")) == ["Dây loa 2m", "Day loa dong"]
    assert titles(find(query="bánh dừa", sort="cheapest")) == ["Bánh dừa"]
    assert titles(find(query="banh dua", sort="cheapest")) == ["Bánh dứa", "Bánh dừa"]
    assert titles(find(category="speaker")) == ["Marshall Emberton"]
    assert titles(find(category="phu kien")) == ["Day loa dong"]


def test_filters_hold_for_each_variant(shop, find):
    publish(shop, OUTDOOR)
    [scout] = find(query="backpack", max_price=100).data["results"]
    assert [each["price"] for each in scout["variants"]] == ["$98.00"]
    assert titles(find(query="backpack", in_stock=True, sort="cheapest")) == ["Talon 22", "Scout Backpack"]
    assert find(query="navy backpack", max_price=100).data["is_nearest"]
    assert find(min_price="$20", max_price=60).data["matches"] == 3


@pytest.mark.parametrize(
    ("arguments", "first", "reason"),
    [
        ({"query": "backpack", "max_price": 50}, "Scout Backpack", "at that price"),
        ({"query": "derby", "in_stock": True}, "Derby Backpack - Large", "is in stock"),
        ({"query": "gift for dad", "max_price": 35}, "Wool Scarf", "only suggestions"),
        ({"query": "scarf", "category": "Tents"}, "Wool Scarf", "in that category"),
        ({"query": "scarf", "max_price": "500.000đ"}, "Wool Scarf", "that currency"),
        ({"query": "rain", "sort": "cheapest"}, "Backpack Rain Cover", "only suggestions"),
    ],
)
def test_the_nearest_are_labelled(shop, find, arguments, first, reason):
    publish(shop, OUTDOOR)
    found = find(**arguments)
    assert (titles(found)[0], found.data["is_nearest"], found.data.get("matches")) == (first, True, None)
    assert reason in found.summary


def test_browsing_lists_categories_and_a_sold_out_product_brings_others(shop, find):
    publish(shop, OUTDOOR)
    assert find(query="what do you sell?").data["categories"][:2] == ["Bags > Backpacks", "Clothing"]
    assert find().data["matches"] == 9
    found = find(query="Derby Backpack")
    assert titles(found, "similar") == ["Scout Backpack", "Talon 22"]
    assert compact("search_products", found.data)["similar"][1] == "Talon 22 | $110.00"
    assert "similar" not in find(query="Scout Backpack").data


def test_a_reply_may_give_the_count_and_the_limit_but_not_the_limit_as_a_price(shop, find):
    publish(shop, OUTDOOR)
    found, tools = find(max_price=120), (OfferedTool("search_products", "Find products", False),)
    result = json.dumps(found.for_model(), ensure_ascii=False)
    calls = (RecordedCall("search_products", {"max_price": 120}, found.status, result),)
    for reply, is_true in {
        "There are 7 products under $120, such as Talon 22 at $110.": True,
        "7 products cost $120.00 or less.": True,
        "Có 7 sản phẩm dưới $120 ạ.": True,
        "Có 17 sản phẩm dưới $120 ạ.": False,
        "Talon 22 is $120.": False,
        "Talon 22 has 7 in stock.": False,
    }.items():
        assert (not grounding.check(Case(tools, (), "Anything for $120?", calls, reply))) == is_true, reply


def test_currencies_are_never_compared(shop, find):
    publish(shop, "Name,Price\nTin Mug,$9\nClay Mug,$12\nSteel Mug,€5\n")
    found = find(query="mug", sort="cheapest")
    assert (titles(found), "other currencies" in found.summary) == (["Tin Mug", "Clay Mug"], True)
    assert titles(find(max_price="10 EUR")) == ["Steel Mug"]


@pytest.mark.parametrize(("day", "count"), [(9, 0), (10, 1), (12, 1), (13, 0)])
def test_a_sale_counts_only_on_its_days(shop, find, day, count):
    publish(shop, "Name,Price,Sale price,Sale starts,Sale ends\nMug,$20,$15,2040-01-10,2040-01-12\n")
    with patch("django.utils.timezone.now", return_value=datetime(2040, 1, day, 12, tzinfo=UTC)):
        assert find(max_price=16).data.get("matches", 0) == count


def test_variants_that_share_stock_sell_out_together(shop, agent, find):
    publish(
        shop,
        "ID,Type,SKU,Name,Published,Stock,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)\n"
        '1,variable,CAP,Cap,1,2,,,Size,"S, M"\n'
        "2,variation,,Cap - S,1,parent,5,CAP,Size,S\n3,variation,,Cap - M,1,parent,5,CAP,Size,M\n",
    )
    for size, matches in (("S", 1), ("M", 0)):
        Shopper(agent).call("create_order", items=[{"product": "Cap", "variant": size, "quantity": 1}])
        assert find(in_stock=True).data.get("matches", 0) == matches


def test_only_published_products_are_found_and_a_migration_lists_old_ones(shop, find):
    first = publish(shop, "Name,Price\nMug,$9\n")
    publish(shop, "Name,Price\nMug,$19\n")
    assert find(max_price=10).data["is_nearest"]
    publishing.restore(SYSTEM, first)
    Listing.objects.all().delete()
    migration = import_module("knowledge.migrations.0004_listings")
    migration.list_indexed_products(apps, connection.schema_editor())
    assert find(max_price=10).data["matches"] == 1


@pytest.mark.parametrize(
    "arguments",
    [{"max_price": "cheap"}, {"max_price": -1}, {"min_price": 9, "max_price": 5}, {"sort": "best"}],
)
def test_bad_arguments_are_refused(find, arguments):
    assert find(**arguments).status == "failed"


def test_the_index_agrees_with_reading_every_product(shop, agent):
    chance = random.Random(0)
    rows = (
        f"Mug {number},{size},${chance.randint(1, 9999) / 100:.2f},{chance.randint(0, 2)}"
        for number in range(30)
        for size in "SML"
    )
    publish(shop, "\n".join(["Name,Size,Price,Stock", *rows]))
    records = [*shop.records.order_by("pk")]
    for record in chance.sample(records, 15):
        variant = chance.choice(on_sale(shop, record))
        if chance.random() < 0.5:
            enter_count(SYSTEM, record, variant, chance.randint(0, 1))
        item = {"product": record.title, "variant": variant.label, "quantity": 1}
        Shopper(agent).call("create_order", items=[item])
    for _ in range(40):
        low = Decimal(chance.randint(0, 90))
        wanted = ProductQuery(
            query=chance.choice(["", "mugs"]),
            min_price=low,
            max_price=low + chance.choice([1, 10, 60]),
            in_stock=chance.random() < 0.7,
            sort=chance.choice(["cheapest", "dearest"]),
        )
        ours, read = find_products(shop, wanted), filter_products(shop, records, wanted)
        assert (ours.total, ours.miss) == (read.total, read.miss)
        assert ours.miss or ours.first[:5] == read.first[:5]
