"""Reads a web page's own text by its headings. Word and Markdown files are read through it too."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString

from console.errors import Refusal
from console.html_text import BARE_LINK_TEXT, BLOCK
from console.text import decode_text
from knowledge.documents import headings
from knowledge.documents.document import Document, DocumentBuilder, clean
from knowledge.documents.limits import MAX_TAGS
from knowledge.documents.rows import looks_like_header, row_lines
from knowledge.documents.visible_html import own_content

MAX_DEPTH = 200
MAX_COLUMNS = 100

_HEADING = re.compile("h[1-6]")
_FOLDED = 7  # The level of a question that unfolds its answer,
_UNMARKED = 10  # and the first of a heading that is only bold or numbered.
_NOTE_MARK = re.compile(r"\W*\w{0,3}\W*")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_BOLD_STYLE = re.compile(r"font-weight\s*+:\s*+(?:bold|[6-9]00)")


@dataclass(frozen=True)
class _Block:
    text: str
    level: int = 0
    """A heading's level. Without text, the block ends the section of that level."""
    anchor: str = ""
    is_bold: bool = False
    is_item: bool = False
    """Whether it is in a list or table, and so no heading."""


def read_html(data: bytes, url: str = "") -> Document:
    """Read a page, without navigation and hidden text. Raises Refusal if it is not text, or too large."""
    try:
        declared = codecs.lookup(EncodingDetector.find_declared_encoding(data, is_html=True) or "").name
    except (LookupError, ValueError):
        declared = "utf"
    legacy = "cp1258" if declared.startswith(("utf", "ascii")) else declared.replace("iso8859-1", "cp1252")
    return read_markup(decode_text(data, legacy.replace("-", "_")).text, url)


def read_markup(html: str, url: str = "") -> Document:
    if html.count("<") > 2 * MAX_TAGS:
        raise Refusal(f"The document has more than {MAX_TAGS:,} elements. Split it into smaller files.")
    soup = BeautifulSoup("<html>" + html.replace("\0", "").lstrip("\ufeff"), "lxml")
    title = next((each.get_text() for each in soup("title", limit=5) if not each.find_parent("svg")), "")
    _place_footnotes(content := own_content(soup))
    blocks, builder = _Walker(content).blocks, DocumentBuilder()
    texts = ["", *(block.text for block in blocks), ""]
    for block, before, after in zip(blocks, texts, texts[2:], strict=False):
        if block.level and not block.text:
            builder.close(block.level)
        elif block.level:
            builder.heading(block.level, block.text, block.anchor)
        elif _is_unmarked_heading(block, before, after):
            builder.heading(_UNMARKED + headings.depth(block.text), block.text)
        else:
            builder.paragraph(block.text)
    return builder.finish(clean(title) or "".join(urlsplit(url)[1:3]), url)


def _place_footnotes(content: Tag) -> None:
    """Move each footnote to its mark, so that an exception stays with the rule that it limits."""
    notes = {f"#{each['id']}": each for each in content(["li", "aside", "p", "div"], id=True)}
    texts: dict[str, str] = {}
    for mark in content("a", href=True):
        target, holder = str(mark["href"]), mark.parent
        is_raised = mark.find("sup") or (holder and holder.name == "sup")
        if not (is_raised and target in notes and _NOTE_MARK.fullmatch(mark.get_text())):
            continue
        if target not in texts:
            if notes[target].find(_HEADING) or any(each is notes[target] for each in mark.parents):
                continue  # It leads to a section of the page.
            for back in notes[target].select("a[href^='#']"):
                if not any(map(str.isalpha, back.get_text())):
                    back.clear()
            texts[target] = " ".join(block.text for block in _Walker(notes[target]).blocks)
            notes[target].clear()
        mark.string = f" ({texts[target]})"


def _is_unmarked_heading(block: _Block, before: str, after: str) -> bool:
    if block.is_item:
        return False
    is_emphasised = block.is_bold and headings.may_be_heading(block.text)
    return is_emphasised or headings.reads_as_heading(block.text, before, after)


class _Walker:
    """Turns the content of an element into blocks of text, in reading order."""

    def __init__(self, root: Tag, depth: int = 0) -> None:
        self.blocks: list[_Block] = []
        self._pieces: list[tuple[str, bool]] = []
        self._mark = ""
        self._depth = depth
        self._children(root, False)
        self._end_block()

    def _end_block(self) -> None:
        if text := clean("".join(piece for piece, _ in self._pieces)):
            is_bold = all(bold for piece, bold in self._pieces if any(map(str.isalpha, piece)))
            text = text if self._mark == "- " and headings.is_list_item(text) else self._mark + text
            is_item = bool(self._mark) and not (is_bold and text[0].isalnum())
            self.blocks.append(_Block(text, is_bold=is_bold, is_item=is_item))
            self._mark = ""
        self._pieces = []

    def _children(self, parent: Tag, is_bold: bool) -> None:
        number = _number(parent, "start")
        self._depth += 1
        for child in parent.children:
            if type(child) is NavigableString:  # Comments and declarations are subclasses.
                self._pieces.append((child, is_bold))
            elif isinstance(child, Tag):
                if child.name == "li":
                    self._end_block()
                    self._mark, number = f"{number}. " if parent.name == "ol" else "- ", number + 1
                self._element(child, is_bold)
        self._depth -= 1

    def _element(self, element: Tag, is_bold: bool) -> None:
        name = element.name
        is_toggle = name == "button" and element.has_attr("aria-expanded")
        if self._depth > MAX_DEPTH:
            self._pieces.append((element.get_text(" "), is_bold))
        elif _HEADING.fullmatch(name) or name == "summary" or is_toggle:
            self._end_block()
            if text := self._text(element):
                level = int(name[1]) if _HEADING.fullmatch(name) else _FOLDED
                self.blocks.append(_Block(text, level, _anchor(element)))
                self._mark = ""
        elif name == "table" and _holds_data(element):
            self._end_block()
            self.blocks += (_Block(line, is_item=True) for line in self._table_lines(element))
        elif name == "sup" and element.get_text().isdecimal():  # Or 100¹ would read as 1001.
            self._pieces.append((element.get_text().translate(_RAISED), is_bold))
        elif name == "pre":
            self._end_block()
            lines = filter(None, map(clean, element.get_text().splitlines()))
            self.blocks += (_Block(line, is_item=True) for line in lines)
        elif name != "button" or element.find_parent(_HEADING):
            self._flow(element, is_bold)

    def _flow(self, element: Tag, is_bold: bool) -> None:
        name = element.name
        if is_block := bool(BLOCK.fullmatch(name)) or name in ("td", "th", "center", "figcaption"):
            self._end_block()
        is_bold |= name in ("b", "strong", "dt") or bool(_BOLD_STYLE.search(str(element.get("style", ""))))
        self._children(element, is_bold)
        href = str(element.get("href", ""))
        if re.fullmatch(r"https?://\S+", href) and BARE_LINK_TEXT.fullmatch(element.get_text().strip()):
            self._pieces.append((f" ({href})", is_bold))
        if is_block:
            self._end_block()
        if name == "li":
            self._mark = ""
        if name == "details":
            self.blocks.append(_Block("", _FOLDED))

    def _text(self, element: Tag) -> str:
        return " ".join(block.text for block in _Walker(element, self._depth + 2).blocks if block.text)

    def _table_lines(self, table: Tag) -> Iterator[str]:
        if table.caption and (caption := self._text(table.caption)):
            yield caption
        elements = [row for row in table("tr") if row.get_text(strip=True) or row.find("td")]
        rows = self._grid(elements)
        while len(rows) > 1 and len(set(rows[0])) == 1:  # A title across the table.
            yield rows[0][0]
            elements, rows = elements[1:], rows[1:]
        count = next((at for at, row in enumerate(elements) if not _is_header(row)), 1)
        if count > 1 and len(set(rows[count - 1])) == 1:  # It labels the first group of rows.
            count -= 1
        count = count or int(looks_like_header(rows[0]))
        yield from row_lines(rows[:count], rows[count:])

    def _grid(self, elements: list[Tag]) -> list[list[str]]:
        """Return the rows' cells, with a merged cell repeated in each place that it covers."""
        grid: list[dict[int, str]] = [{} for _ in elements]
        for top, row in enumerate(elements):
            for cell in _cells(row)[:MAX_COLUMNS]:
                left = next(at for at in range(MAX_COLUMNS + 1) if at not in grid[top])
                columns = range(left, min(left + _number(cell, "colspan"), MAX_COLUMNS))
                covered = dict.fromkeys(columns, self._text(cell))
                for cells in grid[top : top + min(_number(cell, "rowspan"), MAX_COLUMNS)]:
                    cells.update(covered)
        return [[cells.get(at, "") for at in range(max(cells, default=0) + 1)] for cells in grid]


def _cells(row: Tag) -> list[Tag]:
    return list(row.find_all(["td", "th"], recursive=False))


def _holds_data(table: Tag) -> bool:
    """Whether a table holds rows of data, and does not only lay out a page."""
    if any(cell.find(["table", "h1", "h2"]) for cell in table("td")):
        return False
    return any(len(_cells(row)) > 1 for row in table("tr"))


def _is_header(row: Tag) -> bool:
    def is_marked(cell: Tag) -> bool:
        bold = "".join(each.get_text(strip=True) for each in cell(["b", "strong"]))
        return cell.name == "th" or len(bold) >= len(cell.get_text(strip=True))

    return bool(row.parent and row.parent.name == "thead") or all(map(is_marked, _cells(row)))


def _number(element: Tag, attribute: str) -> int:
    value = str(element.get(attribute, ""))
    return max(int(value), 1) if re.fullmatch("[0-9]{1,6}", value) else 1


def _anchor(heading: Tag) -> str:
    """Return the id of a heading, of a mark in it, or of the element that it opens."""
    opened = [heading.parent] if heading.parent and not heading.find_previous_sibling() else []
    marks = [heading, *heading("a"), *opened]
    return next((str(name) for each in marks if (name := each.get("id") or each.get("name"))), "")
