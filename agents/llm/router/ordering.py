"""Places an order, or asks for what the store says is missing."""

from collections.abc import Sequence

from agents.llm.router import wording
from agents.llm.router.calls import Arguments, Tools
from agents.llm.router.details import Details
from agents.llm.router.items import Wanted
from agents.llm.router.languages import Phrases
from agents.llm.router.memory import Draft
from agents.llm.router.mending import is_numbered
from agents.llm.router.reading import Force
from agents.store.reports import Choice, OrderReport, Problem

DETAIL_PROBLEMS = (Problem.PHONE, Problem.ADDRESS, Problem.DELIVERY)


def is_an_order(force: Force, items: Sequence[Wanted]) -> bool:
    """The less the verb says, the more the rest must: "can I order online?" and "I want a refund" fail."""
    first = items[0]
    if force is Force.FIRM:
        return first.is_known or first.quantity.count is not None
    if force is Force.LIKELY:
        return first.is_clear or first.quantity.is_number
    return first.is_clear and (first.is_named or first.quantity.is_number)


def place(items: Sequence[Arguments], details: Details, phrases: Phrases, tools: Tools) -> str:
    if "create_order" in tools.confirmed:  # The summary shows the count, so it need not be asked for.
        items = [item | {"quantity": item.get("quantity", 1)} for item in items]
    outcome = tools.call("create_order", items=list(items), **details)
    if order := outcome.report(OrderReport):
        placed = phrases.placed.format(number=order.number, contents=order.contents, total=order.total)
        delivery = ", ".join(filter(None, [order.name, order.phone, order.address]))
        return f"{placed}\n{phrases.deliver_to.format(details=delivery)}" if delivery else placed
    if draft := Draft.of(outcome):
        return ask(draft, phrases)
    return wording.trouble(outcome, phrases)


def ask(draft: Draft, phrases: Phrases) -> str:
    obstacle, item = draft.obstacle, draft.item
    about = obstacle.about or Choice(product="")
    if obstacle.problem is Problem.STOCK and about.stock:
        return phrases.only_left.format(name=_name(about), count=about.stock)
    problem = phrases.problems[obstacle.problem].format(
        name=_name(about),
        price=about.price,
        product=item.get("product"),
        variant=item.get("variant"),
        number="",
    )
    if not obstacle.choices:
        return problem
    is_product = obstacle.problem is Problem.PRODUCT
    opening = [] if is_product else [problem]
    if len(obstacle.choices) == 1:
        choice = obstacle.choices[0]
        offer = f"{_name(choice)}, {wording.terms(choice, phrases)}"
        return " ".join([*opening, phrases.did_you_mean.format(choice=offer)])
    lines = [f"{_label(each, is_product)}: {wording.terms(each, phrases)}" for each in obstacle.choices]
    lines = wording.numbered(lines) if is_numbered(draft) else [f"- {line}" for line in lines]
    question = " ".join([*opening, phrases.which_of_these])
    return "\n".join([question, *wording.shortened(lines, obstacle.choices_left_out, phrases)])


def _name(choice: Choice) -> str:
    name = choice.name or choice.product
    return f"{name} ({choice.variant})" if choice.variant else name


def _label(choice: Choice, is_product: bool) -> str:
    if choice.name:  # Only its code tells it from a namesake.
        return f"{_name(choice)}, {choice.product}"
    return choice.product if is_product else choice.variant or choice.product
