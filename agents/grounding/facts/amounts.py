"""Checks amounts of money and percentages."""

from dataclasses import replace
from functools import cached_property
from itertools import permutations

from agents.grounding.facts import vocabulary
from agents.grounding.facts.arithmetic import Arithmetic
from agents.grounding.facts.belonging import is_named, misplaced
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.sources import Fact, Sources
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.support import is_echo, unsourced
from agents.grounding.facts.vocabulary import name_words
from console.text import N_

MAX_WORKED_OUT = 40  # Amounts of one reply. Any more have to be in a result as they stand.
CENT = 0.0101


def is_amount(said: Statement) -> bool:
    """Whether it is money. A bare number is if a word such as "total" leads it, or it is written like a price."""
    figure = said.figure
    if figure.kind is not Kind.NUMBER or figure.is_unsure:
        return figure.kind is Kind.AMOUNT
    if said.is_no_quantity or said.is_stock or vocabulary.starts("counter", said.after):
        return False
    is_last = not said.after.strip(" ạa")
    is_led = any(vocabulary.ends(name, said.before) for name in ("total", "price"))
    is_priced = figure.text[-4:] in (".000", ",000", " 000") or figure.text[-3:-2] in (".", ",")
    return (is_led and (is_last or max(figure.numbers) >= 100 or is_priced)) or (is_priced and is_last)


class Amounts:
    """Checks one reply's amounts in order, since a later one may follow from those before it."""

    def __init__(self, sources: Sources, reply: list[Statement]) -> None:
        self.sources, self.reply = sources, reply
        self.facts = sources.given(Kind.AMOUNT)
        self.arithmetic = Arithmetic(sources, reply)
        self._worked_out: list[float] = []
        self._line_ends: dict[int, float] = {}
        self._tries = 0

    def check(self, said: Statement) -> str | None:
        figure = said.figure
        if figure.kind is Kind.NUMBER:  # "389" may be short for 389,000.
            figure = replace(figure, numbers=figure.numbers | {each * 1000 for each in figure.numbers})
        if 0 in figure.numbers or (said.says("budget") and said.is_question):
            return None
        owners = self._owners(figure)
        wrong = misplaced(said, owners, self.facts, self.reply, self.sources.case.user) or self._unit_as_total(said, owners) or self._goods_as_fee(said, owners)
        if (owners and not wrong) or self._is_worked_out(said, figure, owners):
            self._worked_out.append(max(said.figure.numbers))
            self._line_ends[said.sentence_start] = max(said.figure.numbers)
            return None
        if wrong or self._is_customers(said, figure):
            return wrong
        return unsourced(said, self.sources, self.facts)

    def check_percent(self, said: Statement) -> str | None:
        given, numbers = self.sources.given(Kind.PERCENT), said.figure.numbers
        if any(numbers & {n, 100 - n} for each in given for n in each.figure.numbers):
            return None
        if numbers & {0, 100} and not vocabulary.has("discount", said.near):
            return None  # "100% cotton"
        fields = [max(each.figure.numbers) for each in self.facts[:4]] if len(self.facts) <= 4 else []
        pairs = permutations({*self._quoted, *self._worked_out[-6:], *fields} - {0}, 2)
        shares = (share * 100 for a, b in pairs for share in (abs(a - b) / b, a / b))
        reach = 3 if vocabulary.ends("about", said.before) else 0.99
        if any(abs(share - n) <= reach for share in shares for n in numbers) or is_echo(said, self.sources, self.reply, given):
            return None
        return unsourced(said, self.sources, given)

    def _owners(self, figure: Figure) -> list[Fact]:
        """Return the facts that give the amount, or give it when multiplied by a quantity."""
        direct = [each for each in self.facts if each.figure.matches(figure)]
        units = {round(n / count, 4) for n in figure.numbers for count in self.arithmetic.quantities}
        return direct + [each for each in self.facts if each.figure.numbers & units and not each.is_about("threshold") and not each.is_about("total")]

    @cached_property
    def _quoted(self) -> list[float]:
        """The reply's amounts that were given as they stand."""
        given = {n for each in self.facts for n in each.figure.numbers}
        return [max(both) for each in self.reply if is_amount(each) and (both := each.figure.numbers & given)][:8]

    @cached_property
    def _carried(self) -> list[float]:
        """The amounts of the assistant's last message that were rightly worked out."""
        last = next((each.text for each in self.sources.messages if not each.by_user), "")
        said = [max(each.figure.numbers) for each in statements_in(last[:2000]) if each.figure.kind is Kind.AMOUNT][-2:]
        reached = {round(amount, 2) for amount, _ in self.arithmetic.reachable([], [])} if said else set()
        return [each for each in said if each in reached]

    def _is_worked_out(self, said: Statement, figure: Figure, besides: list[Fact]) -> bool:
        self._tries += 1
        if self._tries > MAX_WORKED_OUT:
            return False
        stated = [each for each in (*self._carried, *self._quoted, *self._worked_out) if each not in figure.numbers]
        if besides:  # It is a given amount in the wrong place, unless the reply's own figures add up to it.
            return any(abs(n - m) < CENT for a, b in permutations(stated[-8:], 2) for m in (a + b, a - b) for n in figure.numbers)
        listed = self._listed(said)
        reached = self.arithmetic.prices_of(listed) if listed else self.arithmetic.reachable(stated, list(self._line_ends.values()))
        is_rough = vocabulary.ends("about", said.before) or vocabulary.starts("about_after", said.after)
        is_limit = vocabulary.ends("under", said.before) and not said.says("fee")
        if is_limit and any(0.5 * n <= each <= n for each in (*stated, *(max(f.figure.numbers) for f in self.facts)) for n in figure.numbers):
            return True
        steps = [(n, _precision(n)) for n in figure.numbers]
        for amount, is_share in reached:
            for n, step in steps:
                gap = abs(amount - n)
                if gap < (CENT if is_share else CENT / 2) or (gap < step and gap <= n * (0.06 if is_rough else 0.004 * is_share)):
                    return True
        return False

    def _listed(self, said: Statement) -> list[Fact]:
        """Return the prices of a thing if the sentence holds only its name and the amount, as on a price list."""
        words = name_words(said.sentence.replace(said.figure.text, " "))
        goods = (each for each in self.facts if not (each.is_about("fee") or each.is_about("total")))
        return [each for each in goods if words <= frozenset().union(*each.record.phrases) and is_named(each.record, words)]

    def _goods_as_fee(self, said: Statement, owners: list[Fact]) -> str | None:
        """Catch the price of a product given as the cost of shipping."""
        fees = [each for each in self.facts if each.is_about("fee") and not each.is_about("threshold")]
        words = name_words(said.sentence.replace(said.figure.text, " "))
        is_fee = words and all(vocabulary.has("fee", each) for each in words) and vocabulary.ends("fee", said.before)
        if is_fee and fees and owners and all(each.is_about("price") and not each.is_about("fee") for each in owners):
            return N_(f"The reply gives {said.figure.text} where {fees[0].figure.text} applies.")
        return None

    def _unit_as_total(self, said: Statement, owners: list[Fact]) -> str | None:
        """Catch the price of one given as the total for several."""
        if not owners or not vocabulary.ends("total", said.before) or vocabulary.has("each", said.near):
            return None
        if not all(each.figure.matches(said.figure) and not each.is_about("total") and (each.is_about("price") or "gia" in each.field) for each in owners):
            return None
        ordered = [each for each in self.sources.given(Kind.NUMBER) if each.record is owners[0].record and each.is_about("quantity")]
        counted = [each.figure for each in said.neighbours if each.figure.kind is Kind.NUMBER and not (each.is_no_quantity or each.is_stock)]
        counts = [each.figure for each in ordered] or [each for each in counted if each.numbers & set(self._asked_counts) and each.text not in owners[0].record.words]
        if any(1 < n < 1000 for each in counts for n in each.numbers):
            return N_(f"The reply gives {said.figure.text} as the total, but that is the price of one.")
        return None

    @property
    def _asked_counts(self) -> list[float]:
        return [n for each in self.sources.customers(Kind.NUMBER) for n in each.numbers]

    def _is_customers(self, said: Statement, figure: Figure) -> bool:
        theirs = self.sources.customers(Kind.AMOUNT, Kind.NUMBER)
        if not any(figure.numbers & {n, n * 1000} for each in theirs for n in each.numbers if each.kind is Kind.AMOUNT or n >= 10):
            return False
        sets_price = bool(self.facts and self.sources.fresh(Kind.AMOUNT)) or said.says("price", "affirms")
        is_beside_price = bool(self._quoted) and not (vocabulary.ends("price", said.before) or vocabulary.ends("total", said.before))
        return not sets_price or is_beside_price or said.is_question or said.says("theirs", "denial", "budget", "doubt")


def _precision(amount: float) -> float:
    """Return the step that an amount may have been rounded to: 100 for 400, and 1 for 72."""
    digits = f"{amount:.2f}".replace(".", "")
    return float(10 ** (len(digits) - len(digits.rstrip("0")) - 2))
