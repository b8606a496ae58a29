"""Checks amounts of money and percentages."""

from dataclasses import replace
from functools import cached_property
from itertools import permutations

from agents.grounding.facts.arithmetic import Arithmetic, Result
from agents.grounding.facts.checks import FigureCheck
from agents.grounding.facts.figures import Figure, Kind, numbers_of
from agents.grounding.facts.operands import MAX_OPERANDS, NEAR, is_charge
from agents.grounding.facts.records import Fact, figures_of
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import Statement
from agents.grounding.facts.vocabulary import has, name_words
from console.text import N_

MAX_CALCULATED = 40  # Amounts of one reply. Any more have to be in a result as they stand.
CENT = 0.0101
ROUNDING, ROUGH_ROUNDING = 0.004, 0.05  # The error allowed in a share, and after a word such as "about".
PERCENT_ROUNDING, ROUGH_PERCENT_ROUNDING = 0.99, 3
MIN_BARE_AMOUNT = 10  # A smaller number of the customer's is a quantity.


class AmountCheck(FigureCheck):
    """Checks a reply's amounts in order, since a later one may follow from those before it."""

    def __init__(self, sources: Sources, statements: list[Statement]) -> None:
        super().__init__(sources, statements)
        self._accepted: list[float] = []
        self._last_of_line: dict[int, float] = {}
        self._calculations = 0

    def check(self, statement: Statement) -> str | None:
        figure = statement.figure
        if statement.is_negated:
            return None
        if figure.kind is Kind.PERCENT:
            return self._check_percent(statement)
        if figure.kind is Kind.NUMBER:
            figure = _or_thousands(figure)
        if 0 in figure.numbers or (statement.sentence_has("budget") and statement.is_question):
            return None
        if matching := self._giving(figure):
            fault = self._misused(statement, matching)
            if fault and not self._is_sum_or_difference(figure):
                return fault
        elif self._is_customers_figure_as_price(statement, figure):
            return self.no_source(statement, self._facts)
        elif not (self._is_calculated(statement, figure) or self._is_side_calculation(statement, figure)):
            return None if self._is_customers(statement, figure) else self.no_source(statement, self._facts)
        self._accepted.append(statement.figure.value)
        self._last_of_line[statement.sentence_start] = statement.figure.value
        return None

    def _check_percent(self, statement: Statement) -> str | None:
        given, numbers = self.sources.from_shop(Kind.PERCENT), statement.figure.numbers
        if any(numbers & {each, 100 - each} for each in numbers_of(figures_of(given))):
            return None
        if not self._is_percent_at_issue(statement):
            return None
        is_rough = statement.follows("about")
        error = ROUGH_PERCENT_ROUNDING if is_rough else PERCENT_ROUNDING
        is_share = any(abs(share - number) <= error for share in self._shares(is_rough) for number in numbers)
        return (
            None if is_share or self.repeats_customer(statement, given) else self.no_source(statement, given)
        )

    def _is_percent_at_issue(self, statement: Statement) -> bool:
        """Whether a percentage is about money or a result, unlike "100% cotton" and "charge it to 50%"."""
        if statement.figure.numbers & {0, 100} or statement.follows("under"):
            return statement.phrase_has("discount")
        is_about_money = statement.sentence_has("discount", "fee", "tax", "price", "code")
        return bool(
            is_about_money
            or statement.figures_beside(Kind.AMOUNT)
            or self.sources.from_this_turn(Kind.PERCENT)
        )

    def _shares(self, is_rough: bool) -> list[float]:
        """Return each of the reply's amounts as a percentage of another, and the percentage between them."""
        amounts = {*self._quoted, *self._accepted[-MAX_OPERANDS:]}
        records = {each.record for each in self.sources.matching(Kind.AMOUNT, self._quoted) if each.key}
        amounts |= {each.figure.value for each in self._facts[:MAX_CALCULATED] if each.record in records}
        found = self.sources.from_this_turn(Kind.AMOUNT)[:MAX_OPERANDS]
        if is_rough or len({each.record for each in found}) == 1:  # Such as a price and a former price.
            amounts |= {each.figure.value for each in found}
        ratios = [100 * part / whole for part, whole in permutations(amounts - {0}, 2)]
        return [*ratios, *(abs(100 - each) for each in ratios)]

    @cached_property
    def _facts(self) -> list[Fact]:
        return self.sources.from_shop(Kind.AMOUNT)

    @cached_property
    def _arithmetic(self) -> Arithmetic:
        return Arithmetic(self.sources)

    @cached_property
    def _quoted(self) -> list[float]:
        """The reply's first amounts that the shop gave, as they stand or times a quantity."""
        prices = numbers_of(figures_of(self._facts))
        given = {round(price * count, 4) for price in prices for count in (1, *self._arithmetic.quantities)}
        shared = (each.figure.numbers & given for each in self.statements if each.is_amount)
        return [max(each) for each in shared if each][: MAX_OPERANDS + 2]

    def _giving(self, figure: Figure) -> list[Fact]:
        """Return the facts that give the amount, as they stand or multiplied by a quantity."""
        counts = self._arithmetic.quantities
        unit_prices = {round(number / count, 4) for number in figure.numbers for count in counts}
        multiplied = self.sources.matching(Kind.AMOUNT, unit_prices)
        for_several = [each for each in multiplied if not each.is_about("threshold", "total")]
        return self.sources.matching(Kind.AMOUNT, figure.numbers) + for_several

    def _misused(self, statement: Statement, matching: list[Fact]) -> str | None:
        """Report a given amount that is said of another thing, or the price of one given as a total."""
        if any(each.is_about("fee", "discount") for each in matching):  # A fee may be said of any product.
            return None
        if self._is_unit_price_as_total(statement, matching):
            return N_(f"The reply gives {statement.figure.text} as the total, but that is the price of one.")
        if any(each.phrase and each.is_about("total") for each in matching):  # So may an order's total.
            return None
        return self.wrong_record(statement, matching, self._prices)

    @cached_property
    def _prices(self) -> list[Fact]:
        """The amounts that may be a product's. In prose, that takes a currency and no talk of fees."""
        return [each for each in self._facts if not each.phrase or _is_price_in_prose(each)]

    def _is_unit_price_as_total(self, statement: Statement, matching: list[Fact]) -> bool:
        if not statement.follows("total") or statement.phrase_has("each"):
            return False
        if not all(_is_unit_price(each) and each.figure.matches(statement.figure) for each in matching):
            return False
        numbers = self.sources.from_shop(Kind.NUMBER)
        quantities = (
            each for each in numbers if each.record is matching[0].record and each.is_about("quantity")
        )
        return any(each.figure.value > 1 for each in quantities)

    def _known_besides(self, figure: Figure) -> list[float]:
        return [each for each in (*self._quoted, *self._accepted) if each not in figure.numbers]

    def _is_sum_or_difference(self, figure: Figure) -> bool:
        """Whether two other amounts in the reply make this one, so that it equals a price only by chance."""
        pairs = permutations(self._known_besides(figure)[-MAX_OPERANDS:], 2)
        return any(round(result, 4) in figure.numbers for a, b in pairs for result in (a + b, a - b))

    def _is_calculated(self, statement: Statement, figure: Figure) -> bool:
        self._calculations += 1
        if self._calculations > MAX_CALCULATED:
            return False
        is_customers = figure.is_among(self.sources.from_customer(Kind.AMOUNT))
        if is_customers and not (self._arithmetic.has_looked_up_prices or self._known_besides(figure)):
            return False  # Sums may start from the customer's figure, but it does not prove itself.
        known = [*self._arithmetic.earlier_results, *self._known_besides(figure)]
        if statement.follows("under") and not statement.sentence_has("fee"):  # "Both are under $500."
            amounts = (each.amount for each in self._arithmetic.prices_of(self._facts, known, ""))
            return any(figure.value / 2 <= each <= figure.value for each in amounts)
        if goods := self._goods_being_priced(statement):
            words = f"{self.case.user} {statement.sentence}".lower()
            results = self._arithmetic.prices_of(goods, known, words)
        else:
            results = self._arithmetic.results(
                known, [*self._last_of_line.values()], _is_no_difference(statement)
            )
        is_rough = statement.follows("about") or statement.precedes("about_after")
        return any(_rounds_to(result, number, is_rough) for result in results for number in figure.numbers)

    def _is_side_calculation(self, statement: Statement, figure: Figure) -> bool:
        """Whether an amount goes on from others that are right, as a unit price or a what-if does.

        Such sums are too many to list, so an estimate passes. Any other must be one step further.
        """
        known = self._known_besides(figure)
        if statement.sentence_has("average") or self._is_sum_or_difference(figure):
            return not statement.is_total
        is_estimate = statement.phrase_has("each") or statement.follows("about")
        if is_estimate and any(each > figure.value for each in (*known, *self._arithmetic.customers_amounts)):
            return True
        if (
            self._calculations > MAX_CALCULATED
            or _is_no_difference(statement)
            or self._goods_being_priced(statement)
        ):
            return False
        steps = self._arithmetic.next_steps(
            known, is_what_if=statement.sentence_has("what_if", "more", "short")
        )
        return any(_rounds_to(step, number, False) for step in steps for number in figure.numbers)

    def _goods_being_priced(self, statement: Statement) -> list[Fact]:
        """Return the goods that the sentence names, if the amount seems to stand for the price of one.

        It does if it is near a price that the reply gives nowhere. Few sums may then explain it.
        """
        if statement.sentence_has("other", "more", "short", "what_if"):  # It may be a difference.
            return []
        words, amount = name_words(statement.sentence), statement.figure.value
        named = [each for each in self._facts if each.record.has_in_name(words) and not is_charge(each)]
        unquoted = (
            each.figure.value for each in named if not each.figure.is_among(self.in_reply(Kind.AMOUNT))
        )
        return named if any(abs(price - amount) <= price * NEAR for price in unquoted) else []

    def _is_customers_figure_as_price(self, statement: Statement, figure: Figure) -> bool:
        """Whether the customer's amount, such as a limit, is said to be what a named product costs."""
        if not (statement.follows("price", "link_word", "priced_at") and statement.is_asserted):
            return False
        if statement.phrase_has("budget", "total", "other", "short", "discount"):
            return False
        words = name_words(statement.before)
        named = [each for each in self._prices if not each.phrase and each.record.is_named_by(words)]
        is_priced = any(each.figure.is_among(self.in_reply(Kind.AMOUNT)) for each in named)
        is_customers = figure.is_among(self.sources.from_customer(Kind.AMOUNT))
        if not named or is_priced or not is_customers:
            return False
        costs = self._arithmetic.prices_of(named, [], f"{self.case.user} {statement.sentence}".lower())
        return not any(_rounds_to(cost, figure.value, False) for cost in costs)

    def _is_customers(self, statement: Statement, figure: Figure) -> bool:
        """Whether the amount is the customer's own, such as a budget, and is not given as the price."""
        bare = [each for each in self.sources.from_customer(Kind.NUMBER) if each.value >= MIN_BARE_AMOUNT]
        if not figure.is_among(map(_or_thousands, [*self.sources.from_customer(Kind.AMOUNT), *bare])):
            return False
        if not statement.is_asserted or statement.sentence_has("customers_figure", "budget"):
            return True
        if self._quoted:
            return not statement.follows("price", "total")
        return not (self.sources.from_this_turn(Kind.AMOUNT) or statement.sentence_has("price", "affirms"))


def _or_thousands(figure: Figure) -> Figure:
    """Let a number also stand for as many thousands, as "389" does for 389,000 dong."""
    return replace(figure, numbers=figure.numbers | {each * 1000 for each in figure.numbers})


def _is_no_difference(statement: Statement) -> bool:
    """Whether an amount is given as a total or as the fee itself, unlike "Express shipping is $5 more"."""
    is_fee = has("fee", statement.before) and not statement.phrase_has("other", "more", "short", "discount")
    is_plain = not statement.sentence_has("what_if", "threshold", "change", "each", "about")
    return statement.is_total or (is_fee and is_plain)


def _is_price_in_prose(fact: Fact) -> bool:
    return not (is_charge(fact) or fact.figure.text.isdigit() or has("fee", fact.record.sentence.lower()))


def _is_unit_price(fact: Fact) -> bool:
    return fact.is_about("price") and not fact.is_about("total")


def _rounding_step(amount: float) -> float:
    """Return the step that an amount may have been rounded to: 100 for 400, and 1 for 72."""
    cents = f"{amount * 100:.0f}"
    return float(10 ** (len(cents) - len(cents.rstrip("0")))) / 100


def _rounds_to(result: Result, amount: float, is_rough: bool) -> bool:
    gap = abs(result.amount - amount)
    if is_rough:
        return gap <= amount * ROUGH_ROUNDING
    if result.may_be_rounded:
        return gap < CENT or (gap <= amount * ROUNDING and gap < _rounding_step(amount))
    return gap < CENT / 2
