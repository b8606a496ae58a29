"""Words a shop's terms of sale for a model. Discount codes and the bank account are never among them."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from agents.store.reports import take_within
from agents.store.terms import PaymentMethod, ShippingRule, Terms
from knowledge.money import money

RULES_CHARACTERS = 1500
REGIONS_CHARACTERS = 300
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
LEAD = "Its terms follow. Answer from them without a search, and search for what they do not say."


def describe_terms(terms: Terms, currency: str, *, is_connected: bool) -> list[str]:
    """Return a line for each term that is set. A connected store's orders can be paid only on delivery."""
    ways = [each for each in terms.ways_to_pay if each == PaymentMethod.CASH or not is_connected]
    lines = [
        *[f"Opening hours: {'; '.join(_hours(terms))}."] * bool(terms.hours),
        *_shipping(terms, currency),
        *[f"Ways to pay: {', '.join(each.replace('_', ' ') for each in ways)}."] * bool(ways),
        *[f"Returns: within {terms.return_days} days of delivery, if staff agree."] * bool(terms.return_days),
    ]
    return [LEAD, *(f"- {line}" for line in lines)] if lines else []


def describe_opening(terms: Terms, local: datetime) -> str:
    if not terms.hours:
        return ""
    return f"By its usual hours, the shop is {'open' if terms.is_open(local) else 'closed'} now."


def _hours(terms: Terms) -> Iterator[str]:
    for hours, run in groupby(range(7), terms.hours.get):
        first, *rest = (DAYS[day] for day in run)
        days = "every day" if len(rest) == 6 else f"{first} to {rest[-1]}" if rest else first
        yield f"{days} from {hours[0]:%H:%M} to {hours[1]:%H:%M}" if hours else f"{days} closed"


def _shipping(terms: Terms, currency: str) -> Iterator[str]:
    if not terms.delivers:
        yield "It does not deliver."
        return
    rules = sorted(terms.shipping, key=lambda rule: not rule.regions)
    elsewhere = "elsewhere" if len(rules) > 1 else "for any address"
    shown = [*take_within(RULES_CHARACTERS, (_rule(each, currency, elsewhere) for each in rules))]
    yield from shown
    if len(shown) < len(rules):
        yield "There are more shipping rules. An order's quote has the fee for its address."
    elif rules and rules[-1].regions:
        yield "It delivers nowhere else."


def _rule(rule: ShippingRule, currency: str, elsewhere: str) -> str:
    quoted = (json.dumps(each, ensure_ascii=False) for each in rule.regions)
    regions = [*take_within(REGIONS_CHARACTERS, quoted)]
    more = " and others" * (len(regions) < len(rule.regions))
    where = f"to {', '.join(regions)}{more}" if regions else elsewhere
    if rule.fee == 0 or rule.free_from == 0:
        return f"Shipping {where}: free."
    fee = "settled separately, and not in an order's total" if rule.fee is None else money(rule.fee, currency)
    free = f"; free for goods of {money(rule.free_from, currency)} or more" if rule.free_from else ""
    return f"Shipping fee {where}: {fee}{free}."
