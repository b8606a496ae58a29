import csv
import io
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.errors import Refusal
from knowledge.tables import MAX_BYTES, MAX_ROWS, read_tables
from knowledge.tables.cells import clean
from tests.knowledge.spreadsheets import cells_of, table_of, xlsx, zipped
from tests.paths import SHARED_DATA

SPECTRUM = SHARED_DATA / "catalogues/csv-spectrum"
ROWS = [["SKU", "Name", "Price"], ["007", "Café, large", "1,5"], ["A2", 'Pipe 12"', "20"]]
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def written(rows=ROWS, **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def windows_1258(text):
    """As Windows saves it: a letter that the code page lacks becomes a base letter and a tone mark."""

    def encoded(letter):
        try:
            return letter.encode("cp1258")
        except UnicodeEncodeError:
            parts = unicodedata.normalize("NFD", letter)
            tone = next(part for part in parts if part in "\u0300\u0301\u0303\u0309\u0323")
            return (unicodedata.normalize("NFC", parts.replace(tone, "")) + tone).encode("cp1258")

    return b"".join(map(encoded, text))


SAVED = {
    **{f"separator {mark!r}": written(delimiter=mark) for mark in ",;\t|"},
    **{f"line end {end!r}": written(lineterminator=end) for end in ("\r", "\r\n")},
    **{name: written().encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    "windows-1252": written().encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", written()),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "declared separator": "sep=^\n" + written(delimiter="^"),
    "title with a comma": "Price list, May\n\n" + written(delimiter=";"),
    "export details": "Exported:,2026-01-02\nShop:,Mine\n\n" + written(),
    "blank rows": "\n" + written().replace("\n", "\n,,\n  \n"),
    "empty columns": written([["", *row, ""] for row in ROWS]),
    "totals": written([*ROWS, ["Total", "", "21.5"]]),
    "two exports joined": written([*ROWS[:2], ROWS[0], ROWS[2]]),
    "code fence": f"```csv\n{written()}```\n",
    "spaces after commas": 'SKU, Name, Price\n007, "Café, large", "1,5"\nA2, Pipe 12", 20',
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(way):
    assert cells_of(SAVED[way]) == ROWS


@pytest.mark.parametrize(
    "word", ["Tên sản phẩm", "Giá bán 5đ", "Đen", "Cơm", "Bàn ăn", "199.000 ₫", "Mũ", "ĐIỆN THOẠI", "Nước"]
)
def test_vietnamese_saved_as_windows_1258_is_read(word):
    assert cells_of(windows_1258(f"Name,Price\n{word},5"))[1][0] == word


@pytest.mark.parametrize("word", ["Crème brûlée £5 “new”", "Größe", "Jalapeño™ – 5 €", "Açaí"])
def test_english_saved_as_windows_1252_is_read(word):
    assert cells_of(f"Name,Price\n{word},5".encode("cp1252"))[1][0] == word


@pytest.mark.parametrize("word", ["€12", "Acme® Widget™", "½ × 30", "★★★★★"])
def test_utf8_that_is_rich_in_symbols_is_not_taken_for_another_encoding(word):
    table = table_of(f"Name,Price\nNotebook,{word}\n")
    assert (table.rows[0].cells[1], table.warnings) == (word, ())


@pytest.mark.parametrize(
    "line",
    ["São Paulo,5".encode("cp1252"), "Наушники,5".encode("cp1251"), "Trà,5\n".encode() + b"Caf\xe9,6"],
    ids=["Portuguese", "Russian", "two encodings"],
)
def test_a_file_that_is_not_utf8_comes_with_a_warning(line):
    assert "not UTF-8" in table_of(b"Name,Price\n" + line).warnings[0]


@pytest.mark.parametrize("title", ["# Menu", "“Menu”", "£ prices"])
def test_a_windows_file_may_start_with_a_symbol(title):
    assert table_of(f"{title}\nName,Price\nCafé,5".encode("cp1252")).captions == (title,)


def test_a_file_of_too_many_html_tags_is_refused(monkeypatch):
    monkeypatch.setattr("knowledge.tables.limits.MAX_HTML_TAGS", 3)
    with pytest.raises(Refusal, match="3 HTML tags"):
        table_of("Name\n<p>Tea</p>\n<p>Pie</p>")


def test_letters_lost_when_saving_are_pointed_out():
    assert "question marks" in table_of("Tên s?n ph?m,Giá\nN?i com,5").warnings[0]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("<p>One</p><ul><li>a&amp;b</li><li>c</li></ul>", "One\na&b\nc"),
        ("Hi<script>if (a<b) x()</script><style>p{}</style> <b>you</b>", "Hi you"),
        ('<p title="a>b">Text</p><!-- note -->', "Text"),
        ('See <a href="https://x.test/a">here</a>', "See here (https://x.test/a)"),
        ("<p>under <5kg</p>", "under <5kg"),
        ("a\0b\x1b[31m\u200b\u202e", "ab"),
        ("a\xa0b\r\nc", "a b\nc"),
        ('="007"', "007"),
        *((text, text) for text in ("a < b > c", "<5kg", "a <b and c> d", "size <S>", "AT&T ?a=1&copy=2")),
        *((text, text) for text in ("00123", "1E5", "12345678901234567890", "39 ㎡", "👨\u200d🎨", "=1+1")),
    ],
)
def test_cells_become_readable_and_otherwise_stay_as_typed(typed, kept):
    assert clean(typed) == kept


def test_a_cell_is_named_by_its_place_in_the_sheet():
    table = table_of(
        xlsx({"Prices": [["Menu"], [], ["", "Name", "Price"], ["", "Tea"], [], ["", "Pie", "4"]]})
    )
    assert table.cell(table.rows[1], 1) == "Prices!C6"
    assert table.rows[0].cells == ("Tea", "")
    assert (len(table.rows), table.rows_skipped) == (2, 1)


def test_repeated_and_missing_names_lose_no_cell():
    table = table_of("Name,name,,Price\na,b,c,1,extra\n")
    assert table.headers == ("Name", "name (2)", "Column C", "Price", "Column E")
    assert table.rows[0].cells == ("a", "b", "c", "1", "extra")
    assert any("Row 2 has more cells" in warning for warning in table.warnings)


def test_a_file_without_column_names_keeps_its_first_row():
    assert cells_of("Tea,4\nPie,5\n") == [["Column A", "Column B"], ["Tea", "4"], ["Pie", "5"]]


def test_a_header_of_two_rows_is_read_as_one():
    assert cells_of("Tên,Giá,\n,Bán,Vốn\nLoa,5,3\n")[0] == ["Tên", "Giá Bán", "Giá Vốn"]
    assert cells_of("Name,Price\n,(USD)\nTea,5\n")[0] == ["Name", "Price (USD)"]


def test_one_column_of_sentences_is_not_split_at_its_commas():
    assert cells_of("Question\nHi, is it open?\nOk, when?")[1:] == [["Hi, is it open?"], ["Ok, when?"]]


def test_quotes_typed_by_hand_stay():
    assert cells_of('Name,Price\n"Max" speaker,"1,5"\nb,2')[1:] == [['"Max" speaker', "1,5"], ["b", "2"]]


UNREADABLE = {
    "is empty": b" \n,,\n",
    "no rows": b"Name,Price\n",
    "PDF": b"%PDF-1.7\n",
    "image": b"\x89PNG\r\n\x1a\n\0\0",
    "web page": b"\n<!DOCTYPE html><html>Sign in, please",
    "JSON": b'[{"name": "Tea"}]',
    "not text": bytes(range(128)) * 9,
    "Word": zipped({"word/document.xml": "<a/>"}),
    "damaged": b"PK\x03\x04 cut short",
    "cut short": "Name,Price\nTea,5".encode("utf-16")[:-1],
    "no byte order mark": "Name,Price\nTea,5".encode("utf-16-le"),
    "cannot identify.*CSV UTF-8": "名前,価格\nお茶、大,5\n".encode("shift_jis"),
    "Line 2 opens a quotation mark": b'Name,Price\n"Tea,5\nPie,6\n',
    "500 columns": b"a," * 501,
    "Cell B2": b"Name,Text\na," + b"x" * 100_001,
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_file_is_refused_with_its_cause(cause):
    with pytest.raises(Refusal, match=cause):
        read_tables(UNREADABLE[cause], "list.csv")


def test_the_limits_on_size_and_rows_are_exact():
    with pytest.raises(Refusal, match="50 MB"):
        read_tables(bytes(MAX_BYTES + 1), "big.csv")
    assert len(table_of(b"Name\n" + b"a\n" * MAX_ROWS).rows) == MAX_ROWS
    with pytest.raises(Refusal, match="200,000 rows"):
        table_of(b"Name\n" + b"a\n" * (MAX_ROWS + 1))


@pytest.mark.skipif(not SPECTRUM.exists(), reason="csv-spectrum is not beside the checkout")
def test_csv_spectrum_reads_as_published():
    paths = [*(SPECTRUM / "csvs").iterdir()]
    assert paths
    for path in paths:
        headers, *rows = cells_of(path.read_bytes())
        published = (SPECTRUM / "json" / f"{path.stem}.json").read_text().replace("\\r\\n", "\\n")
        assert [dict(zip(headers, row, strict=True)) for row in rows] == json.loads(published)


@seeded
@given(
    st.lists(st.lists(st.text('ab1é ,;|\t"\n', max_size=8), min_size=2, max_size=2), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_what_a_csv_writer_wrote_comes_back(rows, separator):
    rows = [["SKU", "Name", "Price"], *([f"k{index}", *row] for index, row in enumerate(rows))]
    assert cells_of(written(rows, delimiter=separator)) == [[cell.strip() for cell in row] for row in rows]


@seeded
@given(st.one_of(st.binary(max_size=60), st.text(max_size=60).map(lambda text: f"a,b\n{text}".encode())))
def test_any_bytes_give_storable_text_or_a_refusal(data):
    try:
        rows = cells_of(data)
    except Refusal:
        return
    text = "".join(cell for row in rows for cell in row)
    assert not [c for c in text if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t"]
