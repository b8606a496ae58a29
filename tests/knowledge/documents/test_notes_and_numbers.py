"""What a document says apart from its running text: footnotes, automatic numbers and fields."""

import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt

from tests.documents import drawn_pdf, word_file, write
from tests.knowledge.documents.test_readers import shown

W = nsdecls("w")


def footnoted(canvas):
    write(canvas, "Returns", font="Helvetica-Bold")
    write(canvas, "Within 30 days.", y=680)
    write(canvas, "1", x=149, y=684, size=7)
    write(canvas, "Payment", y=640, font="Helvetica-Bold")
    write(canvas, "We take cash for any order.", y=620)
    write(canvas, "1 Sale items:", "only 14.", y=130, size=8)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pdf", drawn_pdf(footnoted)),
        (
            "a.md",
            "# Returns\nWithin 30 days.[^a]\n# Payment\nWe take cash for any order.\n\n"
            "[^a]: Sale items:\n    only 14.",
        ),
        (
            "a.html",
            "<h2>Returns</h2><p>Within 30 days.<sup><a href=#n>[1]</a></sup><h2>Payment</h2>"
            "<p>We take cash for any order.<ol><li id=n><p>Sale items: only 14. <a href=#r>↑</a></ol>",
        ),
        (
            "a.txt",
            "Returns\n\nWithin 30 days.[1]\n\nPayment\n\nWe take cash for any order.\n\n"
            "[1] Sale items: only 14.",
        ),
    ],
    ids=["pdf", "markdown", "html", "text"],
)
def test_a_footnote_stays_with_the_rule_that_it_limits(name, data):
    assert shown(data, name) == [
        ("Returns", "Within 30 days. (Sale items: only 14.)"),
        ("Payment", "We take cash for any order."),
    ]


def test_word_has_the_numbers_that_it_prints():
    def fill(document):
        levels = "".join(
            f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
            f'<w:lvlText w:val="{text}"/></w:lvl>'
            for at, (form, text) in enumerate([("upperRoman", "Điều %1."), ("lowerLetter", "%2)")])
        )
        numbering = document.part.numbering_part.element
        numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="77">{levels}</w:abstractNum>'))
        listed, restarted = numbering.add_num(77), numbering.add_num(77)
        restarted.add_lvlOverride(1).add_startOverride(4)
        document.styles["Heading 1"].element.pPr.get_or_add_numPr().get_or_add_numId().val = listed.numId

        def item(text, within=listed):
            place = document.add_paragraph(text)._p.get_or_add_pPr().get_or_add_numPr()
            place.get_or_add_numId().val, place.get_or_add_ilvl().val = within.numId, 1

        document.add_heading("Đổi", 1)
        item("Gọi điện")
        document.add_paragraph("Sau đó:")
        item("Gửi hàng")
        document.add_heading("Trả", 1)
        item("Chờ")
        item("Nhận tiền", restarted)

    assert shown(word_file(fill), "a.docx") == [
        ("Điều I. Đổi", "a) Gọi điện\nSau đó:\nb) Gửi hàng"),
        ("Điều II. Trả", "a) Chờ\nd) Nhận tiền"),
    ]


def test_word_fields_raised_digits_tiny_text_and_bold_styles_read_as_they_look():
    def fill(document):
        document.add_paragraph("Welcome.")
        document.styles.add_style("Topic", WD_STYLE_TYPE.PARAGRAPH).font.bold = True
        document.add_paragraph("Fees", "Topic")
        line = document.add_paragraph("It costs ")
        line._p.append(parse_xml(f'<w:fldSimple {W} w:instr="REF a"><w:r><w:t>100</w:t></w:r></w:fldSimple>'))
        line.add_run("1").font.superscript = True
        line.add_run("unseen").font.size = Pt(1)

    assert shown(word_file(fill), "a.docx")[1] == ("Fees", "It costs 100¹")


def test_a_pdf_keeps_filled_fields_and_sideways_text_but_no_comment():
    def draw(canvas):
        write(canvas, "You can return any unused item within")
        canvas.acroForm.textfield(name="days", value="45 days.", x=265, y=692, height=20)
        canvas.freeTextAnnotation("a comment", "/Helv 12 Tf 0 g", Rect=(72, 500, 300, 530))
        canvas.rotate(90)
        write(canvas, "Size M fits 96 cm.", x=200, y=-100)

    assert shown(drawn_pdf(draw), "a.pdf") == [
        ("", "You can return any unused item within 45 days.\nSize M fits 96 cm.")
    ]


def test_a_pdfs_table_of_contents_is_left_out():
    def draw(canvas):
        write(canvas, "Contents", y=730, size=14)
        write(canvas, "Returns", "Shipping", "Warranty")
        write(canvas, "2", "2", "3", x=500)
        write(canvas, "Days to deliver", y=600, size=14)
        write(canvas, "Hanoi", "Hue", "Vinh", y=570)
        write(canvas, "2", "3", "4", x=500, y=570)

    assert shown(drawn_pdf(draw), "a.pdf") == [("Days to deliver", "Hanoi: 2\nHue: 3\nVinh: 4")]


def test_a_heading_whose_number_stands_apart_is_no_table_row():
    def draw(canvas):
        for number, y, title in (("1", 700, "Returns"), ("2", 600, "Repairs")):
            write(canvas, number, y=y, font="Helvetica-Bold", size=14)
            write(canvas, title, x=96, y=y, font="Helvetica-Bold", size=14)
            write(canvas, "They are free for a month.", y=y - 24)
            write(canvas, "Ask us.", x=212, y=y - 24)

    assert [title for title, _ in shown(drawn_pdf(draw), "a.pdf")] == ["1 Returns", "2 Repairs"]


def test_a_plain_heading_needs_no_full_stop_under_it():
    text = "Welcome.\n\nWarranty\n\nEvery speaker has a warranty of 24 months from its delivery ✅"
    assert [title for title, _ in shown(text, "a.txt")] == ["", "Warranty"]


def test_a_header_above_only_merged_rows_is_kept():
    table = "<table><tr><th>Returns<th>2025<tr><td colspan=2>Free for a month.</table>"
    assert shown(table, "a.html") == [("", "Returns: 2025\nFree for a month.")]


TABLE = "  Area      Fee\n  --------- ------\n  Da Nang   35,000\n"


@pytest.mark.parametrize(
    ("name", "text", "passage"),
    [
        ("a.html", "<title>Help</title><main><p>Free.</main>", ("Help", "Free.")),
        ("a.md", "---\ntitle: 'Help'\n---\nFree <!-- a\n\nb --> today.", ("Help", "Free today.")),
        ("a.md", "Send <order id> for <b>5%%</b> or 9%%.", ("", "Send <order id> for 5%% or 9%%.")),
        ("a.md", f"# Fees\n\n{TABLE}", ("Fees", "Area: Da Nang; Fee: 35,000")),
        ("a.txt", f"Fees\n====\n\n{TABLE}", ("Fees", "Area: Da Nang; Fee: 35,000")),
        ("a.txt", "Steps\n=====\n\na) Email us\nb) Pack it", ("Steps", "a) Email us\nb) Pack it")),
    ],
)
def test_text_is_neither_lost_nor_leaked(name, text, passage):
    assert shown(text, name) == [passage]
