"""Recognises a customer in other people's text, by their names, numbers and addresses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q

from agents.connectors import ownership
from agents.llm.router.details import take_details
from agents.llm.router.languages import LEXICONS
from agents.models import Call, Order, Principal, Turn
from audit.models import ERASED
from console.text import normalized, unaccented

LABEL = "Erased customer"
SHORTEST = 3
PHONE_DIGITS = 9  # The last ones, which are the same with a country's code and without.
MAX_DETAIL = 500
# The arguments and results of tools that say who somebody is.
IDENTIFYING = re.compile(
    r"(full_|customer_|buyer_)?name|buyer|company|tax_code|detail|.*(address|e-?mail|phone|mobile).*"
)
IN_A_MESSAGE = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<![\w.,])[+0]\d(?:[ .-]?\d){7,12}\b")
_PHONE = re.compile(r"[(+\d][\d ().+-]{7,24}")


@dataclass(frozen=True)
class Mentions:
    """Finds any of some details in a text, as whole words."""

    details: frozenset[str]

    def are_in(self, value: Any) -> bool:
        """Whether a text, or any text within a JSON value, has one of the details."""
        return bool(self.details) and any(
            self._pattern.search(normalized("NFC", re.sub(r"\\[nrt]", " ", text)))
            for _, text in texts_in(value)
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(spellings, self.details)))


def details_of(customer: Principal, orders: Iterable[Any]) -> set[str]:
    """Collect the names, numbers and addresses in a customer's label, calls, messages and `orders`."""
    calls = Call.objects.filter(step__turn__conversation__principal=customer).select_related("arguments")
    records = [*orders, *(call.arguments.value for call in calls)]
    found = {customer.label, ownership.api_name(customer)}
    found.update(text for key, text in texts_in(records) if IDENTIFYING.fullmatch(key))
    messages = Turn.objects.filter(conversation__principal=customer, kind=Turn.Kind.MESSAGE)
    written = [turn.text for turn in messages.select_related("message")]
    for text in (*written, *customer.memories.values_list("text", flat=True)):
        found.update(IN_A_MESSAGE.findall(text))
        for given in (take_details(text, lexicon)[0] for lexicon in LEXICONS.values()):
            found.update(given[kind] for kind in ("name", "phone", "address") if " " in given.get(kind, ""))
    return usable(found)


def usable(details: Iterable[str]) -> set[str]:
    """Drop details that are erased, masked, or short enough to be anything, like an order's number."""
    return {
        normalized("NFC", each)[:MAX_DETAIL].strip()
        for each in set(details) - {ERASED, LABEL}
        if len(each.strip()) >= SHORTEST
        and "*" not in each
        and (is_phone(each) or re.search(r"[^\W\d]", each))
    }


def distinctive(customer: Principal, details: set[str]) -> set[str]:
    """Keep the details that can only mean this customer, wherever in the shop they turn up.

    An ordinary word, another customer's name, and a product or the shop's own number do not.
    """
    shop, own = customer.shop, Mentions(frozenset(usable(customer.orders.values_list("phone", flat=True))))
    others = Order.objects.filter(shop=shop, principal__is_staff=False).exclude(principal=customer)
    rows = others.values_list("name", "phone", "address").distinct()
    # An order to the same phone number is taken for the same person's.
    theirs = " | ".join(" | ".join(row) for row in rows if not own.are_in(row[1]))
    namesakes = shop.principals.exclude(pk=customer.pk)
    return {
        each
        for each in details
        if not (each.isalpha() and each.islower())
        and not Mentions(frozenset([each])).are_in(theirs)
        and not namesakes.filter(label=each).exists()
        and not is_published(customer, each)
    }


def is_phone(text: str) -> bool:
    return bool(_PHONE.fullmatch(text)) and sum(map(str.isdigit, text)) >= 8


def is_published(customer: Principal, detail: str) -> bool:
    """Whether the shop's knowledge holds a detail. An order's own phone or address never counts as such."""
    if customer.orders.filter(Q(phone=detail) | Q(address=detail)).exists():
        return False
    records = customer.shop.records.filter(live=True, data__contains=detail)
    return Mentions(frozenset([detail])).are_in([*records.values_list("data", flat=True)[:20]])


def spellings(detail: str) -> str:
    """Build the pattern for a detail. One word keeps its capital, since many a name is also a word."""
    if is_phone(detail):
        digits = re.sub(r"\D", "", detail).lstrip("0")[-PHONE_DIGITS:] or "0" * PHONE_DIGITS
        return r"[\s().-]{0,2}".join(digits) + r"(?!\d)"
    if detail.isalpha():
        return rf"\b{detail}\b"
    forms = (r"\W{1,3}".join(re.findall(r"\w+", each)) for each in {detail, unaccented(detail)})
    return rf"\b(?i:{'|'.join(filter(None, forms))})\b"


def texts_in(value: Any) -> Iterator[tuple[str, str]]:
    """Yield every text and whole number in a JSON value, each with the key that it is under."""
    waiting = [("", value)]
    while waiting:
        key, each = waiting.pop()
        if isinstance(each, dict):
            waiting += [(str(name).lower(), inner) for name, inner in each.items()]
        elif isinstance(each, list | tuple):
            waiting += [(key, inner) for inner in each]
        elif type(each) in (str, int):
            yield key, str(each)
