"""What is sold is what the merchant sees: nothing rounded, hidden or struck out."""

from decimal import Decimal

import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from agents.store.remote import Product
from knowledge.layouts.findings import LeftOut
from knowledge.tables.cells import clean
from knowledge.tables.workbooks.formats import format_number
from tests.knowledge.spreadsheets import cells_of, entries_of, ods, prices_of, reading_of, table_of, xlsx
from tests.knowledge.tables.test_workbooks import MENU, cell, edited, row, xls

STRUCK = Font(strike=True)
LIST = [["SKU", "Name", "Price", "Stock"], ["A", "Tea", 4, 9], ["B", "Pie", 5, 9], ["C", "Jam", 6, 9]]


def book_with(edit, rows=LIST):
    return xlsx({"Menu": rows}, lambda book: edit(book["Menu"]))


def hiding(*numbers):
    def edit(sheet):
        for number in numbers:
            sheet.row_dimensions[number].hidden = True

    return edit


def striking(*places):
    def edit(sheet):
        for place in places:
            sheet[place].font = STRUCK

    return edit


@pytest.mark.parametrize(
    ("value", "number_format", "price"),
    [
        (12.5, "$#,##0", "12.50"),
        (1299.99, "#,##0", "1299.99"),
        (12.55, "0.0", "12.55"),
        (0.4, "#", "0.40"),
        (1.299, "0.00", "1.299"),
        (100 / 3, "0", "33.33"),
        (100_000 / 0.7, "#,##0", "142857"),
        (12.5, '_($* #,##0_);_($* (#,##0);_($* "-"_);_(@_)', "12.50"),
        (12.5, "# ?/?", "12.50"),
        (12345, "0.0E+00", "12345"),
        (199_500, '#,##0,"k"', "199500"),
        (199_500, '#,##0,.0"k"', "199500"),
        (1_590_000, '0.0,,"tr"', "1590000"),
        (12.5, '0"k"', "12500"),
        (12.5, '0"000"', "12500"),
        (12.5, '0".000đ"', "12500"),
        (45_000, '#"."##0"đ"', "45000"),
        (1250, '0"."00', "12.50"),
        (500, '[>=1000]0"k";0', "500"),
        (12.5, '"Ask us"', None),
        (12.5, ";;;", None),
    ],
)
def test_a_format_never_changes_the_price(value, number_format, price):
    def formatted(sheet):
        sheet["B2"].number_format = number_format

    def write(sheet):
        sheet.write(1, 0, "Tea")
        sheet.write(1, 1, value, xlwt.easyxf(num_format_str=number_format))

    for book in (book_with(formatted, [MENU[0], ["Tea", value]]), xls(write)):
        assert prices_of(book) == {"Tea": price and Decimal(price)}


def test_a_formula_keeps_its_cents_and_loses_their_fractions():
    assert [format_number(value, "$0", calculated=True) for value in (12.5, 21.989)] == ["$12.50", "$21.99"]


def test_a_zero_that_the_format_leaves_blank_is_still_zero():
    assert format_number(0.0, "0;-0;;@") == "0"


@pytest.mark.parametrize(
    ("text", "shown"), [("$13", "$12.50"), ("12", "12.50"), ("12,5 €", "12.5 €"), ("0k", "12.5")]
)
def test_an_opendocument_price_is_not_rounded(text, shown):
    rows = row(cell("Name")) + row(cell(text, 'office:value-type="float" office:value="12.5"'))
    assert cells_of(ods(f"<table:table>{rows}</table:table>"))[1] == [shown]


def test_hidden_rows_are_left_out_and_reported():
    def write(sheet):
        for number, (name, price) in enumerate([("Tea", 4), ("Pie", 5), ("Jam", 6)], 1):
            sheet.write(number, 0, name)
            sheet.write(number, 1, price)
        sheet.row(2).hidden = True

    def libre(visibility):
        rows = row(cell("Name"), cell("Price")) + row(cell("Tea"), cell("4"))
        rows += row(cell("Pie"), cell("5"), attributes=f'table:visibility="{visibility}"')
        return ods(f"<table:table>{rows}{row(cell('Jam'), cell('6'))}</table:table>")

    for book in (book_with(hiding(3)), xls(write), libre("collapse"), libre("filter")):
        assert prices_of(book) == {"Tea": 4, "Jam": 6}
        assert reading_of(book).left_out == {LeftOut.UNPUBLISHED: 1}
        assert "filtered out or struck out: row 3." in table_of(book).warnings[0]


def test_a_hidden_header_still_names_the_columns():
    assert prices_of(book_with(hiding(1))) == {"Tea": 4, "Pie": 5, "Jam": 6}


def test_the_sizes_under_a_hidden_or_struck_name_never_join_the_product_above():
    rows = [["Name", "Size", "Price"], ["Tea", "S", 4], ["Pie", "S", 7], [None, "L", 9]]
    assert prices_of(book_with(hiding(3), rows)) == {"Tea S": 4, "Pie L": 9}
    assert prices_of(book_with(striking("A3"), rows)) == {"Tea S": 4}


def test_a_hidden_row_of_an_export_withdraws_only_its_variant():
    rows = [
        ["Handle", "Title", "Option1 Name", "Option1 Value", "Variant Price"],
        ["tee", "Tee", "Size", "S", 4],
        ["tee", None, None, "M", 5],
        ["mug", "Mug", "Title", "Default Title", 6],
    ]
    assert prices_of(book_with(hiding(2, 4), rows)) == {"Tee M": 5}
    assert reading_of(book_with(hiding(2, 4), rows)).left_out == {LeftOut.UNPUBLISHED: 2}


@pytest.mark.parametrize(
    ("places", "pie"),
    [(["A3", "B3", "C3", "D3"], {}), (["B3"], {}), (["C3"], {"Pie": None}), (["D3"], {"Pie": None})],
)
def test_a_row_with_a_struck_out_name_price_or_stock_is_not_sold(places, pie):
    book = book_with(striking(*places))
    assert prices_of(book) == {"Tea": 4, "Jam": 6} | pie
    assert "row 3" in table_of(book).warnings[0]


def test_struck_out_runs_and_invisible_text_are_left_out_of_excel_cells():
    def edit(sheet):
        sheet["B2"] = CellRichText(TextBlock(InlineFont(strike=True), "$50"), " $30")
        sheet["C2"].number_format = ";;;"
        sheet["D2"] = CellRichText("old ", TextBlock(InlineFont(b=True), "new"))
        sheet["D2"].font = STRUCK

    def write(sheet):
        sheet.write(1, 0, "Tea")
        sheet.write_rich_text(1, 1, [("$50", xlwt.easyfont("struck_out on")), (" $30", xlwt.Font())])
        sheet.write(1, 2, "secret", xlwt.easyxf(num_format_str=";;;"))
        sheet.write(1, 3, 7, xlwt.easyxf("font: struck_out on"))

    rows = [["Name", "Price", "Details", "Tags"], ["Tea", "", "secret", ""]]
    assert cells_of(book_with(edit, rows))[1] == ["Tea", "$30", "", "new"]
    assert cells_of(xls(write))[1] == ["Tea", "$30", "", ""]
    kept = b'<c r="B2" t="inlineStr"><is><r><rPr><strike val="0"/></rPr><t>4</t></r></is>'
    assert cells_of(edited(b'<c r="B2" t="n"><v>4</v>', kept))[1] == ["Tea", "4"]


def test_struck_out_and_invisible_text_is_left_out_of_opendocument_cells():
    styles = (
        '<style:style style:name="x"><style:text-properties style:text-line-through-style="solid"/>'
        '</style:style><style:style style:name="y" style:parent-style-name="x"/>'
    )
    columns = '<table:table-column table:number-columns-repeated="4"/>'
    columns += '<table:table-column table:default-cell-style-name="x"/>'
    rows = row(*map(cell, ["Name", "Price", "Details", "Tags"])) + row(
        cell("Tea"),
        cell('<text:span text:style-name="x">$50</text:span> $30'),
        cell("old", 'table:style-name="y"'),
        '<table:table-cell office:value-type="float" office:value="3"><text:p/></table:table-cell>',
        cell("older"),
    )
    assert cells_of(ods(f"<table:table>{columns}{rows}</table:table>", styles))[1] == [
        "Tea",
        "$30",
        "",
        "",
        "",
    ]


@pytest.mark.parametrize(
    "unseen",
    [
        "<del>$50</del>",
        "<S>$50</S>",
        "<strike><b>$50</b></strike>",
        '<span style="color:red; text-decoration: underline line-through">$50</span>',
        "<div style='DISPLAY : none'><div>cost</div> $50</div>",
        '<span style="visibility:hidden">$50<br></span>',
        '<span style="font-size:0px">$50</span>',
        "<p hidden>$50</p>",
        "<ul><li hidden>$50<li></ul>",
        '<span class="a screen-reader-text">$50</span>',
        '<style>p{margin:0} .old, #x {display:none}</style><i class="old">$50</i><i id="x">$60</i>',
        '<a hidden href="https://x.test/a">here</a>',
        "<!-- <b>$50</b> -->",
        '<img hidden src="a.png">',
        "$\u03365\u03360\u0336",
    ],
)
def test_struck_out_and_invisible_html_is_left_out_of_files_and_stores(unseen):
    quoted = f"{unseen} $30".replace('"', '""')
    assert entries_of(f'Name,Price\nTea,"{quoted}"')["Tea"].variants[0].price == 30
    assert Product.of(1, "Tea", f"{unseen} $30", []).entry.answer == "$30"


@pytest.mark.parametrize(
    "attributes",
    [
        'style="overflow:hidden; opacity:0.9; font-size:0.8em"',
        'title="hidden"',
        'class="hidden-xs" data-hidden',
    ],
)
def test_html_that_only_mentions_hiding_is_kept(attributes):
    assert clean(f"<p {attributes}>$30</p>") == "$30"


def test_a_name_struck_out_in_html_withdraws_its_row():
    assert prices_of("SKU,Name,Price\nA,<del>Tea</del>,4\nB,Pie,5") == {"Pie": 5}
