"""Takes a message as a change to the order whose summary the customer was asked to confirm."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.llm.router.calls import Arguments, Tools
from agents.llm.router.details import Details, take_details
from agents.llm.router.history import Memory
from agents.llm.router.intents import Act, Reading
from agents.llm.router.items import Wanted, wanted_items
from agents.llm.router.languages import Lexicon
from agents.llm.router.products import Subject, best_matches, follow_up, match, products_in
from agents.llm.router.quantities import take_quantity
from agents.llm.router.text import skip, tidy, without


@dataclass(frozen=True)
class Amendment:
    items: Sequence[Arguments]
    """All that the order now holds, which may be nothing."""
    details: Details


@dataclass(frozen=True)
class _Line:
    item: Arguments
    subject: Subject


def amend(memory: Memory, reading: Reading, tools: Tools) -> Amendment | None:
    """None if the message is about something else, or leaves it unclear which item is meant."""
    lexicon, items = reading.lexicon, memory.unconfirmed
    details, text = take_details(reading.text, lexicon)
    text = reading.wanted if reading.act is Act.ORDER else text
    if memory.has_browsed and reading.act is Act.ORDER and not lexicon.correction.search(reading.text):
        is_addition = lexicon.addition.search(reading.text)  # "Add that one" means what was shown since.
        more = wanted_items(text, memory.focus, lexicon, tools) if is_addition else []
        return Amendment([*items, *(each.arguments() for each in more)], details) if more else None
    words = without(text, lexicon.correction, lexicon.yes)
    is_counted = take_quantity(words, words, lexicon).is_number  # "One" may also be padding.
    if reading.act is Act.YES or (lexicon.says_nothing(words) and not is_counted):
        return Amendment(items, details) if details or reading.act in (Act.YES, Act.ORDER) else None
    lines = _lines(items, lexicon, tools)
    changed = _changed(lines, text, reading, tools) if lines else None
    if changed is not None:
        return Amendment(changed, details)
    if reading.act is not Act.ORDER and (details or lexicon.street.search(text)):
        details, _ = take_details(reading.text, lexicon, asked=True)
        return Amendment(items, details) if details else None
    return None


def _lines(items: Sequence[Arguments], lexicon: Lexicon, tools: Tools) -> list[_Line]:
    """Each item with its product, or none if one is no longer found."""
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


def _changed(lines: list[_Line], text: str, reading: Reading, tools: Tools) -> list[Arguments] | None:
    lexicon, items = reading.lexicon, [line.item for line in lines]
    if removal := lexicon.removal.match(text, skip(text, lexicon.opener)):
        gone = _named(lines, text[removal.end() :], lexicon)
        return [line.item for line in lines if line not in gone] if len(gone) == 1 else None
    unwanted = lexicon.instead_of.search(text)
    words = without(text, lexicon.instead_of, lexicon.correction)
    meant = _named(lines, unwanted[0] if unwanted else words, lexicon, loosely=True) or [
        line for line in lines if follow_up(words, line.subject, lexicon.padding)
    ]
    line = lines[0] if len(lines) == 1 else meant[0] if len(meant) == 1 else None
    wanted = wanted_items(words, [each.subject for each in ([line] if line else lines)], lexicon, tools)
    if not wanted or not all(each.is_known for each in wanted):
        option = tidy(words[skip(words, lexicon.opener) :])
        is_option = len(lines) == 1 and lexicon.an_option.match(option)
        return [items[0] | {"variant": tidy(without(option, lexicon.padding))}] if is_option else None
    if lexicon.addition.search(reading.text):
        return _added(lines, wanted)
    if len(lines) > 1 and line and lexicon.only.search(text) and not wanted[0].quantity.is_number:
        return [line.item]
    is_correction = reading.act is not Act.ORDER or unwanted or lexicon.correction.search(reading.text)
    if line and len(wanted) == 1 and (is_correction or _is_of(wanted[0], line)):
        return [_replaced(each, wanted[0]) if each is line else each.item for each in lines]
    return None


def _named(lines: list[_Line], text: str, lexicon: Lexicon, *, loosely: bool = False) -> list[_Line]:
    """The lines whose product the text names, and unless `loosely`, with no other words."""
    matches = best_matches(text, [line.subject.product for line in lines], lexicon.padding)
    products = [each.subject.product for each in matches if loosely or not each.unexplained]
    return [line for line in lines if line.subject.product in products]


def _is_of(wanted: Wanted, line: _Line) -> bool:
    return wanted.found is not None and wanted.found.title == line.subject.product.title


def _replaced(line: _Line, wanted: Wanted) -> Arguments:
    """The count stays unless the customer gave another."""
    kept = {} if wanted.quantity.is_number else {"quantity": line.item.get("quantity")}
    return wanted.arguments() | kept


def _added(lines: list[_Line], wanted: Sequence[Wanted]) -> list[Arguments]:
    """More of the same raises its count."""
    items = [line.item for line in lines]
    for each in wanted:
        for place, line in enumerate(lines):
            count = line.item.get("quantity")
            if _is_of(each, line) and each.variant == line.subject.variant:
                total = (count if isinstance(count, int) else 0) + (each.quantity.count or 1)
                items[place] = line.item | {"quantity": total}
                break
        else:
            items.append(each.arguments())
    return items
