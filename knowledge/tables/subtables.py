"""Finds the tables of a tab that holds several, side by side or one under another."""

import re
from itertools import pairwise

from knowledge.tables.cells import fold
from knowledge.tables.headers import count_filled, find_header, is_column_name, is_figure

MAX_PARTS = 50
_QUESTION = re.compile(r"(?:q|question|h[oỏ]i|c[aâ]u h[oỏ]i) ?\d* ?[:.] *", re.I)
_ANSWER = re.compile(r"(?:a|answer|[dđ][aá]p|tr[aả] l[oờ]i) ?\d* ?[:.] *", re.I)

Rows = dict[int, list[str]]


def split_tables(rows: Rows) -> list[Rows]:
    """Return each table's rows, which keep their numbers and their columns."""
    if paired := _pair_questions_with_answers(rows):
        return [paired]
    parts = [part for block in _split_stacked(rows) for part in _split_side_by_side(block)]
    return parts if len(parts) <= MAX_PARTS else [rows]


def _split_stacked(rows: Rows) -> list[Rows]:
    """Split tables that lie one under another, each with its own header."""
    numbers, header = sorted(rows), find_header(rows)
    if not header.names:
        return [rows]
    starts, names = [0], rows[numbers[header.first]]
    last: list[str] = []
    for index in range(header.data, len(numbers) - 1):
        row, titled = rows[numbers[index]], count_filled(rows[numbers[index - 1]]) == 1
        apart = titled or numbers[index] > numbers[index - 1] + 1
        below = rows[numbers[index + 1]]
        if last and _is_new_header(row, names, last, apart) and _names_figures_below(row, names, below):
            starts.append(index - titled)
            names, last = row, []
        elif count_filled(row) > 1 and row != names:
            last = row
    if len(starts) == 1:
        return [rows]
    return [{n: rows[n] for n in numbers[start:end]} for start, end in pairwise([*starts, len(numbers)])]


def _is_new_header(row: list[str], names: list[str], last: list[str], apart: bool) -> bool:
    """Whether a row starts another table: new names after a gap, or the same with a new first one."""
    is_alike = row[1:] == names[1:]
    if row == names or not (apart or is_alike) or count_filled(row) < 2 or any(map(is_figure, row)):
        return False
    named = is_alike or sum(map(is_column_name, row)) > count_filled(row) / 2
    return named and any(map(is_figure, last[1:]))


def _names_figures_below(row: list[str], names: list[str], below: list[str]) -> bool:
    """Whether a row names some of the figures under it, which `Gift, Service, Ask us` does not."""
    over = [cell for cell, under in zip(row, below, strict=False) if is_figure(under)]
    return not over or any(cell in names or is_column_name(cell) for cell in over)


def _split_side_by_side(rows: Rows) -> list[Rows]:
    """Split tables that lie side by side, as a menu's halves do: `Dish, Price, , Dish, Price`."""
    numbers, header = sorted(rows), find_header(rows)
    names = [fold(name) for name in header.names if name]
    if len(names) < 4 or not any(map(is_column_name, names)):
        return [rows]
    lefts = [column for column, name in enumerate(header.names) if name and fold(name) == names[0]]
    block = names[: len(names) // len(lefts)]
    if len(lefts) < 2 or len(block) < 2 or len(lefts) > 6 or block * len(lefts) != names:
        return [rows]
    parts: list[Rows] = [{number: rows[number] for number in numbers[: header.first]}]
    parts += ({} for _ in lefts[1:])
    for part, left, right in zip(parts, [0, *lefts[1:]], [*lefts[1:], None], strict=True):
        for number in numbers[header.first :]:
            if any(cells := rows[number][left:right]):
                part[number] = [""] * left + cells
    return parts


def _pair_questions_with_answers(rows: Rows) -> Rows | None:
    """Turn a column of `Q:` and `A:` lines into two, named in a row 0 that no message mentions."""
    if any(any(cells[1:]) for cells in rows.values()):
        return None
    titles: Rows = {}
    pairs: Rows = {}
    pair = None
    answered = 0
    for index, number in enumerate(sorted(rows)):
        text = rows[number][0]
        if mark := _QUESTION.match(text):
            pair = pairs[number] = [text[mark.end() :], ""]
        elif pair is None:
            if index > 1:
                return None  # More than a title stands above the first question.
            titles[index - 2] = [text]
        else:
            mark = _ANSWER.match(text)
            answered += bool(mark)
            pair.append(text[mark.end() :] if mark else text)
    if not answered:
        return None
    joined = {number: [question, "\n".join(lines).strip()] for number, (question, *lines) in pairs.items()}
    return titles | {0: ["Question", "Answer"]} | joined
