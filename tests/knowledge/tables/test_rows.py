"""No row vanishes or shifts unreported."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.errors import Refusal
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.report import Report
from tests.knowledge.spreadsheets import (
    cells_of,
    entries_of,
    prices_of,
    reading_of,
    table_of,
    tables_of,
    xlsx,
)

seeded = settings(derandomize=True, max_examples=120, deadline=None, database=None)


@pytest.mark.parametrize("separator", "\t;,")
@pytest.mark.parametrize(
    "rows",
    [
        [["Question", "Answer"], ["Slogan?", '"Tea first'], ["Open?", "Daily"], ["Tray size?", 'About 9"']],
        [["Name", "Price"], ['"Max speaker', "5"], ["Pie", "6"], ['Tray 9"', "7"], ["Jam", "8"]],
        [["Name", "Details", "Price"], ["Tea", '"Fresh', "5"], ["Tray", 'Wide 9"', "7"]],
    ],
)
def test_rows_between_stray_quotation_marks_stay_rows(rows, separator):
    text = "\n".join(map(separator.join, rows))
    assert cells_of(text) == rows
    assert "read as separate rows" in table_of(text).warnings[0]


def test_lines_that_may_be_rows_are_pointed_out_or_refused():
    table = table_of('Question,Answer\nSlogan?,"Tea first\nOpen?,Yes, daily\nTray size?,About 9"\n')
    assert "Lines 2 to 4 are read as one row" in table.warnings[0]
    with pytest.raises(Refusal, match="Lines 2 to 4 look like separate rows"):
        table_of('Name,Price\n"Max speaker,5\nCAKES\nTray 9",7\n')


@pytest.mark.parametrize("answer", ["By post.\nOr, if you like, by van.", "Phí ship:\nHà Nội 30,000đ"])
def test_a_cell_of_several_lines_is_one_cell_and_no_problem(answer):
    table = table_of(f'Question,Answer\nShipping?,"{answer}"\nOpen?,Daily\n')
    assert (table.rows[0].cells[1], table.warnings) == (answer, ())


@pytest.mark.parametrize(
    "text", ['A 9" tray, waxed', 'Width 9"', '9", waxed', 'A 9" tray,\nwaxed', '"Big" tray']
)
def test_a_quotation_mark_after_a_backslash_shifts_nothing(text):
    escaped = text.replace('"', '\\"')
    rows = cells_of(f'Name,Description,Stock,Price\nTray,"{escaped}",4,10\nJug,"Plain, red",5,12\n')
    assert rows[1:] == [["Tray", text, "4", "10"], ["Jug", "Plain, red", "5", "12"]]


def test_a_description_of_several_lines_keeps_the_price_after_it():
    table = table_of('Name,Description,Price\nÁo,"Giá cũ 200,000\nĐẹp,bền",150000\nMũ,Len,90000\n')
    assert ([row.cells[2] for row in table.rows], table.warnings) == (["150000", "90000"], ())


def test_a_backslash_that_ends_a_cell_is_kept():
    assert cells_of('Name,Price\n"Tray\\",4\n"Jug",5\n')[1:] == [["Tray\\", "4"], ["Jug", "5"]]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Price\nPipe,12,5\nJug,7",
        "Name,Stock,Price\nPipe, long,3,5\nJug,2,7",
        "Name,Price,Stock\nPipe,12,5,In stock\nJug,7,2",
        "Name,Price,Details\nPipe,1,299,\nJug,7,",
        "Name,Stock,Price,\nPipe,long,3,5\nJug,2,7,",
        "Name,Weight,Price,Stock\nPipe,5,3\nJug,1,7,2",
        "Name,Price,Cost,Details\nPipe,3,Long\nJug,7,2,Red",
        "Name,Price,Details\nPipe,1,299\nJug,7,Red",
        "Name,Price,Cost\nPipe,3\nJug,7,2",
    ],
)
def test_a_row_that_may_have_shifted_is_reported_and_not_sold(text):
    assert prices_of(text) == {"Pipe": None, "Jug": 7}
    assert any(
        problem.cell.endswith("2") and "cells" in problem.message for problem in reading_of(text).problems
    )


@pytest.mark.parametrize(
    "text",
    [
        "Name,Price,Stock,Details\nPipe,5,3,Long, and thin\nJug,7,2,Red",
        "Name,Price,Stock,Details\nPipe,5,3\nJug,7,2,Red",
        "Name,Price,Stock\nPipe,5,3,\nJug,7,2,",
        "Name,Price,Stock\nPipe,5,3,\nJug,7,2",
    ],
)
def test_an_uneven_row_whose_figures_are_in_place_is_sold(text):
    assert prices_of(text) == {"Pipe": 5, "Jug": 7}
    assert entries_of(text)["Pipe"].variants[0].stock == 3


def test_a_narrow_table_is_not_taken_for_the_titles_of_a_wider_one():
    assert prices_of("Name,Price\nTea,4\nPie,5\n\nSKU,Name,Price\nA,Jam,6\n") == {
        "Tea": 4,
        "Pie": 5,
        "Jam": 6,
    }


def test_a_tab_of_one_line_and_a_title_above_questions_are_reported():
    book = xlsx({"Menu": [["Name", "Price"], ["Tea", 4]], "Hours": [["Open daily"]]})
    assert table_of(book).warnings == ("Hours: Skipped as column names with no rows under them: row 1.",)
    table = table_of("Our answers\nQ: Open?\nA: Daily\n")
    assert (table.rows_skipped, table.rows[0].cells) == (1, ("Open?", "Daily"))
    assert "starts at row 2" in table.warnings[0]


LINES = {
    "product": lambda n: [f"Item {n}", f"{n}.50", "3"],
    "unpriced": lambda n: [f"Item {n}", "", "3"],
    "nameless": lambda n: ["", f"{n}.50", "3"],
    "long": lambda n: [f"Item {n}", "12", f"{n}.50", "3"],
    "short": lambda n: [f"Item {n}", "3"],
    "opening quote": lambda n: [f'"Item {n}', f"{n}.50", "3"],
    "closing quote": lambda n: [f'Item {n}"', f"{n}.50", "3"],
    "twin": lambda n: ["Twin", "2.50", "3"],
    "heading": lambda n: ["CAKES", "", ""],
    "note": lambda n: ["* Tax is included", "", ""],
    "total": lambda n: ["Total", "99", "9"],
    "header": lambda n: ["Name", "Price", "Stock"],
    "rule": lambda n: ["---", "---", "---"],
    "signature": lambda n: ["", "", "Prepared by"],
    "blank": lambda n: ["", "", ""],
}


@seeded
@given(
    st.lists(st.sampled_from(["Price list", "May"]), max_size=2),
    st.lists(st.sampled_from(list(LINES)), max_size=8),
    st.sampled_from([",", ";", "\t", "xlsx"]),
    st.sets(st.integers(5, 12), max_size=2),
)
def test_every_row_is_in_a_record_or_in_the_report(titles, kinds, saved_as, hidden):
    def hide(book):
        for number in hidden:
            book["Menu"].row_dimensions[number].hidden = True

    lines = [LINES[kind](number) for number, kind in enumerate(["product", "product", *kinds], 1)]
    rows = [*([title] for title in titles), LINES["header"](0), *lines]
    is_text = saved_as != "xlsx"
    try:
        tables = tables_of("\n".join(map(saved_as.join, rows)) if is_text else xlsx({"Menu": rows}, hide))
    except Refusal:
        assert is_text
        assert "opening quote" in kinds
        return
    reading = build(tables, guess(tables))
    report = Report.of(tables, reading)

    skipped = sum(tab.rows_skipped for tab in report.tabs)
    counted = len(tables) + len(reading.entries) + sum(report.left_out.values()) + skipped
    assert counted == sum(map(any, rows))
    assert not skipped or any("skipped" in remark.message.lower() for remark in report.remarks)
    for entry in reading.entries if is_text else ():
        if entry.title.strip('"').startswith("Item") and (price := entry.variants[0].price):
            assert str(price) == entry.title.strip('"').removeprefix("Item ") + ".50"
