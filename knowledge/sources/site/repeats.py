"""Takes out the text that a site repeats on every page, and keeps its facts once."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from console.language import is_vietnamese_syllable
from console.text import unaccented
from knowledge.documents import Document, Section
from knowledge.sources.site.pages import Page

MIN_PAGES = 3
SHARE = 0.8

_FACT = re.compile(r"[\d@]")
_LEGAL_OR_SIGN_UP = re.compile(
    r"©|copyright|all rights reserved|powered by|cookies?\b.*\b(?:accept|experience|consent)|uses? cookies"
    r"|newsletter|subscribe|ban quyen|\b(?:cart|gio hang)\b\W*\d"
)


def repeated_lines(pages: Sequence[Page]) -> list[str]:
    """Return the lines that nearly all of some web pages have."""
    counts = Counter(line for page in pages for line in dict.fromkeys(page.text.splitlines()))
    return [line for line, count in counts.items() if count >= max(MIN_PAGES, SHARE * len(pages))]


def without(document: Document, lines: Collection[str]) -> Document:
    """Take some lines out of a page. If they stood above its one heading, that becomes its title."""
    sections = (
        replace(section, text="\n".join(line for line in section.text.splitlines() if line not in lines))
        for section in document.sections
    )
    kept = [section for section in sections if section.text]
    tops = {section.headings[:1] for section in kept}
    if len(kept) < len(document.sections) and len(tops) == 1 and (top := tops.pop()):
        under = tuple(replace(section, headings=section.headings[1:]) for section in kept)
        return replace(document, title=top[0], sections=under)
    return replace(document, sections=tuple(kept))


def shared_sections(footer: Sequence[str], repeated: Sequence[str]) -> tuple[Section, ...]:
    """Return what is worth keeping once: the footer's own text, and repeated lines that state a figure."""
    facts = [line for line in repeated if _FACT.search(line) and line not in footer]
    sections = []
    for lines, headings in (
        (footer, ("Address, opening hours and contact", "Địa chỉ, giờ mở cửa và liên hệ")),
        (facts, ("On every page", "Trên mọi trang")),
    ):
        text = "\n".join(line for line in lines if not _LEGAL_OR_SIGN_UP.search(unaccented(line)))
        if _FACT.search(text):
            sections.append(Section((headings[_is_vietnamese(text)],), text))
    return tuple(sections)


def _is_vietnamese(text: str) -> bool:
    words = re.findall(r"[^\W\d]{2,}", text.lower())
    marked = [word for word in words if not word.isascii() and is_vietnamese_syllable(unaccented(word))]
    return len(marked) * 2 > len(words)
