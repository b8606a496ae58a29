"""Reads a product's choices: one value, a list (`S, M`), pairs (`SIZE:M`) and remarks (`XL +20k`)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

from console.text import N_
from knowledge.layouts import names, values
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Sheet
from knowledge.tables import Row

MAX_CHOICE_LENGTH = 80
MAX_PER_ROW = 250
MAX_PER_TABLE = 200_000
MAX_VALUE = 40
_SURCHARGE = re.compile(
    r"(.*?\w\)?)(?:[ :=(\[]+\+|\+(?=[$£€]|[\d.,]+[kđ]\b))"
    r" ?([$£€]?\d[\d.,]* ?(?:k|đ|₫|€|\$|vn[dđ]|usd)?)[)\]]?",
    re.I,
)
_COUNT = re.compile(r"(.+?) ?[:=] ?(\d{1,9})")
_MONEY = re.compile(
    r"[$£€₫¥] ?\d|\d ?(?:[$£€₫%]\)?$|(?:đ|tr|vn[dđ]|usd|eur)\b)|\d[.,]000\b(?! ?[a-z])|\(\+ ?\d"
    r"|\b(?!(?:9|10|14|18|22|24)k)\d+k\b|(?:\+|[:=]|thêm|phụ thu|extra|add) ?\d+k\b"  # `18k` is gold.
)


@dataclass(frozen=True, slots=True)
class Choice:
    name: str
    surcharge: str = ""
    count: int | None = None
    sold_out: bool = False
    priced: bool = False
    """Whether it mentions money that is not plainly a surcharge."""


def read_choice(text: str, in_list: bool = False) -> Choice:
    """Read a choice and its remark. One that is alone in its cell keeps its row's price and count."""
    if len(text) > MAX_CHOICE_LENGTH:
        return Choice(text)
    for gap in re.finditer(r"(?<=\S)[ :=–(\[-]+", text):
        name, remark = text[: gap.start()], text[gap.end() :].rstrip(")]")
        if values.is_in_stock(remark):
            break
        if values.is_sold_out(remark) and ("(" in gap[0] or values.is_stock_word(remark)):
            return Choice(name, sold_out=True)
    if extra := _SURCHARGE.fullmatch(text):
        if re.fullmatch(r"\d{1,3}(?:[.,]\d\d?)?", extra[2]) and not text.endswith(")"):
            return Choice(text, priced=in_list)  # `Blue +1.50` may be a lens.
        return Choice(extra[1], surcharge=extra[2])
    if in_list and (counted := _COUNT.fullmatch(text)):
        return Choice(counted[1], count=int(counted[2]))
    return Choice(text, priced=in_list and bool(_MONEY.search(text)))


Choices = dict[str, list[str]]
"""The values that a row offers, by the name of the option."""

_NAME = r"[^\W\d_][^:=|;,\n]{0,29}"
_PAIR = re.compile(rf"({_NAME})[:=](?!//)([^:=]*)")
_NEXT_PAIR = re.compile(r"[|;,/\n] ?(?=[^\W\d_][^:=|;,/\n]{0,29}[:=])")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(?:\d{1,2},5|0,\d+|\d{1,2},\d+(?= ?[a-zA-Z]))(?!\d|,\d)")
_SIZE = r"(?:x{0,3}[sl]|m|\dxl)"
_SIZE_LIST = re.compile(rf"{_SIZE}(?: ?[,;|] ?{_SIZE})+|{_SIZE}(?:[ /-]{{1,3}}{_SIZE}){{2,}}", re.I)
_NUMBER_LIST = re.compile(r"\d\d(?:[ -]{1,3}\d\d){2,}")
_MEASURE_LIST = re.compile(r"\d[\d.]* ?[a-z]{1,4}(?: ?[,;|] ?\d[\d.]* ?[a-z]{1,4})+", re.I)
_GROUPED_MONEY = r"[+$£€] ?\d{1,3}(?:,\d{3})+|\d{1,3}(?:,000)+|\+ ?[$£€]?\d+,\d\d(?!\d)"
_RANGE = re.compile(r"(?:size )?(\w+) ?(?:[-–~]|to|đến) ?(\w+)", re.I)
_SCALES = (["XXS", "XS", "S", "M", "L", "XL", "XXL", "3XL", "4XL"], [str(size) for size in range(20, 51)])
_CHOOSING = re.compile(
    r"(?:choose|select|pick|chon|mau|size|mui|huong|vi(?! tri))\b.*|.* (?:options|choices)"
)
_AROUND_NAME = re.compile(r"\b(?:available|options|choices|list|values?|cac|co san|hien co|\d)\b")
_SLASHED = re.compile(r"/[^/,;|\n]+/")
_ONE_VARIANT = re.compile(r"(?:variant|variation) name|ten phan loai(?: hang)?")
_ANY_OPTION = re.compile(r"variants?|variation|options?|phan loai(?: hang)?|phien ban|bien the|tuy chon")


@dataclass(frozen=True, slots=True)
class Combination:
    """One variant's options, and its row with only that variant's SKU."""

    row: Row
    choices: dict[str, Choice]


def holds_choices(header: str, cells: Sequence[str]) -> bool:
    """Whether a column that has no option's usual name lists sizes or colours all the same."""
    named = [any(map(is_option, _parse_pairs(cell))) or _SIZE_LIST.fullmatch(cell) for cell in cells]
    if names.may_be_option(header) and (any(named) or any(map(_MEASURE_LIST.fullmatch, cells))):
        return True
    name = names.base_name(header)
    is_choosing = _CHOOSING.fullmatch(name) or is_option(name.rpartition(" ")[2].removesuffix("s"))
    if is_choosing and any(len(_split_values(cell)) > 1 for cell in cells):
        return True
    return sum(map(bool, named)) * 2 > len(cells)


def lists_choices(cell: str) -> bool:
    """Whether a cell with money in it names choices all the same, as `M, XXL (+$3)` does."""
    listed = _split_values(cell)
    return bool(read_choice(cell).surcharge) or (len(listed) > 1 and all(v[0].isalpha() for v in listed))


def is_option(name: str) -> bool:
    """Whether a column holds an option's values: `Sizes available` does, and `Variation 1 name` does not."""
    words = " ".join(_AROUND_NAME.sub("", names.base_name(name)).split())
    named = names.named_role(words)
    return bool(named and named[0] is Role.OPTION) and not words.endswith(" name")


def _parse_pairs(cell: str) -> dict[str, str]:
    if (":" not in cell and "=" not in cell) or _has_figures(cell):
        return {}
    parts = [_PAIR.fullmatch(part.strip(" |;\n")) for part in _NEXT_PAIR.split(cell)]
    return {part[1].strip(): part[2].strip() for part in parts if part} if all(parts) else {}


def _has_figures(cell: str) -> bool:
    """Whether a cell is values with a figure each, as `S:2, M:0` is and `Size:38, Width:2` is not."""
    parts = [re.fullmatch(r"([^:=]+)[:=] ?\W{0,2}\d[\d.,]* ?[kđ]?", part) for part in _split_values(cell)]
    return all(
        part and not (is_option(part[1]) or names.may_be_option(part[1]) or names.is_measure(part[1]))
        for part in parts
    )


def _expand_range(cell: str) -> list[str]:
    """Return the sizes of a range such as `38-42` or `S-XL`. Two neighbours, as `S-M`, are one size."""
    ends = _RANGE.fullmatch(cell.upper().replace("2XL", "XXL"))
    for scale in _SCALES:
        if ends and ends[1] in scale and ends[2] in scale:
            sizes = scale[scale.index(ends[1]) : scale.index(ends[2]) + 1]
            return sizes if len(sizes) > 2 else []
    return []


def _split_values(text: str, marks: str = "") -> list[str]:
    """Split a text into its values. A comma in `1,5 kg`, in brackets or in a sentence separates none."""
    marks = " /-" if _SIZE_LIST.fullmatch(text) or _NUMBER_LIST.fullmatch(text) else marks
    whole = rf"{_GROUPED_MONEY}|{_DECIMAL_COMMA.pattern}|\([^()]*\)"
    guarded = re.sub(whole, lambda kept: "_" * len(kept[0]), text)
    guarded = re.sub(r" (?:or|hoặc) ", lambda word: "," * len(word[0]), guarded)
    values = [text[run.start() : run.end()].strip() for run in re.finditer(rf"[^,;|\n{marks}]+", guarded)]
    values = list(dict.fromkeys(filter(None, values)))
    return values if len(values) > 1 and max(map(len, values)) <= MAX_VALUE else [text]


class ChoiceColumns:
    """Turns a sheet's rows into the combinations of options that they offer."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._variants_left = sheet, MAX_PER_TABLE
        columns = sheet.columns(Role.OPTION)
        self._names = {column: names.base_name(sheet.table.headers[column]) for column in columns}
        # `Black/White` is one colour, unless the column also has lists such as `Red/Black/White`.
        self._slashed = {c for c in columns if any(_SLASHED.search(row.cells[c]) for row in sheet.table.rows)}

    def combinations(self, row: Row, labels: dict[int, str], rows: Sequence[Row]) -> list[Combination]:
        """Return the variants that a row offers. One with too many gets none, and is reported.

        `labels` name the columns' options, and `rows` are all of the product's.
        """
        choices: Choices = {}
        for column, label in labels.items():
            if not (cell := row.cells[column]):
                continue
            name = self._names[column]
            if pairs := _parse_pairs(cell):
                choices |= {option: _split_values(text) for option, text in pairs.items() if text}
            elif _ONE_VARIANT.fullmatch(name) or (len(rows) > 1 and _ANY_OPTION.fullmatch(name)):
                # `Black,M` is then one variant's colour and size.
                parts = _split_values(cell)
                choices |= {f"{label} {n}" if parts[1:] else label: [part] for n, part in enumerate(parts, 1)}
            elif (sizes := _expand_range(cell)) and all(other.cells[column] == cell for other in rows):
                choices[label] = sizes  # Beside `43-46` it is one size.
            else:
                choices[label] = _split_values(cell, "/" if column in self._slashed else "")
        return self._combine(row, choices)

    def _combine(self, row: Row, choices: Choices) -> list[Combination]:
        count = prod(map(len, choices.values()))
        if count > 1:
            if count > min(MAX_PER_ROW, self._variants_left):
                limit = N_(f"{MAX_PER_ROW} in a row, and {MAX_PER_TABLE:,} in a table")
                message = N_(f"These lists make {count:,} variants, and the most is {limit}.")
                self._sheet.report(row, Role.OPTION, N_(f"{message} It cannot be ordered until it is split."))
                return []
            self._variants_left -= count
        read = ([read_choice(value, len(listed) > 1) for value in listed] for listed in choices.values())
        options = [dict(zip(choices, values, strict=True)) for values in product(*read)]
        return list(map(Combination, self._with_own_skus(row, count), options))

    def _with_own_skus(self, row: Row, count: int) -> list[Row]:
        """Return a row for each variant. A list of SKUs follows them, the last option changing fastest."""
        columns = self._sheet.columns(Role.SKU)
        if count == 1 or not columns or len(skus := _split_values(row.cells[columns[0]])) == 1:
            return [row] * count
        if len(skus) != count:
            message = N_(f"{quoted(row.cells[columns[0]])} has {len(skus)} codes for {count} variants.")
            self._sheet.report(row, Role.SKU, N_(f"{message} They are ordered by name and choice instead."))
            skus = [""] * count
        before, after = row.cells[: columns[0]], row.cells[columns[0] + 1 :]
        return [replace(row, cells=(*before, sku, *after)) for sku in skus]
