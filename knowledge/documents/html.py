"""Reads a web page's own text by its headings, without navigation and without what a visitor cannot see."""

from console.html_text import page_markdown
from console.text import decode_text
from knowledge.documents.document import Document, DocumentBuilder


def read_html(data: bytes, url: str = "") -> Document:
    page, builder = page_markdown(decode_text(data)[0], url, float("inf")), DocumentBuilder()
    for line in page.text.splitlines():
        if level := len(line) - len(line.lstrip("#")):
            builder.heading(level, line[level:])
        else:
            builder.paragraph(line)
    return builder.finish(page.title or url, url)
