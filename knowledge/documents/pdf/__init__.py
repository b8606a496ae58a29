"""Reads a PDF into sections. Headings come from its outline, its type sizes and weights, and numbering."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pypdfium2

from console.errors import Refusal
from console.text import N_
from knowledge.documents import headings
from knowledge.documents.document import Document, DocumentBuilder, clean
from knowledge.documents.limits import MAX_PAGES
from knowledge.documents.pdf.footnotes import place_footnotes
from knowledge.documents.pdf.lines import Line, columns, drop_furniture, lines_of
from knowledge.documents.pdf.tables import Table, with_tables
from knowledge.documents.pdf.words import Page, read_page
from knowledge.documents.rows import looks_like_header, row_lines

LARGER = 1.12  # Type this much larger than the body's is a heading's.
MAX_BOOKMARKS = 10_000

_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_CONTENTS_LINE = re.compile(r"(?:\. ?){5}\s*\d{1,4}$")
_KEEPS_HYPHEN = re.compile(r"(?i)non|self|e|well|third|same|next|one|two|[^-]*\d")
_USE_ORIGINAL = N_("Upload the Word file that it was made from, paste its text, or run it through OCR first.")
_RECOGNISED = N_(
    "This is a scan whose text was recognised by a program. Check its figures before you publish."
)

Outline = dict[tuple[int, str], int]
"""The depth of each bookmark, by its page and letters."""


@dataclass
class _Paragraph:
    text: str
    page: int
    last: Line | None = None
    """Its last line. A table's row has none."""
    is_full: bool = False
    """Whether that line reaches the column's edge."""


def read_pdf(data: bytes, name: str) -> Document:
    try:
        file = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise PermissionError from None
        raise
    if len(file) > MAX_PAGES:
        raise Refusal(f"{name} has more than {MAX_PAGES:,} pages. Split it into smaller files.")
    pages = list(_pages(file))
    warnings = _warnings(pages, name)
    sizes = Counter(word.size for page in pages for word in page.words for _ in word.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    drop_furniture(pages, body_size)
    for page in pages:
        place_footnotes(page, body_size)
    outline, builder = _outline(file), DocumentBuilder()
    paragraphs = _paragraphs(pages, outline)
    texts = ["", *(paragraph.text for paragraph in paragraphs), ""]
    for paragraph, before, after in zip(paragraphs, texts, texts[2:], strict=False):
        if (level := _level(paragraph, before, after, outline, body_size)) is None:
            builder.paragraph(paragraph.text, paragraph.page)
        else:
            builder.heading(level, paragraph.text, page=paragraph.page)
    return builder.finish(warnings=warnings)


def _pages(file: Any) -> Iterator[Page]:
    file.init_forms()  # It draws the fields whose file holds only their values.
    for at in range(len(file)):
        if file.get_formtype():
            _print_fields(file[at])
        yield from read_page(page := file[at], at + 1)
        page.close()


def _print_fields(page: Any) -> None:
    """Make what is filled into a form's fields part of the page, without its comments."""
    raw, kinds = pypdfium2.raw, []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        kinds.append(raw.FPDFAnnot_GetSubtype(note := raw.FPDFPage_GetAnnot(page, index)))
        raw.FPDFPage_CloseAnnot(note)
    if raw.FPDF_ANNOT_WIDGET in kinds and raw.FPDF_ANNOT_STRIKEOUT not in kinds:
        for index in reversed([at for at, kind in enumerate(kinds) if kind != raw.FPDF_ANNOT_WIDGET]):
            raw.FPDFPage_RemoveAnnot(page, index)
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    page.close()


def _warnings(pages: Sequence[Page], name: str) -> list[str]:
    """Return what was not read, or may be misread. Raises Refusal if no page could be read."""
    unread = [str(page.number) for page in pages if page.is_unreadable]
    if unread and not any(page.words for page in pages):
        raise Refusal(f"{name} is a scan, or its text is drawn in a way that cannot be read. {_USE_ORIGINAL}")
    warnings = [_RECOGNISED] if any(page.is_recognised for page in pages) else []
    if unread:
        listed = ", ".join(unread[:20]) + "…" * (len(unread) > 20)
        warnings.append(
            N_(f"These pages are scans or pictures, and were left out: {listed}. {_USE_ORIGINAL}")
        )
    return warnings


def _outline(file: Any) -> Outline:
    marks = ((mark, mark.get_dest()) for mark in islice(file.get_toc(), MAX_BOOKMARKS))
    return {((to.get_index() or 0) + 1, _letters(mark.get_title())): mark.level for mark, to in marks if to}


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, clean(text).casefold()))


def _level(paragraph: _Paragraph, before: str, after: str, outline: Outline, body_size: float) -> int | None:
    """Return a heading's level, which is lower for larger type. None for any other paragraph."""
    if not (line := paragraph.last):
        return None
    text, is_larger = paragraph.text, line.size >= LARGER * body_size
    by_size = -100 * round(line.size if is_larger else body_size)
    if _letters(text) and (depth := outline.get((paragraph.page, _letters(text)))) is not None:
        return by_size - 50 + depth
    is_emphasised = is_larger or (line.is_bold and line.size >= 0.95 * body_size)
    if (is_emphasised and headings.may_be_heading(text)) or headings.reads_as_heading(text, before, after):
        return by_size + headings.depth(text)
    return None


def _paragraphs(pages: Sequence[Page], outline: Outline) -> list[_Paragraph]:
    spellings = {word.text.casefold().strip(".,;:()") for page in pages for word in page.words}
    found: list[_Paragraph] = []
    header: list[list[str]] = []
    for page in pages:
        for column in columns(lines_of(page.words), page.rules):
            edge = sorted(line.right for line in column)[len(column) * 9 // 10]
            for item in with_tables(column, page.rules):
                if isinstance(item, Table) and found and _lists_contents(found[-1].text, item):
                    found.pop()
                elif isinstance(item, Table):
                    goes_on = bool(found) and not found[-1].last
                    header, rows = _header_and_rows(item, header if goes_on else None)
                    found += (_Paragraph(text, page.number) for text in row_lines(header, rows))
                elif not _CONTENTS_LINE.search(item.text):
                    last = found[-1] if found else _Paragraph("", 0)
                    marked = {(page.number, _letters(text)) for text in (last.text[:300], item.text)}
                    if outline.keys().isdisjoint(marked) and _runs_on(last, item):
                        last.text = _joined(last.text, item.text, spellings)
                    else:
                        found.append(last := _Paragraph(item.text, page.number))
                    last.last = item
                    last.is_full = edge - item.right < 5 * item.size and len(item.text) > 25
    return found


def _lists_contents(title: str, table: Table) -> bool:
    is_titled = _letters(title) in ("contents", "tableofcontents", "mụclục")
    return is_titled and all(row[-1].isdecimal() for row in table.rows)


def _header_and_rows(table: Table, above: list[list[str]] | None) -> tuple[list[list[str]], list[list[str]]]:
    """Part a table's header from its rows. One that goes on from the page before keeps the header `above`."""
    rows = table.rows
    if above and len(above[0]) == len(rows[0]) and not table.header_rows:
        return above, [row for row in rows if row not in above]
    count = table.header_rows or int(looks_like_header(rows[0]))
    return rows[:count], rows[count:]


def _runs_on(paragraph: _Paragraph, line: Line) -> bool:
    """Whether a line goes on with a paragraph, perhaps in the next column or on the next page."""
    if not (last := paragraph.last) or abs(last.size - line.size) > 0.105 * line.size:
        return False
    is_open = not last.text.endswith((".", "!", "?", ":", "。"))
    if headings.is_list_item(line.text):
        return False
    gap = (line.y - last.y) / line.size
    if is_open and line.text[0].islower() and gap < 2.6:
        return True
    if last.is_bold != line.is_bold or len(last.parts) > 1 or re.match(r"[^:.]{1,30}: ", line.text):
        return False
    return is_open and paragraph.is_full and gap < 1.9 and not (gap < 0 and line.text[0].isupper())


def _joined(text: str, line: str, spellings: set[str]) -> str:
    """Join two lines, and with them a word that a hyphen broke."""
    if not (broken := re.search(r"(\w+)-$", text[-60:])):
        is_unspaced = re.fullmatch("[\u0e00-\u0e7f\u3000-\u9fff]{2}", text[-1] + line[0])
        return text + line if is_unspaced else f"{text} {line}"
    compound = f"{broken[0]}{line.split()[0]}".casefold().strip(".,;:()")
    keeps = compound in spellings or _KEEPS_HYPHEN.fullmatch(broken[1]) or not line[0].islower()
    return (text if keeps else text[:-1]) + line
