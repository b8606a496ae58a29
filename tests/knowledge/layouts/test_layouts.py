import pytest

from console.errors import Refusal
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.entries import Kind, agent_view
from knowledge.layouts.findings import LeftOut
from knowledge.layouts.mapping import Mapping, Role
from tests.knowledge.spreadsheets import entries_of, reading_of, roles_of, tables_of, xlsx


def corrected(mapping, **roles):
    stored = mapping.model_dump(mode="json")
    for column in stored["tabs"][0]["columns"]:
        if column["name"] in roles:
            column.update(role=roles[column["name"]], basis="chosen")
    return Mapping.model_validate(stored)


def offers(entry):
    return [(variant.label, variant.price, variant.stock) for variant in entry.variants]


@pytest.mark.parametrize(
    "header",
    [
        "STT,Mã SP,Tên sản phẩm,Giá bán (VNĐ),Tồn kho,Mô tả",
        "stt,ma_hang,TEN HANG,don gia,SL,mo ta",
        "#,sku,productName,Unit price,Qty,Description",
    ],
)
def test_columns_are_recognised_in_either_language(header):
    roles = list(roles_of(f"{header}\n1,A1,Loa,5,2,Hay").values())
    assert roles == [Role.HIDDEN, Role.SKU, Role.TITLE, Role.PRICE, Role.STOCK, Role.DESCRIPTION]


@pytest.mark.parametrize(
    "header",
    [
        *("Cost", "unit_cost", "Cost price", "Supplier SKU", "Margin %", "Internal notes", "Wholesale price"),
        *("Giá vốn", "gia nhap", "GIÁ GỐC", "Nhà cung cấp", "NCC", "Lợi nhuận", "Ghi chú nội bộ", "Lãi"),
    ],
)
def test_a_private_column_appears_nowhere(header):
    (entry,) = reading_of(f"Name,{header},Price\nTea,31337,50000").entries
    assert "31337" not in entry.model_dump_json()
    assert entry.variants[0].price == 50000


def test_cost_is_the_price_only_in_a_plain_price_list_and_the_merchant_is_told():
    services = reading_of("Service,Cost\nRepair,40")
    stocktake = reading_of("Name,Cost,Supplier\nTea,3,Acme")
    assert services.entries[0].variants[0].price == 40
    assert stocktake.entries[0].fields == {"Name": "Tea"}
    assert "hide it" in services.problems[0].message
    assert "Which column do customers pay?" in stocktake.column_questions[0].message


def test_a_shipping_cost_is_shown_and_found_but_not_sold():
    entry = entries_of("Zone,Shipping cost\nHanoi,30k")["Hanoi"]
    assert (entry.kind, entry.fields["Shipping cost"], entry.body) == (Kind.ROW, "30k", "Shipping cost")


@pytest.mark.parametrize("header", ["question", "Nội dung", "whatever"])
def test_an_id_is_the_key_and_a_lone_text_appears_once(header):
    entries = entries_of(f'id,{header}\n007,"Why, oh why?"\n008,"Why, oh why?"')
    assert [(e.key, e.title, e.body) for e in entries.values()] == [
        (k, "Why, oh why?", "") for k in ("007", "008")
    ]


def test_the_body_names_a_column_only_where_its_value_needs_it():
    text = "SKU,Name,Brand,Warranty,Waterproof,Image,Description,Price\n"
    text += "A1,Loa,Sony,12 months,Yes,https://x.test/a.png,Loud https://x.test/b,5"
    assert entries_of(text)["A1"].body == "Loud\nSony\nWarranty: 12 months\nWaterproof: Yes\nA1"


@pytest.mark.parametrize("name", ["Tee", ""])
def test_rows_of_one_name_are_its_variants(name):
    text = f"Name,Size,Price,Stock,Description\nTee,L,12,0,Soft\n{name},S,10,3,\nCap,,5,,"
    entries = entries_of(text)
    assert offers(entries["Tee"]) == [("S", 10, 3), ("L", 12, 0)]
    assert (entries["Tee"].answer, offers(entries["Cap"])) == ("Soft", [("", 5, None)])
    assert [variant["orderable"] for variant in agent_view(entries["Tee"])["variants"]] == [True, False]


def test_a_weight_is_a_choice_only_where_it_varies():
    assert roles_of("Name,Weight,Price\nRice,1kg,2\nRice,5kg,9")["Weight"] is Role.OPTION
    assert roles_of("Name,Weight,Price\nRice,1kg,2\nOats,5kg,9")["Weight"] is Role.DETAIL


def test_a_price_for_each_size_gives_a_variant_for_each():
    entry = entries_of("Tên món,Giá size M,Giá size L\nTrà sữa,30k,38k")["Trà sữa"]
    assert sorted(offers(entry)) == [("size L", 38000, None), ("size M", 30000, None)]


def test_a_unit_stated_above_the_table_applies_to_its_prices():
    variant = entries_of("Đơn vị tính: 1.000 đồng\nTên,Giá\nLoa,450")["Loa"].variants[0]
    assert (variant.price, variant.currency) == (450000, "VND")


def test_a_sale_price_counts_only_where_it_is_lower():
    entries = entries_of("Name,Price,Sale price,Currency\na,10,8,EUR\nb,10,0,EUR\nc,10,12,EUR\nd,10,,EUR")
    assert [entry.variants[0].price for entry in entries.values()] == [8, 10, 10, 10]
    assert {entry.variants[0].currency for entry in entries.values()} == {"EUR"}


def test_a_status_column_withdraws_rows_or_empties_their_stock():
    assert list(entries_of("Name,Price,Status\na,1,active\nb,1,draft")) == ["a"]
    entries = entries_of("Tên,Giá,Tình trạng\na,1,Còn hàng\nb,1,Hết hàng")
    assert [entry.variants[0].stock for entry in entries.values()] == [None, 0]


def test_an_ambiguous_column_is_one_question_that_the_cap_cannot_hide():
    text = "Name,Price\n" + "".join(f"n{n},Liên hệ\n" for n in range(150)) + "a,1.299\nb,2.499"
    reading = reading_of(text)
    assert (len(reading.problems), reading.problem_count) == (100, 151)
    assert [(p.cell, p.question) for p in reading.problems[:2]] == [("B152", True), ("B2", False)]
    assert not any(entry.variants[0].price for entry in reading.entries)
    assert entries_of(text, decimal_mark=",")["a"].variants[0].price == 1299


def test_a_price_cut_by_an_unquoted_comma_cannot_be_ordered():
    reading = reading_of("Name,Price\nAmp,1,299.00\nTea,5")
    assert [entry.variants[0].price for entry in reading.entries] == [None, 5]
    assert "cut in two" in reading.problems[0].message


def test_a_mostly_blank_price_column_still_makes_products():
    reading = reading_of("Name,Price\na,\nb,\nc,\nd,$5")
    assert {entry.kind for entry in reading.entries} == {Kind.PRODUCT}
    assert [problem.cell for problem in reading.problems] == ["B2"]


def test_repeated_codes_get_keys_that_survive_sorting_and_new_prices():
    rows = ["A,Tea,1", "A,Pie,2", "B,Jam,3", "B,Jam,4", "C,Ham,5", "C,Ham,5"]
    reading = reading_of("\n".join(["SKU,Name,Price", *rows]))
    entries = {entry.key: entry for entry in reading.entries}
    assert (len(entries), reading.left_out) == (5, {LeftOut.REPEATED: 1})
    assert "C" in entries
    assert entries_of("\n".join(["SKU,Name,Price", *reversed(rows)])) == entries
    assert entries_of("\n".join(["SKU,Name,Price", *(f"{row}9" for row in rows)])).keys() == entries.keys()


def test_only_keys_that_tabs_share_take_the_tabs_name():
    header = ["id", "Name"]
    book = xlsx({"A": [header, [1, "Tea"], [2, "Pie"]], "B": [header, [1, "Jam"]]})
    assert list(entries_of(book)) == ["A!1", "2", "B!1"]


@pytest.mark.parametrize("header", ["Question,Answer\n", "Câu hỏi,Trả lời\n", "Q,A\n", "Frage,Antwort\n", ""])
def test_questions_and_answers_are_recognised_by_name_or_by_shape(header):
    entry = entries_of(f"{header}Open late?,Until nine every day.\nParking?,Behind the shop.")["Open late?"]
    assert (entry.kind, entry.answer, entry.body) == (Kind.FAQ, *["Until nine every day."] * 2)


def test_a_question_without_an_answer_is_left_out_and_named():
    reading = reading_of("Question,Answer\nOpen?,Yes\nParking?,")
    assert (len(reading.entries), reading.problems[0].cell) == (1, "B3")


def test_corrections_are_remembered_and_new_columns_guessed():
    first = corrected(guess(tables_of("Name,Price,Web,Origin\nTea,5,6,Laos")), Price="hidden", Web="price")
    later = xlsx(
        {"Renamed": [["origin", "NAME", "Web", "Price", "Retail price", "Supplier"], list("ab1234")]}
    )
    roles = [column.role for column in guess(tables_of(later), first).tabs[0].columns]
    assert roles == [Role.DETAIL, Role.TITLE, Role.PRICE, Role.HIDDEN, Role.HIDDEN, Role.HIDDEN]


def test_a_chosen_key_column_keeps_its_other_meaning():
    tables = tables_of("id,SKU,Name,Price\n77,A1,Tea,5")
    (entry,) = build(tables, guess(tables, key_column="sku")).entries
    assert (entry.key, entry.variants[0].sku, entry.body) == ("A1", "A1", "A1")
    with pytest.raises(Refusal, match="Choose the key from: id, SKU"):
        guess(tables, key_column="Code")


def test_every_role_has_its_own_label():
    assert len({role.label for role in Role}) == len(Role)


def test_a_price_lists_titles_headings_and_totals_are_not_products():
    text = "BẢNG GIÁ\nSTT,Tên hàng,ĐVT,Đơn giá\n,ĐỒ UỐNG,,\n1,Trà,ly,25k\n,Tổng cộng,,25k\nĐã gồm VAT,,,"
    assert list(entries_of(text)) == ["Trà"]
    assert list(entries_of("id,text\n1,Sum\n2,Total")) == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Brand,Model,Price\nSony,XM5,5", "XM5"),
        ("Size,Chest\nS,90", "S"),
        ("Category,Thing\nTea,Oolong", "Oolong"),
    ],
)
def test_without_a_name_column_the_title_is_what_tells_rows_apart(text, title):
    assert list(entries_of(text)) == [title]


def test_a_code_names_a_product_better_than_a_date_does():
    assert entries_of("SKU,Added,Price\nA1,2026-01-22,5")["A1"].title == "A1"
