"""Places an order, asks for whatever the store says is missing, and applies the customer's answer."""

import re
from collections.abc import Sequence

from agents.base.messages import Money, joined
from agents.base.names import tokens
from agents.base.voice import Voice
from agents.llm.router import formatting
from agents.llm.router.calls import Arguments, ToolCaller
from agents.llm.router.details import Details, is_also_a_name, take_details
from agents.llm.router.formatting import MAX_LINES
from agents.llm.router.history import Draft
from agents.llm.router.intents import Certainty, Intent, ParsedMessage, is_asking
from agents.llm.router.items import RequestedItem
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.phrases import DetailName, ProblemReply, Reply
from agents.llm.router.products import best_matches
from agents.llm.router.quantities import bare_number, place_in_list, take_quantity
from agents.llm.router.text import is_empty, tidy, without
from agents.store.dues import draft_notice, how_to_pay
from agents.store.proposals import WAYS_TO_PAY
from agents.store.reports import Choice, Found, OrderReport, OrderState, Problem
from agents.store.terms import DETAILS, PaymentMethod
from agents.store.variants import matching_indexes
from knowledge.layouts.entries import Kind

MAX_REGIONS = 20
CODE_PROBLEMS = (Problem.CODE, Problem.CODE_MINIMUM)


def supplied_details(draft: Draft, known: Details, parsed: ParsedMessage) -> Details | None:
    """Return the details with which a message answers the question about a draft, or None if it does not."""
    text, lexicon, problem = parsed.text, parsed.lexicon, draft.obstacle.problem
    is_name = "name" in draft.asks_for and is_also_a_name(text)
    is_plain = parsed.intent in (Intent.QUESTION, Intent.DETAILS) and not is_asking(text, lexicon)
    is_change = lexicon.addition.search(text) or lexicon.correction.search(text)
    details, rest = take_details(text, lexicon)
    is_expected = draft.asks_for or "phone" in details
    if is_expected and (is_name or (is_plain and (details or not is_change))):
        asked = {*draft.asks_for, *(each for each in DETAILS if each not in known and details)}
        details, rest = take_details(text, lexicon, asked=asked)
    if problem in CODE_PROBLEMS and "discount_code" not in details:
        if re.fullmatch(r"[A-Za-z]+\d+\w*|[A-Z]{5,}", tidy(text)):
            return {"discount_code": tidy(text)}
        if parsed.intent is Intent.YES or lexicon.no_code.search(text) or lexicon.go_on.search(text):
            return details | {"discount_code": ""}
    if problem is Problem.PAYMENT and parsed.intent is Intent.YES and len(draft.obstacle.ways_to_pay) == 1:
        return {"payment": draft.obstacle.ways_to_pay[0]}
    if draft.asks_for == ("address",) and "address" in known and "address" in details:
        details["address"] = _whole_address(known["address"], details["address"])
    return details if details and lexicon.says_nothing(without(rest, lexicon.correction)) else None


def _whole_address(refused: str, given: str) -> str:
    """Join a street and a town that came in separate messages. Any other address replaces the refused one."""
    street, town = sorted((refused, given), key=lambda each: not each[:1].isdigit())
    is_a_half = street[:1].isdigit() and not town[:1].isdigit() and "," not in street
    return f"{street}, {town}" if is_a_half and town.lower() not in street.lower() else given


def corrected_item(draft: Draft, parsed: ParsedMessage) -> Arguments | None:
    """Return the draft's problem item as the message corrects it, or None if it is about something else."""
    obstacle, item, lexicon = draft.obstacle, draft.item, parsed.lexicon
    text = parsed.wanted if parsed.intent is Intent.ORDER else parsed.text
    is_bare_order = parsed.intent is Intent.ORDER and is_empty(without(text, lexicon.padding))
    agrees = parsed.intent is Intent.YES or is_bare_order
    if not obstacle.choices:
        left = obstacle.about.stock if obstacle.about else None
        if obstacle.problem is Problem.STOCK and agrees:
            return item | {"quantity": left}
        quantity = take_quantity(text, lexicon)
        if not quantity.count:  # As in "let's say 3".
            quantity = take_quantity(without(text, lexicon.padding), lexicon)
        is_count = quantity.count and is_empty(without(quantity.rest, lexicon.padding, lexicon.counter))
        return item | {"quantity": quantity.count} if is_count and obstacle.about else None
    if agrees and len(obstacle.choices) == 1:
        return _with_choice(item, obstacle.choices[0], draft)
    if chosen := _choose_by_words(draft, text, lexicon):
        return chosen
    number = bare_number(parsed.text, lexicon)
    if number and _can_number_choices(draft):
        shown = obstacle.choices[:MAX_LINES]
        return _with_choice(item, shown[number - 1], draft) if number <= len(shown) else None
    quantity = take_quantity(text, lexicon)
    if quantity.is_number and (chosen := _choose_by_words(draft, quantity.rest, lexicon)):
        return chosen | {"quantity": quantity.count}
    if quantity.is_number and not number and is_empty(without(quantity.rest, lexicon.padding)):
        chosen = _with_choice(item, obstacle.choices[0], draft) if len(obstacle.choices) == 1 else item
        return chosen | {"quantity": quantity.count}
    return None


def _can_number_choices(draft: Draft) -> bool:
    """Whether the choices may be numbered. Among sizes 2, 4 and 6, "2" could not mean the second."""
    values = (value for choice in draft.obstacle.choices for value in choice.options.values())
    words = (word.plain for value in values for word in tokens(value))
    return not any(word.isdigit() and int(word[:9]) <= MAX_LINES for word in words)


def _choose_by_words(draft: Draft, text: str, lexicon: Lexicon) -> Arguments | None:
    """Return the item with the choice that the text names, by its name, options or place in the list."""
    choices, item = draft.obstacle.choices, draft.item
    bare = tidy(without(text, lexicon.padding, lexicon.opener))
    if not tidy(text):
        return None
    if draft.obstacle.problem is Problem.PRODUCT:
        products = [Found(title=choice.product, kind=Kind.PRODUCT) for choice in choices]
        matches = best_matches(text, products, lexicon.padding)
        if len(matches) == 1 and not matches[0].unexplained and not bare.isdigit():
            return item | {"product": matches[0].subject.product.title}
    else:
        earlier = str(item.get("variant", "")) if draft.obstacle.problem is Problem.WHICH_VARIANT else ""
        for words in filter(None, (tidy(text), bare)):
            coded = [choice for choice in choices if choice.name and choice.product.lower() == words.lower()]
            indexes = matching_indexes([each.options for each in choices], words)
            fitting = coded or [choices[index] for index in indexes]
            if len(fitting) == 1 and (coded or not draft.obstacle.choices_left_out):
                return _with_choice(item, fitting[0], draft)
            if fitting and bare:
                return item | {"variant": tidy(f"{earlier} {words}")}
    shown = choices[:MAX_LINES]
    place = place_in_list(text, len(shown), lexicon)
    if place and lexicon.says_nothing(place[1]):
        return _with_choice(item, shown[place[0]], draft)
    return None


def _with_choice(item: Arguments, choice: Choice, draft: Draft) -> Arguments:
    if draft.obstacle.problem is Problem.PRODUCT:
        return item | {"product": choice.product}
    return item | {"product": choice.product, "variant": choice.variant}


def is_an_order(certainty: Certainty, items: Sequence[RequestedItem]) -> bool:
    """Whether the items make an order. The vaguer the verb ("I want…"), the clearer they must be."""
    first = items[0]
    if certainty is Certainty.FIRM:
        return first.is_known or first.quantity.count is not None
    if certainty is Certainty.LIKELY:
        return first.is_clear or first.quantity.is_number
    return first.is_clear and (first.is_named or first.quantity.is_number)


def place(items: Sequence[Arguments], details: Details, voice: Voice, tools: ToolCaller) -> str:
    """Call `create_order`, and return the confirmation or a question about what is missing."""
    if "create_order" in tools.confirmed:  # The summary shows the count, so it need not be asked for.
        items = [item | {"quantity": item.get("quantity", 1)} for item in items]
    details = {name: value for name, value in details.items() if value}
    outcome = tools.call("create_order", items=list(items), **details)
    obstacle = outcome.obstacle
    if obstacle and obstacle.problem is Problem.PAYMENT and not obstacle.ways_to_pay:
        way = voice.say(WAYS_TO_PAY[PaymentMethod(details["payment"])])  # The shop settles payment itself.
        note = ", ".join(filter(None, [details.get("note"), way]))
        return place(items, details | {"payment": "", "note": note}, voice, tools)
    if order := outcome.report(OrderReport):
        if order.state == OrderState.DRAFT:
            return voice.say(draft_notice(order))
        placed = Reply.PLACED.say(
            voice, number=str(order.number), contents=order.contents, total=Money.of(order.total)
        )
        placed += voice.say(how_to_pay(order))
        delivery = ", ".join(filter(None, [order.name, order.phone, order.address]))
        return f"{placed}\n{Reply.DELIVER_TO.say(voice, details=delivery)}" if delivery else placed
    if draft := Draft.of(outcome):
        return ask(draft, voice)
    return formatting.failure(outcome, voice)


def ask(draft: Draft, voice: Voice) -> str:
    """Return the question that the customer has to answer before the draft can be placed."""
    obstacle, item = draft.obstacle, draft.item
    if obstacle.missing:
        needed = joined(", ", (DetailName[each.upper()].message() for each in obstacle.missing))
        return Reply.NEEDS.say(voice, details=needed)
    about = obstacle.about or Choice(product="")
    if obstacle.problem is Problem.STOCK and about.stock:
        return Reply.ONLY_LEFT.say(voice, name=_format_name(about), count=about.stock)
    problem = ProblemReply[obstacle.problem.name].say(
        voice,
        name=_format_name(about),
        price=Money.of(about.price),
        product=str(item.get("product")),
        variant=str(item.get("variant")),
        number="",
        regions=", ".join(obstacle.regions[:MAX_REGIONS]) + "…" * (len(obstacle.regions) > MAX_REGIONS),
        minimum=Money.of(obstacle.minimum),
        ways=joined(" / ", (WAYS_TO_PAY[PaymentMethod(each)] for each in obstacle.ways_to_pay)),
    )
    if not obstacle.choices:
        return problem
    is_product = obstacle.problem is Problem.PRODUCT
    opening = [] if is_product else [problem]
    if len(obstacle.choices) == 1:
        choice = obstacle.choices[0]
        offer = f"{_format_name(choice)}, {formatting.price_and_stock(choice, voice)}"
        return " ".join([*opening, Reply.DID_YOU_MEAN.say(voice, choice=offer)])
    lines = [
        f"{_format_label(each, is_product)}: {formatting.price_and_stock(each, voice)}"
        for each in obstacle.choices
    ]
    lines = formatting.numbered(lines) if _can_number_choices(draft) else [f"- {line}" for line in lines]
    question = " ".join([*opening, Reply.WHICH_OF_THESE.say(voice)])
    return "\n".join([question, *formatting.shortened(lines, obstacle.choices_left_out, voice)])


def _format_name(choice: Choice) -> str:
    name = choice.name or choice.product
    return f"{name} ({choice.variant})" if choice.variant else name


def _format_label(choice: Choice, is_product: bool) -> str:
    if choice.name:  # Only its code tells it from a namesake.
        return f"{_format_name(choice)}, {choice.product}"
    return choice.product if is_product else choice.variant or choice.product
