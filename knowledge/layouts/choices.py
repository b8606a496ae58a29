"""Reads the choices in a product's cells: one value, a list such as `S, M`, or pairs such as `SIZE:M`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod

from knowledge.layouts import names
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Sheet
from knowledge.tables import Row

MAX_PER_ROW = 250
MAX_PER_TABLE = 200_000
MAX_VALUE = 40

Choices = dict[str, list[str]]
"""The values that a row offers, by the name of the option."""
Combination = tuple[Row, dict[str, str]]
"""One variant's options, after its row with only that variant's SKU."""

_NAME = r"[^\W\d_][^:=|;,\n]{0,29}"
_PAIR = re.compile(rf"({_NAME})[:=](?!//)([^:=]*)")
_NEXT_PAIR = re.compile(r"[|;,/\n] ?(?=[^\W\d_][^:=|;,/\n]{0,29}[:=])")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(?:\d{1,2},5|0,\d+|\d{1,2},\d+(?= ?[a-zA-Z]))(?!\d|,\d)")
_SIZE = r"(?:x{0,3}[sl]|m|\dxl)"
_SIZE_LIST = re.compile(rf"{_SIZE}(?: ?[,;|] ?{_SIZE})+|{_SIZE}(?:[ /-]{{1,3}}{_SIZE}){{2,}}", re.I)
_AROUND_NAME = re.compile(r"\b(?:available|options|choices|list|values?|cac|co san|hien co|\d)\b")
_SLASHED = re.compile(r"/[^/,;|\n]+/")
_ONE_VARIANT = re.compile(r"(?:variant|variation) name|ten phan loai(?: hang)?")
_ANY_OPTION = re.compile(r"variants?|variation|options?|phan loai(?: hang)?|phien ban|bien the|tuy chon")


def holds_choices(header: str, cells: Sequence[str]) -> bool:
    """Whether a column that has no option's usual name lists sizes or colours all the same."""
    named = [any(map(is_option, _pairs(cell))) or _SIZE_LIST.fullmatch(cell) for cell in cells]
    if any(named) and names.may_be_option(header):
        return True
    return sum(map(bool, named)) * 2 > len(cells)


def is_option(name: str) -> bool:
    """`Sizes available` and `Variation 1 values` are, and `Variation 1 name` only names one."""
    words = " ".join(_AROUND_NAME.sub("", names.bare(name)).split())
    named = names.named_role(words)
    return bool(named and named[0] is Role.OPTION) and not words.endswith(" name")


def _pairs(cell: str) -> dict[str, str]:
    if ":" not in cell and "=" not in cell:
        return {}
    parts = [_PAIR.fullmatch(part.strip(" |;\n")) for part in _NEXT_PAIR.split(cell)]
    return {part[1].strip(): part[2].strip() for part in parts if part} if all(parts) else {}


def _listed(text: str, marks: str = "") -> list[str]:
    """The text's values. A comma in `1,5 kg`, in brackets or in a sentence separates none."""
    marks = " /-" if _SIZE_LIST.fullmatch(text) else marks
    guarded = re.sub(rf"{_DECIMAL_COMMA.pattern}|\([^()]*\)", lambda kept: "_" * len(kept[0]), text)
    values = [text[run.start() : run.end()].strip() for run in re.finditer(rf"[^,;|\n{marks}]+", guarded)]
    values = list(dict.fromkeys(filter(None, values)))
    return values if len(values) > 1 and max(map(len, values)) <= MAX_VALUE else [text]


class ChoiceColumns:
    """Turns a sheet's rows into the combinations of options that they offer."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._room = sheet, MAX_PER_TABLE
        columns = sheet.columns(Role.OPTION)
        self._names = {column: names.bare(sheet.table.headers[column]) for column in columns}
        # `Black/White` is one colour, unless the column also has lists such as `Red/Black/White`.
        self._slashed = {c for c in columns if any(_SLASHED.search(row.cells[c]) for row in sheet.table.rows)}

    def combinations(self, row: Row, labels: dict[int, str], among_others: bool) -> list[Combination]:
        """A row that offers too many to list has none, and is reported.

        `labels` name the columns' options, and `among_others` says that the product has more rows.
        """
        return self._expanded(row, self._choices(row, labels, among_others))

    def _choices(self, row: Row, labels: dict[int, str], among_others: bool) -> Choices:
        choices: Choices = {}
        for column, label in labels.items():
            if not (cell := row.cells[column]):
                continue
            name = self._names[column]
            if pairs := _pairs(cell):
                choices |= {option: _listed(text) for option, text in pairs.items() if text}
            elif _ONE_VARIANT.fullmatch(name) or (among_others and _ANY_OPTION.fullmatch(name)):
                # `Black,M` is then one variant's colour and size.
                parts = _listed(cell)
                choices |= {f"{label} {n}" if parts[1:] else label: [part] for n, part in enumerate(parts, 1)}
            else:
                choices[label] = _listed(cell, "/" if column in self._slashed else "")
        return choices

    def _expanded(self, row: Row, choices: Choices) -> list[Combination]:
        count = prod(map(len, choices.values()))
        if count > 1:
            if count > min(MAX_PER_ROW, self._room):
                limit = f"{MAX_PER_ROW} in a row, and {MAX_PER_TABLE:,} in a table"
                message = f"These lists make {count:,} variants, and the most is {limit}."
                self._sheet.report(row, Role.OPTION, f"{message} It cannot be ordered until it is split.")
                return []
            self._room -= count
        options = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
        return list(zip(self._with_own_skus(row, count), options, strict=True))

    def _with_own_skus(self, row: Row, count: int) -> list[Row]:
        """A list of SKUs follows the combinations, the last option changing fastest."""
        columns = self._sheet.columns(Role.SKU)
        if count == 1 or not columns or len(skus := _listed(row.cells[columns[0]])) == 1:
            return [row] * count
        if len(skus) != count:
            message = f"{quoted(row.cells[columns[0]])} has {len(skus)} codes for {count} variants."
            self._sheet.report(row, Role.SKU, f"{message} They are ordered by name and choice instead.")
            skus = [""] * count
        before, after = row.cells[: columns[0]], row.cells[columns[0] + 1 :]
        return [replace(row, cells=(*before, sku, *after)) for sku in skus]
