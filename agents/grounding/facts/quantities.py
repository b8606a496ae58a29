"""Checks bare numbers where they plainly count goods: in stock, or in an order."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import permutations
from operator import ne

from agents.grounding.facts.checks import MAX_COMPARED, FigureCheck, matching_facts
from agents.grounding.facts.figures import Kind, numbers_of
from agents.grounding.facts.operands import MAX_OPERANDS, NEAR
from agents.grounding.facts.records import Fact, Record, figures_of
from agents.grounding.facts.statements import Statement
from agents.grounding.facts.vocabulary import has, name_words
from console.text import N_

MAX_SMALL_COUNT = 3  # As in "There are 2 ways to do it".
_SEARCH = re.compile("search|find|catalog", re.IGNORECASE)


class QuantityCheck(FigureCheck):
    def check(self, statement: Statement) -> str | None:
        if fault := self._check_matches(statement):
            return fault
        if statement.is_stock and (
            not statement.figure.is_doubtful or statement.figure.value > MAX_SMALL_COUNT
        ):
            return self._check_stock(statement)
        if self._is_garbled_number(statement):
            return self.no_source(statement, [])
        return (
            self._check_ordered(statement)
            or self._check_count(statement)
            or self._check_after_failure(statement)
        )

    def _check_matches(self, statement: Statement) -> str | None:
        """Report a count of products that the search did not find. A few of those shown may be counted."""
        figure, numbers = statement.figure, self.sources.from_this_turn(Kind.NUMBER)
        found = [each for each in numbers if each.key == "matches"]
        if not (found and figure.text.isdigit() and statement.is_asserted) or statement.follows(
            "about", "size"
        ):
            return None
        next_words = " ".join(statement.after.split()[:2])
        if not has("products", next_words) or statement.precedes("measure") or self._is_asked(statement):
            return None
        shown = {
            each.record.parent for each in self.sources.from_this_turn(Kind.AMOUNT) if each.key == "price"
        }
        totals = numbers_of(figures_of(found))
        given = (each for each in self.sources.matching(Kind.NUMBER, figure.numbers) if each.phrase)
        is_stock = statement.is_stock and figure.is_among(figures_of(self._stock))
        is_right = figure.value in (*totals, sum(totals), *(each - len(shown) for each in totals))
        if (
            is_right
            or is_stock
            or any(given)
            or figure.value <= min(max(len(shown), MAX_SMALL_COUNT), sum(totals))
        ):
            return None
        return self.no_source(statement, found)

    def _is_garbled_number(self, statement: Statement) -> bool:
        """Whether a long number is in no source, and differs in two digits at most from one in a result."""
        text, sources = statement.figure.text, self.sources
        if not re.fullmatch(r"\d{4,}(?<!00)", text) or text in sources.shop_text + sources.customer_text:
            return False
        given = (
            each.figure.text
            for each in sources.from_changes(Kind.NUMBER)
            if len(each.figure.text) == len(text)
        )
        return any(sum(map(ne, text, each)) <= 2 for each in given)

    def _check_count(self, statement: Statement) -> str | None:
        """Report a count of goods that is nowhere in the sources, beside results that count them."""
        figure = statement.figure
        is_count = statement.precedes("counter") or statement.follows("stock", "have")
        if not figure.text.isdigit() or not (
            is_count and statement.may_be_quantity and statement.is_asserted
        ):
            return None
        if statement.sentence_has("what_if", "more", "advice") or not statement.is_in_first_sentence:
            return None
        if not self._stock or self._is_asked(statement) or self.sources.matching(Kind.NUMBER, figure.numbers):
            return None
        unit_prices = [each.value / max(figure.value, 1) for each in statement.figures_beside(Kind.AMOUNT)]
        if self.sources.matching(Kind.AMOUNT, unit_prices):  # "6 would cost $60."
            return None
        given = numbers_of(figures_of(self.sources.from_shop(Kind.NUMBER)))[:MAX_COMPARED]
        stated = numbers_of([*self.in_reply(Kind.NUMBER), *self.sources.from_customer(Kind.NUMBER)])
        products = {
            size * count for size in given for count in stated[:MAX_COMPARED] if count != figure.value
        }
        return (
            None
            if figure.numbers & {1, *products, *self._calculated_stock}
            else self.no_source(statement, self._stock)
        )

    def _check_stock(self, statement: Statement) -> str | None:
        figure = statement.figure
        same = self.sources.matching(Kind.NUMBER, figure.numbers)
        if matching := list(filter(_is_stock_level, same)):
            return None if self._is_asked(statement) else self.wrong_record(statement, matching, self._stock)
        levels = numbers_of(figures_of(self._stock))
        is_enough = not levels or figure.value <= max(levels) or statement.sentence_has("denial")
        if self._is_asked(statement) and is_enough:  # "Yes, 5 are available."
            return None
        if statement.follows("about", "threshold") and any(
            abs(each - figure.value) <= each * NEAR for each in levels
        ):
            return None
        # Results may count stock under a name that is not known here, or be what is counted.
        may_be_counted = not levels and any(not each.is_about("price") for each in self._from_results)
        is_in_prose = may_be_counted or any(each.phrase or not levels for each in same)
        counts_a_list = ":" in statement.after or statement.sentence.rstrip().endswith(":")
        if is_in_prose or counts_a_list or figure.numbers & self._calculated_stock:
            return None
        return self.no_source(statement, self._stock)

    @property
    def _from_results(self) -> list[Fact]:
        return [
            each for each in self.sources.from_shop(Kind.NUMBER) if each not in self.sources.from_instructions
        ]

    def _is_asked(self, statement: Statement) -> bool:
        return statement.figure.is_among(self.sources.from_customer(Kind.NUMBER))

    @cached_property
    def _stock(self) -> list[Fact]:
        return list(filter(_is_stock_level, self.sources.from_shop(Kind.NUMBER)))

    @cached_property
    def _calculated_stock(self) -> set[float]:
        """Sums of stock, what an order would leave, and how many products were found."""
        asked = numbers_of(self.sources.from_customer(Kind.NUMBER))[:MAX_OPERANDS]
        left = {each.figure.value - count for each in self._stock for count in asked}
        found = {each.record for each in self.sources.from_this_turn(Kind.AMOUNT) if not each.phrase}
        numbers = self.sources.from_this_turn(Kind.NUMBER)[:MAX_OPERANDS]
        for used, bought in permutations(numbers, 2):  # What is left of a pass.
            left |= {bought.figure.value - used.figure.value} if used.is_about("used") else set()
        return {0, len(found), *left, *_totals(self._stock)}

    def _check_ordered(self, statement: Statement) -> str | None:
        """Report a quantity that differs from that of the order which this turn made or looked up."""
        if not statement.may_be_quantity or self.sources.is_partial or not self._counts_goods(statement):
            return None
        words = name_words(re.split(r"\d", statement.before)[-1] + " " + re.split(r"\d", statement.after)[0])
        named = [each for each in self._ordered if each.record.is_named_by(words)]
        if matching := matching_facts(statement.figure, self._ordered):
            if not named or any(_may_be_meant(each, named, words) for each in matching):
                return None
        elif self._has_other_meaning(statement, named):
            return None
        if statement.is_question or statement.sentence_has("doubt", "more") or statement.phrase_has("denial"):
            return None
        right = (named or self._ordered)[0].figure.text
        return N_(f"The reply gives a quantity of {statement.figure.text}, but the call has {right}.")

    def _has_other_meaning(self, statement: Statement, named: list[Fact]) -> bool:
        """Whether a number sums the order's lines, has another source, or corrects the customer."""
        counts = _totals(named or self._ordered)
        if len(self._ordered) > 1 and not named:
            counts.add(len(self._ordered))
        same = self.sources.matching(Kind.NUMBER, statement.figure.numbers)
        elsewhere = (each for each in same if not each.figure.is_doubtful)
        if statement.figure.numbers & counts or any(
            each.phrase or each.is_about("quantity") for each in elsewhere
        ):
            return True
        return statement.sentence_has("denial", "other") and self.repeats_customer(statement, self._ordered)

    @cached_property
    def _ordered(self) -> list[Fact]:
        """The quantities in this turn's results, or in earlier ones if the customer only asks about those."""
        if self.case.calls and all(_SEARCH.search(each.name) for each in self.case.calls):
            return []  # A quantity in a search's result is what is in stock.
        is_recap = not (self.case.calls or self.sources.from_customer(Kind.NUMBER))
        source = self.sources.from_shop if is_recap else self.sources.from_this_turn
        return list(filter(_is_order_quantity, source(Kind.NUMBER)))

    def _counts_goods(self, statement: Statement) -> bool:
        """Whether a number stands beside a word such as "pieces", or before the name of something ordered."""
        figure = statement.figure
        is_article = figure.value == 1 and (figure.is_doubtful or statement.phrase_has("each"))
        if is_article or has("pair", figure.text.lower()) or not self._ordered:
            return False
        if any(figure.text in each.record.words and not each.phrase for each in self._ordered):
            return False  # It is part of a name.
        if (
            re.search(r"(?: x|×) ?$", statement.before)
            or statement.follows("quantity")
            or statement.precedes("counter")
        ):
            return True
        next_words = name_words(" ".join(statement.after.split()[:2]))
        return any(next_words & each.record.words for each in self._ordered)

    def _check_after_failure(self, statement: Statement) -> str | None:
        """Report a number that is given as a finding, though no call worked."""
        figure = statement.figure
        if not self.sources.all_calls_failed or figure.is_doubtful or figure.value <= MAX_SMALL_COUNT:
            return None
        is_known = self._is_asked(statement) or self.sources.matching(Kind.NUMBER, figure.numbers)
        if (
            is_known
            or not statement.is_asserted
            or statement.precedes("measure")
            or statement.follows("example")
        ):
            return None
        return self.no_source(statement, [])


def _is_stock_level(fact: Fact) -> bool:
    is_unit = " " not in fact.key and has("counter", fact.key)  # "copies": 6
    return fact.is_about("stock") or has("quantity", fact.key) or is_unit


def _may_be_meant(line: Fact, named: list[Fact], words: frozenset[str]) -> bool:
    """Whether the words name an order's line, or hold a word that sets it apart from the named ones."""
    return line in named or bool(words & (line.record.words - named[0].record.words))


def _is_order_quantity(fact: Fact) -> bool:
    """Whether a number is the quantity of an order's line: a field, or in prose the 2 of "2 x Mug"."""
    if fact.is_about("stock"):
        return False
    if fact.phrase:
        return fact.figure.text.isdigit() and bool(re.search(r"(?:^|(?<!\d) )[x×] (?!\d)", fact.phrase))
    return fact.is_about("quantity")


def _totals(facts: list[Fact]) -> set[float]:
    """Return the sums over each product's variants, and over those that share a word, such as a colour."""
    sums: dict[tuple[Record | None, str], float] = defaultdict(float)
    for fact in facts:
        for word in ("", *fact.record.words):
            sums[fact.record.parent, word] += fact.figure.value
    return set(sums.values())
