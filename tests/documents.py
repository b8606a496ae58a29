"""Builds real PDF and Word files, with the libraries that people make them with."""

import io

import docx
from PIL import Image, ImageDraw
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

STYLES = getSampleStyleSheet()


def drawn_pdf(*pages, **options):
    """Each page is a function that draws on the canvas."""
    canvas = Canvas(file := io.BytesIO(), invariant=True, **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def write(canvas, *lines, x=72, y=700, font="Helvetica", size=11):
    canvas.setFont(font, size)
    for at, line in enumerate(lines):
        canvas.drawString(x, y - at * size * 1.25, line)


def scan(canvas):
    picture = Image.new("L", (600, 840), 245)
    for y in range(90, 700, 30):
        ImageDraw.Draw(picture).text((70, y), "Returns are free for 30 days.", font_size=14)
    canvas.drawImage(ImageReader(picture), 0, 0, 595, 842)


def flowed_pdf(*story):
    """Lay out paragraphs and tables on pages that have a header and a numbered footer."""

    def furnish(canvas, document):
        write(canvas, "Harbor Goods Ltd, 12 Quay Street", y=810, size=9)
        write(canvas, f"Customer terms | Page {document.page}", y=30, size=9)

    SimpleDocTemplate(file := io.BytesIO(), invariant=True).build(list(story), furnish, furnish)
    return file.getvalue()


def paragraph(text, style="Normal"):
    return Paragraph(text, STYLES[style])


def policy_pdf(days=30):
    return flowed_pdf(
        paragraph("Shop policy", "Title"),
        paragraph("Returns", "Heading2"),
        paragraph(f"You can return any unused item within {days} days of delivery."),
        PageBreak(),
        paragraph("Warranty", "Heading2"),
        paragraph(
            "Every kettle has a warranty of 24 months from the day on which you bought it. Keep the receipt "
            "in a safe place, since our workshop asks for it first. Limescale damage is not covered by the "
            "warranty. However, descaling is free in the first year. Repairs take about ten working days."
        ),
    )


def word_file(fill):
    fill(document := docx.Document())
    document.save(file := io.BytesIO())
    return file.getvalue()
