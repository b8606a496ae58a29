"""Finds a tab's column names among its titles and captions."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from knowledge.tables.cells import fold
from knowledge.tables.limits import HEADER_ROWS

_VOCABULARY = """
    id key no sku code barcode handle url link name title product products item items model service
    description details body html text content category categories type brand vendor supplier tags topic
    price prices cost retail wholesale sale regular selling list unit currency fee amount margin stock in
    qty quantity inventory status published variant option size color colour weight image notes note
    question questions answer answers q a faq response reply date number usd vnd eur gbp
    stt ma ten san pham sp hang hoa mat mon dich vu mo ta noi dung danh muc loai nhom thuong hieu gia ban
    le si von nhap goc don vi tinh dvt khuyen mai km niem yet so luong sl ton kho trang thai kich co thuoc
    mau sac ghi chu cau hoi tra loi dap de tieu hinh anh nha cung cap bao hanh phi sdt phone email
    dish drink duration rate thoi gian
"""
_WORDS = frozenset(_VOCABULARY.split())
_FIGURE = re.compile(r"[-+$€£¥]?\s?\d[\d.,/:\s-]*(?:[eE][-+]?\d+|[%$€₫đk]|tr\d*|vn[dđ]|usd|eur)?", re.I)
_COLUMN_NUMBER = re.compile(r"^\((?:\d\d?|[A-E])(?: ?=.*)?\)$")
_MACHINE_NAME = re.compile(r"[a-z]+(?:_[a-z0-9]+)+(?:[.|][\w.|-]*)?")
_UNIT = re.compile(
    r"[(\[][^()\[\]]{1,20}[)\]]|vn[dđ]|usd|eur|gbp|[$€£₫đ%-]|đồng|k?g|[cm]?m|m?l|pcs|units?|text|cái", re.I
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    """The column names. Empty where the tab starts straight with its data."""
    first: int
    data: int
    """Indexes into the rows: where the header begins, and where the data does."""


def is_column_name(cell: str) -> bool:
    """Whether a cell holds only words that usually name a column."""
    if len(cell) > 40 or len(cell) == 1:
        return False
    words = fold(cell.split("(")[0]).split()
    return bool(words) and _WORDS.issuperset(words)


def is_figure(cell: str) -> bool:
    return len(cell) < 40 and bool(_FIGURE.fullmatch(cell))


def find_header(lines: dict[int, list[str]]) -> Header:
    """Find the column names among a tab's first rows. `lines` are those that are not blank, by number."""
    rows = [lines[number] for number in sorted(lines)[:HEADER_ROWS]]
    index = _find_by_names(rows)
    if index is None:
        index = _find_by_shape(rows)
        if _is_data(rows[index], rows[index + 1 :]):
            return Header([], index, index)
    names, first, data = rows[index], index, index + 1
    if data < len(rows) and _is_second_tier(names, rows[data], rows[data + 1 :]):
        names, data = _join_tiers(names, rows[data]), data + 1
    elif index and _is_second_tier(rows[index - 1], names, rows[data:]):
        names, first = _join_tiers(rows[index - 1], names), index - 1
    if data + 1 < len(rows) and _is_units(rows[data], rows[data + 1]):
        units = (_COLUMN_NUMBER.sub("", unit).strip("()[]-") for unit in rows[data])
        pairs = zip_longest(names, units, fillvalue="")
        names, data = [f"{name} ({unit})" if name and unit else name for name, unit in pairs], data + 1
    return Header(names, first, data)


def count_filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _find_by_names(rows: list[list[str]]) -> int | None:
    """Return the index of the row with the most familiar column names, of those above the data."""
    if count_filled(rows[0]) > 2 and all(_MACHINE_NAME.fullmatch(cell) for cell in rows[0] if cell):
        return 0
    best, most, widest = None, 1, max(map(count_filled, rows))
    for index, row in enumerate(rows):
        known = sum(map(is_column_name, set(row)))
        if known > most and (best is None or not any(map(is_figure, row))):
            best, most = index, known
        elif count_filled(row) > max(2, widest / 2) and (best is not None or any(map(is_figure, row))):
            break
        elif best is not None and index > best + 1 and _is_row_of(rows[best], row):
            break  # A narrow table has begun, and a fuller header further down is another's.
    return best


def _is_row_of(names: list[str], row: list[str]) -> bool:
    return count_filled(row) == count_filled(names) and any(map(is_figure, row))


def _find_by_shape(rows: list[list[str]]) -> int:
    """Return the index of the first row that is about as full as the table's rows are."""
    counts = Counter(map(count_filled, rows))
    usual = max(counts, key=lambda cells: (counts[cells] * min(cells, 2), cells))
    for index, row in enumerate(rows[:-1]):
        labelled = next(filter(None, row)).endswith(":") and not row[-1].endswith(":")
        if count_filled(row) > usual / 2 and not labelled:
            return index
        # Names are missing from this row, unless the next one could be the header.
        if any(map(is_column_name, row)) and _is_data(rows[index + 1], rows[index + 2 :]):
            return index
    return len(rows) - 1


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has figures, questions or sentences in the same column as the rows below it."""
    if not below or any(map(is_column_name, row)):
        return False
    for column, cell in enumerate(row):
        others = [other[column] for other in below if column < len(other) and other[column]]
        if is_figure(cell) and sum(map(is_figure, others)) > len(others) / 2:
            return True
        if cell.endswith("?") and sum(other.endswith("?") for other in others) > len(others) / 2:
            return True
        if is_sentence(cell) and any(map(is_sentence, others)):
            return True
    return False


def is_sentence(cell: str) -> bool:
    return cell.count(" ") >= 3 and cell.endswith((".", "!", "?"))


def _is_second_tier(upper: list[str], lower: list[str], below: list[list[str]]) -> bool:
    """Whether `lower` divides names of `upper`, as `Retail` and `Wholesale` under a merged `Price` do."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    spanning = any(is_column_name(top) and low in ("", top) for top, low in pairs)
    grouped = any(low and top in ("", before) for before, (top, low) in zip(upper, pairs[1:], strict=False))
    subheadings = [low for top, low in pairs if low and low != top]
    named = all(is_column_name(low) or low.upper() in ("S", "M", "L", "XL") for low in subheadings)
    merged = any(top == low and is_column_name(top) for top, low in pairs)
    over_figures = sum(
        bool(low) and is_figure(cell) for row in below[:1] for low, cell in zip(lower, row, strict=False)
    )
    labels = over_figures > 1 and not lower[0] and not any(map(is_figure, lower))
    divides = named or (count_filled(upper) > 1 and (merged or labels))
    return spanning and grouped and len(subheadings) > 1 and divides


def _join_tiers(upper: list[str], lower: list[str]) -> list[str]:
    names, group = [], ""
    for top, low in zip_longest(upper, lower, fillvalue=""):
        group = top or group
        names.append(top if low in ("", top) else f"{group} {low}".strip())
    return names


def _is_units(row: list[str], below: list[str]) -> bool:
    """Whether a row holds only units, such as `(USD)`, for the figures below it."""
    over_figure = any(unit.strip("-") and is_figure(cell) for unit, cell in zip(row, below, strict=False))
    return over_figure and all(_UNIT.fullmatch(cell) for cell in row if cell)
