"""Tells from its cells whether a column holds money, or figures that could be money."""

import re
import unicodedata
from collections.abc import Callable, Collection
from decimal import Decimal
from itertools import islice

from console.text import unaccented
from knowledge.layouts import values
from knowledge.layouts.prices import PriceColumn, looks_like_money
from knowledge.tables import Table
from knowledge.tables.headers import is_sentence

SAMPLED_CELLS = 500

_UNITS = (
    r"[mk]?g|gr|grams?|lbs?|oz|[ck]m|mm|in|inch(?:es)?|ft|\"|m[23²³]|[mc]?l|lit(?:res?|ers?)?|[kmgt]b|k?wh?|v|mah"
    r"|[kmg]?hz|mp|db|°[cf]?|k?cal|h|hrs?|mins?|(?:second|minute|hour|day|night|week|month|year)s?"
    r"|(?:business|working) days?|phut|gio|tieng|ngay|dem|tuan|thang|nam|tuoi|am|pm"
    r"|pcs|pieces?|packs?|people|persons?|seats?|pages?|stars?|nguoi|cho|trang|sao"
)
_HARMLESS = re.compile(
    rf"\d[\d.,]*(?: ?(?:-|–|to|den|x) ?\d[\d.,]*)* ?(?:{_UNITS})(?![a-z]).*"
    r"|\d+(?:[.,]\d+)? ?[x×] ?\d.*"  # Dimensions.
    r"|\d+ ?% ?[a-z].*|.*\.(?:jpe?g|png|gif|webp|pdf)"
    r"|(?:\d{4}-\d\d-\d\d|\d\d?([-/.])\d\d?\1(?:\d\d){1,2}|\d\d?/\d{4})(?:[ t].*)?|\d\d?[:h]\d\d.*"
    r"|\d{12,14}|(?:\+|\(?0)(?:[ .()-]*\d){8,14}"  # Barcodes and telephone numbers.
)
# A number with little around it: `~12`, `Rs. 120`, `12 zł`, `120元`, `35%`, `10-12`, `4.10 (Acme)`.
_AMOUNT = re.compile(
    r"(?:(?:[^\W\d]{1,3}|approx|about|around|from|khoang)[.:]? |rs\.?|[^a-z\d]{0,3})\W{0,2}"
    r"\d[\d.,'\s/–-]*(?:e[-+]?\d+)?"
    r"(?:[^\d\s]{0,12}(?: [^\d\s]{1,3}| netto)?(?: ?/ ?\w+| each| ea)?)(?: ?\(.*\))?"
)
_SIGNED = re.compile(r"\d ?(?:k|d|tr|vnd|usd|eur|gbp|dong|trieu|nghin|ngan)\b|\b(?:usd|eur|gbp|vnd) ?\d")
_PAID = re.compile(
    r"(?:(?:^|\b(?:i|we) )(?:paid|bought (?:\w+ )?(?:for|at))|^cost|\bcosts? (?:me|us)|\b(?:our|my) cost"
    r"|\bgia (?:nhap|von)|^(?:nhap|von))\b\W{0,4}\d"
)


def share(cells: Collection[str], test: Callable[[str], object]) -> float:
    """Return the fraction of cells that pass a test."""
    return sum(bool(test(cell)) for cell in cells) / len(cells) if cells else 0


def sample(table: Table, column: int) -> list[str]:
    """Return the first cells of a column that are not blank."""
    return list(islice(filter(None, (row.cells[column] for row in table.rows)), SAMPLED_CELLS))


def is_money(cell: str) -> bool:
    """Whether a cell is little more than a number and a currency, in any country's sign."""
    if len(cell) > 40 or not re.search(r"\d", cell):
        return False
    signed = any(unicodedata.category(letter) == "Sc" for letter in cell)
    return looks_like_money(cell) or (signed and cell.count(" ") < 3)


def is_amount(cell: str) -> bool:
    """Whether a cell could be money. A measure with its unit, a date or a barcode could not."""
    if len(cell) > 60 or is_sentence(cell) or not re.search(r"\d", cell):
        return False
    text = unaccented(cell)
    if is_money(cell) or any(unicodedata.category(letter) == "Sc" for letter in cell):
        return True
    if _HARMLESS.fullmatch(text):
        return False
    return bool(_AMOUNT.fullmatch(text) or (len(text.split()) < 4 and _SIGNED.search(text)))


def mentions_cost(cell: str) -> bool:
    """Whether a remark says what the shop paid, as `I paid 4.17 at the fair` does."""
    return bool(_PAID.search(unaccented(cell[:200])))


def holds_amounts(cells: Collection[str]) -> bool:
    """Whether a good part of a column could be money. A repeated `n/a` counts once."""
    others = {cell for cell in cells if not is_amount(cell)}
    amounts = sum(cell not in others for cell in cells)
    phrases = sum(" " in cell for cell in others)
    return amounts > 0 and amounts * 4 >= len(others) and amounts * 2 >= phrases


def holds_counts(cells: Collection[str]) -> bool:
    """Whether most cells are whole numbers of things, or say that there are plenty or none."""

    def counts(cell: str) -> bool:
        number = re.fullmatch(r"-?(?:\d{1,4}|\d,\d{3})(?:[.,]0{1,2})?(?: ?pcs)?", cell)
        return bool(number) or values.is_in_stock(cell) or values.is_sold_out(cell)

    return share(cells, counts) > 0.6


def ratios(table: Table, column: int, other: int) -> list[Decimal]:
    """Divide one column's amounts by the other's, in the first rows that have both."""
    reader = PriceColumn()

    def amount(cell: str) -> Decimal | None:
        digits = re.search(r"\d[\d.,]*", cell[:60])  # For a currency that is not known.
        prices = map(reader.read, (cell, digits[0].rstrip(".,") if digits else ""))
        return next(filter(None, (each.at_most for each in prices)), None)

    filled = (row.cells for row in table.rows if row.cells[column] and row.cells[other] and not row.surplus)
    pairs = ((amount(cells[column]), amount(cells[other])) for cells in islice(filled, SAMPLED_CELLS))
    return [one / two for one, two in pairs if one and two]
