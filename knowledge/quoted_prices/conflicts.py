"""Finds which product each price in a passage is for, and whether the catalogue has another. Pure functions.

A price is a product's if the product's whole name stands in its sentence or row, or heads it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from console.text import unaccented
from knowledge.layouts.entries import Variant
from knowledge.money import money, resolve_currency
from knowledge.quoted_prices.amounts import Amount, amounts_in, is_something_else

MAX_NAME_WORDS = 24

_RANGE_MARKS = ("-", "–", "—", "to", "đến")
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"[.!?] (?=[^\W\d])")
_SITE_NAME = re.compile(r" [-–—|·] (?!.* [-–—|·] )")
_PRICE_CUE = re.compile(r"\b(?:prices?|priced|costs?|sells? for|now|gia|con)\b")
_ANOTHER_THING = re.compile(r"\b(?:with|which|than|voi|kem|combo|bundle|set|refill)\b")
_REGULAR = re.compile(r"regular|usual|normal|gia thuong")
_OWN_SECTION = re.compile(
    r"prices?|pricing|(?:product )?(?:details|description)|gia(?: ban)?|mo ta(?: san pham)?"
)
_NO_NOUN = re.compile(
    r"was|were|has|have|comes?|remains?|goes|will|can|still|also|made|by|order|enjoy|today|your|my|these"
    r"|được|đang|vẫn|sẽ|của|bên|đặt|này"
)
# Words that can stand between a name and its price without making either mean something else.
_PLAIN = re.compile(
    r"price|priced|pricing|cost|is|are|it|at|for|only|just|now|from|to|sale|on|sell|retail|regular|current|each"
    r"|per|the|our|a|an|thi|of|and|or|in|stock|buy|get|try|new|size|product|item|name|tax|vat|included|incl"
    r"|start|starting"
    r"|usd|vnd|eur|gbp|gia|ban|chi|con|tu|la|co|hien|tai|khuyen|mai|giam|moi|mua|san|pham|ten|va|hoac|loai"
)


@dataclass(frozen=True)
class Product:
    name: str
    variants: Sequence[Variant]
    """At today's prices."""


Lookup = Callable[[str], Sequence[Product]]
"""Returns the products whose names have a `name_key`."""


@dataclass(frozen=True)
class Conflict:
    product: str
    quoted: str
    actual: str
    start: int
    end: int
    is_plain: bool
    """Whether only words such as "costs" stand between the name and the amount."""


@dataclass(frozen=True)
class _Mention:
    start: int
    end: int
    products: Sequence[Product]


def name_key(name: str) -> str:
    return " ".join(_words(name))


def find_conflicts(headings: Sequence[str], text: str, lookup: Lookup) -> Iterator[Conflict]:
    """Yield each price in a text that the catalogue contradicts. The first heading is the document's."""
    if not amounts_in(text):
        return
    subject, offset, is_priced = _subject(headings, lookup), 0, False
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if amounts := amounts_in(line):
            mentions = list(_mentions(line, lookup))
            for amount in _current(line, amounts, following):
                if conflict := _judge(line, amount, amounts, mentions, subject, offset):
                    yield conflict
            is_priced = is_priced or _is_plain(_blank(line, amounts), subject)
        elif named := _named(line, lookup):
            subject, is_priced = named, False
        elif is_priced and not _is_plain(line, subject) and not line.endswith((".", "!")):
            subject = ()  # Perhaps the name of something else, as in a list of related products.
        offset += len(line) + 1


def corrected(text: str, conflicts: Sequence[Conflict]) -> str:
    """Put the catalogue's prices in a text. Where the sentence is long, each says what it is the price of."""
    for each in reversed(conflicts):
        price = each.actual if each.is_plain else f"{each.actual} ({each.product})"
        text = text[: each.start] + price + text[each.end :]
    return text


def _current(line: str, amounts: Sequence[Amount], following: str) -> Iterator[Amount]:
    """Leave out a higher price that stands beside a lower one, since a page's style crosses that out."""
    for index, amount in enumerate(amounts):
        beside = [
            other
            for other in (*amounts[max(index - 1, 0) : index], *amounts[index + 1 : index + 2])
            if not line[min(amount.end, other.end) : max(amount.start, other.start)].strip(" →")
        ]
        if _REGULAR.search(unaccented(line[amounts[index - 1].end if index else 0 : amount.start])):
            beside += [*amounts, *(amounts_in(following) if _is_price_line(following) else ())]
        elif len(amounts) == 1 and _is_price_line(line) and _is_price_line(following):
            beside += amounts_in(following)
        if all(other.values[0] >= amount.values[0] for other in beside):
            yield amount


def _judge(
    line: str,
    amount: Amount,
    amounts: Sequence[Amount],
    mentions: Sequence[_Mention],
    subject: Sequence[Product],
    offset: int,
) -> Conflict | None:
    start = max((each.end() for each in _SENTENCE_END.finditer(line, 0, amount.start)), default=0)
    previous = max((each.end for each in amounts if start < each.end <= amount.start), default=start)
    blank = _blank(line, [*amounts, *mentions])
    if is_something_else(blank[previous : amount.start], line[amount.end :]):
        return None
    earlier = [each for each in mentions if each.end <= amount.start]
    later = next((each for each in mentions if each.start >= amount.end), None)
    if later and re.fullmatch(r" (?:for|cho) (?:the |an? |our )?", line[amount.end : later.start]):
        products, between = later.products, ""
    elif earlier and earlier[-1].start >= start:
        products, between = earlier[-1].products, blank[earlier[-1].end : amount.start]
    else:
        products, between = earlier[-1].products if earlier else subject, blank[start : amount.start]
        if _PRICE_CUE.search(unaccented(last := between.rpartition("|")[2])):
            between = last
        if not _is_plain(between, products) and not re.match(r"(?:it|this)\b", between, re.I):
            return None
    own = blank[max(previous, amount.start - len(between)) : amount.start]
    is_plain = _is_plain(between, products)
    if not products or not (is_plain or _is_about(products, between, own, is_first=previous == start)):
        return None
    after = re.split(r"[;,]|\. ", blank[amount.end :])[0] if amount == amounts[-1] else ""
    if not (ends := _other_prices(amount, products, f"{own} {after}")):
        return None
    if previous > start and line[previous : amount.start].strip() in _RANGE_MARKS:
        ends = ends[-1:]
    elif any(line[amount.end : each.start].strip() in _RANGE_MARKS for each in amounts):
        ends = ends[:1]
    actual = " – ".join(ends)
    quoted = line[amount.start : amount.end]
    return Conflict(products[0].name, quoted, actual, offset + amount.start, offset + amount.end, is_plain)


def _is_about(products: Sequence[Product], between: str, own: str, *, is_first: bool) -> bool:
    """Whether a price is still a product's, after other words such as a description or a row's cells."""
    known, plain = _known_words(products), unaccented(between)
    sizes = re.findall(r"\b\d+ ?(?:g|kg|ml|l|oz|lb|gb|tb|cm|pack|pcs|x)\b|\b(?:of|x) ?\d+", plain)
    if _ANOTHER_THING.search(plain) or not all(known.issuperset(_words(size)) for size in sizes):
        return False
    return is_first or bool(_PRICE_CUE.search(unaccented(own)))


def _other_prices(amount: Amount, products: Sequence[Product], around: str) -> list[str]:
    """Return the lowest and highest price, if the amount is in their currency and is no variant's price."""
    variants = [each for product in products for each in product.variants if each.price is not None]
    said = f" {name_key(around)} "
    matches = [sum(f" {name_key(value)} " in said for value in each.options.values()) for each in variants]
    prices: set[tuple[Decimal, str]] = {
        (each.price, each.currency)
        for each, count in zip(variants, matches, strict=True)
        if count == max(matches) and each.price is not None and _is_comparable(amount.currency, each.currency)
    }
    if any(price in amount.values for price, _ in prices):
        return []
    ends = dict.fromkeys(sorted(prices)[:1] + sorted(prices)[-1:])
    return [money(price, currency or amount.currency) for price, currency in ends]


def _is_comparable(one: str, other: str) -> bool:
    return not (one and other) or resolve_currency(one, other) == other or resolve_currency(other, one) == one


def _subject(headings: Sequence[str], lookup: Lookup) -> Sequence[Product]:
    """Return the product that the innermost heading names, looking past a heading such as "Price"."""
    for heading in reversed(headings):
        if named := _named(heading, lookup) or _named(_SITE_NAME.split(heading)[0], lookup):
            return named
        if not (_OWN_SECTION.fullmatch(unaccented(heading)) or _is_price_line(heading)):
            break
    return ()


def _named(text: str, lookup: Lookup) -> Sequence[Product]:
    """Return the products whose name is all of a text. Different accents make another name."""
    typed = _WORD.findall(text.lower())
    return [
        product
        for product in (lookup(name_key(text)) if 0 < len(typed) <= MAX_NAME_WORDS else ())
        if all(
            one == other or one.isascii() or other.isascii()
            for one, other in zip(typed, _WORD.findall(product.name.lower()), strict=False)
        )
    ]


def _mentions(line: str, lookup: Lookup) -> Iterator[_Mention]:
    """Yield the longest names in a line, except where more words make it the name of something else."""
    words, first = list(_WORD.finditer(line)), 0
    keys = [name_key(word[0]) for word in words]
    while first < len(words):
        start = words[first].start()
        for last in reversed(range(first, min(first + MAX_NAME_WORDS, len(words)))):
            end = words[last].end()
            if lookup(" ".join(keys[first : last + 1])) and (products := _named(line[start:end], lookup)):
                before = re.search(r"([^\W\d]+) $", line[max(start - 40, 0) : start])
                after = re.match(r" ([^\W\d]+)", line[end:])
                beside = [before[1] if before and before[1][0].isupper() else "", after[1] if after else ""]
                if all(_NO_NOUN.fullmatch(word.lower()) or _is_plain(word, products) for word in beside):
                    yield _Mention(start, end, products)
                first = last
                break
        first += 1


def _words(text: str) -> list[str]:
    """Return a text's words without accents or a plural's s, and with "100g" as two."""
    found = re.findall(r"\d+|[^\W\d_]+", unaccented(text))
    return [word.removesuffix("s") if len(word) > 3 else word for word in found]


def _known_words(products: Sequence[Product]) -> set[str]:
    variants = (variant for product in products for variant in product.variants)
    texts = [text for each in variants for text in (each.sku, *each.options, *each.options.values())]
    return set(_words(" ".join([*texts, *(product.name for product in products)])))


def _is_plain(text: str, products: Sequence[Product]) -> bool:
    others = [word for word in _words(text) if not _PLAIN.fullmatch(word)]
    return not others or _known_words(products).issuperset(others)


def _is_price_line(line: str) -> bool:
    return bool(amounts := amounts_in(line)) and _is_plain(_blank(line, amounts), ())


def _blank(line: str, spans: Sequence[Amount | _Mention]) -> str:
    """Replace some parts of a line, percentages and whatever is struck out with spaces."""
    for span in spans:
        line = line[: span.start] + " " * (span.end - span.start) + line[span.end :]
    return re.sub(r"~~[^~]{0,200}~~|-?\d\d?%", lambda found: " " * len(found[0]), line)
