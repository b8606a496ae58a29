"""A page's price gives way to the catalogue's, and no other amount does. The cases are model-labelled."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.layouts.entries import Variant
from knowledge.quoted_prices.conflicts import Product, corrected, find_conflicts, name_key


def product(name, currency, *prices):
    sizes = [{"Size": size} for size in ("Small", "Large")] if len(prices) > 1 else [{}]
    variants = [
        Variant(str(price), options, price=Decimal(price), currency=currency)
        for options, price in zip(sizes, prices, strict=True)
    ]
    return Product(name, variants)


PRODUCTS = [
    product("Lotus Tea", "USD", 15),
    product("Clay Teapot", "USD", 30, 45),
    product("Gift Wrapping Kit", "USD", 4),
    product("Trà sen", "VND", 150_000),
    product("Mứt dừa", "VND", 60_000),
]


def correct(text, *headings):
    def lookup(key):
        return [each for each in PRODUCTS if name_key(each.name) == key]

    return corrected(text, list(find_conflicts(headings, text, lookup)))


@pytest.mark.parametrize(
    ("heading", "text", "expected"),
    [
        ("", "Our Lotus Tea costs $12.", "Our Lotus Tea costs $15.00."),
        ("", "Lotus teas are 12 USD, and shipping is $5.", "Lotus teas are $15.00, and shipping is $5."),
        ("", "Pay $12 for the Lotus Tea", "Pay $15.00 for the Lotus Tea"),
        ("", "Lotus Tea is picked in June. It costs $12.", "Lotus Tea is picked in June. It costs $15.00."),
        ("", "Lotus Tea, picked by hand: $12", "Lotus Tea, picked by hand: $15.00 (Lotus Tea)"),
        ("", "Lotus Tea $12, Clay Teapot $30", "Lotus Tea $15.00, Clay Teapot $30"),
        ("", "Lotus Tea $12, Oolong $9", "Lotus Tea $15.00, Oolong $9"),
        ("", "Lotus Tea $12 with free shipping over $50", "Lotus Tea $15.00 with free shipping over $50"),
        ("", "Gift Wrapping Kit: $3", "Gift Wrapping Kit: $4.00"),
        ("", "Product: Lotus Tea; Price (USD): 12", "Product: Lotus Tea; Price (USD): $15.00"),
        (
            "",
            "Item: Lotus Tea; Delivery: $2; Price: $12",
            "Item: Lotus Tea; Delivery: $2; Price: $15.00 (Lotus Tea)",
        ),
        ("", "Clay Teapot: Small $30, Large $30", "Clay Teapot: Small $30, Large $45.00"),
        ("Clay Teapot", "$25 – $40", "$30.00 – $45.00"),
        ("", "Order Lotus Tea for $12", "Order Lotus Tea for $15.00"),
        (
            "",
            "Lotus Tea comes in a tin and costs $12",
            "Lotus Tea comes in a tin and costs $15.00 (Lotus Tea)",
        ),
        ("Trà sen", "-40% 120,000₫", "-40% 150.000 ₫"),
        ("Trà sen", "120,000₫200,000₫", "150.000 ₫200,000₫"),
        ("Trà sen", "Thương hiệu: Sen | Giá: 120.000đ", "Thương hiệu: Sen | Giá: 150.000 ₫"),
        ("", "Clay Teapot from $25", "Clay Teapot from $30.00 – $45.00"),
        ("", "Lotus Tea\n$12\nOolong\n$9", "Lotus Tea\n$15.00\nOolong\n$9"),
        ("", "Lotus Tea was $20, now $12", "Lotus Tea was $20, now $15.00 (Lotus Tea)"),
        ("", "Tra sen giá chỉ 120k, phí ship 30k", "Tra sen giá chỉ 150.000 ₫, phí ship 30k"),
        ("Lotus Tea – Tea House", "Regular price $12.00 USD", "Regular price $15.00"),
        ("Lotus Tea", "~~$20~~ $12\nShipping: $5", "~~$20~~ $15.00\nShipping: $5"),
        ("Lotus Tea", "SKU: LT-1\nPrice: $12", "SKU: LT-1\nPrice: $15.00"),
        ("Trà sen", "Giá gốc: 200.000₫\nGiá: 120.000đ", "Giá gốc: 200.000₫\nGiá: 150.000 ₫"),
    ],
)
def test_a_stale_price_is_replaced(heading, text, expected):
    assert correct(text, heading) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Lotus Tea is $15.",
        "Shipping for Lotus Tea is $5.",
        "Lotus Tea ships for $5.",
        "Free shipping on Lotus Tea over $50.",
        "Free shipping over $50",
        "Lotus Tea: $3 off this week",
        "Save $3",
        "$20 $15",
        "$20\n$15",
        "Regular price $20\nSale price $15",
        "Original price was: $20. Current price is: $15.",
        "Lotus Tea Gift Box $40",
        "Royal Lotus Tea $40",
        "Lotus Tea (500 g): $60",
        "Lotus Tea: 3 for $40",
        "Lotus Tea is $150 per kg",
        "Lotus Tea goes well with our cups, which cost $5.",
        "Lotus Tea €14",
        "Gift cards start at $10.",
        "$15\nOolong\n$9",
        "Mứt dứa 45.000đ",
        "Trà sen miễn phí giao hàng cho đơn từ 500k",
        "Trà sen giảm 20k",
    ],
)
def test_other_amounts_stay(text):
    assert correct(text, "Lotus Tea") == text


def test_a_heading_reaches_only_its_own_sections():
    assert correct("$12", "Lotus Tea", "Price") == "$15.00"
    assert correct("$12", "Lotus Tea", "You may also like") == "$12"


PIECES = [
    "Lotus Tea",
    "Trà sen",
    "$12",
    "120k",
    "1.299",
    "Price: ",
    "~~",
    " ",
    "\n",
    ". ",
    ";",
    "was",
    "İ",
    "½",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_only_amounts_change(text):
    assert correct(text, "Lotus Tea").count("\n") == text.count("\n")
    assert any(map(str.isdigit, text)) or correct(text, "Lotus Tea") == text
