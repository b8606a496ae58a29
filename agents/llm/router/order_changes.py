"""Applies a message as a change to the order that the customer was asked to confirm."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.llm.router.calls import Arguments, ToolCaller
from agents.llm.router.details import Details, take_details
from agents.llm.router.history import DialogueState
from agents.llm.router.intents import Intent, ParsedMessage
from agents.llm.router.items import RequestedItem, requested_items
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.products import Subject, best_matches, follow_up, match, products_in
from agents.llm.router.quantities import take_quantity
from agents.llm.router.text import skip, tidy, without


@dataclass(frozen=True)
class Amendment:
    items: Sequence[Arguments]
    """All the items that the order now holds, which may be none."""
    details: Details


@dataclass(frozen=True)
class _Line:
    item: Arguments
    subject: Subject


def amend(state: DialogueState, parsed: ParsedMessage, tools: ToolCaller) -> Amendment | None:
    """Return the changed order. None if the message is about something else, or its item is unclear."""
    lexicon, items = parsed.lexicon, state.unconfirmed
    details, text = take_details(parsed.text, lexicon)
    text = parsed.wanted if parsed.intent is Intent.ORDER else text
    if state.has_browsed and parsed.intent is Intent.ORDER and not lexicon.correction.search(parsed.text):
        is_addition = lexicon.addition.search(parsed.text)  # "Add that one" means what was shown since.
        more = requested_items(text, state.focus, lexicon, tools) if is_addition else []
        return Amendment([*items, *(each.arguments() for each in more)], details) if more else None
    words = without(text, lexicon.correction, lexicon.yes)
    is_counted = take_quantity(words, lexicon).is_number  # "One" may also be padding.
    if parsed.intent is Intent.YES or (lexicon.says_nothing(words) and not is_counted):
        return Amendment(items, details) if details or parsed.intent in (Intent.YES, Intent.ORDER) else None
    lines = _lines(items, lexicon, tools)
    changed = _changed_items(lines, text, parsed, tools) if lines else None
    if changed is not None:
        return Amendment(changed, details)
    if parsed.intent is not Intent.ORDER and (details or lexicon.street.search(text)):
        details, _ = take_details(parsed.text, lexicon, asked=("phone", "address"))
        return Amendment(items, details) if details else None
    return None


def _lines(items: Sequence[Arguments], lexicon: Lexicon, tools: ToolCaller) -> list[_Line]:
    """Return each item with its product, or an empty list if any product is no longer found."""
    outcomes = tools.search_each([str(item.get("product")) for item in items])
    lines = []
    for item, outcome in zip(items, outcomes, strict=True):
        matches = best_matches(str(item.get("product")), products_in(outcome.found), lexicon.padding)
        if not matches:
            return []
        product, sku = matches[0].subject.product, matches[0].subject.sku
        coded = next((each.options for each in product.variants if sku and each.sku == sku), {})
        said = match(f"{product.title} {item.get('variant', '')}", product, lexicon.padding).subject.said
        lines.append(_Line(item, Subject(product, coded | said, sku)))
    return lines


def _changed_items(
    lines: list[_Line], text: str, parsed: ParsedMessage, tools: ToolCaller
) -> list[Arguments] | None:
    """Return the items after a removal, addition or replacement, or None if the text asks for none."""
    lexicon, items = parsed.lexicon, [line.item for line in lines]
    if removal := lexicon.removal.match(text, skip(text, lexicon.opener)):
        gone = _named_lines(lines, text[removal.end() :], lexicon)
        return [line.item for line in lines if line not in gone] if len(gone) == 1 else None
    unwanted = lexicon.instead_of.search(text)
    words = without(text, lexicon.instead_of, lexicon.correction)
    meant = _named_lines(lines, unwanted[0] if unwanted else words, lexicon, loosely=True) or [
        line for line in lines if follow_up(words, line.subject, lexicon.padding)
    ]
    line = lines[0] if len(lines) == 1 else meant[0] if len(meant) == 1 else None
    wanted = requested_items(words, [each.subject for each in ([line] if line else lines)], lexicon, tools)
    option = tidy(words[skip(words, lexicon.opener) :])
    is_option = len(lines) == 1 and lexicon.an_option.match(option)
    if not wanted or not all(each.found if is_option else each.is_known for each in wanted):
        return [items[0] | {"variant": tidy(without(option, lexicon.padding))}] if is_option else None
    if lexicon.addition.search(parsed.text):
        return _with_additions(lines, wanted)
    if len(lines) > 1 and line and lexicon.only.search(text) and not wanted[0].quantity.is_number:
        return [line.item]
    is_correction = parsed.intent is not Intent.ORDER or unwanted or lexicon.correction.search(parsed.text)
    if line and len(wanted) == 1 and (is_correction or _is_same_product(wanted[0], line)):
        return [_replacement(each, wanted[0]) if each is line else each.item for each in lines]
    return None


def _named_lines(lines: list[_Line], text: str, lexicon: Lexicon, *, loosely: bool = False) -> list[_Line]:
    """Return the lines whose product the text names. Unless `loosely`, it may hold no other words."""
    matches = best_matches(text, [line.subject.product for line in lines], lexicon.padding)
    products = [each.subject.product for each in matches if loosely or not each.unexplained]
    return [line for line in lines if line.subject.product in products]


def _is_same_product(wanted: RequestedItem, line: _Line) -> bool:
    return wanted.found is not None and wanted.found.title == line.subject.product.title


def _replacement(line: _Line, wanted: RequestedItem) -> Arguments:
    """Return the item that replaces this line. The quantity stays unless the customer gave another."""
    kept = {} if wanted.quantity.is_number else {"quantity": line.item.get("quantity")}
    return wanted.arguments() | kept


def _with_additions(lines: list[_Line], wanted: Sequence[RequestedItem]) -> list[Arguments]:
    """Return the items with these added. More of the same item raises its quantity."""
    items = [line.item for line in lines]
    for each in wanted:
        for place, line in enumerate(lines):
            count = line.item.get("quantity")
            if _is_same_product(each, line) and each.variant == line.subject.variant:
                total = (count if isinstance(count, int) else 0) + (each.quantity.count or 1)
                items[place] = line.item | {"quantity": total}
                break
        else:
            items.append(each.arguments())
    return items
