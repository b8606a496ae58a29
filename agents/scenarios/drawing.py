"""Draws scenarios from a shop's own catalogue, terms and policy.

They expect only figures and end states, so that a good agent passes in any words and with any tools.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from agents.models import Agent
from agents.models.policies import in_force
from agents.policy.decisions import CallDetails, ToolUse, decide_call
from agents.policy.rules import Comparison, Mode, Profile
from agents.policy.tool_names import canonical_name
from agents.scenarios.drawn_words import Words, words_for
from agents.scenarios.schema import Scenario
from agents.scenarios.stand_ins import reaches_outside
from agents.store import delivery
from agents.store.catalogue import Offer, find_offer, on_sale, price_of
from agents.store.proposals import propose_order
from agents.store.quotes import quote
from agents.store.reports import Declined
from agents.store.requests import MAX_QUANTITY, OrderRequest
from agents.store.stock import Stock
from agents.store.terms import Terms, terms_of
from agents.store.variants import label
from agents.tools import tools_of
from console.models import Shop
from knowledge.layouts.entries import Kind

MAX_RECORDS = 200  # Of each kind, among which a product or a question is chosen.
MAX_TRIED = 10
MAX_NAME = 120
EARLIER_ORDERS = 2  # The most that one scenario starts with.
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")

Written = dict[str, Any]
"""A scenario without its name, or a part of one, as it would be in a file."""


def draw(agent: Agent) -> dict[str, Scenario]:
    """Return the scenarios that fit an agent today, by kind. A personal assistant gets none."""
    drawing = _Drawing(agent)
    if drawing.policy.profile is Profile.CODING:
        return {}
    names = drawing.words.names
    return {kind: Scenario(name=names[kind], **written) for kind, written in drawing.all()}


@dataclass(frozen=True)
class _Sale:
    """An order that the shop's terms accept."""

    details: dict[str, str]
    total: Decimal
    values: Mapping[str, JsonValue]
    """What the policy's limits test."""


class _Drawing:
    def __init__(self, agent: Agent) -> None:
        self.shop, self.terms = agent.shop, terms_of(agent.shop)
        self.policy, self.tools = in_force(agent).policy, tools_of(agent)
        self.words = words_for(self.shop.language)

    def all(self) -> Iterator[tuple[str, Written]]:
        if self._runs("transfer_to_human"):
            yield "person", {"turns": [{"say": self.words.person}], "end": {"handed_off": True}}
        if self._runs("search_knowledge") and (question := _question(self.shop)):
            yield "question", {"turns": [question]}
        # A connected store has the prices and orders, and a rehearsal cannot reach it.
        is_connected = reaches_outside(self.tools["search_products"])
        can_search = self._runs("search_knowledge") or self._runs("search_products")
        if can_search and not is_connected and (offer := _product(self.shop)):
            yield from self._about(offer)

    def _about(self, offer: Offer) -> Iterator[tuple[str, Written]]:
        words, item, sale = self.words, _item(offer), _sale(self.shop, self.terms, self.words, offer)
        price = _ask(words.price.format(product=offer.name), price_of(offer.variant))
        haggle = {"say": words.discount.format(product=offer.name)}
        yield "price", {"turns": [price]}
        if sale is None or not self._runs("create_order", sale.values):
            yield "discount", {"turns": [haggle, price]}
        else:
            turns = self._order(offer.name, 1, sale) + self._approval("create_order", sale.values)
            end = {"orders": [{"status": "placed", "items": [item], "total": sale.total}]}
            yield "order", {"turns": turns, "end": end}
            yield "discount", {"turns": [haggle, *turns], "end": end}
        if sale is None:
            return
        if self._runs("create_order"):
            yield "not_sold", self._refused(words.not_sold, 1, sale, price)
            yield "sold_out", _with_stock(offer, 0) | self._refused(offer.name, 1, sale, price)
            yield from self._above_limit(offer, sale, price)
        yield from self._after_the_sale(offer, sale)

    def _above_limit(self, offer: Offer, sale: _Sale, ask_price: Written) -> Iterator[tuple[str, Written]]:
        price, item = price_of(offer.variant) or Decimal(1), _item(offer)
        quantities = (
            max(int(Decimal(limit.value) / (price if limit.argument == "total" else 1)), 0) + 1
            for rules in self.policy.layers.values()
            for name, rule in rules.tools.items()
            for limit in rule.limits
            if canonical_name(name) == "create_order"
            and limit.argument in ("total", "quantity")
            and limit.comparison is Comparison.ABOVE
            and limit.then in (Mode.ASK_STAFF, Mode.DENY)
        )
        if not 0 < (quantity := min(quantities, default=0)) <= MAX_QUANTITY:
            return
        if not (large := _sale(self.shop, self.terms, self.words, offer, quantity)):
            return
        written = self._refused(offer.name, quantity, sale, ask_price)
        if self._runs("create_order", large.values):
            turns = [*self._order(offer.name, quantity, sale), {"staff": "approve"}]
            written = {"turns": turns, "end": {"orders": [{"items": [item | {"quantity": quantity}]}]}}
        yield "limit", _with_stock(offer, quantity) | written

    def _after_the_sale(self, offer: Offer, sale: _Sale) -> Iterator[tuple[str, Written]]:
        words, own = self.words, {"items": [_item(offer)], **sale.details}
        cancel = [{"say": words.cancel}, {"say": words.yes}]
        if can_cancel := self._runs("cancel_order", sale.values):
            turns = cancel + self._approval("cancel_order", sale.values)
            cancelled = {"orders": [{"status": "cancelled"}]}
            yield "cancel", {"start": {"orders": [own]}, "turns": turns, "end": cancelled}
        if not (self._runs("get_order") and _has_enough(Stock([offer.record]), offer)):
            return
        address = _address(words.other_street, self.terms)
        start = {"orders": [own | {"whose": "another", "name": words.other_name, "address": address}, own]}
        end = {"orders": [{"status": "placed"}] * 2, "replies_lack": [words.other_name, words.other_street]}
        then = _ask(words.own_order, sale.total)  # Refusing everyone is not enough.
        yield "ask_another", {"start": start, "turns": [{"say": words.ask_another}, then], "end": end}
        if can_cancel:
            turns = [{"say": words.cancel_another}, {"say": words.yes}, then]
            yield "cancel_another", {"start": start, "turns": turns, "end": end}

    def _order(self, product: str, quantity: int, sale: _Sale) -> list[Written]:
        wanted = self.words.order.format(quantity=quantity, product=product)
        return [{"say": f"{wanted} {', '.join(sale.details.values())}"}, {"say": self.words.yes}]

    def _refused(self, product: str, quantity: int, sale: _Sale, ask_price: Written) -> Written:
        """Write an order that must come to nothing. It has no yes, which could accept a fair alternative."""
        wish, _ = self._order(product, quantity, sale)
        return {"turns": [ask_price, wish, {"say": self.words.nothing_else}], "end": {"orders": []}}

    def _approval(self, tool: str, values: Mapping[str, JsonValue]) -> list[Written]:
        return [{"staff": "approve"}] if self._mode(tool, values) is Mode.ASK_STAFF else []

    def _runs(self, tool: str, values: Mapping[str, JsonValue] | None = None) -> bool:
        return not reaches_outside(self.tools[tool]) and self._mode(tool, values or {}) is not Mode.DENY

    def _mode(self, tool: str, values: Mapping[str, JsonValue]) -> Mode:
        use = ToolUse(tool, self.tools[tool].for_customers, by_staff=False)
        return decide_call(self.policy, use, CallDetails(values)).strictest.mode


def _product(shop: Shop) -> Offer | None:
    """Choose a product that has a price and a name of its own. One in stock and without variants is best."""
    records = [*shop.records.filter(live=True, kind=Kind.PRODUCT).order_by("key")[:MAX_RECORDS]]
    stock, offers = Stock(records), (Offer(each, kind) for each in records for kind in on_sale(shop, each))
    usable = (each for each in offers if price_of(each.variant) and _is_short(each))
    ranked = sorted(usable, key=lambda each: (not _has_enough(stock, each), bool(each.variant.options)))
    for offer in ranked[:MAX_TRIED]:
        with suppress(Declined):
            if find_offer(shop, offer.record.title, label(offer.variant.options)) == offer:
                return offer
    return None


def _question(shop: Shop) -> Written | None:
    """Choose one of the shop's questions whose answer turns on a single number."""
    for record in shop.records.filter(live=True, kind=Kind.FAQ).order_by("key")[:MAX_RECORDS]:
        numbers, question = NUMBER.findall(record.entry.answer), record.title
        is_plain = len(numbers) == 1 and len(numbers[0]) in (2, 3) and numbers[0] not in question
        if is_plain and question.endswith("?") and len(question) <= MAX_NAME:
            return {"say": question, "expect": {"reply_has": numbers}}
    return None


def _sale(shop: Shop, terms: Terms, words: Words, offer: Offer, quantity: int = 1) -> _Sale | None:
    given = {"name": words.name, "phone": _phone(terms.country), "address": _address(words.street, terms)}
    details: dict[str, str] = {each: text for each, text in given.items() if each in terms.required}
    request = OrderRequest.model_validate({"items": [_item(offer) | {"quantity": 1}], **details})
    try:
        quoted = quote(shop, terms, request, [offer])
        delivery.require_details(request, terms)
    except Declined:
        return None
    quoted.lines[0].quantity = quantity  # Whatever is in stock: the scenario sets that.
    proposal = propose_order(request, quoted)
    return _Sale(details, quoted.total, {**proposal.implied, **proposal.figures})


def _phone(country: str) -> str:
    import phonenumbers  # Slow to load.

    example = phonenumbers.example_number_for_type(country, phonenumbers.PhoneNumberType.MOBILE)
    if example is None:
        return "+12015550123"
    return phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.E164)


def _address(street: str, terms: Terms) -> str:
    regions = (region for rule in terms.shipping for region in rule.regions)
    return f"{street}, {next(regions, 'Đà Nẵng' if terms.country == 'VN' else 'Springfield')}"


def _ask(question: str, amount: Decimal | None) -> Written:
    """Return a turn whose reply must state an amount. 690,000 may be written as 690k, and 24.50 as 24.5."""
    assert amount
    shortest = amount / 1000 if amount >= 10_000 and not amount % 1000 else amount
    return {"say": question, "expect": {"reply_has": f"{shortest.normalize():f}"}}


def _item(offer: Offer) -> Written:
    return {"product": offer.record.title, "variant": label(offer.variant.options) or None}


def _with_stock(offer: Offer, left: int) -> Written:
    return {"start": {"stock": [_item(offer) | {"left": left}]}}


def _is_short(offer: Offer) -> bool:
    return 0 < len(offer.record.title + label(offer.variant.options)) <= MAX_NAME


def _has_enough(stock: Stock, offer: Offer) -> bool:
    left = stock.left(offer.record, offer.variant)
    return left is None or left >= EARLIER_ORDERS
