"""The amounts that a shop assistant may work out from those that it was given.

With enough to combine, any number could be reached. So only things that the conversation names are added up.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from itertools import accumulate, combinations, islice, product

from agents.grounding.facts import vocabulary
from agents.grounding.facts.belonging import is_named
from agents.grounding.facts.figures import Kind
from agents.grounding.facts.sources import Fact, Sources
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.vocabulary import name_words

MAX_OPERANDS = 6
MAX_SUMS = 1500
RECENT_MESSAGES = 6
MAX_MESSAGE = 4000


class Arithmetic:
    def __init__(self, sources: Sources, reply: list[Statement]) -> None:
        self.sources, self.reply = sources, reply
        self.facts = sources.given(Kind.AMOUNT)
        earlier = (each.text for each in sources.messages[:RECENT_MESSAGES])
        self.texts = [text[:MAX_MESSAGE] for text in (sources.case.user, sources.case.reply, *earlier)]

    @cached_property
    def _said(self) -> list[Statement]:
        return [each for text in self.texts for each in statements_in(text)]

    @cached_property
    def quantities(self) -> list[float]:
        """The quantities that the conversation or an order names. Only these may multiply a price."""
        numbers = (each for each in self._said if each.figure.kind is Kind.NUMBER and not each.is_stock)
        named = [n for each in numbers if not each.is_no_quantity or vocabulary.starts("kinds", each.after) for n in each.figure.numbers]
        ordered = [n for each in self.sources.given(Kind.NUMBER) if each.is_about("quantity") for n in each.figure.numbers]
        periods = (each.figure for each in self._said if each.figure.kind is Kind.PERIOD)
        lengths = [min(each.numbers) / unit for each in periods for unit in _units_of(min(each.numbers))]
        return _first((n for n in (*named, *ordered, *self._nights, *lengths) if 0 < n <= 10_000 and n != 1), MAX_OPERANDS)

    @property
    def _nights(self) -> list[float]:
        days = [min(each.figure.keys)[-5:] for each in self._said if each.figure.kind is Kind.DATE][:2]
        try:
            first, last = (date.fromisoformat(f"2028-{each}") for each in days)
        except ValueError:
            return []
        return [abs((last - first).days)]

    def reachable(self, stated: list[float], line_ends: list[float]) -> Iterator[tuple[float, bool]]:
        """Yield each amount that can be worked out, and whether the work may call for rounding.

        `stated` are the reply's amounts that are known to be right, and `line_ends` the last of each line.
        """
        few = _first(reversed(stated), MAX_OPERANDS)
        subtotals = {*self._baskets, *_sums(few, [1]), *accumulate(reversed(line_ends[-50:])), *self._result_sums}
        subtotals |= {each * count for each in few for count in self.quantities}
        plain = {*few, *self._prices}
        lines = {each * count for each in plain for count in self.quantities}
        yield from ((abs(a - b), False) for a in plain | lines for b in plain)
        yield from ((abs(a - b) * count, False) for a, b in combinations(plain, 2) for count in self.quantities)
        yield from ((each / count, True) for each in plain for count in self._divisors)
        fees, limits, credits = self._extras
        for subtotal in subtotals:
            for amount, is_share in self._with_rates(subtotal):
                yield amount, is_share
                yield from ((amount + fee, is_share) for fee in fees)
                yield from ((limit - amount, is_share) for limit in limits)
                yield from ((amount - credit + fee, is_share) for credit in credits for fee in (0, *fees))
            for fee in fees:
                yield from ((limit - subtotal - fee, False) for limit in self._tendered)
                yield from self._with_rates(subtotal + fee)
        yield from ((abs(a - b), False) for a, b in combinations(fees, 2))
        yield from ((a + b + c, False) for a, b in combinations(fees, 2) for c in plain | lines)

    def prices_of(self, goods: list[Fact]) -> Iterator[tuple[float, bool]]:
        """Yield, as `reachable` does, what some goods may be said to cost: for several, or at a discount."""
        is_delivered = any(vocabulary.has(name, self.texts[0].lower()) for name in ("fee", "total"))
        fees, _, credits = self._extras
        for price, count in product(_values(goods), (1, *self.quantities)):
            for amount, is_share in (*self._with_rates(price * count), *((price * count - each, False) for each in credits)):
                yield from ((amount + fee, is_share) for fee in (0, *(fees if is_delivered else ())))

    def _with_rates(self, amount: float) -> Iterator[tuple[float, bool]]:
        yield amount, False
        for rate in self._rates:
            yield from ((amount * share, True) for share in (rate, 1 - rate, 1 + rate))
        for first, second in combinations(self._rates, 2):
            yield from ((amount * (1 - a) * (1 + b), True) for a, b in ((first, second), (second, first), (first, -second)))

    @cached_property
    def _divisors(self) -> list[float]:
        """Quantities, and numbers in the names of things, as in "Box of 6"."""
        packs = (word for each in self._named for word in each.record.words if word.isdecimal() and len(word) < 4)
        return _first((n for n in (*self.quantities, *map(float, packs)) if n), MAX_OPERANDS)

    @cached_property
    def _rates(self) -> list[float]:
        """The given percentages that the conversation states, or else refers to."""
        given = self.sources.given(Kind.PERCENT)
        said = [each.figure for each in self._said if each.figure.kind is Kind.PERCENT]
        text = " ".join(self.texts[:2]).lower()
        is_meant = any(vocabulary.has(name, text) for name in ("discount", "code", "tax")) or any(each.figure.kind is Kind.CODE for each in self.reply)
        meant = [each for each in given if any(map(each.figure.matches, said[:20]))] or (given if is_meant else [])
        rates = [each.figure for each in meant] or ([] if self.facts else self.sources.customers(Kind.PERCENT))
        return _first((n / 100 for each in rates for n in each.numbers if n < 100), 3)

    @cached_property
    def _goods(self) -> list[Fact]:
        return [each for each in self.facts if not (each.is_about("fee") or each.is_about("threshold")) or each.is_about("total")]

    @cached_property
    def _named(self) -> list[Fact]:
        """The prices of the things that the conversation names, those named best and last first."""
        named: list[Fact] = []
        for words in map(name_words, self.texts):
            found = [each for each in self._goods if is_named(each.record, words)]
            named += sorted(found, key=lambda each: -len(each.record.words & words))
        return named

    @cached_property
    def _prices(self) -> list[float]:
        if not self._goods:  # Then the sums can only be on the customer's own figures.
            return self._tendered
        said = [each.figure for each in self._said if each.figure.kind is Kind.AMOUNT][:20]
        quoted = [each for each in self._goods if any(map(each.figure.matches, said))]
        meant = _values([*quoted, *self._named])
        # A name may have been translated, so with few prices any of them may be meant.
        is_few = len(_values(self._goods, 5)) < 5
        return _values([*quoted, *self._named, *self._goods]) if is_few or not meant else meant

    @cached_property
    def _baskets(self) -> set[float]:
        return _sums(self._prices, [1, *self.quantities[:3]]) | {a * n for a in self._prices for n in self.quantities}

    @cached_property
    def _result_sums(self) -> set[float]:
        """The sum of each column, such as the totals of all orders, or the lines of one."""
        counts = {each.record: max(each.figure.numbers) for each in self.sources.given(Kind.NUMBER) if each.is_about("quantity")}
        sums: dict[object, float] = {}
        for each in self.facts:
            if each.record.parent:
                column = each.record.parent, each.field
                sums[column] = sums.get(column, 0) + max(each.figure.numbers) * (1 if each.is_about("total") else counts.get(each.record, 1))
        return set(islice(sums.values(), MAX_OPERANDS))

    @cached_property
    def _tendered(self) -> list[float]:
        """The customer's own amounts, such as a budget or a banknote."""
        return _first((max(each.numbers) for each in self.sources.customers(Kind.AMOUNT)), 2)

    @cached_property
    def _extras(self) -> tuple[list[float], list[float], list[float]]:
        """The fees that may be added, the limits that may be fallen short of, and the credits."""
        extras = [each for each in self.facts if each not in self._goods_set or each in self.sources.settings]
        limits = _values([each for each in extras if each.is_about("threshold")], 3) or sorted(_values(extras))[-1:]
        fees = _values([each for each in extras if not each.is_about("threshold")]) or sorted(_values(extras))[:1]
        return fees, [*limits, *self._tendered], _values([each for each in self.facts if each.is_about("discount")], 3)

    @cached_property
    def _goods_set(self) -> set[Fact]:
        return set(self._goods)


def _units_of(minutes: float) -> list[int]:
    """Return the units that a price may be charged by, over a period."""
    day = vocabulary.DAY
    return [30 * day] if minutes >= 60 * day else [day, 7 * day] if minutes % (7 * day) == 0 else [day] if minutes >= day else [vocabulary.HOUR]


def _first(values: Iterable[float], limit: int) -> list[float]:
    return list(islice(dict.fromkeys(values), limit))


def _values(facts: list[Fact], limit: int = MAX_OPERANDS) -> list[float]:
    return _first((max(each.figure.numbers) for each in facts), limit)


def _sums(prices: list[float], counts: list[float]) -> set[float]:
    sums = {0.0}
    for price in prices:
        sums |= {each + price * count for each in sums for count in (counts if len(sums) * len(counts) < MAX_SUMS else [1])}
    return sums - {0}
