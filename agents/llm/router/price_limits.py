"""Reads price limits, "cheapest" and "in stock" in a message, as arguments for `search_products`."""

import re
from decimal import Decimal
from itertools import pairwise

from pydantic import JsonValue

from agents.llm.router.languages.base import Lexicon
from agents.llm.router.text import blank, pattern, without
from knowledge.layouts.prices import Price, PriceColumn
from knowledge.money import MAX_PRICE, money

LEEWAY = Decimal("0.2")  # How far "about" reaches on either side.

_NUMBER = r"\d(?:[\d.,]{0,14}\d)?"
_SCALE = "k|nghìn|ngàn|thousand|triệu|tr|củ|million|(?-i:M)"  # A small "m" is a metre.
_AMOUNT = pattern(
    rf"(?P<number>(?:[$\u20ac\u00a3]|usd ?)?{_NUMBER}|(?:a|one|một)(?= (?:million|triệu)))"
    rf"(?P<scale> ?(?:{_SCALE})(?: ?(?:\d{{1,3}}k?|rưỡi))?)?"
    r"(?P<currency> ?(?:[$\u20ac\u20ab]|đồng|đô|đ|vnđ|usd|eur|gbp|dollars?|bucks|euros?))?"
)
_SPOKEN = {pattern("a|one|một"): "1", pattern("bucks|đô"): "$", pattern("củ"): "tr"}


def take_filters(text: str, lexicon: Lexicon) -> tuple[dict[str, JsonValue], str]:
    """Return the filters and the text without them. There are none unless a price is limited or compared."""
    low, high, text = _take_limits(text, lexicon)
    limits = {"min_price": low, "max_price": high}
    filters: dict[str, JsonValue] = {name: limit for name, limit in limits.items() if limit}
    for order, words in (("cheapest", lexicon.cheapest), ("dearest", lexicon.dearest)):
        if words.search(text):
            filters["sort"], text = order, without(text, words)
    if filters and lexicon.in_stock.search(text):
        filters["in_stock"], text = True, without(text, lexicon.in_stock)
    return filters, text


def _take_limits(text: str, lexicon: Lexicon) -> tuple[str, str, str]:
    """Return the lowest and the highest price wanted, either of which may be empty, and the other text."""
    amounts = list(_AMOUNT.finditer(text))
    for first, second in pairwise(amounts):
        if lexicon.up_to.fullmatch(text[first.end() : second.start()].strip()):
            low, high = _read(first, second), _read(second, first)
            is_range = second["scale"] or low.currency or high.currency or lexicon.at_least.search(text)
            if low.amount and high.amount and is_range and _is_money(second, text, lexicon):
                rest = without(blank(text, first.start(), second.end()), lexicon.at_least)
                least, most = sorted((low.amount, high.amount))
                return _written(least, high), _written(most, high), rest
    lowest = highest = ""
    for found in amounts:
        price, before = _read(found, found), text[: found.start()].rstrip()
        if not price.amount or not _is_money(found, text, lexicon):
            continue
        for words in (lexicon.or_less, lexicon.or_more, lexicon.at_most, lexicon.at_least, lexicon.about):
            if words in (lexicon.or_less, lexicon.or_more):
                said = words.match(text, found.end() + 1)
            else:
                said = next((each for each in words.finditer(before) if each.end() == len(before)), None)
            if said:
                leeway = price.amount * LEEWAY * (words is lexicon.about)
                if words not in (lexicon.or_less, lexicon.at_most):
                    lowest = _written(price.amount - leeway, price)
                if words not in (lexicon.or_more, lexicon.at_least):
                    highest = _written(price.amount + leeway, price)
                text = blank(blank(text, *found.span()), *said.span())
                break
    return lowest, highest, text


def _is_money(found: re.Match[str], text: str, lexicon: Lexicon) -> bool:
    """Whether a number is a price. A bare one has to end the message, so that "under 2 kg" is none."""
    if found["scale"] or found["currency"] or not found["number"][0].isdigit():
        return True
    return lexicon.says_nothing(text[found.end() :]) and not lexicon.measure.search(text)


def _read(found: re.Match[str], other: re.Match[str]) -> Price:
    """Read an amount. In "1 to 2 million", the first takes the scale of the `other`."""
    is_short = len(found["number"]) < 4 and not found["currency"]
    shared = re.sub(r"\d.*| r.*", "", other["scale"] or "") if is_short else ""
    written = f"{found['number']}{found['scale'] or shared}{found['currency'] or ''}"
    for words, sign in _SPOKEN.items():
        written = words.sub(sign, written)
    price = PriceColumn().read(written)
    amount = price.at_most
    return Price(amount if amount and amount < MAX_PRICE / 2 else None, price.currency)


def _written(amount: Decimal, like: Price) -> str:
    """Write a limit with its currency, so that the store never compares it with prices in another."""
    return money(amount, like.currency) if like.currency else f"{round(amount, 2).normalize():f}"
