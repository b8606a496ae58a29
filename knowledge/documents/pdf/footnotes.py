"""Moves each footnote of a page to its mark, so that an exception stays with the rule that it limits."""

import re
import unicodedata
from itertools import pairwise

from knowledge.documents.pdf.lines import Line, lines_of
from knowledge.documents.pdf.words import Page, Word

SMALLER = 0.93  # Than the body's type.

_RAISED = re.compile("[¹²³⁰⁴-⁹]+")
_NUMBERED = re.compile(r"(\d{1,3}|[¹²³⁰⁴-⁹]+)[.)]? ?([^\W\d].*)")


def place_footnotes(page: Page, body_size: float) -> None:
    lines = lines_of(page.words)
    start = max((at + 1 for at, line in enumerate(lines) if line.size >= SMALLER * body_size), default=0)
    notes: list[list[Line]] = []
    for before, line in pairwise(lines[start - 1 :] if start else []):
        if _NUMBERED.fullmatch(line.text):
            notes.append([line])
        elif notes and notes[-1][-1] is before and line.y - before.y < 1.6 * line.size:
            notes[-1].append(line)
    marks = _marks(lines[:start]) if notes else {}
    for note in notes:
        found = _NUMBERED.fullmatch(" ".join(line.text for line in note))
        if found and (mark := marks.pop(unicodedata.normalize("NFKC", found[1]), None)):
            mark.note = found[2]
            moved = {word.order for line in note for word in line.words}
            page.words = [word for word in page.words if word.order not in moved]


def _marks(lines: list[Line]) -> dict[str, Word]:
    """Return the word that holds each raised number, other than the power of a unit such as m²."""
    marks: dict[str, Word] = {}
    for line in lines:
        for before, word in pairwise([line.words[0], *line.words]):
            is_raised = word.text.isdigit() and word.size < 0.85 * line.size and word.y < line.y
            typed = _RAISED.search(word.text)
            lead = before.text if is_raised else word.text[: typed.start()] if typed else ""
            if (is_raised or typed) and not re.fullmatch(r"[\d.,]*[ckdm]?m", lead):
                marks.setdefault(unicodedata.normalize("NFKC", typed[0] if typed else word.text), word)
    return marks
