import pytest

from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.mapping import DecimalMark
from tests.knowledge.spreadsheets import reading_of, tables_of


def sheet(*cells):
    return "Name,Price,Stock\n" + "".join(f'Tea {n},5,"{cell}"\n' for n, cell in enumerate(cells))


def counts(reading):
    return [entry.variants[0].stock for entry in sorted(reading.entries, key=lambda entry: entry.title)]


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        *(("12", 12), ("12.0", 12), ("1.200", 1200), ("5 cái", 5), ("còn 4", 4), ("10+", 10), ("-3", 0)),
        *(("1k", 1000), ("1.5K", 1500), ("2 kg", 2), ("7 in stock", 7), ("only 2 left", 2)),
        *(("Hết hàng", 0), ("Temporarily out of stock", 0), ("0 (back Friday)", 0), ("none", 0), ("no", 0)),
        *(("Hết hàng, sắp về", 0), ("Còn hàng", None), ("sắp hết", None), ("yes", None), ("plenty", None)),
    ],
)
def test_a_cell_that_is_understood_needs_no_word(cell, count):
    reading = reading_of(sheet("3", cell))
    assert (counts(reading), reading.problems) == ([3, count], ())


@pytest.mark.parametrize(
    "cell",
    [
        "ask Lan",
        "?",
        "-",
        "TBC",
        "2 weeks",
        "3 ngày",
        "5 on order",
        "3-5",
        "sắp về",
        "#REF",
        "pre-order",
        "5 damaged",
        "10 (2 reserved)",
        "7d",
        "1 chục",
    ],
)
def test_a_cell_that_is_not_understood_is_asked_about_and_not_sold(cell):
    reading = reading_of(sheet("3", cell, cell))
    (problem,) = reading.problems
    assert counts(reading) == [3, 0, 0]
    assert (problem.cell, f'How many is "{cell}"?' in problem.message) == ("C3", True)


def test_a_blank_among_counts_is_pointed_out():
    (problem,) = reading_of(sheet("3", "", "")).problems
    assert problem.message.startswith("No stock count here and 1 more")
    assert reading_of(sheet("", "")).problems == ()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1.000", "19.000", "0.000", "2.500"), [1, 19, 0, 2]),
        (("1,000", "2,5"), [1, 2]),
        (("1.000", "40"), [1000, 40]),
        (("1,000", "1,200,000"), [1000, 1200000]),
    ],
)
def test_a_column_shows_what_its_marks_mean(cells, expected):
    reading = reading_of(sheet(*cells))
    assert (counts(reading), reading.problems) == (expected, ())


def test_a_column_that_could_be_either_is_asked_about_and_the_lower_count_holds():
    tables = tables_of(sheet("1.000", "19.000"))
    unsure = build(tables, guess(tables))
    answered = build(tables, guess(tables).model_copy(update={"decimal_mark": DecimalMark.COMMA}))
    assert (counts(unsure), [problem.question for problem in unsure.problems]) == ([1, 19], [True])
    assert (counts(answered), answered.problems) == ([1000, 19000], ())


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("Sold out?", ("yes", "no", ""), [0, None, None]),
        ("Out of stock", ("x", "", ""), [0, None, None]),
        ("Hết hàng,Current stock", ("x,5", ",5"), [0, 5]),
        ("Status", ("SOLD", "Available", "Reserved", "Back soon"), [0, None, 0, 0]),
        ("Qty,Sold,Left", ("10,10,0", "10,4,6"), [0, 6]),
        ("Tồn đầu,Nhập,Xuất,Tồn cuối", ("10,5,15,0", "0,9,2,7"), [0, 7]),
        ("Opening stock,Sold,Closing stock", ("10,10,0", "9,2,7"), [0, 7]),
        ("Stock north,Stock south", ("0,4", "5,3"), [0, 3]),
    ],
)
def test_what_is_left_is_found_under_other_headings(header, rows, expected):
    lines = "".join(f"Tea {n},500,{row}\n" for n, row in enumerate(rows))
    assert counts(reading_of(f"Name,Price,{header}\n{lines}")) == expected
