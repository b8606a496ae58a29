"""Checks each amount of money in a reply against the amounts that the model was given."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import combinations, islice, permutations, product

from agents.base.results import CallStatus
from agents.grounding.cases import Case, ChatMessage, Finding, FindingKind, RecordedCall
from agents.grounding.evidence import fields_of
from agents.grounding.parsing import clauses_in, normalize, parse
from knowledge.layouts.prices import PriceColumn

MAX_OPERANDS = 6  # With more to combine, almost any round number could be reached.
MAX_QUANTITIES = 6
MAX_FIELDS = 5000
CENT = Decimal("0.01")
MEMORY_TOOLS = ("remember", "search_memory")  # These hold the user's own words, which set no price.

_DIGITS = r"\d{1,13}(?:[.,]\d{1,3}){0,4}"
_SCALE = r"(?:k|tr|tri[eệ]u|ngh[iì]n|ng[aà]n|t[yỷ]|million)"
_UNIT = r"(?:[₫€£$¥]|đ|d(?!\w)|vn[dđ]|[dđ][oồ]ng|usd|eur|gbp|dollars?|euros?)"
_AMOUNT = re.compile(
    rf"(?:[$€£¥₫]|\b(?:usd|eur|gbp|vnd)) ?{_DIGITS}(?: ?{_SCALE}\b)?"
    rf"|(?<![\w.,-]){_DIGITS} ?(?:{_SCALE}(?:\d{{1,3}}k?| r[uư][oỡ]i| \d{{3}}(?: ?{_SCALE})?)?"
    rf"(?: ?{_UNIT})?|{_UNIT})(?!\w)"
    r"|(?<![\w.,-])\d{1,3}(?:\.\d{3}){0,2}\.000(?![\w.,]\d| ?[^\W\d])",
    re.IGNORECASE,
)
_NO_PRICE = re.compile(r"[248]K|[1-9]\d? ?[dD]")  # Such as a 4K screen, or 3D.
_NO_MONEY_KEY = re.compile(
    r"(?:id|number|stock|quantity|count|phone|zip|code|sku|year|left_out)$", re.IGNORECASE
)
_PERCENT = re.compile(r"(?<![\d.,])(\d{1,2}) ?%")
_QUANTITY = re.compile(r"(?<![\w.,$€£])x?(\d{1,3})x?(?![\w%]|[.,]\d)")

Readings = frozenset[Decimal]
"""The values that one written amount may have. `1.299` has two."""


def find_wrong_price(case: Case) -> Finding | None:
    """Find an amount in the reply that was not given, and cannot be calculated from those that were."""
    quoted = [(sentence, *each) for sentence in parse(case.reply) for each in _amounts(sentence.text)]
    if not quoted:
        return None
    calls = [*(each for each in case.history if isinstance(each, RecordedCall)), *case.calls]
    recalled = [call.result for call in calls if call.name in MEMORY_TOOLS]
    calls = [call for call in calls if call.name not in MEMORY_TOOLS]
    given = _values(case.owner_prompt).union(*(_result_amounts(call.result) for call in calls))
    for call in calls:
        if call.status is CallStatus.SUCCEEDED and any(t.name == call.name and t.mutates for t in case.tools):
            given |= _field_amounts(fields_of(call.arguments, MAX_FIELDS))
    said = [each for each in case.history if isinstance(each, ChatMessage)]
    users = [case.user, *(each.text for each in said if each.by_user)]
    user_amounts = _values(*users, *recalled, case.remembered)
    quantities = _quantities([case.user, case.reply, *users[:0:-1]])
    rates = _rates(case.owner_prompt, *(call.result for call in calls)) & _rates(case.reply)
    # Sums use what the conversation has shown, or anything given if there is little of it.
    shown = _values(case.reply, *(each.text for each in said[-2:])) & given
    operands = sorted(given if len(given) <= MAX_OPERANDS else shown)[:MAX_OPERANDS]
    allowed = given | {price * quantity for price in given for quantity in quantities}
    accepted: list[Decimal] = []
    for sentence, text, readings in dict.fromkeys(quoted):
        match = readings & user_amounts if sentence.has_mark("theirs") else None
        match = (
            match or readings & allowed or readings & _derived_amounts(operands, accepted, quantities, rates)
        )
        if not match:
            reason = f"The reply quotes {text}, which is in no result and follows from none."
            return Finding(FindingKind.PRICE, reason)
        accepted = [*accepted, min(match)][-MAX_OPERANDS:]
    return None


def _derived_amounts(
    operands: list[Decimal], accepted: list[Decimal], quantities: list[int], rates: set[Decimal]
) -> set[Decimal]:
    """Return sums, differences and stated percentages of given amounts and the reply's earlier ones."""
    plain = {*operands, *accepted}
    groups = (some for group in (operands, accepted) for n in (2, 3, 4) for some in combinations(group, n))
    totals = {sum(some, Decimal()) for some in groups}
    lines = {price * quantity for price in operands for quantity in quantities}
    totals |= {a + b for a, b in product(lines | plain, plain) if a != b}
    totals |= {a * m + b * n for a, b in combinations(operands, 2) for m, n in permutations(quantities, 2)}
    totals |= {abs(a - b) for a, b in combinations(plain, 2)}
    shares = {share for rate in rates for share in (rate, 1 - rate, 1 + rate)}
    return totals | {(amount * share).quantize(CENT) for amount in plain | lines for share in shares}


def _amounts(text: str) -> Iterator[tuple[str, Readings]]:
    for found in _AMOUNT.finditer(normalize(text)):
        if not _NO_PRICE.fullmatch(found[0]) and (readings := _readings(found[0])):
            yield found[0], readings


@lru_cache(maxsize=4096)
def _readings(text: str) -> Readings:
    price = PriceColumn().read(text)
    return frozenset([price.amount] if price.amount else price.readings)


def _values(*texts: str) -> set[Decimal]:
    return {amount for text in texts for _, readings in _amounts(text) for amount in readings}


def _rates(*texts: str) -> set[Decimal]:
    return {Decimal(percent) / 100 for text in texts for percent in _PERCENT.findall(text)}


@lru_cache(maxsize=256)
def _result_amounts(result: str) -> Readings:
    return frozenset(_field_amounts(fields_of(result, MAX_FIELDS)))


def _field_amounts(fields: Iterable[tuple[str, object]]) -> set[Decimal]:
    """Return the amounts in some fields. A bare number counts, unless its name shows it to be no money."""
    amounts = set()
    for name, value in fields:
        if isinstance(value, str):
            amounts |= _values(value)
        if isinstance(value, str | int | float) and not _NO_MONEY_KEY.search(name):
            amounts |= _readings(str(value)[:61].lstrip("-"))
    return amounts


def _quantities(texts: list[str]) -> list[int]:
    """Return the quantities that the texts name. Only these may multiply a price."""

    def named(text: str) -> Iterator[int]:
        yield from map(int, _QUANTITY.findall(_AMOUNT.sub(" ", normalize(text))))
        for clause in clauses_in(text):
            yield from filter(None, map(clause.lexicon.numbers.get, clause.words))
            yield from [2] * clause.has_mark("both")

    found = dict.fromkeys(quantity for text in texts[:4] for quantity in named(text) if quantity > 1)
    return list(islice(found, MAX_QUANTITIES))
