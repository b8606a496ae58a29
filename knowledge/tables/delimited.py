"""CSV and its relatives: finds the separator and splits the text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from console.errors import Refusal
from knowledge.tables.grid import Grid
from knowledge.tables.headers import is_column_name
from knowledge.tables.limits import MAX_BYTES, MAX_COLUMNS, MAX_RAW_CELL_LENGTH, Budget, check_extent

# In a tie the comma loses, since it also occurs in prose and in numbers.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_DECLARED = re.compile(r'"?sep=(\\t|[^\r\n"])"?[,;\t ]*(?:\r\n?|\n)', re.I)
_FENCE = re.compile(r"\s*+```\w*+[\r\n]++")
_LOST_LETTERS = re.compile(r"(?<!\S)[^\W\d]{1,3}\?{1,2}[^\W\d]{1,2}\b")

csv.field_size_limit(MAX_BYTES)


def read_delimited(text: str, budget: Budget) -> Grid:
    grid = Grid("", budget, delimited=True)
    text = text.lstrip("\ufeff").replace("\0", "")
    if fence := _FENCE.match(text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if declared := _DECLARED.match(text):
        separator, text = declared[1].replace("\\t", "\t"), text[declared.end() :]
    else:
        separator = _separator(text[:200_000])
    for number, cells in enumerate(_records(text, separator), 1):
        grid.add(number, cells)
    if len(lost := _LOST_LETTERS.findall(text[:20_000])) >= 3:
        grid.warnings.append(
            f'Some letters seem to have been saved as question marks, as in "{lost[0]}". '
            'Save the original again as "CSV UTF-8".'
        )
    return grid


def _separator(sample: str) -> str:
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
    """Near 1 where a separator splits every row alike."""
    widths = [len(row) for row in rows]
    split = [width for width in widths if width > 1]
    if not split:
        return 0
    usual = Counter(split).most_common(1)[0][1]
    gaps = widths[widths.index(split[0]) :].count(1)
    # A wrong separator leaves the right one's quotes in the cells.
    torn = sum(any(mark + '"' in cell for cell in row[:1] for mark in _SEPARATORS) for row in rows)
    return (0.9 * len(split) + 0.1 * usual - 0.25 * gaps - 0.25 * torn) / len(widths)


def _records(text: str, separator: str) -> Iterator[list[str]]:
    line, first, separators = "", 1, 0

    def watched() -> Iterator[str]:
        """The reader builds a whole row, however wide, before it yields."""
        nonlocal line, separators
        for line in io.StringIO(text, newline=""):
            if (separators := separators + line.count(separator)) > MAX_RAW_CELL_LENGTH:
                check_extent(first, separators)
            yield line

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        first, separators = reader.line_num + 1, 0
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > first or line.count('"') == 1:
                raise Refusal(
                    f"Line {first} opens a quotation mark that is not closed "
                    "properly, so the rows after it cannot be told apart. "
                    "Close or remove it, or export the file again."
                ) from None
            yield _split_loosely(line.rstrip("\r\n"), separator)


def _split_loosely(line: str, separator: str) -> list[str]:
    """A line typed by hand, such as `"Max" speaker,5`, whose quotes are part of the text."""
    mark = re.escape(separator)
    cell = re.compile(rf' *+"((?:[^"]|"")*+|[^{mark}]*)" *{mark}|([^{mark}]*){mark}')
    found = islice(cell.finditer(line + separator), MAX_COLUMNS + 1)
    return [match[2] if match[1] is None else match[1].replace('""', '"') for match in found]
