"""Works out the amounts that a shop assistant might: totals, discounts, differences and shares.

With enough to combine, any number could be reached. So only things that the conversation names are added up.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from itertools import accumulate, combinations, islice, permutations, product
from typing import NamedTuple

from agents.grounding.facts.figures import DAY, HOUR, MONTH, WEEK, Figure, Kind, numbers_of
from agents.grounding.facts.records import Fact, Record, figures_of
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.vocabulary import has, name_words

MAX_OPERANDS = 6
MAX_RARE_OPERANDS = 3  # Rates, credits and limits, of which a shop has few.
MAX_QUANTITY = 10_000
MAX_SUMS = 1500
MAX_QUOTED = 20
RECENT_MESSAGES = 6
MAX_MESSAGE = 4000  # Characters.
NEAR = 0.25  # The share by which a figure may differ from another, and still stand for it.
LEAP_YEAR = 2028


class Result(NamedTuple):
    amount: float
    may_be_rounded: bool = False


class Arithmetic:
    """The operands of one conversation, and the amounts that follow from them."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self._facts = sources, sources.from_shop(Kind.AMOUNT)
        earlier = (each.text for each in sources.messages[:RECENT_MESSAGES])
        self._texts = [text[:MAX_MESSAGE] for text in (sources.case.user, sources.case.reply, *earlier)]

    def results(
        self, stated: list[float], line_totals: list[float], is_total: bool = False
    ) -> Iterator[Result]:
        """Yield every amount that can be worked out. A total is a sum, so no difference explains it.

        `stated` are the reply's amounts that are known to be right, and `line_totals` the last of each line.
        """
        latest = _first(reversed(stated))
        singles = {*latest, *self._prices}
        multiples = singles | {amount * count for amount in singles for count in self.quantities}
        if not is_total:
            yield from self._differences(latest, singles, multiples)
        for first, second in combinations(self._fees, 2):
            yield from (Result(amount + first + second) for amount in singles)
        running_totals = accumulate(reversed(line_totals))
        for subtotal in {
            *multiples,
            *self._baskets,
            *_sums([each for each in latest if each not in self._fees], [1]),
            *running_totals,
        }:
            yield from self._at_checkout(subtotal, [] if is_total else self._limits)

    def _differences(
        self, latest: list[float], singles: set[float], multiples: set[float]
    ) -> Iterator[Result]:
        """Yield savings, change, what is left to pay, and the price of one."""
        totals = _values(each for each in self._facts if each.is_about("total"))
        for first, second in product({*multiples, *self._fees}, totals + self.customers_amounts):
            yield Result(abs(first - second))
        for amount, count, other in product(latest, (1, *self.quantities), {*latest, *self._fees}):
            yield Result(abs(amount * count - other))
        for (first, second), count in product(combinations(singles, 2), (1, *self.quantities)):
            yield Result(abs(first - second) * count)
        for amount, count in product(singles, self._divisors):
            yield Result(amount / count, may_be_rounded=True)
        for first, second in product(self._fees, {*self._fees, *singles}):
            yield Result(abs(first - second))

    def next_steps(self, stated: list[float], *, is_what_if: bool) -> Iterator[Result]:
        """Yield what one more step makes of the reply's right amounts. A what-if may add other goods."""
        given, quoted = _values(self._facts, MAX_QUOTED), numbers_of(self._mentioned(Kind.AMOUNT))
        rates = _values(each for each in self._facts if each.is_about("each"))
        latest = _first([*reversed(stated), *(each for each in given if each in quoted), *rates], MAX_QUOTED)
        numbers = numbers_of(each.figure for each in self._statements if each.figure.kind is Kind.NUMBER)
        counts = _first((each for each in numbers if each > 1), 2 * MAX_OPERANDS)
        for amount, count in product(latest, counts):
            yield Result(amount * count)
            yield from (Result(amount / count * other, may_be_rounded=True) for other in counts)
        for amount, other in product(latest, {*latest, *_values(self._charges, MAX_QUOTED)}):
            yield Result(abs(amount - other))
        starts = [*latest, *self.earlier_results] if is_what_if else []
        for amount, other, count in product(starts, given, (1, *counts[:MAX_RARE_OPERANDS])):
            yield from (Result(amount + other * count), Result(amount - other * count))

    def prices_of(self, goods: list[Fact], stated: list[float], words: str) -> Iterator[Result]:
        """Yield only what some goods may cost, with no fee or discount that the `words` do not speak of."""
        prices = _values(goods)
        subtotals = (
            {0} | _sums(prices, [1]) | {price * count for price, count in product(prices, self.quantities)}
        )
        fees = _sums(self._fees, [1]) if has("fee", words) or has("total", words) else set()
        has_rate = self._mentioned(Kind.PERCENT) or any(
            has(name, words) for name in ("discount", "code", "tax")
        )
        for subtotal, extra in product(
            subtotals, _sums(_first(reversed(stated), MAX_RARE_OPERANDS), [1]) | {0}
        ):
            results = self._with_rates(subtotal + extra) if has_rate else [Result(subtotal + extra)]
            for result, credit, fee in product(results, (0, *self._credits), (0, *fees)):
                yield Result(result.amount - credit + fee, result.may_be_rounded)

    @cached_property
    def earlier_results(self) -> list[float]:
        """The last amounts of the assistant's previous message, if they were rightly worked out."""
        previous = next((each.text for each in self._sources.messages if not each.by_user), "")
        amounts = [each.figure.value for each in statements_in(previous[:MAX_MESSAGE]) if each.is_amount]
        reached = {round(each.amount, 2) for each in self.results([], [])} if amounts else set()
        return [each for each in amounts[-MAX_RARE_OPERANDS:] if each in reached]

    def _at_checkout(self, subtotal: float, limits: list[float]) -> Iterator[Result]:
        """Yield a subtotal with discounts, taxes and fees, and how far it is from a limit."""
        for amount, may_be_rounded in self._with_rates(subtotal):
            for credit, fee in product((0, *self._credits), (0, *self._fees)):
                yield Result(amount - credit + fee, may_be_rounded)
            for limit in limits:
                yield Result(limit - amount, may_be_rounded)
        for fee in self._fees:
            yield from self._with_rates(subtotal + fee)
            yield from (Result(paid - subtotal - fee) for paid in self.customers_amounts)

    def _with_rates(self, amount: float) -> list[Result]:
        return [Result(amount), *(Result(amount * factor, may_be_rounded=True) for factor in self._factors)]

    @cached_property
    def _factors(self) -> set[float]:
        """What the shop's percentages multiply an amount by, alone or one after another."""
        given = figures_of(self._sources.from_shop(Kind.PERCENT))
        given += self._sources.from_customer(Kind.PERCENT)
        mentioned = [each for each in given if each.is_among(self._mentioned(Kind.PERCENT))]
        if not (mentioned or self._may_apply_a_rate):
            return set()
        rates = _first(
            (each / 100 for each in numbers_of(mentioned or given) if each < 100), MAX_RARE_OPERANDS
        )
        factors = {factor for rate in rates for factor in (rate, 1 - rate, 1 + rate)}
        for first, second in permutations(rates if mentioned else [], 2):
            factors |= {(1 - first) * (1 + second), (1 - first) * (1 - second)}
        return factors

    @property
    def _may_apply_a_rate(self) -> bool:
        """Whether a result gives a percentage, or the conversation touches on what one depends on."""
        words = " ".join(self._texts).lower()
        if any(has(name, words) for name in ("discount", "code", "tax", "deposit")):
            return True
        in_instructions = set(self._sources.from_instructions)
        return any(
            each not in in_instructions or each.record.words & name_words(" ".join(self._texts[:2]))
            for each in self._sources.from_shop(Kind.PERCENT)
        )

    @cached_property
    def quantities(self) -> list[float]:
        """The quantities that the conversation or an order names. Only these may multiply a price."""
        counts = numbers_of(each.figure for each in self._statements if _is_count(each))
        counts += numbers_of(figures_of(self._ordered))
        counts += (each.figure.value / 1000 for each in self._statements if _is_in_grams(each))
        durations = [*self._nights(), *(n for each in self._mentioned(Kind.PERIOD) for n in _in_units(each))]
        combined = [count * duration for count in counts[:2] for duration in durations[:1]]
        return _first(
            each for each in (*counts, *durations, *combined) if 0 < each <= MAX_QUANTITY and each != 1
        )

    def _nights(self) -> list[float]:
        """Return the number of nights between the conversation's first two dates, if it has two."""
        days = [min(each.keys)[-len("MM-DD") :] for each in self._mentioned(Kind.DATE)[:2]]
        try:
            first, last = (date.fromisoformat(f"{LEAP_YEAR}-{each}") for each in days)
        except ValueError:
            return []
        return [abs((last - first).days)]

    @cached_property
    def _divisors(self) -> list[float]:
        """The quantities, and the numbers in the names of things, as in "Box of 6"."""
        names = " ".join(each.record.title for each in self._named_goods[:MAX_OPERANDS])
        in_names = numbers_of(each.figure for each in statements_in(names) if each.figure.kind is Kind.NUMBER)
        return _first(filter(None, (*self.quantities, *in_names)))

    @cached_property
    def _statements(self) -> list[Statement]:
        return [each for text in self._texts for each in statements_in(text)]

    def _mentioned(self, kind: Kind) -> list[Figure]:
        return [each.figure for each in self._statements if each.figure.kind is kind][:MAX_QUOTED]

    @cached_property
    def _ordered(self) -> list[Fact]:
        return [each for each in self._sources.from_shop(Kind.NUMBER) if each.is_about("quantity")]

    @cached_property
    def _goods(self) -> list[Fact]:
        return [each for each in self._facts if not is_charge(each)]

    @cached_property
    def _named_goods(self) -> list[Fact]:
        """The prices of the things that the conversation names, the latest and most fully named first."""
        named: list[Fact] = []
        for words in map(name_words, self._texts):
            found = [each for each in self._goods if each.record.has_in_name(words)]
            named += sorted(found, key=lambda each: -len(each.record.words & words))
        return named

    @cached_property
    def has_looked_up_prices(self) -> bool:
        return not set(self._goods) <= set(self._sources.from_instructions)

    @cached_property
    def _prices(self) -> list[float]:
        """The prices that the conversation is about."""
        if not self.has_looked_up_prices:
            return _first([*self.customers_amounts, *_values(self._goods)])
        quoted = self._mentioned(Kind.AMOUNT)
        meant = [each for each in self._goods if each.figure.is_among(quoted)] + self._named_goods
        # A name may have been translated, so with few prices any of them may be meant.
        return _values([*meant, *self._goods] if len(_values(self._goods)) < MAX_OPERANDS else meant)

    @cached_property
    def _baskets(self) -> set[float]:
        """The sums of any of the prices in the named quantities, and the sum of each list in a result."""
        counts = {each.record: each.figure.value for each in self._ordered}
        lists: dict[tuple[Record, str], float] = defaultdict(float)
        for fact in self._facts:
            if fact.record.parent:
                count = 1 if fact.is_about("total") else counts.get(fact.record, 1)
                lists[fact.record.parent, fact.key] += fact.figure.value * count
        return _sums(self._prices, [1, *self.quantities[:MAX_RARE_OPERANDS]]) | set(_first(lists.values()))

    @cached_property
    def customers_amounts(self) -> list[float]:
        """The customer's own amounts, such as a budget or a banknote."""
        bare = [
            each.figure
            for each in self._statements
            if each.may_be_quantity and each.sentence_has("budget", "change")
        ]
        return _first(
            (each.value for each in (*self._sources.from_customer(Kind.AMOUNT), *bare)), MAX_RARE_OPERANDS
        )

    @cached_property
    def _charges(self) -> list[Fact]:
        """The amounts that may be fees or thresholds. Any in the instructions may, whatever their words."""
        in_instructions = set(self._sources.from_instructions)
        return [each for each in self._facts if is_charge(each) or each in in_instructions]

    @cached_property
    def _fees(self) -> list[float]:
        fees = _values(each for each in self._charges if not each.is_about("threshold"))
        return fees or sorted(_values(self._charges))[:1]

    @cached_property
    def _limits(self) -> list[float]:
        """The amounts that an order may fall short of, such as the threshold for free shipping."""
        thresholds = _values(
            (each for each in self._charges if each.is_about("threshold")), MAX_RARE_OPERANDS
        )
        return (thresholds or sorted(_values(self._charges))[-1:]) + self.customers_amounts

    @cached_property
    def _credits(self) -> list[float]:
        """The discounts that are amounts, if the exchange speaks of any."""
        exchange, quoted = " ".join(self._texts[:2]).lower(), self._mentioned(Kind.AMOUNT)
        is_topic = has("discount", exchange) or has("code", exchange)
        credits = (each for each in self._facts if each.is_about("discount"))
        return _values(
            (each for each in credits if is_topic or each.figure.is_among(quoted)), MAX_RARE_OPERANDS
        )


def is_charge(fact: Fact) -> bool:
    """Whether an amount is a fee or a threshold, and so no price of goods."""
    return fact.is_about("fee", "threshold") and not fact.is_about("total")


def _is_count(statement: Statement) -> bool:
    counts_kinds = statement.figure.kind is Kind.NUMBER and statement.precedes("kinds", "sold_by")
    return (statement.may_be_quantity or counts_kinds) and not statement.is_stock


def _is_in_grams(statement: Statement) -> bool:
    """Whether it is a weight such as "500 g", which buys a share of a price by the kilo."""
    is_round = statement.figure.kind is Kind.NUMBER and statement.figure.value in (100, 200, 250, 500, 750)
    return is_round and statement.after.lstrip().startswith("g")


def _in_units(period: Figure) -> list[float]:
    """Return a period's length in each unit that a price may be charged by."""
    minutes = min(period.numbers)
    if minutes < DAY:
        return [minutes / HOUR]
    if minutes >= 2 * MONTH:
        return [minutes / MONTH]
    return [minutes / unit for unit in (DAY, WEEK) if minutes % unit == 0]


def _first(values: Iterable[float], limit: int = MAX_OPERANDS) -> list[float]:
    return list(islice(dict.fromkeys(values), limit))


def _values(facts: Iterable[Fact], limit: int = MAX_OPERANDS) -> list[float]:
    return _first((each.figure.value for each in facts), limit)


def _sums(prices: list[float], counts: list[float]) -> set[float]:
    """Return the sums of any of the prices, each multiplied by one of the counts."""
    sums = {0.0}
    for price in prices:
        allowed = counts if len(sums) * len(counts) < MAX_SUMS else [1]
        sums |= {each + price * count for each in sums for count in allowed}
    return sums - {0}
