"""Chooses the prices, quantities, fees and rates that a reply's sums may use.

With enough to combine, any number could be reached. So only things that the conversation names are added up.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from itertools import islice, permutations

from agents.grounding.facts.figures import DAY, HOUR, MONTH, WEEK, Figure, Kind, numbers_of
from agents.grounding.facts.records import Fact, Record, figures_of
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.vocabulary import has, has_any, name_words

MAX_OPERANDS = 6
MAX_RARE_OPERANDS = 3  # Rates, credits and limits, of which a shop has few.
MAX_QUANTITY = 10_000
MAX_SUMS = 1500
MAX_QUOTED = 20
RECENT_MESSAGES = 6
MAX_MESSAGE = 4000  # Characters.
NEAR = 0.25  # The share by which a figure may differ from another, and still stand for it.
LEAP_YEAR = 2028


class Operands:
    """The operands of one conversation, each worked out when it is first needed."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.facts = sources, sources.from_shop(Kind.AMOUNT)
        earlier = (each.text for each in sources.messages[:RECENT_MESSAGES])
        self._texts = [text[:MAX_MESSAGE] for text in (sources.case.user, sources.case.reply, *earlier)]

    @cached_property
    def factors(self) -> set[float]:
        """What the shop's percentages multiply an amount by, alone or one after another."""
        given = figures_of(self.sources.from_shop(Kind.PERCENT))
        given += self.sources.from_customer(Kind.PERCENT)
        mentioned = [each for each in given if each.is_among(self.mentioned(Kind.PERCENT))]
        if not (mentioned or self._may_apply_a_rate):
            return set()
        rates = first_distinct(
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
        if has_any(words, "discount", "code", "tax", "deposit"):
            return True
        return any(
            each not in self.sources.from_instructions
            or each.record.words & name_words(" ".join(self._texts[:2]))
            for each in self.sources.from_shop(Kind.PERCENT)
        )

    @cached_property
    def quantities(self) -> list[float]:
        """The quantities that the conversation or an order names. Only these may multiply a price."""
        counts = numbers_of(each.figure for each in self.statements if _is_count(each))
        counts += numbers_of(figures_of(self._ordered))
        counts += (each.figure.value / 1000 for each in self.statements if _is_in_grams(each))
        if any(has("a_half", text.lower()) for text in self._texts[:2]):
            counts += (0.5, 1.5)
        durations = [*self._nights(), *(n for each in self.mentioned(Kind.PERIOD) for n in _in_units(each))]
        combined = [count * duration for count in counts[:2] for duration in durations[:1]]
        return first_distinct(
            each for each in (*counts, *durations, *combined) if 0 < each <= MAX_QUANTITY and each != 1
        )

    def _nights(self) -> list[float]:
        """Return the number of nights between the conversation's first two dates, if it has two."""
        days = [min(each.keys)[-len("MM-DD") :] for each in self.mentioned(Kind.DATE)[:2]]
        try:
            first, last = (date.fromisoformat(f"{LEAP_YEAR}-{each}") for each in days)
        except ValueError:
            return []
        return [abs((last - first).days)]

    @cached_property
    def divisors(self) -> list[float]:
        """The quantities, and the numbers in the names of things, as in "Box of 6"."""
        names = " ".join(each.record.title for each in self._named_goods[:MAX_OPERANDS])
        in_names = numbers_of(each.figure for each in statements_in(names) if each.figure.kind is Kind.NUMBER)
        return first_distinct(filter(None, (*self.quantities, *in_names)))

    @cached_property
    def statements(self) -> list[Statement]:
        return [each for text in self._texts for each in statements_in(text)]

    def mentioned(self, kind: Kind) -> list[Figure]:
        return [each.figure for each in self.statements if each.figure.kind is kind][:MAX_QUOTED]

    @cached_property
    def _ordered(self) -> list[Fact]:
        return [each for each in self.sources.from_shop(Kind.NUMBER) if each.is_about("quantity")]

    @cached_property
    def _goods(self) -> list[Fact]:
        return [each for each in self.facts if not is_charge(each)]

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
        return any(each not in self.sources.from_instructions for each in self._goods)

    @cached_property
    def prices(self) -> list[float]:
        """The prices that the conversation is about."""
        if not self.has_looked_up_prices:
            return first_distinct([*self.customers_amounts, *values_of_facts(self._goods)])
        quoted = self.mentioned(Kind.AMOUNT)
        meant = [each for each in self._goods if each.figure.is_among(quoted)] + self._named_goods
        # A name may have been translated, so with few prices any of them may be meant.
        return values_of_facts(
            [*meant, *self._goods] if len(values_of_facts(self._goods)) < MAX_OPERANDS else meant
        )

    @cached_property
    def baskets(self) -> set[float]:
        """The sums of any of the prices in the named quantities, and the sum of each list in a result."""
        counts = {each.record: each.figure.value for each in self._ordered}
        lists: dict[tuple[Record, str], float] = defaultdict(float)
        for fact in self.facts:
            if fact.record.parent:
                count = 1 if fact.is_about("total") else counts.get(fact.record, 1)
                lists[fact.record.parent, fact.key] += fact.figure.value * count
        return sums_of(self.prices, [1, *self.quantities[:MAX_RARE_OPERANDS]]) | set(
            first_distinct(lists.values())
        )

    @cached_property
    def customers_amounts(self) -> list[float]:
        """The customer's own amounts, such as a budget or a banknote."""
        bare = [
            each.figure
            for each in self.statements
            if each.may_be_quantity and each.sentence_has("budget", "change")
        ]
        return first_distinct(
            (each.value for each in (*self.sources.from_customer(Kind.AMOUNT), *bare)), MAX_RARE_OPERANDS
        )

    @cached_property
    def charges(self) -> list[Fact]:
        """The amounts that may be fees or thresholds. Any in the instructions may, whatever their words."""
        return [each for each in self.facts if is_charge(each) or each in self.sources.from_instructions]

    @cached_property
    def fees(self) -> list[float]:
        fees = values_of_facts(each for each in self.charges if not each.is_about("threshold"))
        return fees or sorted(values_of_facts(self.charges))[:1]

    @cached_property
    def limits(self) -> list[float]:
        """The amounts that an order may fall short of, such as the threshold for free shipping."""
        thresholds = values_of_facts(
            (each for each in self.charges if each.is_about("threshold")), MAX_RARE_OPERANDS
        )
        return (thresholds or sorted(values_of_facts(self.charges))[-1:]) + self.customers_amounts

    @cached_property
    def credits(self) -> list[float]:
        """The discounts that are amounts, if the exchange speaks of any."""
        exchange, quoted = " ".join(self._texts[:2]).lower(), self.mentioned(Kind.AMOUNT)
        is_topic = has_any(exchange, "discount", "code")
        credits = (each for each in self.facts if each.is_about("discount"))
        return values_of_facts(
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


def first_distinct(values: Iterable[float], limit: int = MAX_OPERANDS) -> list[float]:
    return list(islice(dict.fromkeys(values), limit))


def values_of_facts(facts: Iterable[Fact], limit: int = MAX_OPERANDS) -> list[float]:
    return first_distinct((each.figure.value for each in facts), limit)


def sums_of(prices: list[float], counts: list[float]) -> set[float]:
    """Return the sums of any of the prices, each multiplied by one of the counts."""
    sums = {0.0}
    for price in prices:
        allowed = counts if len(sums) * len(counts) < MAX_SUMS else [1]
        sums |= {each + price * count for each in sums for count in allowed}
    return sums - {0}
