"""Works out what the conversation has left open. The router stores nothing, so it reads the earlier turns.

An unfinished order lives in its last `create_order` call: the arguments hold all that is known, and the
store's refusal says what is missing. So does an order that the customer was asked to confirm, and has not.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agents.base.language import language_of
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.llm.router.calls import SEARCHES, Arguments, Exchange, Outcome
from agents.llm.router.details import FOR_ONE_ORDER, LIMITS, Details
from agents.llm.router.intents import Intent, ParsedMessage, parse_message
from agents.llm.router.phrases import Reply
from agents.llm.router.products import Subject, match, mentions, products_in
from agents.llm.router.text import tidy, without
from agents.store.reports import Found, Obstacle, OrderReport, Orders, Problem
from knowledge.layouts.entries import Kind

_AT_FAULT = {Problem.BAD_PHONE: ("phone",), Problem.BAD_ADDRESS: ("address",), Problem.REGION: ("address",)}


@dataclass(frozen=True)
class Draft:
    """An order that the store refused, with what it says is wrong or missing."""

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
        """The item that the obstacle is about."""
        return self.items[self.position]

    @property
    def asks_for(self) -> tuple[str, ...]:
        """The delivery details that are missing or at fault."""
        return self.obstacle.missing or _AT_FAULT.get(self.obstacle.problem, ())

    @property
    def is_open(self) -> bool:
        """Whether the router asked a question that could complete it."""
        obstacle = self.obstacle
        if obstacle.problem is Problem.STOCK:
            return bool(obstacle.choices or (obstacle.about and obstacle.about.stock))
        return obstacle.problem not in (Problem.PRICE, Problem.CURRENCY)


@dataclass
class DialogueState:
    """What the earlier turns have shown, collected and left open."""

    focus: list[Subject] = field(default_factory=list)
    """The products last shown."""
    search: Arguments = field(default_factory=dict)
    """The words and filters that found them, if they were a list."""
    draft: Draft | None = None
    unconfirmed: tuple[Arguments, ...] = ()
    """The items of a summary that got neither a yes nor a no."""
    waiting: tuple[Arguments, ...] = ()
    """The items of an order that waits for staff."""
    has_browsed: bool = False
    """Whether other products were shown since that summary."""
    details: Details = field(default_factory=dict)
    orders: tuple[OrderReport, ...] = ()
    """The orders last spoken of."""
    # Open questions, which only the very next message can answer.
    awaits_product: ParsedMessage | None = None
    awaits_yes: ParsedMessage | None = None
    awaits_cancellation: bool = False
    needs_a_number: bool = False
    """Whether the customer named goods that are in none of the orders shown, so that a yes picks none."""
    was_interrupted: bool = False
    """Whether something else was answered since the question about the draft, which an "OK" may mean."""

    @property
    def has_one_to_order(self) -> bool:
        """Whether just one product was shown, and no order is under way."""
        return len(self.focus) == 1 and not (self.draft or self.unconfirmed or self.waiting)

    def forget(self, *names: str) -> None:
        self.details = {name: value for name, value in self.details.items() if name not in names}


def state_after(turns: Sequence[Exchange], shop_language: str) -> DialogueState:
    state = DialogueState()
    seen: list[Found] = []
    for index, turn in enumerate(turns):
        parsed = parse_message(
            turn.text, language_of((each.text for each in turns[index::-1]), shop_language)
        )
        seen = products_in([*(found for outcome in turn.outcomes for found in outcome.found), *seen])
        if parsed.intent in (Intent.DETAILS, Intent.ORDER):
            state.details |= parsed.details
        _note_questions(state, turn, parsed)
        _note_shown(state, turn, parsed)
        for outcome in turn.outcomes:
            _note_order(state, outcome, seen)
        _note_summary(state, turn, seen)
        if state.awaits_cancellation:  # Only those that were shown can be picked.
            state.orders = tuple(order for order in state.orders if str(order.number) in turn.reply)
    return state


def _note_questions(state: DialogueState, turn: Exchange, parsed: ParsedMessage) -> None:
    def ends_with(*replies: Reply) -> bool:
        return any(each.is_in(turn.reply, at_end=True) for each in replies)

    # A reply that quotes the shop may end in any words, so the customer's own message has to agree.
    is_order = parsed.intent is Intent.ORDER
    looked_up = any(outcome.tool == "get_order" for outcome in turn.outcomes)
    state.awaits_product = parsed if is_order and ends_with(Reply.WHICH_PRODUCT) else None
    is_tentative = is_order and parsed.needs_a_yes
    state.awaits_yes = parsed if is_tentative and ends_with(Reply.SHALL_I_ORDER, Reply.NOT_ORDERED) else None
    state.awaits_cancellation = looked_up and ends_with(
        Reply.WHICH_ORDER, Reply.SHALL_I_CANCEL, Reply.NO_SUCH_ORDER
    )
    state.needs_a_number = ends_with(Reply.NO_SUCH_ORDER)
    state.was_interrupted = bool(turn.outcomes) and turn.outcomes[-1].tool != "create_order"
    if ends_with(Reply.DROPPED, Reply.WHICH_PRODUCT) or looked_up:
        state.draft, state.unconfirmed = None, ()


def _note_summary(state: DialogueState, turn: Exchange, seen: Sequence[Found]) -> None:
    """Record orders that wait for a yes or for staff.

    The runtime asks for confirmation and handles a plain yes or no itself, so this reads its notices.
    """

    def has_notice(notice: Notice) -> bool:
        return notice.is_in(turn.reply)

    if has_notice(Notice.WITHDRAWN) or Reply.PLACED.is_in(turn.reply):
        state.unconfirmed = ()
        state.forget(*FOR_ONE_ORDER)
    if any(map(has_notice, (Notice.TAKEN_BACK, Notice.DECLINED, Notice.EXPIRED))):
        state.waiting = ()
    for outcome in turn.outcomes:
        is_order, is_pending = outcome.tool == "create_order", outcome.status == CallStatus.PENDING
        if is_order and is_pending and has_notice(Notice.ASKED_STAFF):
            state.waiting = outcome.items
        elif is_order and outcome.items == state.waiting and not has_notice(Notice.CONFIRM):
            state.waiting = ()
        is_asked = is_pending and has_notice(Notice.CONFIRM)
        if is_order and is_asked:
            state.unconfirmed, state.has_browsed = outcome.items, False
            named = (mentions(str(item.get("product")), seen) for item in outcome.items)
            state.focus = [Subject(each.product, sku=each.sku) for found in named for each in found]
        elif outcome.tool not in SEARCHES:
            state.unconfirmed = ()
        if outcome.tool == "cancel_order" and is_asked and outcome.arguments:
            number = outcome.arguments.get("number")
            state.awaits_cancellation = True
            state.orders = tuple(order for order in state.orders if str(order.number) == str(number))


def _note_shown(state: DialogueState, turn: Exchange, parsed: ParsedMessage) -> None:
    shown: dict[int, Subject] = {}
    is_list = "\n1. " in turn.reply
    number = r"\d+\. " if is_list else ""
    for outcome in turn.outcomes:
        for product in products_in(outcome.found):
            if line := re.search(rf"^{number}{re.escape(product.title)}:", turn.reply, re.MULTILINE):
                query = str(outcome.arguments.get("query", ""))
                shown[line.start()] = match(query, product, parsed.lexicon.filler).subject
    if shown:
        titles = {subject.product.title for subject in shown.values()}
        if titles != {subject.product.title for subject in state.focus}:
            state.draft, state.has_browsed = None, True
        state.focus, state.orders = [shown[start] for start in sorted(shown)], ()
        last = turn.outcomes[-1].arguments
        words = tidy(without(str(last.get("query", "")), parsed.lexicon.filler))
        state.search = last | {"query": words} if is_list else {}


def _note_order(state: DialogueState, outcome: Outcome, seen: Sequence[Found]) -> None:
    if listed := outcome.report(Orders):
        state.orders, state.focus = listed.orders, []
    elif order := outcome.report(OrderReport):
        is_new = outcome.tool == "create_order"
        earlier = [each for each in state.orders if is_new and each.state == order.state]
        state.orders, state.focus = (order, *earlier), []
    if outcome.tool != "create_order":
        return
    state.details = {name: str(outcome.arguments[name]) for name in LIMITS if name in outcome.arguments}
    draft = Draft.of(outcome)
    state.draft = draft if draft and draft.is_open else None
    if not draft:
        if outcome.status != CallStatus.PENDING:
            state.forget(*FOR_ONE_ORDER)
        return
    if refused := {Problem.CODE: "discount_code", Problem.PAYMENT: "payment"}.get(draft.obstacle.problem):
        state.forget(refused)
    about, known = draft.obstacle.about, {product.title: product for product in seen}
    titles = [about.product] if about else [choice.product for choice in draft.obstacle.choices]
    state.orders = ()
    state.focus = [Subject(known.get(title) or Found(title=title, kind=Kind.PRODUCT)) for title in titles]
    if about and about.options:
        state.focus = [Subject(state.focus[0].product, about.options)]
