"""What the conversation has left open. The router stores nothing: it reads this from the earlier turns.

An unfinished order lives in its last `create_order` call: the arguments hold all that is known, and the
store's refusal says what is missing. So does one that the customer was asked to confirm, and has not.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agents.base.language import language_of
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.llm.router.calls import SEARCHES, Arguments, Exchange, Outcome
from agents.llm.router.details import LIMITS, Details
from agents.llm.router.intents import Act, Reading, read
from agents.llm.router.languages import PHRASES
from agents.llm.router.products import Subject, match, mentions, products_in
from agents.store.reports import Found, Obstacle, OrderReport, Orders, Problem
from knowledge.layouts.entries import Kind


@dataclass(frozen=True)
class Draft:
    items: tuple[Arguments, ...]
    obstacle: Obstacle

    @classmethod
    def of(cls, outcome: Outcome) -> "Draft | None":
        items, obstacle = outcome.items, outcome.obstacle
        return cls(items, obstacle) if obstacle and (obstacle.item or 1) <= len(items) else None

    @property
    def position(self) -> int:
        return (self.obstacle.item or 1) - 1

    @property
    def item(self) -> Arguments:
        """The one in question."""
        return self.items[self.position]

    @property
    def is_open(self) -> bool:
        """Whether the router asked something about it."""
        obstacle = self.obstacle
        if obstacle.problem is Problem.STOCK:
            return bool(obstacle.choices or (obstacle.about and obstacle.about.stock))
        return obstacle.problem not in (Problem.PRICE, Problem.CURRENCY)


@dataclass
class Memory:
    focus: list[Subject] = field(default_factory=list)
    """The products last shown."""
    draft: Draft | None = None
    unconfirmed: tuple[Arguments, ...] = ()
    """The items of a summary that got neither a yes nor a no."""
    waiting: tuple[Arguments, ...] = ()
    """The items of an order that waits for staff."""
    has_browsed: bool = False
    """Other products were shown since that summary."""
    details: Details = field(default_factory=dict)
    orders: tuple[OrderReport, ...] = ()
    """The orders last spoken of."""
    # Only the very next message can answer these.
    awaits_product: Reading | None = None
    awaits_yes: Reading | None = None
    awaits_cancellation: bool = False
    needs_a_number: bool = False
    """What was named is in none of the orders shown, so a yes picks none of them."""
    was_interrupted: bool = False
    """Something else was answered since the question about the draft, so an "OK" may mean that."""


def recall(turns: Sequence[Exchange]) -> Memory:
    memory = Memory()
    seen: list[Found] = []
    for index, turn in enumerate(turns):
        reading = read(turn.text, language_of(each.text for each in turns[index::-1]))
        seen = products_in([*(found for outcome in turn.outcomes for found in outcome.found), *seen])
        if reading.act in (Act.DETAILS, Act.ORDER):
            memory.details |= reading.details
        _note_questions(memory, turn, reading)
        _note_shown(memory, turn, reading)
        for outcome in turn.outcomes:
            _note_order(memory, outcome, seen)
        _note_summary(memory, turn, seen)
        if memory.awaits_cancellation:  # Only those that were shown can be picked.
            memory.orders = tuple(order for order in memory.orders if str(order.number) in turn.reply)
    return memory


def _note_questions(memory: Memory, turn: Exchange, reading: Reading) -> None:
    def ends_with(*names: str) -> bool:
        return turn.reply.endswith(tuple(getattr(each, name) for each in PHRASES.values() for name in names))

    # A reply that quotes the shop may end in any words, so the customer's own message has to agree.
    is_order = reading.act is Act.ORDER
    looked_up = any(outcome.tool == "get_order" for outcome in turn.outcomes)
    memory.awaits_product = reading if is_order and ends_with("which_product") else None
    memory.awaits_yes = (
        reading if is_order and reading.needs_a_yes and ends_with("shall_i_order", "not_ordered") else None
    )
    memory.awaits_cancellation = looked_up and ends_with("which_order", "shall_i_cancel", "no_such_order")
    memory.needs_a_number = ends_with("no_such_order")
    memory.was_interrupted = bool(turn.outcomes) and turn.outcomes[-1].tool != "create_order"
    if ends_with("dropped", "which_product") or looked_up:
        memory.draft, memory.unconfirmed = None, ()


def _note_summary(memory: Memory, turn: Exchange, seen: Sequence[Found]) -> None:
    """The runtime asks for confirmation, and hears a plain yes or no, without the router."""

    def gives(notice: Notice) -> bool:
        return any(all(part in turn.reply for part in each.split("{}")) for each in notice.value)

    if gives(Notice.WITHDRAWN):
        memory.unconfirmed = ()
        memory.details.pop("note", None)
    if any(map(gives, (Notice.TAKEN_BACK, Notice.DECLINED, Notice.EXPIRED))):
        memory.waiting = ()
    for outcome in turn.outcomes:
        if (
            outcome.tool == "create_order"
            and outcome.status == CallStatus.PENDING
            and gives(Notice.ASKED_STAFF)
        ):
            memory.waiting = outcome.items
        elif outcome.tool == "create_order" and outcome.items == memory.waiting and not gives(Notice.CONFIRM):
            memory.waiting = ()
        is_asked = outcome.status == CallStatus.PENDING and gives(Notice.CONFIRM)
        if outcome.tool == "create_order" and is_asked:
            memory.unconfirmed, memory.has_browsed = outcome.items, False
            named = (mentions(str(item.get("product")), seen) for item in outcome.items)
            memory.focus = [Subject(each.product, sku=each.sku) for found in named for each in found]
        elif outcome.tool not in SEARCHES:
            memory.unconfirmed = ()
        if outcome.tool == "cancel_order" and is_asked and outcome.arguments:
            number = outcome.arguments.get("number")
            memory.awaits_cancellation = True
            memory.orders = tuple(order for order in memory.orders if str(order.number) == str(number))


def _note_shown(memory: Memory, turn: Exchange, reading: Reading) -> None:
    shown: dict[int, Subject] = {}
    for outcome in turn.outcomes:
        for product in products_in(outcome.found):
            if line := re.search(rf"^(?:\d+\. )?{re.escape(product.title)}:", turn.reply, re.MULTILINE):
                query = str(outcome.arguments.get("query"))
                shown[line.start()] = match(query, product, reading.lexicon.filler).subject
    if shown:
        titles = {subject.product.title for subject in shown.values()}
        if titles != {subject.product.title for subject in memory.focus}:
            memory.draft, memory.has_browsed = None, True
        memory.focus, memory.orders = [shown[start] for start in sorted(shown)], ()


def _note_order(memory: Memory, outcome: Outcome, seen: Sequence[Found]) -> None:
    if listed := outcome.report(Orders):
        memory.orders, memory.focus = listed.orders, []
    elif order := outcome.report(OrderReport):
        is_new = outcome.tool == "create_order"
        earlier = [each for each in memory.orders if is_new and each.state == order.state]
        memory.orders, memory.focus = (order, *earlier), []
    if outcome.tool != "create_order":
        return
    memory.details |= {name: str(outcome.arguments[name]) for name in LIMITS if name in outcome.arguments}
    draft = Draft.of(outcome)
    memory.draft = draft if draft and draft.is_open else None
    if not draft:
        if outcome.status != CallStatus.PENDING:
            memory.details.pop("note", None)  # It was about that order.
        return
    about, known = draft.obstacle.about, {product.title: product for product in seen}
    titles = [about.product] if about else [choice.product for choice in draft.obstacle.choices]
    memory.orders = ()
    memory.focus = [Subject(known.get(title) or Found(title=title, kind=Kind.PRODUCT)) for title in titles]
    if about and about.options:
        memory.focus = [Subject(memory.focus[0].product, about.options)]
