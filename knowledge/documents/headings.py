"""Recognises headings and list items by their wording, where a document does not mark them."""

import re

MAX_LENGTH = 120
DEEPEST = 20

_NUMBER = r"(?:\d{1,3}|[IVX]{1,5})\b"
_NUMBERINGS = (
    re.compile(rf"(?i:part|chapter|phần|chương) {_NUMBER}(?:$|[.:]| [^a-zà-ỹđ])"),
    re.compile(r"[IVX]{1,5}[.)/] "),
    re.compile(rf"(?i:article|section|điều|mục) {_NUMBER}(?:$|[.:]| [^a-zà-ỹđ])"),
    re.compile(r"\d{1,2}[.)/] "),
    re.compile(r"\d{1,2}\.\d{1,2}\.? (?![a-z\d])"),
    re.compile(r"\d{1,2}\.\d{1,2}\.\d{1,2}\.? "),
)
_NAMED = (0, 2)
_CAPITALS = 1

LIST_MARK = re.compile(r"(?:[-–+*•●○◦▪■□✓✔➢►·\uf000-\uf0ff]|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-zđ]|[IVX]+)[.)])")


def is_list_item(line: str) -> bool:
    return bool(LIST_MARK.fullmatch(line.partition(" ")[0]))


def may_be_heading(line: str) -> bool:
    """Whether an emphasised line can be a heading, and is no sentence or bullet."""
    is_bullet = is_list_item(line) and not line[0].isalnum()
    has_words = sum(map(str.isalpha, line)) > 1
    return len(line) <= MAX_LENGTH and has_words and not is_bullet and not line.endswith((".", ",", ";", "!"))


def depth(heading: str) -> int:
    """Rank a heading by its numbering: "Chapter 1" stands above "1.", and that above "1.1"."""
    numbered = (2 * index for index, pattern in enumerate(_NUMBERINGS) if pattern.match(heading))
    return next(numbered, _CAPITALS if heading.isupper() else DEEPEST)


def reads_as_heading(line: str, before: str, after: str) -> bool:
    """Whether a line with no emphasis is a heading, given the paragraphs around it."""
    if not (after and may_be_heading(line)):
        return False
    if line.endswith("?") or any(_NUMBERINGS[index].match(line) for index in _NAMED):
        return True
    if ": " in line:
        return False
    if line.isupper():
        return sum(map(str.isalpha, line)) * 2 > len(line) and not re.search(r"\w\d|_", line)
    # The items of a numbered list follow one another, or a line that introduces them.
    is_listed = depth(line) in (depth(before), depth(after)) or before.endswith(":")
    return depth(line) < DEEPEST and not is_listed and len(line.split()) <= 10
