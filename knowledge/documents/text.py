"""Reads Markdown and plain text, and tells plain text from a table that was saved as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice, pairwise, takewhile

from console.text import normalized
from knowledge.documents import headings
from knowledge.documents.document import MAX_HEADING, Document, DocumentBuilder, clean
from knowledge.documents.html import read_markup
from knowledge.documents.rows import looks_like_header, row_lines
from knowledge.tables.headers import is_column_name

WRAPPED_LENGTH = 50  # A line that was broken to fit a window is no shorter than this.

_FRONT_MATTER = re.compile(
    r"\A\s*+(---|\+\+\+)[ \t]*\n(?=\s*+(?:#.*\n\s*+)*+[\w-]+ ?[:=])(?s:.*?)\n(?:\1|\.\.\.)[ \t]*$", re.M
)
_TITLE = re.compile(r"^title ?[:=] *[\"']?(.+?)[\"']?$", re.M)
_NOTE = re.compile(
    r"<!--.*?-->|(?<![\d%])%%.*?%%|\{% comment %\}.*?\{% endcomment %\}|\{>>.*?<<\}|\{--.*?--\}", re.S
)
_FOOTNOTE = re.compile(r"^\[\^([^\]\s]{1,50})\]:(.*(?:\n+ {4}.*|\n(?![\[#]).+)*)", re.M)
_FOOTNOTE_MARK = re.compile(r"\[\^([^\]\s]{1,50})\]")
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]*)[^<>=/]*>")
_COLUMN_RULE = re.compile(r" *-{3,}(?: +-{3,})+ *")
_MARKDOWN = re.compile(r"^(?:#{1,6} \S|\|? ?:?-{3,}:? ?\|)", re.M)
_NOT_TEXT = re.compile(r"[\0\ufeff]|\r(?=\r\n)|\x1b\[[\d;]*m")  # The last is a terminal's colour code.
_UNDERLINE = re.compile(r"\s*+(?:={3,}|-{3,}|_{3,}|\*{3,})\s*")


def read_markdown(text: str) -> Document:
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(text := _with_plain_line_ends(text))
    title = _TITLE.search(front[0]) if front else None
    body = _with_footnotes_placed(_NOTE.sub("", text[front.end() if front else 0 :]))
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens, closed = markdown.parse(_with_pipe_tables(body)), set(re.findall(r"</([\w-]+)>", body.lower()))
    for token in (child for block in tokens for child in block.children or ()):
        # "Send us <order number>" holds no element.
        tag = _OPENING_TAG.fullmatch(token.content) if token.type == "html_inline" else None
        if tag and tag[1].lower() not in closed | {"br", "hr", "wbr", "li", "p"}:
            token.type = "text"
    document = read_markup(markdown.renderer.render(tokens, markdown.options, {}))
    return replace(document, title=document.title or clean(title[1] if title else "")[:MAX_HEADING])


def _as_footnotes(text: str) -> str:
    """Write plain text's "[1]" as Markdown's, where one line starts with it and a word above is marked so."""
    starts = Counter(re.findall(r"^\[(\d{1,3})\] ", text, re.M))
    notes = {number for number in re.findall(r"\S\[(\d{1,3})\]", text) if starts[number] == 1}
    return re.sub(
        r"(^)?\[(\d{1,3})\]",
        lambda mark: f"[^{mark[2]}]" + ":" * (mark[1] is not None) if mark[2] in notes else mark[0],
        text,
        flags=re.M,
    )


def _with_footnotes_placed(text: str) -> str:
    notes = {name: clean(note) for name, note in _FOOTNOTE.findall(text)}
    return _FOOTNOTE_MARK.sub(
        lambda mark: f" ({notes[mark[1]]})" if mark[1] in notes else mark[0], _FOOTNOTE.sub("", text)
    )


def _with_pipe_tables(text: str) -> str:
    lines = text.split("\n")
    for at, rows in _dashed_tables(lines):
        header, *body = ("| " + " | ".join(row) + " |" for row in rows)
        lines[at : at + len(rows) + 1] = [header, "|---" * len(rows[0]) + "|", *body]
    return "\n".join(lines)


def _with_tabbed_tables(text: str) -> str:
    lines = text.split("\n")
    for at, rows in _dashed_tables(lines):
        lines[at : at + len(rows) + 1] = ["", *map("\t".join, rows)]
    return "\n".join(lines)


def _dashed_tables(lines: list[str]) -> Iterator[tuple[int, list[list[str]]]]:
    """Yield the first line and the rows of each table that has a run of dashes under each column's name."""
    for at in range(1, len(lines)):
        if lines[at - 1].strip() and _COLUMN_RULE.fullmatch(lines[at]):
            cuts = [0, *(gap.end() for gap in re.finditer("- +(?=-)", lines[at])), None]
            below = takewhile(str.strip, (lines[each] for each in range(at + 1, len(lines))))
            rows = [normalized("NFC", line) for line in (lines[at - 1], *below)]
            yield at - 1, [[row[left:right].strip() for left, right in pairwise(cuts)] for row in rows]


def read_text(text: str) -> Document:
    """Read plain text, whose headings are underlined, numbered, in capitals or alone above a paragraph."""
    if _MARKDOWN.search(text := _with_plain_line_ends(text)):
        return read_markdown(text)
    text = _with_tabbed_tables(_with_footnotes_placed(_as_footnotes(text)))
    builder, lines = DocumentBuilder(), ["", *_paragraphs(text), "", ""]
    for at, line in enumerate(lines[:-2]):
        if not line or _UNDERLINE.fullmatch(line):
            continue
        before, after = lines[at - 1] or lines[at - 2], lines[at + 1] or lines[at + 2]
        is_label = not lines[at - 1] and len(line.split()) <= 8 and not re.search(r"\d|:", line)
        is_body = after.endswith((".", ".)", ":")) or "; " in after or len(after) >= WRAPPED_LENGTH
        is_label &= is_body or headings.is_list_item(after) or at == 1
        is_label &= not (headings.is_list_item(line) and headings.is_list_item(after))
        if _UNDERLINE.fullmatch(lines[at + 1]) and headings.may_be_heading(line):
            builder.heading(-2 if "=" in after else -1, line)
        elif headings.reads_as_heading(line, before, after) or (is_label and headings.may_be_heading(line)):
            is_title = at == 1 and not lines[2] and not after.endswith((".", ".)")) and is_label
            builder.heading(-3 if is_title else headings.depth(line) + line.endswith("?"), line)
        else:
            builder.paragraph(line)
    return builder.finish()


def is_table(text: str) -> bool:
    """Whether text is rows of cells, as in a CSV file, and not prose."""
    sample = _with_plain_line_ends(text[:50_000])
    if re.match(r'"?sep=|```', sample) or not sample:
        return True
    if _MARKDOWN.search(sample) and len(re.findall(r"^[^|,;\t\n]+$", sample, re.M)) > 1:
        return False
    lines = sample.split("\n")
    is_column = is_column_name(lines[0].strip()) and all(lines[:10]) and not lines[-1].endswith(".")
    return is_column or any(_has_columns(sample, separator) for separator in "\t;|,")


def _has_columns(sample: str, separator: str) -> bool:
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(islice((row for row in reader if "".join(row).strip()), 200))
    start = next((at for at, row in enumerate(rows) if len(row) > 1), len(rows))
    if start > 5 or not (widths := [len(row) for row in rows[start:]]):
        return False
    if any(sum(map(is_column_name, map(str.strip, row))) > 1 for row in rows[start : start + 5]):
        return sum(width > 1 for width in widths) >= 0.6 * len(widths)
    is_prose = separator in ",;" and sample.count(f"{separator} ") * 2 > sample.count(separator)
    is_even = len(widths) > max(start, 1) and Counter(widths).most_common(1)[0][1] >= 0.8 * len(widths)
    return is_even and (not is_prose or f'"{separator}' in sample or f'{separator}"' in sample)


def _with_plain_line_ends(text: str) -> str:
    return "\n".join(_NOT_TEXT.sub("", text).splitlines()).strip()


def _paragraphs(text: str) -> Iterator[str]:
    """Yield the lines, with wrapped ones joined, a table's rows named, and "" for a gap."""
    for is_tabbed, run in groupby(text.split("\n"), _is_row):
        if not is_tabbed:
            yield from _unwrapped([clean(line) for line in run])
            continue
        rows = [[clean(cell) for cell in line.rstrip().split("\t")] for line in run]
        count = int(looks_like_header(rows[0]))
        yield from row_lines(rows[:count], rows[count:])


def _is_row(line: str) -> bool:
    first, tab, _ = line.strip().partition("\t")
    return bool(tab) and not headings.LIST_MARK.fullmatch(first)


def _unwrapped(lines: list[str]) -> Iterator[str]:
    held: list[str] = []
    for line, following in pairwise([*lines, ""]):
        held.append(line)
        is_open = len(line) >= WRAPPED_LENGTH and not line.endswith((".", "?", "!", ":"))
        goes_on = following[:1].islower() or (following[:1].isdigit() and ": " not in line)
        if not (is_open and goes_on and not headings.is_list_item(following)):
            if line or following:
                yield " ".join(held)
            held = []
