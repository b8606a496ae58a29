import io
from datetime import date, time
from decimal import Decimal

import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from console.errors import Refusal
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.findings import LeftOut
from knowledge.tables import workbooks
from tests.knowledge.spreadsheets import (
    cells_of,
    entries_of,
    ods,
    reading_of,
    table_of,
    tables_of,
    unzipped,
    xlsx,
    zipped,
)

MENU = [["Name", "Price"], ["Tea", 4]]
SHEET = "xl/worksheets/sheet1.xml"
FORMATS = [
    (1590000.0, "General", "1590000"),
    (0.1 + 0.2, "General", "0.3"),
    (8934567890123, "General", "8934567890123"),
    (7, "00000", "00007"),
    (901234567, "0000-000-000", "0901-234-567"),
    (0.15, "0%", "15%"),
    (0.125, "0.0%", "12.5%"),
    (12.5, '"$"#,##0.00_);\\("$"#,##0.00\\)', "$12.50"),
    (1590000, "#,##0\\ [$₫-42A]", "1590000 ₫"),
    (199, '0"k"', "199k"),
    (199000, '#,##0,"k"', "199000"),
    (-3, "0.00;[Red]-0.00", "-3.00"),
    (date(2026, 1, 31), "dd/mm/yyyy", "2026-01-31"),
    (time(9, 30), "h:mm", "09:30"),
    (True, "General", "TRUE"),
]


def xls(write):
    book = xlwt.Workbook(encoding="utf-8")
    sheet = book.add_sheet("Menu")
    sheet.write(0, 0, "Name")
    sheet.write(0, 1, "Price")
    write(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def edited(old, new):
    parts = unzipped(xlsx({"Menu": MENU}))
    assert old in parts[SHEET]
    return zipped({**parts, SHEET: parts[SHEET].replace(old, new)})


def row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def cell(text="", attributes=""):
    return f"<table:table-cell {attributes}>{text and f'<text:p>{text}</text:p>'}</table:table-cell>"


@pytest.mark.parametrize(("value", "number_format", "shown"), FORMATS)
def test_excel_cells_read_as_they_are_displayed(value, number_format, shown):
    def formatted(book):
        book["Menu"]["B2"].number_format = number_format

    def write(sheet):
        sheet.write(1, 0, "Trà")
        sheet.write(1, 1, value, xlwt.easyxf(num_format_str=number_format))

    assert cells_of(xlsx({"Menu": [MENU[0], ["Trà", value]]}, formatted))[1] == ["Trà", shown]
    assert cells_of(xls(write))[1] == ["Trà", shown]


def test_a_formula_gives_its_result_and_a_missing_result_is_pointed_out():
    assert cells_of(edited(b"<v>4</v>", b"<f>2+2</f><v>4</v>"))[1] == ["Tea", "4"]
    assert "formula in B2" in table_of(edited(b"<v>4</v>", b"<f>2+2</f><v/>")).warnings[0]


def test_merged_cells_are_filled_but_a_banner_is_not_a_header():
    def merge(book):
        book["Menu"].merge_cells("A1:C1")
        book["Menu"].merge_cells("A3:A4")

    def write(sheet):
        sheet.write_merge(1, 2, 0, 0, "Tea")
        sheet.write(1, 1, 4)
        sheet.write(2, 1, 5)

    rows = [["Our menu"], ["Name", "Size", "Price"], ["Tea", "S", 4], [None, "L", 5]]
    assert cells_of(xlsx({"Menu": rows}, merge)) == [rows[1], ["Tea", "S", "4"], ["Tea", "L", "5"]]
    assert cells_of(xls(write))[1:] == [["Tea", "4"], ["Tea", "5"]]


def test_every_tab_is_read_and_what_is_hidden_or_private_starts_left_out():
    def hide(book):
        book["Old"].sheet_state = "hidden"
        book["Menu"].column_dimensions["C"].hidden = True

    tabs = {
        "Menu": [["Name", "Price", "Remark"], ["Tea", 4, "stale"]],
        "Empty": [],
        "FAQ": [["Question", "Answer"], ["Open?", "Daily"]],
        "Old": MENU,
        "Suppliers": [["Name", "Phone"], ["Acme", "1"]],
    }
    book = xlsx(tabs, hide)
    included = {tab.name: tab.included for tab in guess(tables_of(book)).tabs}
    assert included == {"Menu": True, "FAQ": True, "Old": False, "Suppliers": False}
    assert reading_of(book).left_out == {LeftOut.EXCLUDED_TAB: 2}
    assert entries_of(book)["Tea"].fields == {"Name": "Tea", "Price": "4"}


def test_a_numeric_cell_is_never_an_ambiguous_price():
    book = xlsx({"Menu": [MENU[0], ["Fuel", 1.299], ["Typed", "1.299"]]})
    assert entries_of(book, decimal_mark=",")["Fuel"].variants[0].price == Decimal("1.299")
    assert [problem.cell for problem in reading_of(book).problems if problem.question] == ["Menu!B3"]


def test_an_opendocument_sheet_reads_like_an_excel_one():
    euros = 'office:value-type="currency" office:currency="EUR" office:value="1299.5"'
    note = "<office:annotation><text:p>secret</text:p></office:annotation>"
    rows = [
        row(cell("Name"), cell("Price"), cell("Note"), cell("", 'table:number-columns-repeated="16000"')),
        row(attributes='table:number-rows-repeated="3"'),
        row(
            cell(f"Green<text:s/>tea{note}", 'table:number-rows-spanned="2"'),
            cell("1.299,50 €", euros),
            cell("15 %", 'office:value-type="percentage" office:value="0.15"'),
        ),
        row(
            "<table:covered-table-cell/>",
            cell("007", 'office:value-type="float" office:value="7"'),
            cell("31.01.26", 'office:value-type="date" office:date-value="2026-01-31"'),
        ),
        row(cell(), attributes='table:number-rows-repeated="1048000"'),
    ]
    table = table_of(
        ods(
            f'<table:table table:name="Menu" table:style-name="t">{"".join(rows)}</table:table>',
            '<style:style style:name="t"><style:table-properties table:display="false"/></style:style>',
        )
    )
    expected = [("Green tea", "1299.50 €", "15%"), ("Green tea", "007", "2026-01-31")]
    assert [row.cells for row in table.rows] == expected
    assert (table.cell(table.rows[1], 1), table.hidden) == ("Menu!B6", True)


@pytest.mark.parametrize(("value", "text"), [(901234567, "0901-234-567"), (1, "TRUE"), (199, "199k")])
def test_an_opendocument_number_keeps_the_words_and_zeros_of_its_format(value, text):
    rows = row(cell("Name")) + row(cell(text, f'office:value-type="float" office:value="{value}"'))
    assert cells_of(ods(f"<table:table>{rows}</table:table>")) == [["Name"], [text]]


def test_a_small_file_cannot_ask_for_a_vast_sheet():
    def stray(book):
        book["Menu"]["XFD1048576"] = "x"

    repeated = row(
        cell("x" * 9000, 'table:number-columns-repeated="400"'),
        attributes='table:number-rows-repeated="9999"',
    )
    merged = b'</sheetData><mergeCells><mergeCell ref="A2:SA1000000"/></mergeCells>'
    with pytest.raises(Refusal, match="500 columns"):
        tables_of(xlsx({"Menu": MENU}, stray))
    with pytest.raises(Refusal, match="cells or"):
        tables_of(edited(b"</sheetData>", merged))
    with pytest.raises(Refusal, match="cells or"):
        tables_of(ods(f'<table:table table:name="A">{repeated}</table:table>'))
    with pytest.raises(Refusal, match="damaged"):
        tables_of(edited(b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet'))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(Refusal, match="unpacks to more than 1 MB"):
        tables_of(edited(b"</sheetData>", b" " * 2**20 + b"</sheetData>"))


def test_a_workbook_with_a_password_says_so():
    excel = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le")
    libre = zipped({**unzipped(ods("")), "META-INF/manifest.xml": "<manifest:encryption-data/>"})
    for data in (excel, libre):
        with pytest.raises(Refusal, match="password"):
            tables_of(data)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(["zip", "xml", "xls"]), st.floats(0, 1), st.binary(min_size=1, max_size=3))
def test_a_damaged_workbook_is_read_or_refused(kind, place, noise):
    def damaged(data):
        at = int(place * len(data))
        return data[:at] + noise + data[at + len(noise) :]

    data = xls(lambda sheet: sheet.write(1, 0, "Tea")) if kind == "xls" else xlsx({"Menu": MENU})
    if kind == "xml":
        parts = unzipped(data)
        data = zipped({**parts, SHEET: damaged(parts[SHEET])})
    try:
        tables = tables_of(data if kind == "xml" else damaged(data))
    except Refusal:
        return
    assert all(len(row.cells) == len(table.headers) for table in tables for row in table.rows)
