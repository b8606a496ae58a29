"""The workbook that is written for a private Google Sheet reads back as the sheet was."""

import pytest

from knowledge.sources.sheets.workbook import Tab, write
from knowledge.tables import read_tables


def tab(name="Menu", cell="Green", hidden=False):
    rows = [[[(text, False)] for text in row] for row in (["Name", "Details"], ["Tea", cell])]
    return Tab(name, rows, hidden, hidden_columns=[], hidden_rows=set(), merges=[])


@pytest.mark.parametrize(
    "cell", ["=1+1", "{=A1}", "007", "https://a.test", "<r><t>x</t></r>", "a" * 50_000], ids=len
)
def test_text_stays_text(cell):
    assert read_tables(write([tab(cell=cell)]), "")[0].rows[0].cells == ("Tea", cell)


def test_a_tab_keeps_a_name_that_excel_would_not_allow():
    name = "Prices 2026/27 [new]: tea & coffee, by the cup"
    assert read_tables(write([tab(name)]), "")[0].name == name


@pytest.mark.parametrize("hidden", [[True], [True, False], [False, True]])
def test_a_hidden_tab_stays_hidden_wherever_it_is(hidden):
    tabs = [tab(f"Tab {number}", hidden=each) for number, each in enumerate(hidden)]
    assert [table.hidden for table in read_tables(write(tabs), "")] == hidden
