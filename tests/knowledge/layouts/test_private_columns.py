"""A column of figures that cannot be named is private, and the price is never a guess between two."""

import csv
import io
import random

import pytest

from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.mapping import Basis, Role
from tests.knowledge.spreadsheets import reading_of, roles_of, tables_of


def everything(reading):
    return "".join(entry.model_dump_json() for entry in reading.entries)


def prices(reading):
    return [variant.price for entry in reading.entries for variant in entry.variants]


def offered(reading):
    return [answer.label for answer in reading.column_questions[0].answers]


def test_retail_is_the_price_beside_a_cost():
    reading = reading_of("Product;Cost;Retail\nMug;4.17;9.50")
    assert (prices(reading), reading.column_questions) == ([9.5], ())
    assert "4.17" not in everything(reading)


@pytest.mark.parametrize(
    "header",
    ["Giá thành", "MinimumPrice", "Einkauf", "仕入れ値", "Price paid", "EK/kg", "Notes", "Description", ""],
)
@pytest.mark.parametrize("cell", ["317", "$317", "317k", "317 zł", "317元", "~317", "Rs. 317", "317 (Acme)"])
def test_figures_under_an_unknown_name_are_hidden_and_asked_about(header, cell):
    reading = reading_of(f"Name,{header},Selling price\nTea,{cell},900000\nPie,n/a,800000")
    assert "317" not in everything(reading)
    assert prices(reading) == [900000, 800000]
    assert [question.column for question in reading.column_questions] == [1]


@pytest.mark.parametrize(
    "text",
    [
        "Question,Answer,Aufwand\nWrapping?,Yes we do.,317",
        "Thing,Aufwand\nTea,317",
        "Name,Giá thành\nTea,317",
        "Name,Cost\nTea,317",
        "Name,Price (dealer)\nTea,317",
        "Name,Wholesale price\nTea,317",
        "Name,Price,Weight\nTea,900,$317",
        "Name,Price,Original price\nTea,900,317",
        "Name,EK Small,EK Large\nTea,317.00,317.50",
        "Tea,$317,$900\nPie,$317,$800",
        "Tea,$317\nPie,$317",
    ],
)
def test_a_possible_cost_is_shown_in_no_kind_of_table(text):
    reading = reading_of(text)
    assert reading.entries
    assert "317" not in everything(reading)


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(("Weight (g)", "250"), ("Net weight", "1.5"), ("Barcode", "89312345"), ("Year", "2019")),
        *(
            ("Năm sản xuất", "2021"),
            ("Inhalt", "500 ml"),
            ("Maße", "20 x 30"),
            ("Strichcode", "4006381333931"),
        ),
        *(("Compare at price", "120"), ("Shipping fee", "$5"), ("Chip", "A17"), ("Added", "2026-01-22")),
    ],
)
def test_harmless_figures_stay(header, cell):
    reading = reading_of(f"Name,Price,{header}\nTea,90,{cell}")
    assert (reading.entries[0].fields[header], prices(reading)) == (cell, [90])


@pytest.mark.parametrize("header", ["Price,Price", "Price A,Price B", "EK,VK", "Price,Shelf", "Price,RRP"])
def test_of_two_possible_prices_neither_is_charged_until_the_merchant_says(header):
    reading = reading_of(f"Name,{header}\nMug,4.17,9.50")
    assert prices(reading) == []
    assert [label.split(": ")[-1] for label in offered(reading)] == [
        "“Mug costs 4.17.”",
        "“Mug costs 9.50.”",
        "None of these",
    ]


def test_the_better_named_and_higher_price_is_charged_while_the_merchant_is_asked():
    reading = reading_of("Name,Price,Retail price\nMug,4.17,9.50")
    assert (prices(reading), len(offered(reading))) == ([9.5], 3)
    assert "4.17" not in everything(reading)


def test_an_export_with_two_names_for_the_price_is_not_sold_at_the_lower():
    reading = reading_of("ID,Loại,Tên,Giá gốc,Giá bán\n1,simple,Nón,317000,900000")
    assert (prices(reading), "317" in everything(reading)) == ([900000], False)


def test_a_table_of_shop_facts_is_shown_whole():
    text = "Setting,Value\nHours,9 to 5\nFree shipping over,$50\nAddress,12 Mill Lane\nReturns,30 days"
    assert [entry.fields["Value"] for entry in reading_of(text).entries][1:3] == ["$50", "12 Mill Lane"]


def test_products_without_a_price_are_reported_and_other_tables_are_not():
    assert "it has no price" in reading_of("Product,Colour\nMug,Red").column_questions[0].message
    assert reading_of("Branch,Street\nNorth,Mill Lane").column_questions == ()


def test_stock_under_an_unusual_name_is_counted_or_asked_about():
    roles = roles_of("Name,SellingPrice,OpeningStock,LowStockLevel\nPail,33,0,5")
    assert (roles["OpeningStock"], roles["LowStockLevel"]) == (Role.STOCK, Role.HIDDEN)
    (question,) = reading_of("Name,Price,Varasto\nPail,33,0\nMop,20,4").column_questions
    assert question.affects_orders
    assert Role.STOCK in [answer.role for answer in question.answers]


def test_a_new_or_renamed_column_arrives_hidden_and_a_returning_one_has_its_role():
    first = guess(tables_of("Name,Price,Origin\nTea,5,Laos")).settled()
    tables = tables_of("Name,Price,From,Remark\nTea,5,Laos,dusty")
    second = guess(tables, first)
    reading = build(tables, second)
    assert reading.entries[0].fields == {"Name": "Tea", "Price": "5"}
    assert ["new or renamed" in question.message for question in reading.column_questions] == [True, True]
    third = guess(tables_of("Name,Price,Origin,Remark\nTea,5,Laos,dusty"), second).tabs[0].columns
    assert [(c.role, c.basis) for c in third[2:]] == [(Role.DETAIL, Basis.GUESSED), (Role.HIDDEN, Basis.NEW)]


def test_a_shown_column_that_fills_with_figures_is_hidden():
    first = guess(tables_of("Name,Price,Extra\nTea,900,")).settled()
    assert "317" not in everything(build(tables_of("Name,Price,Extra\nTea,900,317"), first))


COST_NAMES = [
    "Cost",
    "Giá thành",
    "Einkauf",
    "原価",
    "Price",
    "Unit price",
    "Giá",
    "Price 2",
    "Base",
    "Notes",
    "",
]
PRICE_NAMES = ["Price", "Retail", "Giá bán", "VK", "Shelf", "Price 1", "売価", ""]
WRITINGS = ["{}", "${}", "{}.00", "{} zł", "{}k", "{}000"]


def mangled(chance, columns):
    """The columns as a file, after some are renamed, duplicated, added or moved, or the header is dropped."""
    columns = [list(column) for column in columns]
    if chance.random() < 0.7:
        columns[1][0] = chance.choice(COST_NAMES)
    if chance.random() < 0.5:
        columns[2][0] = chance.choice(PRICE_NAMES)
    if chance.random() < 0.2:
        columns[0][0] = chance.choice(["Thing", "Tên hàng", ""])
    if chance.random() < 0.3:
        columns.append(list(chance.choice(columns)))
    if chance.random() < 0.3:
        columns.append([chance.choice(COST_NAMES), *columns[1][1:]])
    if chance.random() < 0.3:
        columns.append([chance.choice(["Rank", "Size", "Sold"]), "1", "2", "3"])
    if chance.random() < 0.6:
        chance.shuffle(columns)
    text = io.StringIO()
    csv.writer(text).writerows(list(zip(*columns, strict=True))[chance.random() < 0.2 :])
    return text.getvalue()


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_done_to_the_columns_no_cost_reaches_a_customer(seed):
    chance, costs, priced = random.Random(seed), ("317", "419", "523"), 0
    for _ in range(150):
        write = chance.choice(WRITINGS).format
        columns = [
            ["Name", "Mug", "Bowl", "Vase"],
            ["Cost", *map(write, costs)],
            ["Price", *map(write, ("640", "880", "990"))],
            ["Stock", "4", "0", "7"],
        ]
        original = "\n".join(map(",".join, zip(*columns, strict=True)))
        text = mangled(chance, columns)
        for before in (None, guess(tables_of(original)).settled()):
            tables = tables_of(text)
            reading = build(tables, guess(tables, before))
            assert not any(cost in everything(reading) for cost in costs), (text, before is not None)
            priced += any(prices(reading))
    assert priced > 50


def test_short_descriptions_with_a_number_are_shown():
    roles = roles_of("Tên,Giá,Mô tả\nMứt,60000,Hũ 200 g.\nLy,90000,Bộ 4 ly\nTai nghe,890000,Pin 30 giờ.")
    assert roles["Mô tả"] is Role.DESCRIPTION


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Shipping cost to us", "4.17"),
        ("Notes", "I paid 4.17 at the fair"),
        ("Ghi chú", "giá nhập 4.17 ở chợ"),
    ],
)
def test_a_cost_in_other_words_is_hidden(header, cell):
    rows = "".join(f"Tea {n},9,{cell if n == 0 or cell == '4.17' else 'Very nice'}\n" for n in range(6))
    assert "4.17" not in str(reading_of(f"Name,Price,{header}\n{rows}").entries)


@pytest.mark.parametrize(
    ("table", "expected", "is_reported"),
    [
        ("Tên,Giá bán,Giá giảm\nLy,95000,10000", 95000, True),
        ("Tên,Giá bán,Giá giảm\nLy,95000,85000", 85000, False),
        ("Item,Price,Sale price,On sale?\nMug,10,7,No", 10, False),
        ("Item,Price,Sale price,On sale?\nMug,10,7,Yes", 7, False),
        ("Item,Price\nEggs,$12/dozen", None, True),
    ],
)
def test_a_figure_that_is_not_todays_price_for_one_is_not_charged(table, expected, is_reported):
    reading = reading_of(table)
    assert (reading.entries[0].variants[0].price, bool(reading.problems)) == (expected, is_reported)
