"""Each platform's export, and the contract that every layout keeps."""

import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.builder import build
from knowledge.layouts.entries import Entry, agent_view
from knowledge.layouts.findings import LeftOut
from knowledge.layouts.mapping import Column, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from tests.knowledge.spreadsheets import entries_of, reading_of, tables_of
from tests.paths import SHARED_DATA

CATALOGUES = SHARED_DATA / "catalogues"
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)

# In every sample 4242 is a price, 77 a stock count and 31337 a private figure.
SAMPLES = {
    "shopify": """\
Handle,Title,Body (HTML),Vendor,Published,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,\
Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Barcode,Image Src,Cost per item
tee,'90s Tee,<p>Soft</p>,Acme,true,Size,S,'007,shopify,77,deny,4242,'0123456789,https://x.test/1,31337
tee,,,,,,M,,shopify,-2,deny,21,,,31337
tee,,,,,,L,,shopify,0,continue,22,,,31337
tee,,,,,,,,,,,,,https://x.test/2,
cap,Cap,,Acme,true,Title,Default Title,,,0,deny,9,,,
old,Old,,Acme,false,Size,S,,,0,deny,9,,,
old,,,,,,M,,,0,deny,9,,,""",
    "woocommerce": """\
ID,Type,SKU,Name,Published,Visibility in catalog,Description,Date sale price starts,Date sale price ends,\
In stock?,Stock,Sale price,Regular price,Parent,Grouped products,Attribute 1 name,Attribute 1 value(s),\
Attribute 2 name,Attribute 2 value(s),Meta: _cost
1,variable,tee,Tee,1,visible,Soft\\nWarm,,,1,77,,,,,Color,"Red, Blue",Size,"S, M",
2,variation,,Tee - Red,1,visible,,,,1,parent,,4242,tee,,Color,Red,Size,,31337
3,variation,,Tee - Red M,1,visible,,,,0,,,25,id:1,,Color,Red,Size,M,
4,variation,,Tee - Blue,0,visible,,,,1,,,20,id:1,,Color,Blue,Size,,
5,simple,cap,Cap,1,visible,,2026-03-01 0:00:00,2026-03-31 23:59:59,1,,8,10,,,Color,Grey,,,
6,variable,old,Old,'-1,visible,,,,1,,,,,,Color,Red,,,
7,variation,,Old - Red,1,visible,,,,1,,,5,old,,Color,Red,,,
8,simple,,Secret,1,hidden,,,,1,,,5,,,,,,,
9,grouped,,Set,1,visible,,,,1,,,,,"cap, id:8",,,,,
10,external,,Book,1,visible,,,,1,,,30,,,,,,,
11,variation,,Lost,1,visible,,,,1,,,5,id:99,,Color,Red,,,""",
    "haravan": """\
Url,Tên,Mô tả,Hãng,Hiển thị,Thuộc tính 1,Giá trị thuộc tính 1,Mã phiên bản sản phẩm,\
Số lượng tồn kho,Giá,Giá vốn
ao,Áo thun,<p>Mát</p>,Việt,Yes,Màu,Đen,A1,77,4242,31337
ao,,,,,,Trắng,A2,0,5000,31337
mu,Mũ,,,No,,,M1,1,900,""",
    "shopee": """\
et_title_product_id,et_title_product_name,et_title_variation_id,et_title_variation_name,\
et_title_variation_sku,et_title_variation_price,et_title_variation_stock
sales_info,220408,,,,,
Mã Sản phẩm,Tên Sản phẩm,Mã Phân loại,Tên phân loại,SKU,Giá,Số lượng
,,,,,Bắt buộc,Bắt buộc
901,Áo thun,31337,Đen,A1,4242,77
901,Áo thun,31338,Trắng,A2,5000,0
902,Mũ,0,,M1,900,1""",
    "faq": "Topic,Question,Answer,Internal note\n"
    "Hours,Open?,Daily,31337\nHours,Open?,Not Sundays,\n,Park?,Yes,",
    "plain": """\
SKU,Name,Colour,Price,Stock,Brand,Cost
A1,Tee,Red,4242,77,Acme,31337
A2,Tee,Blue,20,1,Acme,31337
A2,Cap,,4242,77,,
A2,Hat,,5,,,""",
}
PREAMBLE = {"shopee": 4}


def offers(entry):
    return [(variant.label, variant.price, variant.stock) for variant in entry.variants]


@pytest.mark.parametrize("name", LAYOUTS)
class TestEveryLayout:
    def test_it_is_chosen_for_its_own_sample(self, name):
        mapping = guess(tables_of(SAMPLES[name]))
        assert mapping.tabs[0].layout == name
        assert Mapping.model_validate_json(mapping.model_dump_json()) == mapping

    def test_its_entries_can_be_stored_and_keep_private_columns_out(self, name):
        entries = reading_of(SAMPLES[name]).entries
        assert len({entry.key for entry in entries}) == len(entries) > 0
        for entry in entries:
            assert Entry.model_validate_json(entry.model_dump_json()) == entry
            assert "31337" not in entry.model_dump_json() + json.dumps(agent_view(entry))
            assert entry.title not in entry.body.splitlines()

    def test_new_prices_and_stock_change_no_key_and_no_searched_text(self, name):
        def searched(text):
            return {
                key: (e.title, e.body, [v.key for v in e.variants]) for key, e in entries_of(text).items()
            }

        assert searched(SAMPLES[name].replace("4242", "Liên hệ").replace("77", "0")) == searched(
            SAMPLES[name]
        )

    @seeded
    @given(random=st.randoms(use_true_random=False))
    def test_sorting_the_rows_changes_nothing(self, name, random):
        lines, top = SAMPLES[name].splitlines(), PREAMBLE.get(name, 1)
        shuffled = lines[:top] + random.sample(lines[top:], len(lines) - top)
        assert entries_of("\n".join(shuffled)) == entries_of(SAMPLES[name])

    @seeded
    @given(sample=st.sampled_from(sorted(SAMPLES)), data=st.data())
    def test_any_choice_of_roles_on_any_table_gives_sound_entries(self, name, sample, data):
        tables = tables_of(SAMPLES[sample])
        columns = [Column(name=header, role=data.draw(st.sampled_from(Role))) for header in tables[0].headers]
        entries = build(tables, Mapping(tabs=[TabMapping(name="", layout=name, columns=columns)])).entries
        hidden = {column.name for column in columns if column.role is Role.HIDDEN}
        assert len({entry.key for entry in entries}) == len(entries)
        for entry in entries:
            assert entry.key
            assert entry.title
            assert not hidden & entry.fields.keys()
            assert len({variant.key for variant in entry.variants}) == len(entry.variants)


def test_shopify_counts_stock_only_where_it_limits_sales():
    entries = entries_of(SAMPLES["shopify"])
    assert offers(entries["tee"]) == [("S", 4242, 77), ("M", 21, 0), ("L", 22, None)]
    assert offers(entries["cap"]) == [("", 9, None)]
    assert reading_of(SAMPLES["shopify"]).left_out == {LeftOut.UNPUBLISHED: 2}


def test_shopify_apostrophes_leave_codes_but_not_names():
    tee = entries_of(SAMPLES["shopify"])["tee"]
    assert (tee.title, tee.variants[0].sku) == ("'90s Tee", "007")
    assert [variant.details.get("Variant Barcode") for variant in tee.variants] == ["0123456789", None, None]


def test_shopifys_newer_column_names_are_read():
    entries = entries_of(
        "Title,URL handle,Description,Published on online store,Status,SKU,Option1 name,Option1 value,Price,"
        "Cost per item,Inventory tracker,Inventory quantity,Continue selling when out of stock\n"
        "Tee,tee,Soft,TRUE,active,T1,Size,S,20,3,shopify,4,FALSE\n,tee,,,,T2,,M,21,3,shopify,0,TRUE\n"
        "Cap,cap,,TRUE,draft,,,,9,,,,\nHat,hat,,TRUE,archived,,,,9,,,,\nBag,bag,,FALSE,active,,,,9,,,,"
    )
    assert {key: offers(entry) for key, entry in entries.items()} == {"tee": [("S", 20, 4), ("M", 21, None)]}


def test_woocommerce_variations_join_their_parent_and_any_means_each_value():
    tee = entries_of(SAMPLES["woocommerce"])["1"]
    assert offers(tee) == [("Red / S", 4242, 77), ("Red / M", 25, 0)]
    assert tee.answer == "Soft\nWarm"


def test_woocommerce_leaves_out_what_the_shop_does_not_show():
    reading = reading_of(SAMPLES["woocommerce"])
    assert [entry.title for entry in reading.entries] == ["Tee", "Cap", "Set", "Book"]
    assert reading.left_out == {LeftOut.UNPUBLISHED: 4, LeftOut.INCOMPLETE: 1}
    assert [problem.cell for problem in reading.problems] == ["N12"]


def test_woocommerce_groups_and_external_products_are_described_but_not_sold():
    entries = entries_of(SAMPLES["woocommerce"])
    assert entries["9"].fields["Grouped products"] == "Cap"
    assert agent_view(entries["10"])["variants"] == [{"price": "30", "orderable": False}]


@pytest.mark.parametrize(("day", "price"), [((2, 28), 10), ((3, 1), 8), ((3, 31), 8), ((4, 1), 10)])
def test_a_sale_holds_between_its_dates_whenever_the_file_was_read(day, price):
    today = date(2026, *day)
    assert entries_of(SAMPLES["woocommerce"], today=today)["5"].variants[0].price == price
    assert (
        entries_of(SAMPLES["woocommerce"], today=date(2026, 3, 15))["5"].variants[0].on(today).price == price
    )


def test_woocommerce_in_vietnamese_is_read():
    entries = entries_of(
        "ID,Loại,Mã sản phẩm,Tên,Đã đăng,Hiển thị trong danh mục,Còn hàng?,Kho,Giá khuyến mãi,Giá bán thường,"
        "Gốc,Tên thuộc tính 1,Giá trị thuộc tính 1\n1,variable,ao,Áo,1,visible,1,,,,,Màu,Đen\n"
        "2,variation,,Áo - Đen,1,visible,1,3,90000,120000,ao,Màu,Đen\n3,simple,,Mũ,0,visible,1,,,5,,,"
    )
    assert {key: offers(entry) for key, entry in entries.items()} == {"1": [("Đen", 90000, 3)]}


@pytest.mark.parametrize(("name", "key"), [("haravan", "ao"), ("shopee", "901")])
def test_vietnamese_platforms_give_products_with_their_variants(name, key):
    entry = entries_of(SAMPLES[name])[key]
    assert (entry.title, sorted(offers(entry))) == ("Áo thun", [("Trắng", 5000, 0), ("Đen", 4242, 77)])


@pytest.mark.skipif(not CATALOGUES.exists(), reason="the sample catalogues are not beside the checkout")
@pytest.mark.parametrize(
    ("file", "count", "key", "label", "price"),
    [
        ("shopify-apparel.csv", 25, "ayers-chambray", "XL", 102),
        ("shopify-bicycles.csv", 226, "4mm-5mm-6mm-y-wrench", "", 3),
        ("woocommerce-sample-products.csv", 14, "742", "Red / No", 42),
    ],
)
def test_real_exports_give_each_published_product(file, count, key, label, price):
    entries = entries_of((CATALOGUES / file).read_bytes())
    assert len(entries) == count
    assert {variant.label: variant.price for variant in entries[key].variants}[label] == price
