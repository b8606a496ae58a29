"""Finds the tables on a PDF's page: by their ruled cells, or else by text that lines up in columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from knowledge.documents.pdf.lines import Line, interleaved, lines_of
from knowledge.documents.pdf.words import THIN, Box, Word

NEAR = 4


@dataclass
class Table:
    rows: list[list[str]]
    header_rows: int
    """How many of the first rows are set in bold."""


def with_tables(lines: list[Line], rules: Sequence[Box]) -> Iterator[Line | Table]:
    """Yield the lines, with a table in place of those that make one."""
    upright = [rule for rule in rules if rule.right - rule.left < THIN]
    level = [rule for rule in rules if rule.bottom - rule.top < THIN]
    for is_ruled, group in groupby(lines, lambda line: len(_walls(line, upright)) > 1):
        run = list(group)
        table = _ruled_table(run, upright, level) if is_ruled else None
        yield from [table] if table else _aligned_tables(run)


def _walls(line: Line, upright: Sequence[Box]) -> list[float]:
    y = line.y - line.size / 3
    return sorted({round(rule.left) for rule in upright if rule.top <= y <= rule.bottom})


def _ruled_table(lines: list[Line], upright: Sequence[Box], level: Sequence[Box]) -> Table | None:
    cells: dict[Box, list[Word]] = defaultdict(list)
    for line in lines:
        walls = _walls(line, upright)
        for (left, right), words in groupby(line.words, lambda word: _between(walls, word.left + 1)):  # noqa: B023
            across = [rule.top for rule in level if rule.left < left + NEAR and rule.right > right - NEAR]
            top, bottom = _between(across, line.y - line.size / 3)
            cells[Box(left, top, right, bottom)] += words
    xs, ys = _distinct([cell.left for cell in cells]), _distinct([cell.top for cell in cells])
    if len(xs) < 2 or (len(ys) < 2 and len(lines) > 3):
        return None
    rows = []
    for y in ys:
        crossed = [cell for cell in cells if cell.top <= y + NEAR < cell.bottom]
        found = (next((c for c in crossed if c.left <= x + NEAR < c.right), None) for x in xs)
        rows.append([cells[cell] if cell else [] for cell in found])
    return _table(rows)


def _between(marks: Sequence[float], point: float) -> tuple[float, float]:
    before, after = [mark for mark in marks if mark <= point], [mark for mark in marks if mark > point]
    return max(before, default=-1e6), min(after, default=1e6)


def _distinct(marks: list[float]) -> list[float]:
    marks = sorted(marks)
    return marks[:1] + [mark for before, mark in pairwise(marks) if mark - before > NEAR]


def _aligned_tables(lines: list[Line]) -> Iterator[Line | Table]:
    bands, start = _bands(lines), 0
    while start < len(bands):
        end, spans = start + 1, _spans(run := [*bands[start]])
        while len(spans) > 1 and end < len(bands) and _continues(run, bands[end]):
            run += bands[end]
            end, spans = end + 1, _spans(run)
        if len(spans) > 1 and sum(len(_spans(band)) > 1 for band in bands[start:end]) > 1:
            yield _table(_aligned_rows(bands[start:end], spans))
        else:
            yield from run
        start = end


def _bands(lines: list[Line]) -> list[list[Line]]:
    """Group the lines that make one row, because they overlap or its cells wrap."""
    bands: list[list[Line]] = []
    for group in interleaved(lines):
        # Where every line is whole, the file has written a table column by column.
        is_whole = len(group) > 2 and len({len(line.parts) for line in group}) == 1
        for at, line in enumerate(group):
            gap = (line.y - bands[-1][-1].y) / line.size if bands else 9
            if gap < 0.95 or (at and gap < 1.7 and not is_whole):
                bands[-1].append(line)
            else:
                bands.append([line])
    return bands


def _continues(run: list[Line], band: list[Line]) -> bool:
    first, spans = band[0], _spans(run)
    gap = (first.y - run[-1].y) / first.size
    if gap > 4 or len(_spans(run + band)) < len(spans):
        return False
    return len(_spans(band)) > 1 or (gap < 1.6 and (first.left > spans[0][1] or first.text[0].islower()))


def _spans(lines: list[Line]) -> list[tuple[float, float]]:
    """Return where each column begins and ends."""
    spans: list[tuple[float, float]] = []
    for left, right in sorted((part.left, part.right) for line in lines for part in line.parts):
        if spans and left <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(right, spans[-1][1]))
        else:
            spans.append((left, right))
    return spans


def _aligned_rows(bands: list[list[Line]], spans: list[tuple[float, float]]) -> list[list[list[Word]]]:
    rows: list[list[list[Word]]] = []
    for before, band in zip([bands[0], *bands], bands, strict=False):
        words, parts = [word for line in band for word in line.words], band[0].parts
        cells = [[word for word in words if left <= word.left <= right] for left, right in spans]
        is_wrapped = not cells[0] or not any(cells[1:]) or all(part.text[0].islower() for part in parts)
        if rows and is_wrapped and band[0].y - before[-1].y < 1.6 * band[0].size:
            rows[-1] = [above + cell for above, cell in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _table(rows: list[list[list[Word]]]) -> Table:
    texts = [[" ".join(line.text for line in lines_of(cell)) for cell in row] for row in rows]
    plain = (at for at, row in enumerate(rows) if not all(word.is_bold for cell in row for word in cell))
    return Table(texts, next(plain, 1))
