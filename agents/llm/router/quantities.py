"""Parses quantities, and positions in a list such as "the second one"."""

import re
from dataclasses import dataclass

from agents.llm.router.languages.base import Lexicon
from agents.llm.router.text import blank, skip

_DIGITS = r"\d{1,3}(?:[.,]000)+|\d{1,9}"
_UNIT = r"(?:[cm]m|ml|k?g|[gt]b|oz|lbs?|inch(?:es)?|lít|lit(?:er|re)s?|speed|x ?\d+\w*)\b"
_LEADING = re.compile(
    rf"({_DIGITS})(?: ?[x×*](?= |$)(?! \d+\b(?! *[^\W\d]))|(?![\w/%-]|[.,]\d| ?{_UNIT}))", re.I
)
_TIMES = re.compile(r"(?<!\d )(?<!\w)[x×*] ?(\d{1,9})(?![\w.,]\w|\w)", re.IGNORECASE)
_NUMBER = re.compile(rf"(?<![\w.,/-])({_DIGITS})(?![\w/-]|[.,]\d)")


@dataclass(frozen=True)
class Quantity:
    count: int | None
    rest: str
    """The text without the quantity."""
    is_number: bool = False
    is_indefinite: bool = False


def take_quantity(text: str, lexicon: Lexicon, names_hidden: str = "") -> Quantity:
    """Find the quantity. `names_hidden` is the text with product names masked, as they may hold numbers."""
    names_hidden = names_hidden or text
    start = skip(names_hidden, lexicon.opener)
    is_negative = names_hidden[:start].endswith("-") and names_hidden[start : start + 1].isdigit()
    text = blank(text, 0, start)
    if found := _marked_count(names_hidden, lexicon) or _leading_count(names_hidden, start, lexicon):
        count, start, end = found
        return Quantity(None if is_negative else count or None, blank(text, start, end), is_number=True)
    if article := lexicon.a.match(names_hidden, start):
        return Quantity(1, blank(text, *article.span()), is_indefinite=True)
    is_one = lexicon.the.match(text, start) or lexicon.it.match(names_hidden, start)
    return Quantity(1 if is_one else None, text)


def take_opening_count(text: str, lexicon: Lexicon) -> tuple[int | None, str]:
    """Return the count that opens "2 please, 12 High Street", and the rest. Bare digits may be a house's."""
    first, *rest = re.split(r"[,.;]\s|\n", text, maxsplit=1)
    quantity = take_quantity(first, lexicon)
    is_count = quantity.is_number and not first.isdigit() and lexicon.says_nothing(quantity.rest)
    is_a_name = first.istitle() and first.isalpha()  # Ba and Năm are also numbers.
    return (quantity.count, "".join(rest)) if is_count and not is_a_name else (None, text)


def place_in_list(text: str, length: int, lexicon: Lexicon) -> tuple[int, str] | None:
    """Return the position that "the second one" means, and the other words."""
    for ordinal, place in lexicon.ordinals.items():
        if (match := ordinal.search(text)) and place < length and length:
            return place % length, blank(text, *match.span())
    return None


def bare_number(text: str, lexicon: Lexicon) -> int | None:
    """Return the number of a message that holds nothing else, such as "2" or "number 2, please"."""
    number = re.search(r"(?i)(?:(?:number|no\.?|option|số|so) *)?(\d{1,9})", text)
    if number and lexicon.says_nothing(blank(text, *number.span())):
        return int(number[1])
    return None


def _marked_count(text: str, lexicon: Lexicon) -> tuple[int, int, int] | None:
    """Return the count and span of a marked quantity anywhere in the text: "x2", "qty 2" or "2 pieces"."""
    if times := _TIMES.search(text):
        return int(times[1]), *times.span()
    for label in lexicon.quantity_label.finditer(text):
        if number := _NUMBER.match(text, skip(text, lexicon.quantity_label, label.end())):
            return _value(number[1]), label.start(), number.end()
    for number in _NUMBER.finditer(text):
        is_counted = lexicon.counter.match(text, number.end() + 1)
        if is_counted and not _NUMBER.match(text.lstrip()[: number.start()]):
            return _value(number[1]), *number.span()
    return None


def _leading_count(text: str, start: int, lexicon: Lexicon) -> tuple[int, int, int] | None:
    """Return the count and span of the digits or number words at `start`."""
    if digits := _LEADING.match(text, start):
        return _value(digits[1]), *digits.span()
    total, end = None, start - 1
    while word := next(
        ((m, n) for each, n in lexicon.numbers.items() if (m := each.match(text, end + 1))), None
    ):
        match, value = word
        if total is None or (total % 10 == 0 and value < total):
            total = (total or 0) + value
        elif value in (10, 12, 100):
            total *= value
        else:
            break
        end = match.end()
    return None if total is None else (total, start, end)


def _value(digits: str) -> int:
    return int(re.sub(r"\D", "", digits))
