"""Price lists as small shops type them, and as their tills export them."""

import pytest

from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.findings import LeftOut
from tests.knowledge.spreadsheets import cells_of, entries_of, reading_of, tables_of, xlsx


def prices(content):
    return {
        entry.title: [variant.price for variant in entry.variants] for entry in reading_of(content).entries
    }


def everything(content):
    return "".join(entry.model_dump_json() for entry in reading_of(content).entries)


@pytest.mark.parametrize(
    "text",
    [
        "Name,Price\nDRINKS,\nTea,3\nFOOD,\nPie,4",
        "Name,Price\nDrinks:,\nTea,3\nFood:,\nPie,4",
        "Name,Unit,Price\nDrinks,,\nTea,cup,3\nFood,,\nPie,slice,4",
        "No,Name,Price\nI,Drinks,\n1,Tea,3\nII,Food,\n1,Pie,4",
        "No,Name,Price\nDrinks,,\n1,Tea,3\nFood,,\n2,Pie,4",
        "SKU,Name,Price\nDrinks,,\nA1,Tea,3\nFood,,\nA2,Pie,4",
    ],
)
def test_a_heading_is_the_section_of_the_products_under_it(text):
    reading = reading_of(text)
    sections = {entry.title: entry.fields["Section"].lower().strip(":") for entry in reading.entries}
    assert sections == {"Tea": "drinks", "Pie": "food"}
    assert "food" in reading.entries[1].body.lower()
    assert reading.left_out == {LeftOut.HEADING: 2}


@pytest.mark.parametrize(
    "rows", ["Tea,\nPie,4\nJam,\nBun,2", "TEA,1\nPIE,\nJAM,2\nBUN,3", "Tea,1\nXM5,\nJam,2\nBun,"]
)
def test_a_product_without_a_price_is_no_heading(rows):
    assert len(prices(f"Name,Price\n{rows}")) == 4


@pytest.mark.parametrize("foot", ["* Tax included,,", "We deliver on Mondays.,,", ",Người lập,Giám đốc"])
def test_footnotes_and_signatures_are_no_products(foot):
    assert prices(f"Code,Name,Price\nA,Tea,3\nB,Pie,4\n{foot}") == {"Tea": [3], "Pie": [4]}


@pytest.mark.parametrize("header", ["Small,Large", "12oz,16oz", "Size M,Size L", "Hot,Iced"])
def test_columns_named_only_by_size_hold_prices(header):
    found = prices(f"Drink,{header}\nTea,3.00,4.00\nMocha,-,5.00")
    assert (sorted(found["Tea"]), found["Mocha"]) == ([3, 4], [5])


def test_counts_by_size_and_delivery_fees_are_not_for_sale_but_a_service_is():
    assert prices("Name,S,M\nTee,3,4") == {"Tee": []}
    assert prices("Zone,Fee\nNorth,$5") == {"North": []}
    assert prices("Service,Rate\nCut,$5") == {"Cut": [5]}


def test_round_prices_in_a_vietnamese_sheet_are_thousands():
    assert prices("Tên,Giá\nPhở,45.000\nBún,42.500") == {"Phở": [45000], "Bún": [42500]}
    assert prices("Name,Price\nPho,45.000") == {"Pho": [None]}


def test_zeros_that_a_number_format_adds_are_thousands():
    def in_thousands(book):
        book["Menu"]["B2"].number_format = '0".000đ"'

    assert prices(xlsx({"Menu": [["Tên", "Giá"], ["Chè", 20]]}, in_thousands)) == {"Chè": [20000]}


def test_tables_side_by_side_are_both_read_and_keep_their_cell_names():
    text = "Name,Price,,Name,Price\nTea,3,,Pie,4\nJam,5,,Bun,ask"
    assert prices(text) == {"Tea": [3], "Jam": [5], "Pie": [4], "Bun": [None]}
    assert [problem.cell for problem in reading_of(text).problems] == ["E3"]


def test_a_table_under_another_has_its_own_columns():
    text = "Name,Price,Stock\nPen,2,3\n\nService,Cost price,Price\nEngraving,31337,10"
    assert prices(text) == {"Pen": [2], "Engraving": [10]}
    assert "31337" not in everything(text)


def test_a_product_named_like_a_column_starts_no_table():
    assert len(tables_of("Name,Category,Price\nTea,Drink,3\n\nProduct,Service,Call\nPie,Food,4")) == 1


def test_a_menu_may_name_each_section_in_a_header_of_its_own():
    text = "CÀ PHÊ,Size M,Size L\nSữa,25.000,30.000\nTRÀ,Size M,Size L\nVải,35.000,40.000"
    assert prices(text) == {"Sữa": [25000, 30000], "Vải": [35000, 40000]}


def test_a_new_table_on_a_tab_that_is_left_out_is_left_out_too():
    rows = [["Name", "Price"], ["Pen", 2]]
    mapping = guess(tables_of(xlsx({"Old": rows})))
    mapping = mapping.model_copy(update={"tabs": (mapping.tabs[0].model_copy(update={"included": False}),)})
    tables = tables_of(xlsx({"Old": [*rows, [], ["Service", "Price"], ["Gift wrap", 1]]}))
    assert len(tables) == 2
    assert not build(tables, mapping).entries


def test_a_header_of_two_rows_survives_saving_as_csv():
    text = "Tên,Giá,,Nhà cung cấp,\n,Nhập,Bán,Tên,Zalo\nBút,31337,15000,An,31337"
    assert prices(text) == {"Bút": [15000]}
    assert "31337" not in everything(text)


def test_column_numbers_are_no_part_of_their_names():
    assert cells_of("Name,Price\n(1),(2)\nTea,3") == [["Name", "Price"], ["Tea", "3"]]


@pytest.mark.parametrize(
    "header", ["Purchased from", "Wholesaler", "We pay", "GP%", "Stock value", "Tiền lời"]
)
def test_other_words_for_costs_and_suppliers_are_hidden(header):
    assert "31337" not in everything(f"Name,Price,{header}\nTea,3,31337")


def test_an_unquoted_comma_does_not_push_a_cost_into_view():
    text = "Name,Note,Cost,Price\nTV,big, bright,31337,50000\nPen,blue,1,2"
    assert prices(text) == {"TV": [None], "Pen": [2]}
    assert "31337" not in everything(text)


def test_bookkeeping_tabs_start_left_out_unless_they_answer_questions():
    tabs = {
        "Menu": [["Name", "Price"], ["Tea", 3]],
        "Nhập hàng": [["Tên", "Đơn giá"], ["Lá trà", 1]],
        "Customers": [["Name", "Phone"], ["Lan", "0900"]],
        "Orders": [["Question", "Answer"], ["Can I cancel?", "Yes"]],
    }
    assert list(entries_of(xlsx(tabs))) == ["Tea", "Can I cancel?"]


@pytest.mark.parametrize(("header", "live", "gone"), [("Đang kinh doanh", 1, 0), ("Archived", "N", "Y")])
def test_a_till_export_leaves_out_what_is_no_longer_sold(header, live, gone):
    assert prices(f"Name,Price,{header}\nTea,3,{live}\nPie,4,{gone}") == {"Tea": [3]}


@pytest.mark.parametrize(
    "text",
    [
        "Tên sản phẩm*,Thuộc tính 1,Giá trị thuộc tính 1,PL_Giá bán buôn,PL_Giá bán lẻ\n"
        "Váy,Size,M,31337,300000\n,,L,31337,320000",
        "Đường dẫn/Alias,Tên sản phẩm*,Thuộc tính 1,Giá trị thuộc tính 1,Giá vốn,Giá\n"
        "vay,Váy,Size,M,31337,300000\nvay,,,L,31337,320000",
    ],
)
def test_sapo_exports_give_one_product_at_its_retail_prices(text):
    (entry,) = reading_of(text).entries
    assert [(each.options, each.price) for each in entry.variants] == [
        ({"Size": "M"}, 300000),
        ({"Size": "L"}, 320000),
    ]
    assert "31337" not in everything(text)


@pytest.mark.parametrize(
    "text",
    [
        "Do you ship abroad?,Yes.\nCan I pay cash?,No.\nOpening hours,9 to 5",
        "FAQ\nQ: Do you ship abroad?\nA: Yes.\n\nQ: Can I pay cash?\nA: No.\nQ: Opening hours\nA: 9 to 5",
    ],
)
def test_questions_without_column_names_are_all_kept(text):
    answers = {entry.title: entry.answer for entry in reading_of(text).entries}
    assert answers == {"Do you ship abroad?": "Yes.", "Can I pay cash?": "No.", "Opening hours": "9 to 5"}
