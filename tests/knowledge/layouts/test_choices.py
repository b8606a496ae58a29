"""Lists of choices, and the prices and counts written into them."""

import pytest

from tests.knowledge.spreadsheets import reading_of


@pytest.mark.parametrize(
    ("header", "cell", "price", "variants"),
    [
        ("Size", "M, L (hết), XL +20k", 200000, {"M": (200000, 2), "L": (200000, 0), "XL": (220000, 2)}),
        ("Size", "M, XL +20,000", 200000, {"M": (200000, 2), "XL": (220000, 2)}),
        ("Size", "M, XXL (+$3)", 10, {"M": (10, 2), "XXL": (13, 2)}),
        ("Size", "S (sold out), M - out of stock, L", 10, {"S": (10, 0), "M": (10, 0), "L": (10, 2)}),
        ("Size", "M, XL +20", 200000, {"M": (200000, 2), "XL +20": (None, 2)}),
        ("Size", "M, XL (+20)", 200000, {"M": (200000, 2), "XL": (None, 2)}),
        ("Size", "M, XL $14", 10, {"M": (10, 2), "XL $14": (None, 2)}),
        ("Size", "S:2, M:0", 10, {"S": (10, 2), "M": (10, 0)}),
        ("Size", "S:20, M:25", 10, {"S": (None, 0), "M": (None, 0)}),
        ("Size", "38-40", 10, {"38": (10, 2), "39": (10, 2), "40": (10, 2)}),
        ("Scents", "Rose, Pine", 10, {"Rose": (10, 2), "Pine": (10, 2)}),
        ("Vị", "dâu, xoài", 10, {"dâu": (10, 2), "xoài": (10, 2)}),
        ("Frame colour", "Red or Blue", 10, {"Red": (10, 2), "Blue": (10, 2)}),
        ("Option", "8GB+128GB, 12GB+256GB", 10, {"8GB+128GB": (10, 2), "12GB+256GB": (10, 2)}),
        ("Size", "3-6 months", 10, {"3-6 months": (10, 2)}),
        *((name, "Oat, Silk", 10, {"": (10, 2)}) for name in ("Ingredients", "Tags", "Materials", "Vị trí")),
    ],
)
def test_each_choice_has_its_own_price_and_stock_or_is_reported(header, cell, price, variants):
    reading = reading_of(f'Name,Price,Stock,{header}\nTee,{price},2,"{cell}"\n')
    assert {one.label: (one.price, one.stock) for one in reading.entries[0].variants} == variants
    assert bool(reading.problems) == any(amount is None for amount, _ in variants.values())


def test_a_row_of_its_own_keeps_its_range_and_its_price():
    reading = reading_of("Name,Size,Price\nSock,38-42,5\nSock,43-46,5\nTee,M,10\nTee,XXL (+$3),13\n")
    found = {one.label: one.price for entry in reading.entries for one in entry.variants}
    assert found == {"38-42": 5, "43-46": 5, "M": 10, "XXL": 13}
