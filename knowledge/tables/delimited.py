"""Reads CSV and its relatives: finds the separator, splits the text and copes with stray quotation marks."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from console.errors import Refusal
from console.text import N_
from knowledge.tables import limits
from knowledge.tables.grid import Grid
from knowledge.tables.headers import is_column_name, is_figure

# In a tie the comma loses, since it also occurs in prose and in numbers.
_SEPARATORS = "\t;|,"
_MAX_WARNINGS = 100
_NO_SEPARATOR = "\x1f"
_DECLARED = re.compile(r'"?sep=(\\t|[^\r\n"])"?[,;\t ]*(?:\r\n?|\n)', re.I)
_FENCE = re.compile(r"\s*+```\w*+[\r\n]++")
_LOST_LETTERS = re.compile(r"(?<!\S)[^\W\d]{1,3}\?{1,2}[^\W\d]{1,2}\b")

csv.field_size_limit(limits.MAX_BYTES)


@dataclass(frozen=True, slots=True)
class _Record:
    cells: list[str]
    irregular: bool = False
    """Whether its quotation marks break the rules of CSV."""
    warning: str = ""


def read_delimited(text: str, budget: limits.Budget) -> Grid:
    text = text.lstrip("\ufeff").replace("\0", "")
    if fence := _FENCE.match(text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if declared := _DECLARED.match(text):
        separator, text = declared[1].replace("\\t", "\t"), text[declared.end() :]
    else:
        separator = _find_separator(text[:200_000])
    width = _usual_width(text[:200_000], separator)
    if '\\"' in text and (faults := _count_faults(text, separator, width)):
        # PHP, and so WooCommerce, leaves a quotation mark undoubled after a backslash.
        doubled = text.replace('\\"', '""')
        text = doubled if _count_faults(doubled, separator, width) < faults else text
    grid = Grid("", budget, separator=separator)
    for number, record in enumerate(_read_records(text, separator, width), 1):
        grid.add(number, record.cells)
        if record.warning and len(grid.warnings) < _MAX_WARNINGS:
            grid.warnings.append(record.warning)
    if len(lost := _LOST_LETTERS.findall(text[:20_000])) >= 3:
        grid.warnings.append(
            N_(
                f'Some letters seem to have been saved as question marks, as in "{lost[0]}". '
                'Save the original again as "CSV UTF-8".'
            )
        )
    return grid


def _find_separator(sample: str) -> str:
    splits = {separator: _sample_rows(sample, separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=lambda separator: _evenness(splits[separator]))
    if not (rows := splits[best]):
        return next((separator for separator in _SEPARATORS if separator in sample), best)
    if len(rows[0]) == 1 and not any(is_column_name(cell) for row in rows[1:10] for cell in row):
        # One column of sentences, whose commas are only punctuation.
        prose = all(len(row) == 1 or row[1].startswith(" ") for row in rows)
        if _evenness(rows) < 0.4 or (prose and is_column_name(rows[0][0])):
            return _NO_SEPARATOR
    return best


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
    return list(islice((row for row in reader if "".join(row).strip(_SEPARATORS + " ")), 200))


def _evenness(rows: list[list[str]]) -> float:
    """Score how evenly a separator has split the rows: near 1 if it split them all alike."""
    widths = [len(row) for row in rows]
    split = [width for width in widths if width > 1]
    if not split:
        return 0
    usual = Counter(split).most_common(1)[0][1]
    gaps = widths[widths.index(split[0]) :].count(1)
    # A wrong separator leaves the right one's quotes in the cells.
    torn = sum(any(mark + '"' in cell for cell in row[:1] for mark in _SEPARATORS) for row in rows)
    return (0.9 * len(split) + 0.1 * usual - 0.25 * gaps - 0.25 * torn) / len(widths)


def _usual_width(sample: str, separator: str) -> int:
    widths = Counter(len(row) for row in _sample_rows(sample, separator) if len(row) > 1)
    return max(widths, key=widths.__getitem__, default=1)


def _count_faults(text: str, separator: str, width: int) -> float:
    try:
        records = _read_records(text, separator, width)
        return sum(each.irregular or bool(each.warning) or len(each.cells) > width for each in records)
    except Refusal:
        return math.inf


def _read_records(text: str, separator: str, width: int) -> Iterator[_Record]:
    lines: list[str] = []
    first, separators = 1, 0

    def checked_lines() -> Iterator[str]:
        """Yield the lines, refusing a very wide row early: the reader builds a whole row first."""
        nonlocal separators
        for line in io.StringIO(text, newline=""):
            if (separators := separators + line.count(separator)) > limits.MAX_RAW_CELL_LENGTH:
                limits.check_extent(first, separators)
            if len(lines) < limits.MAX_CELL_LENGTH:  # A cell of more lines is refused.
                lines.append(line.rstrip("\r\n"))
            yield line

    reader = csv.reader(checked_lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        first, separators, lines = reader.line_num + 1, 0, []
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(lines) > 1 or lines[0].count('"') == 1:
                raise Refusal(
                    f"Line {first} opens a quotation mark that is not closed "
                    "properly, so the rows after it cannot be told apart. "
                    "Close or remove it, or export the file again."
                ) from None
            yield _Record(_split_loosely(lines[0], separator), irregular=True)
        else:
            if 1 < len(lines) < limits.MAX_CELL_LENGTH and width > 1:
                yield from _split_multiline(cells, lines, first, separator, width)
            else:
                yield _Record(cells)


def _split_multiline(
    cells: list[str], lines: list[str], first: int, separator: str, width: int
) -> Iterator[_Record]:
    """Yield a record of several lines, or else the rows that two stray quotation marks have joined."""
    rows = [_split_loosely(line, separator) for line in lines]
    filled = [row for row in rows if any(row)]
    place = N_(f"Lines {first} to {first + len(lines) - 1}")
    start = next((column for column, cell in enumerate(cells) if "\n" in cell or "\r" in cell), 0)
    quoted = rows[0][start:]
    opens_row = len(rows[0]) >= width and (len(quoted) < 2 or _could_be_row(quoted, separator))
    # Without a whole row before it, the last line is only the cells that follow the quotation.
    later = rows[1:] if opens_row else rows[1:-1]
    if opens_row and all(len(row) == width for row in filled) and _are_alike(filled, separator):
        warning = N_(
            f"{place} are read as separate rows, though a quotation mark opens in the first. Check them."
        )
        yield _Record(rows[0], irregular=True, warning=warning)
        yield from map(_Record, rows[1:])
    elif not any(len(row) >= width and _could_be_row(row, separator) for row in later):
        yield _Record(cells)
    elif opens_row and any(
        is_figure(a) and is_figure(b) for a, b in zip(cells[start:], quoted, strict=False)
    ):
        raise Refusal(
            f"{place} look like separate rows, but a quotation mark in line {first} joins them. "
            "Close or remove it, or export the file again."
        )
    else:
        warning = N_(
            f"{place} are read as one row, since quotation marks join them. "
            f"If they are separate rows, remove the mark that opens in line {first}."
        )
        yield _Record(cells, warning=warning)


def _are_alike(rows: list[list[str]], separator: str) -> bool:
    """Whether each column holds one kind of thing, in a way that lines of prose would not."""
    columns = [[cell.strip(' "') for cell in column] for column in zip(*rows, strict=True)]
    kinds = [set(map(_cell_kind, column)) - {""} for column in columns]
    if any(len(found) > 1 for found in kinds) or not all(_could_be_row(row, separator) for row in rows[1:]):
        return False
    full = [kind for kind, column in zip(kinds, columns, strict=True) if all(column)]
    wordy = separator == "\t" and all(re.search(r"\w{3}", row[0]) and all(row) for row in rows)
    return wordy or {"figure"} in full or {"question"} in full


def _cell_kind(cell: str) -> str:
    return "figure" if is_figure(cell) else "question" if cell.endswith("?") else cell and "text"


def _could_be_row(cells: list[str], separator: str) -> bool:
    """Whether the first separator divides cells, unlike the comma of prose, `30,000` or HTML."""
    if separator == "\t" or cells[0].endswith("?"):
        return True
    prose = cells[1][:1] in ' "' and not any(is_figure(cell.strip(' "')) for cell in cells[1:])
    grouped = re.search(r"(?<!\w)\d{1,3}$", cells[0]) and re.match(r"\d{3}(?!\d)", cells[1])
    return not (prose or grouped or re.search("[<>{]|&\\w+$", cells[0]))


def _split_loosely(line: str, separator: str) -> list[str]:
    """Split a line typed by hand, such as `"Max" speaker,5`, whose quotes are part of the text."""
    mark = re.escape(separator)
    cell = re.compile(rf' *+"((?:[^"]|"")*+|[^{mark}]*)" *{mark}|([^{mark}]*){mark}')
    found = islice(cell.finditer(line + separator), limits.MAX_COLUMNS + 1)
    return [match[2] if match[1] is None else match[1].replace('""', '"') for match in found]
