from itertools import chain

import pytest
from reportlab.platypus import PageBreak, Table

from console.errors import Refusal
from knowledge.documents.child import read
from tests.documents import drawn_pdf, flowed_pdf, paragraph, policy_pdf, scan, write


def sections(data):
    return [(*each.headings, each.page, each.text) for each in read(data, "a.pdf").sections]


def text_of(data):
    return "\n".join(each[-1] for each in sections(data))


def test_sections_have_their_heading_and_page_and_no_furniture():
    assert read(policy_pdf(), "a.pdf").title == "Shop policy"
    returns, warranty = sections(policy_pdf())
    assert returns == ("Returns", 1, "You can return any unused item within 30 days of delivery.")
    assert warranty[:2] == ("Warranty", 2)
    assert warranty[2].endswith("ten working days.")
    assert "on which you bought it. Keep the receipt in a safe place" in warranty[2]


def test_headings_come_from_the_outline_weight_and_numbering():
    def page(canvas):
        canvas.bookmarkPage("here")
        canvas.addOutlineEntry("Gift cards", "here")
        write(canvas, "Gift cards", "They never expire.")
        write(canvas, "Lost cards", y=650, font="Helvetica-Bold")
        write(canvas, "We replace them.", y=630)

    def numbered(canvas):
        write(canvas, "Welcome.", "1. Returns", "1.1 Period", "Thirty days.", "2. Steps", "Do this:")
        write(canvas, "1. Pack it", "2. Post it", y=615)

    assert sections(drawn_pdf(page)) == [(1, "They never expire."), ("Lost cards", 1, "We replace them.")]
    assert sections(drawn_pdf(numbered))[1:] == [
        ("1. Returns", "1.1 Period", 1, "Thirty days."),
        ("2. Steps", 1, "Do this:\n1. Pack it\n2. Post it"),
    ]


def test_only_text_that_a_reader_sees_is_read():
    def page(canvas):
        write(canvas, "Shown in black.")
        write(canvas, "off the page", x=900)
        write(canvas, "tiny", y=680, size=1)
        write(canvas, "covered", y=660)
        write(canvas, "struck", y=640)
        canvas.line(72, 643, 102, 643)
        write(canvas, "Underlined.", y=620)
        canvas.line(72, 618, 130, 618)
        canvas.textAnnotation("a comment", Rect=(72, 400, 200, 420))
        canvas.rect(60, 490, 300, 30, fill=1, stroke=0)
        canvas.setFillGray(1)
        canvas.rect(60, 655, 300, 16, fill=1, stroke=0)
        write(canvas, "white on white", y=600)
        write(canvas, "Shown in white.", y=500)
        canvas.setFillGray(0.7)
        canvas.saveState()
        canvas.rotate(45)
        write(canvas, "DRAFT", x=400, y=0, size=60)
        canvas.restoreState()
        invisible = canvas.beginText(72, 700)
        invisible.setTextRenderMode(3)
        invisible.textLine("invisible")
        canvas.drawText(invisible)

    assert text_of(drawn_pdf(page)) == "Shown in black.\nUnderlined.\nShown in white."


@pytest.mark.parametrize("row_by_row", [False, True])
def test_columns_are_read_in_turn_and_broken_words_are_joined(row_by_row):
    left = [
        "Parcels leave our ware-",
        "house on the day after you",
        "order, and the fee is non-",
        "refundable.",
    ]
    right = ["Refunds reach your card in", "five working days after the", "parcel has come back to us."]

    def page(canvas):
        cells = [(72, y, line) for y, line in enumerate(left)] + [(250, y, z) for y, z in enumerate(right)]
        for x, y, line in sorted(cells, key=lambda cell: cell[1] * row_by_row):
            write(canvas, line, x=x, y=700 - 14 * y)

    assert text_of(drawn_pdf(page)).splitlines() == [
        "Parcels leave our warehouse on the day after you order, and the fee is non-refundable.",
        " ".join(right),
    ]


@pytest.mark.parametrize("repeats_header", [0, 1])
@pytest.mark.parametrize("style", [[("GRID", (0, 0), (-1, -1), 0.5, "black")], []])
def test_rows_keep_their_headers_over_pages(style, repeats_header):
    rows = [["Area", "Fee", "Time"], ["Far\nislands", "$40", "ask\nus"]]
    rows += [[f"Zone {n}", f"${n}", f"{n} days"] for n in range(60)]
    table = Table(
        rows, colWidths=110, style=[*style, ("VALIGN", (0, 0), (-1, -1), "TOP")], repeatRows=repeats_header
    )
    assert text_of(flowed_pdf(table)).splitlines() == [
        "Area: Far islands; Fee: $40; Time: ask us",
        *(f"Area: Zone {n}; Fee: ${n}; Time: {n} days" for n in range(60)),
    ]


@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells_of_a_table_without_lines_stay_in_their_row(alignment):
    rows = [
        ["Area", "Fee", "Usual\nTime"],
        ["Hanoi and\nSaigon", "$2", "Monday to\nFriday"],
        ["Hue", "$3", "Daily"],
    ]
    table = Table(rows, colWidths=110, style=[("VALIGN", (0, 0), (-1, -1), alignment)])
    assert text_of(flowed_pdf(table)).splitlines()[-2:] == [
        "Area: Hanoi and Saigon; Fee: $2; Usual Time: Monday to Friday",
        "Area: Hue; Fee: $3; Usual Time: Daily",
    ]


def test_a_short_line_under_two_columns_comes_after_both():
    def page(canvas):
        write(canvas, *["words of the first column"] * 4)
        write(canvas, *["words of the second column"] * 4, x=204)
        write(canvas, "The end.", y=620)

    assert text_of(drawn_pdf(page)).endswith("second column\nThe end.")


def test_a_merged_cell_holds_for_each_of_its_rows():
    rows = [["Area", "Weight", "Fee"], ["North", "1 kg", "$2"], ["", "5 kg", "$6"]]
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("SPAN", (0, 1), (0, 2))]
    assert text_of(flowed_pdf(Table(rows, style=style))).splitlines()[-2:] == [
        "Area: North; Weight: 1 kg; Fee: $2",
        "Area: North; Weight: 5 kg; Fee: $6",
    ]


def test_a_heading_at_the_top_of_each_page_is_no_header():
    story = [
        [paragraph(f"Article {n}", "Heading2"), paragraph(f"Rule {'abc'[n - 1]}."), PageBreak()]
        for n in (1, 2, 3)
    ]
    assert [each[0] for each in sections(flowed_pdf(*chain(*story)))] == [
        "Article 1",
        "Article 2",
        "Article 3",
    ]


def test_a_page_that_lies_on_its_side_is_read():
    def page(canvas):
        canvas.rotate(90)
        write(canvas, "First line.", "Second line.", y=-200)

    assert text_of(drawn_pdf(page)) == "First line.\nSecond line."


def test_scanned_pages_are_named():
    def recognised(canvas):
        scan(canvas)
        text = canvas.beginText(70, 738)
        text.setTextRenderMode(3)
        text.textLine("Returns are free for 30 days.")
        canvas.drawText(text)

    with pytest.raises(Refusal, match=r"is a scan.*OCR"):
        read(drawn_pdf(scan), "a.pdf")
    partly = read(drawn_pdf(lambda canvas: write(canvas, "Typed."), scan, lambda canvas: None), "a.pdf")
    assert "were left out: 2." in partly.warnings[0]
    assert "Check its figures" in read(drawn_pdf(recognised), "a.pdf").warnings[0]
    assert text_of(drawn_pdf(recognised)) == "Returns are free for 30 days."
