"""Products whose options come as lists, as pairs or in Shopee's export, from the file to the order."""

import pytest

from tests.agents.shopper import Shopper
from tests.agents.store.test_store import order
from tests.catalogues import publish
from tests.knowledge.spreadsheets import entries_of, reading_of, xlsx

LISTS = """TITLE,PRICE,QUANTITY,VARIATION 1 NAME,VARIATION 1 VALUES,VARIATION 2 NAME,VARIATION 2 VALUES,SKU
Apron,18,3,Colour,"Navy,Rust",Size,"S,M","AP-NS,AP-NM,AP-RS,AP-RM"
Towel,6,8,,,,,TW-1
"""
PAIRS = """Mã hàng,Tên hàng,Giá bán,Tồn kho,Thuộc tính
V1,Váy lanh,300000,5,MÀU:Đỏ|SIZE:S
V2,Váy lanh,310000,7,MÀU:Đỏ|SIZE:M
V3,Váy lanh,320000,3,MÀU:Be|SIZE:M
"""
KEYS = "product_id product_name variation_id variation_name parent_sku variation_sku variation_price"
SHOPEE = [
    [*(f"et_title_{key}" for key in KEYS.split()), "ps_direct_listing_price.MY", "et_title_variation_stock"],
    ["sales_info", "x", "0"],
    [
        "Mã Sản phẩm",
        "Tên Sản phẩm",
        "Mã Phân loại",
        "Tên phân loại",
        "SKU Sản phẩm",
        "SKU",
        "Giá",
        "Giá:MY",
        "Số lượng",
    ],
    [*[None] * 6, "Bắt buộc", "Bắt buộc", "Bắt buộc"],
    ["501", "Dép lát", "11", "Nâu,S", None, "DL-S", "70000", "13.37", "4"],
    ["501", "Dép lát", "12", "Nâu,M", "DL", "DL-M", "80000", "13.37", "6"],
    ["502", "Quạt nan", "13", None, None, "QN-1", "20000", "13.37", "2"],
]


def labels(content):
    return [variant.label for entry in entries_of(content).values() for variant in entry.variants]


def test_lists_make_a_variant_of_each_combination_with_its_own_sku():
    apron, towel = entries_of(LISTS).values()
    assert [(variant.options, variant.sku) for variant in apron.variants] == [
        ({"Colour": "Navy", "Size": "S"}, "AP-NS"),
        ({"Colour": "Navy", "Size": "M"}, "AP-NM"),
        ({"Colour": "Rust", "Size": "S"}, "AP-RS"),
        ({"Colour": "Rust", "Size": "M"}, "AP-RM"),
    ]
    assert [(variant.options, variant.sku) for variant in towel.variants] == [({}, "TW-1")]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Size", "38,39,40", ["38", "39", "40"]),
        ("Size", "38,39", ["38", "39"]),
        ("Variation 1 values", "38,39,40", ["38", "39", "40"]),
        ("Size", "100,110,120", ["100", "110", "120"]),
        ("Size", "S/M/L", ["S", "M", "L"]),
        ("Size", "S - M - L", ["S", "M", "L"]),
        ("Kích thước", "S, M", ["S", "M"]),
        ("Colours available", "Red | Sky blue", ["Red", "Sky blue"]),
        ("Phân loại", "Đen; Trắng", ["Trắng", "Đen"]),
        ("Properties", "Colour: Red, Blue; Size: M", ["Blue / M", "Red / M"]),
        ("Options", "Colour=Red, Size=M", ["Red / M"]),
        ("Size", "1,5 kg", ["1,5 kg"]),
        ("Size", "0,5 l, 1,25 l", ["0,5 l", "1,25 l"]),
        ("Size", "M (50, 60 kg)", ["M (50, 60 kg)"]),
        ("Colour", "Black/White", ["Black/White"]),
        ("Material", "Cotton, linen", [""]),
    ],
)
def test_a_cell_is_a_list_only_where_it_offers_a_choice(header, cell, expected):
    assert labels(f'Name,Price,{header}\nSmock,9,"{cell}"') == expected


def test_too_many_combinations_are_reported_and_not_sold():
    many = ", ".join(f"No {n}" for n in range(20))
    reading = reading_of(f'Name,Price,Size,Colour\nSmock,9,"{many}","{many}"')
    assert [variant.price for variant in reading.entries[0].variants] == [None]
    assert "400 variants" in reading.problems[0].message


@pytest.mark.parametrize("rows", [SHOPEE, SHOPEE[2:]])
def test_shopees_export_keeps_each_variations_sku_and_no_other_markets_price(rows):
    entries = entries_of(xlsx({"Sheet1": rows}))
    assert [(v.sku, v.price, v.stock) for entry in entries.values() for v in entry.variants] == [
        ("DL-S", 70000, 4),
        ("DL-M", 80000, 6),
        ("QN-1", 20000, 2),
    ]
    assert list(entries) == ["501", "502"]
    assert "13.37" not in str(entries)


@pytest.mark.parametrize(
    ("content", "product", "variant", "total"),
    [
        (LISTS, "Apron", "Navy, M", "18"),
        (PAIRS, "Váy lanh", "Đỏ M", "310"),
        (xlsx({"Sheet1": SHOPEE}), "DL", "size M màu nâu", "80"),
        ("SKU,Name,Size,Price\nHAT,Hat,,5\nHAT-S,Hat,S,6\nHAT-M,Hat,M,7", "HAT", "M", "7"),
        ("SKU,Name,Size,Price\nHAT,Hat,S,6\n,Hat,M,7", "HAT", "M", "7"),
        ('SKU,Name,Size,Price\nHAT,Hat,"S, M",7', "HAT", "M", "7"),
    ],
    ids=["lists", "pairs", "shopee", "parent row", "code typed once", "one code for a list"],
)
def test_a_product_with_options_is_ordered_only_with_them(shop, agent, content, product, variant, total):
    publish(shop, content)
    ann = Shopper(agent)
    assert order(ann, product).data["problem"] == "missing_variant"
    assert total in order(ann, product, variant).data["total"]


@pytest.mark.parametrize(
    ("content", "product", "first", "second"),
    [
        (LISTS, "Apron", "Navy M", "Rust S"),
        ("Name,Price S,Price L,Stock\nFlan,4.00,6.00,3", "Flan", "S", "L"),
    ],
    ids=["lists", "a price for each size"],
)
def test_the_variants_of_one_row_share_its_stock(shop, agent, content, product, first, second):
    publish(shop, content)
    ann = Shopper(agent)
    assert "total" in order(ann, product, first, 2).data
    assert "total" not in order(ann, product, second, 2).data
    assert "total" in order(ann, product, second, 1).data
