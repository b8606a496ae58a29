"""Puts a page's words into lines in reading order, and drops the lines that every page repeats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from knowledge.documents.document import clean
from knowledge.documents.headings import LIST_MARK
from knowledge.documents.pdf.words import Box, Page, Word

GAP = 0.75  # In letter heights. A wider gap parts two cells or columns,
SPACE = 1.3  # but a typed space may be stretched this far.
MARGIN = 0.12  # The share of a page's height in which headers and footers stand.

_PAGE_NUMBER = re.compile(
    r"[-–—( ]*(?:(?:page|trang|p\.|tr\.) ?)?\d{1,4}(?: ?(?:/|of|trên) ?\d{1,4})?[-–—) ]*", re.I
)
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*")
_NAMES_PAGE = re.compile(r"(?:^|[|·–-] )(?:page|trang) \d+(?:$| ?/| of )", re.I)


@dataclass
class Line:
    words: list[Word]

    @cached_property
    def text(self) -> str:
        pieces = [_with_note(self.words[0])]
        for before, word in pairwise(self.words):
            gap = (word.left - before.right) / word.size
            is_spaced = gap > 0.13 or (word.is_spaced and word.order == before.order + 1 and gap > -0.2)
            is_raised = word.text.isdigit() and before.text[-1].isdigit() and word.size < 0.8 * before.size
            is_bare = is_raised and not word.note
            pieces.append(f" [{word.text}]" if is_bare else " " * is_spaced + _with_note(word))
        return clean("".join(pieces))

    @cached_property
    def _typical(self) -> Word:
        """A word in the size that most of the line has."""
        by_letter = sorted((word for word in self.words for _ in word.text), key=lambda word: word.size)
        return by_letter[len(by_letter) // 2]

    @property
    def y(self) -> float:
        return self._typical.y

    @property
    def size(self) -> float:
        return self._typical.size

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @cached_property
    def is_bold(self) -> bool:
        return all(word.is_bold for word in self.words if not LIST_MARK.fullmatch(word.text))

    @cached_property
    def parts(self) -> list["Line"]:
        """The pieces between wide gaps. A bullet or number stays with its text."""
        groups = [[self.words[0]]]
        for before, word in pairwise(self.words):
            is_mark = len(groups[-1]) == 1 and LIST_MARK.fullmatch(before.text)
            is_typed = word.is_spaced and word.order == before.order + 1
            is_title = before is self.words[0] and self.is_bold and _SECTION_NUMBER.fullmatch(before.text)
            widest = 4 if is_mark else SPACE if is_typed or is_title else GAP
            if word.left - before.right > widest * max(word.size, before.size):
                groups.append([])
            groups[-1].append(word)
        return [Line(group) for group in groups]


def _with_note(word: Word) -> str:
    if not word.note:
        return word.text
    return re.sub("^[0-9]+$|[¹²³⁰⁴-⁹]+", lambda mark: f" ({word.note})", word.text, count=1)


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Group words by baseline. A word that is drawn twice, to look bold, counts once."""
    groups: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.y):
        if not groups or word.y - groups[-1][0].y > 0.5 * max(word.size, groups[-1][0].size):
            groups.append([])
        groups[-1].append(word)
    lines = []
    for group in groups:
        group.sort(key=lambda word: word.left)
        rest = (b for a, b in pairwise(group) if a.text != b.text or b.left - a.left > 0.1 * b.size)
        lines.append(Line([group[0], *rest]))
    return [line for line in lines if line.text]


def drop_furniture(pages: Sequence[Page], body_size: float) -> None:
    """Remove page numbers, and the headers and footers that come back at one height on many pages."""
    edges = [(page, line) for page in pages for line in _edge_lines(page)]
    counts = Counter(key for page, line in edges for key in _repeat_keys(page, line, body_size))
    needed = max(2, min(len(pages) / 3, 4))
    for page, line in edges:
        is_repeated = any(counts[key] >= needed for key in _repeat_keys(page, line, body_size))
        is_numbered = _NAMES_PAGE.search(line.parts[-1].text)
        if is_repeated or is_numbered or _PAGE_NUMBER.fullmatch(line.text):
            dropped = {word.order for word in line.words}
            page.words = [word for word in page.words if word.order not in dropped]


def _edge_lines(page: Page) -> list[Line]:
    lines = lines_of(page.words)
    top = [line for line in lines[:3] if line.y < MARGIN * page.height and not _heads_table(line, lines)]
    return top + [line for line in lines[-3:] if line.y > (1 - MARGIN) * page.height]


def _heads_table(line: Line, lines: list[Line]) -> bool:
    """Whether rows of cells follow a line closely. A table's header is repeated too, and is needed."""
    below = [each for each in lines if line.y < each.y < line.y + 7 * line.size and len(each.parts) > 1]
    return len(line.parts) > 1 and len(below) > 1 and below[0].y - line.y < 3 * line.size


def _repeat_keys(page: Page, line: Line, body_size: float) -> set[tuple[object, ...]]:
    """Return what would be the same on another page: the text, apart from a number that counts pages."""
    height, text = round(line.y / 4), line.text
    keys: set[tuple[object, ...]] = {(height, text)}
    if line.size <= body_size * 1.1 and not (line.is_bold and line.size >= body_size):
        for number in re.finditer(r"\b[0-9]{1,4}\b", text):
            rest = text[: number.start()] + text[number.end() :]
            stands_apart = number[0] in (line.parts[0].text, line.parts[-1].text)
            keys.add((height, "" if stands_apart else rest, int(number[0]) - page.number))
    return keys


def columns(lines: list[Line], rules: Sequence[Box]) -> Iterator[list[Line]]:
    """Yield the lines in reading order, in runs that each belong to one column of text."""
    starts = Counter(round(part.left) for line in lines for part in line.parts)
    leftmost = min(starts, default=0)
    for start in sorted(x for x, count in starts.most_common(8) if count > 1 and x > leftmost + 80):
        gutter = start - 3
        runs = list(_parted(lines, gutter, rules))
        if any(sides for sides, _ in runs):
            for sides, group in groupby(runs, lambda each: each[0]):
                for side in sides or [[line for _, run in group for line in run]]:
                    yield from columns(side, rules)
            return
    if lines:
        yield lines


def interleaved(lines: list[Line]) -> list[list[Line]]:
    """Group the lines that the file goes back and forth between, as it does for columns or a row's cells."""
    firsts = (min(word.order for word in line.words) for line in reversed(lines))
    groups: list[list[Line]] = []
    last = -1
    for line, first_to_come in zip(lines, reversed(list(accumulate(firsts, min))), strict=True):
        if last < first_to_come:
            groups.append([])
        groups[-1].append(line)
        last = max(last, *(word.order for word in line.words))
    return groups


def _parted(
    lines: list[Line], gutter: float, rules: Sequence[Box]
) -> Iterator[tuple[list[list[Line]] | None, list[Line]]]:
    """Yield runs of lines, each after its two columns if it has any."""
    for is_clear, group in groupby(lines, lambda line: _is_clear(line, gutter)):
        run = list(group)
        if not is_clear:
            yield None, run
            continue
        # What stands above or below the columns may be short enough to leave the gutter clear too.
        pieces = [(_sides(each, gutter, rules) if len(each) > 3 else None, each) for each in interleaved(run)]
        yield from pieces if any(sides for sides, _ in pieces) else [(_sides(run, gutter, rules), run)]


def _is_clear(line: Line, gutter: float) -> bool:
    return not any(part.left < gutter < part.right for part in line.parts)


def _sides(run: list[Line], gutter: float, rules: Sequence[Box]) -> list[list[Line]] | None:
    """Part lines at a gutter, if there is running text on both sides, and no table."""
    words = [word for line in run for word in line.words]
    left, right = [w for w in words if w.left < gutter], [w for w in words if w.left >= gutter]
    sides = [lines_of(left), lines_of(right)]
    if not all(map(_is_prose, sides)):
        return None
    top, bottom = run[0].y - 2 * run[0].size, run[-1].y + 2 * run[-1].size
    across = {
        round(rule.top / 4)
        for rule in rules
        if rule.left < gutter - 9 < rule.right and top < rule.top < bottom
    }
    if len(across) > 1:
        return None
    # A table is written row by row, and columns one after the other.
    if max(word.order for word in left) < min(word.order for word in right):
        return sides
    flows = all(sum(line.text[0].islower() for line in side) * 3 >= len(side) for side in sides)
    return sides if flows else None


def _is_prose(lines: list[Line]) -> bool:
    long = [line for line in lines if len(line.parts[0].text) >= 22]
    return len(long) > 1 and len(long) * 5 >= len(lines) * 2
