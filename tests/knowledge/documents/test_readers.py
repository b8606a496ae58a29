import io
import unicodedata
import zipfile

import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor
from hypothesis import given, settings
from hypothesis import strategies as st

from console.errors import Refusal
from knowledge.documents import (
    Document,
    Section,
    bundle,
    is_document,
    limits,
    passages,
    read_documents,
    read_html,
)
from knowledge.documents.child import read
from knowledge.documents.splitting import MAX_PASSAGE, split
from tests.documents import drawn_pdf, policy_pdf, word_file, write


def shown(data, name):
    data = data.encode() if isinstance(data, str) else data
    return [(entry.title, entry.answer) for entry in passages([read(data, name)])]


def test_word_is_read_as_it_would_be_printed_with_changes_accepted():
    def fill(document):
        document.sections[0].header.paragraphs[0].text = "letterhead"
        document.add_heading("Policy", 0)
        document.add_heading("Returns", 1)
        line = document.add_paragraph("Within ")
        for tag, text in (("del", "delText>60</w:delText"), ("moveFrom", "t>7</w:t"), ("ins", "t>30</w:t")):
            line._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}><w:r><w:{text}></w:r></w:{tag}>"))
        line.add_run("hidden").font.hidden = True
        line.add_run("struck").font.strike = True
        line.add_run("white").font.color.rgb = RGBColor(255, 255, 255)
        document.styles.add_style("Staff", WD_STYLE_TYPE.CHARACTER).font.hidden = True
        line.add_run("styled", "Staff")
        document.add_comment(line.add_run(" days."), "a comment")
        document.add_paragraph().add_run("Shipping").font.size = Pt(15)
        table = document.add_table(2, 2)
        for at, text in enumerate(["Area", "Fee", "Huế", "20k"]):
            table.cell(*divmod(at, 2)).text = unicodedata.normalize("NFD", text)

    assert shown(word_file(fill), "a.docx") == [
        ("Policy › Returns", "Within 30 days."),
        ("Policy › Shipping", "Area: Huế; Fee: 20k"),
    ]


PAGE = """<!doctype html><title>Help | Shop</title>
<style>.staff p, #old {display:none} @media (max-width:9px){.wide{display:none}}</style>
<header><h1><a href="/">Shop</a></h1></header><nav>menu</nav><div class="cookie-banner">cookies</div>
<h1>Help</h1><h2 id="fees">Fees</h2><!-- comment -->
<p class="wide">The ﬁrst is <s>$9</s> $5.<span hidden>a</span><span style="display: none">b</span></p>
<div class="staff"><p>c</p></div><p id="old">d</p><p class="sr-only">e</p><script>f</script>
<table><tr><th rowspan=2>Area<th colspan=2>Fee<tr><th>slow<th>fast
<tr><td rowspan=2>North<td>1<td>2<tr><td>3<td>4</table>
<details><summary>Do you wrap?</summary>Yes.</details><p>Ask us.</p>
<h2><button aria-controls="x" aria-expanded="false">Pets</button></h2><div id="x" hidden>Welcome.</div>
<footer>© Shop</footer>"""


def test_a_web_page_is_read_as_a_visitor_sees_it():
    entries = passages([read_html(PAGE.encode(), "https://shop.example/help")])
    assert [(entry.title, entry.answer.splitlines()) for entry in entries] == [
        (
            "Help › Fees",
            [
                "The first is $5.",
                "Area: North; Fee slow: 1; Fee fast: 2",
                "Area: North; Fee slow: 3; Fee fast: 4",
            ],
        ),
        ("Help › Fees › Do you wrap?", ["Yes."]),
        ("Help › Fees", ["Ask us."]),
        ("Help › Pets", ["Welcome."]),
    ]
    assert entries[0].place.url == "https://shop.example/help#fees"


def test_a_page_is_read_in_the_encoding_that_it_declares():
    page = '<meta charset="windows-1251"><p>Возврат за 30 дней.'.encode("cp1251")
    assert read_html(page).sections[0].text == "Возврат за 30 дней."


def test_markdown_loses_its_front_matter_comments_and_struck_text():
    text = "---\nowner: Lan\n---\n# Terms\n## Fees\n~~$9~~ $5 <!-- ask -->\n\n|Day|Open|\n|-|-|\n|Mon|9|\n"
    assert shown(text, "a.md") == [("Terms › Fees", "$5\nDay: Mon; Open: 9")]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_text_loses_what_programs_leave_in_it(name):
    assert shown("\x1b[32mThirty days.\x1b[0m\0\r\n".encode("utf-16"), name) == [("", "Thirty days.")]


def test_plain_text_has_headings_too():
    text = (
        "CHÍNH SÁCH\n\nĐiều 1. Đổi trả\nKhách được đổi hàng trong vòng ba mươi ngày kể từ khi\nnhận hàng.\n\n"
        "Điều 2. Phí\nKhu vực\tPhí\nHuế\t20k\n"
    )
    assert shown(text, "a.txt") == [
        ("CHÍNH SÁCH › Điều 1. Đổi trả", "Khách được đổi hàng trong vòng ba mươi ngày kể từ khi nhận hàng."),
        ("CHÍNH SÁCH › Điều 2. Phí", "Khu vực: Huế; Phí: 20k"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Name,Price\nPot,9\n", False),
        ("Price list\n\nName, Price\nPot, 9\nCup, 3\n", False),
        ("foo\tbar\na\tb\n", False),
        ("Name\nPot\nCup\n", False),
        ("Returns\n\nIf it is unused, send it back.\nIf not, call us.\n", True),
        ("We ship daily, except Sunday.", True),
    ],
)
def test_a_text_file_is_a_table_if_it_has_columns(text, expected):
    assert is_document(text.encode(), "a.txt") is expected


def zip_bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(limits.MAX_UNPACKED_BYTES + 1))
    return file.getvalue()


COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", lambda: drawn_pdf(lambda canvas: write(canvas, "a"), encrypt="secret"), "by a password"),
        ("a.docx", lambda: COMPOUND + "EncryptedPackage".encode("utf-16-le"), "by a password"),
        ("a.doc", lambda: COMPOUND, "old .doc"),
        ("a.pdf", lambda: policy_pdf()[:900], "damaged"),
        ("a.docx", lambda: word_file(lambda document: None)[:5000], "damaged"),
        ("a.docx", zip_bomb, "unpacks to more than 200 MB"),
        ("a.md", lambda: b"<!-- nothing -->", "has no text"),
        ("a.pages.json", lambda: b"{}", "not a file of pages"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(name, make, cause):
    data = make()
    assert is_document(data, name)
    with pytest.raises(Refusal, match=cause):
        read_documents(data, name)


def test_reading_is_stopped_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0)
    with pytest.raises(Refusal, match="takes more than 0 seconds"):
        read_documents(b"Text.", "a.md")


def test_an_edit_changes_only_its_own_passage():
    def entries(*sections):
        document = Document("Terms", [Section((heading,), text) for heading, text in sections])
        return {e.key: e.answer for e in passages(read_documents(bundle([document]), "a.pages.json"))}

    before = entries(("Fees", "Five."), ("Returns", "Thirty days."))
    after = entries(("New", "Hello."), ("Returns", "Thirty days."), ("Fees", "Six."))
    assert [after[key] for key in before] == ["Six.", "Thirty days."]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["word ", "End. ", "list:\n", "\n", "x" * 500, "đổi trả " * 20]), max_size=60)
)
def test_splitting_loses_nothing_and_keeps_to_the_size(pieces):
    parts = list(split(text := "".join(pieces)))
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(0 < len(part) <= MAX_PASSAGE for part in parts)


TAGS = [
    "table",
    "tr",
    "td colspan=900",
    "th rowspan=3",
    "h1",
    "h2",
    "li",
    "ol",
    "b",
    "details",
    "summary",
    "pre",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*(f"<{t}>" for t in TAGS), *(f"</{t}>" for t in TAGS), "Some text"]), max_size=25
    )
)
def test_any_markup_gives_passages_with_keys_of_their_own(pieces):
    entries = passages([read_html(f"<p>{''.join(pieces)}".encode())])
    assert len({entry.key for entry in entries}) == len(entries)
    assert bool(entries) or "Some text" not in pieces or "<table>" in pieces
