"""Works out the amounts that a shop assistant might: totals, discounts, differences and shares."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, combinations, product
from typing import NamedTuple

from agents.grounding.facts.figures import Kind, numbers_of
from agents.grounding.facts.operands import (
    MAX_MESSAGE,
    MAX_OPERANDS,
    MAX_QUOTED,
    MAX_RARE_OPERANDS,
    Operands,
    first_distinct,
    sums_of,
    values_of_facts,
)
from agents.grounding.facts.records import Fact
from agents.grounding.facts.statements import statements_in
from agents.grounding.facts.vocabulary import has_any


class Result(NamedTuple):
    amount: float
    may_be_rounded: bool = False


class Arithmetic(Operands):
    """The amounts that follow from one conversation's operands."""

    def results(
        self, stated: list[float], line_totals: list[float], is_total: bool = False
    ) -> Iterator[Result]:
        """Yield every amount that can be worked out. A total is a sum, so no difference explains it.

        `stated` are the reply's amounts that are known to be right, and `line_totals` the last of each line.
        """
        latest = first_distinct(reversed(stated))
        singles = {*latest, *self.prices}
        multiples = singles | {amount * count for amount in singles for count in self.quantities}
        if not is_total:
            yield from self._differences(latest, singles, multiples)
        for first, second in combinations(self.fees, 2):
            yield from (Result(amount + first + second) for amount in singles)
        running_totals = accumulate(reversed(line_totals))
        for subtotal in {
            *multiples,
            *self.baskets,
            *sums_of([each for each in latest if each not in self.fees], [1]),
            *running_totals,
        }:
            yield from self._at_checkout(subtotal, [] if is_total else self.limits)

    def _differences(
        self, latest: list[float], singles: set[float], multiples: set[float]
    ) -> Iterator[Result]:
        """Yield savings, change, what is left to pay, and the price of one."""
        totals = values_of_facts(each for each in self.facts if each.is_about("total"))
        for first, second in product({*multiples, *self.fees}, totals + self.customers_amounts):
            yield Result(abs(first - second))
        for amount, count, other in product(latest, (1, *self.quantities), {*latest, *self.fees}):
            yield Result(abs(amount * count - other))
        for (first, second), count in product(combinations(singles, 2), (1, *self.quantities)):
            yield Result(abs(first - second) * count)
        for amount, count in product(singles, self.divisors):
            yield Result(amount / count, may_be_rounded=True)
        for first, second in product(self.fees, {*self.fees, *singles}):
            yield Result(abs(first - second))

    def next_steps(self, stated: list[float], *, is_what_if: bool) -> Iterator[Result]:
        """Yield what one more step makes of the reply's right amounts. A what-if may add other goods."""
        given, quoted = values_of_facts(self.facts, MAX_QUOTED), numbers_of(self.mentioned(Kind.AMOUNT))
        rates = values_of_facts(each for each in self.facts if each.is_about("each"))
        latest = first_distinct(
            [*reversed(stated), *(each for each in given if each in quoted), *rates], MAX_QUOTED
        )
        numbers = numbers_of(each.figure for each in self.statements if each.figure.kind is Kind.NUMBER)
        counts = first_distinct((each for each in numbers if each > 1), 2 * MAX_OPERANDS)
        for amount, count in product(latest, counts):
            yield Result(amount * count)
            yield from (Result(amount / count * other, may_be_rounded=True) for other in counts)
        for amount, other in product(latest, {*latest, *values_of_facts(self.charges, MAX_QUOTED)}):
            yield Result(abs(amount - other))
        starts = [*latest, *self.earlier_results] if is_what_if else []
        for amount, other, count in product(starts, given, (1, *counts[:MAX_RARE_OPERANDS])):
            yield from (Result(amount + other * count), Result(amount - other * count))

    def prices_of(self, goods: list[Fact], stated: list[float], words: str) -> Iterator[Result]:
        """Yield only what some goods may cost, with no fee or discount that the `words` do not speak of."""
        prices = values_of_facts(goods)
        subtotals = (
            {0} | sums_of(prices, [1]) | {price * count for price, count in product(prices, self.quantities)}
        )
        fees = sums_of(self.fees, [1]) if has_any(words, "fee", "total") else set()
        has_rate = self.mentioned(Kind.PERCENT) or has_any(words, "discount", "code", "tax")
        for subtotal, extra in product(
            subtotals, sums_of(first_distinct(reversed(stated), MAX_RARE_OPERANDS), [1]) | {0}
        ):
            results = self._with_rates(subtotal + extra) if has_rate else [Result(subtotal + extra)]
            for result, credit, fee in product(results, (0, *self.credits), (0, *fees)):
                yield Result(result.amount - credit + fee, result.may_be_rounded)

    @cached_property
    def earlier_results(self) -> list[float]:
        """The last amounts of the assistant's previous message, if they were rightly worked out."""
        previous = next((each.text for each in self.sources.messages if not each.by_user), "")
        amounts = [each.figure.value for each in statements_in(previous[:MAX_MESSAGE]) if each.is_amount]
        reached = {round(each.amount, 2) for each in self.results([], [])} if amounts else set()
        return [each for each in amounts[-MAX_RARE_OPERANDS:] if each in reached]

    def _at_checkout(self, subtotal: float, limits: list[float]) -> Iterator[Result]:
        """Yield a subtotal with discounts, taxes and fees, and how far it is from a limit."""
        for amount, may_be_rounded in self._with_rates(subtotal):
            for credit, fee in product((0, *self.credits), (0, *self.fees)):
                yield Result(amount - credit + fee, may_be_rounded)
            for limit in limits:
                yield Result(limit - amount, may_be_rounded)
        for fee in self.fees:
            yield from self._with_rates(subtotal + fee)
            yield from (Result(paid - subtotal - fee) for paid in self.customers_amounts)

    def _with_rates(self, amount: float) -> list[Result]:
        return [Result(amount), *(Result(amount * factor, may_be_rounded=True) for factor in self.factors)]
