"""A document as every reader returns it, and the builder that makes one of headings and paragraphs."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from console.text import normalized

MAX_HEADING = 200

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1b\x7f\xad\u200b\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufffe\U000e0000-\U000e007f]"
)


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    """The headings that it stands under, the outermost first."""
    text: str
    """A line for each paragraph, list item or table row."""
    page: int | None = None
    anchor: str = ""


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    url: str = ""
    warnings: tuple[str, ...] = ()
    """What the merchant should know of how it was read."""


def clean(text: str) -> str:
    """Return text on one line, with composed accents, and without ligatures or invisible characters."""
    return normalized("NFC", " ".join(_INVISIBLE.sub("", text).translate(_LIGATURES).split()))


class DocumentBuilder:
    """Collects headings and paragraphs in reading order."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str, str]] = []  # The level, text and anchor of each heading in force.
        self._sections: list[tuple[Section, list[str]]] = []
        self._is_bare = False  # Whether nothing stands under the last heading yet.
        self._page: int | None = None

    def heading(self, level: int, text: str, anchor: str = "", page: int | None = None) -> None:
        if len(text := clean(text)) > MAX_HEADING:
            self.paragraph(text, page)
        elif text:
            self.close(level)
            self._open.append((level, text, anchor))
            self._is_bare, self._page = True, page

    def close(self, level: int) -> None:
        """End the sections of this level and below it."""
        if self._open and self._open[-1][0] >= level:
            self._keep_bare_heading()
        self._open = [each for each in self._open if each[0] < level]

    def paragraph(self, text: str, page: int | None = None) -> None:
        if not (text := clean(text)):
            return
        anchor = next((anchor for _, _, anchor in reversed(self._open) if anchor), "")
        section = Section(tuple(heading for _, heading, _ in self._open), "", page, anchor)
        if not self._sections or self._sections[-1][0] != section:
            self._sections.append((section, []))
        self._sections[-1][1].append(text)
        self._is_bare = False

    def finish(self, title: str = "", url: str = "", warnings: Sequence[str] = ()) -> Document:
        """Return the document. A heading that all of it stands under is its title, before the one given."""
        self._keep_bare_heading()
        sections = [replace(section, text="\n".join(lines)) for section, lines in self._sections]
        tops = {section.headings[0] for section in sections if section.headings}
        if len(tops) == 1 and (sections[0].headings or any(len(each.headings) > 1 for each in sections)):
            title = tops.pop()
            sections = [replace(section, headings=section.headings[1:]) for section in sections]
        return Document(clean(title)[:MAX_HEADING], tuple(sections), url, tuple(warnings))

    def _keep_bare_heading(self) -> None:
        """Keep a heading with nothing under it as text, since it may be a notice in large type."""
        if self._is_bare:
            self.paragraph(self._open.pop()[1], self._page)
