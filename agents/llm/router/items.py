"""Turns what follows "I'd like" into the items of an order, searching for the products that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from agents.base.names import has_word, tokens
from agents.llm.router.calls import Arguments, ToolCaller
from agents.llm.router.details import take_recipient
from agents.llm.router.languages import LEXICONS
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.products import Match, Subject, best_matches, follow_up, mentions, products_in
from agents.llm.router.quantities import Quantity, place_in_list, take_quantity
from agents.llm.router.text import tidy, without
from agents.store.reports import Found

MAX_SEARCHES = 10  # In one step.
MAX_NAME = 300
LARGEST_PLAIN_COUNT = 20  # A larger number may be part of a name, as in "501 Jeans", so it is searched for.

_SEPARATOR = re.compile(r"(?P<sentence>[.!?](?= |$)|\n)|,(?!\d)|(?<!\d),|;| [+&] ")


@dataclass(frozen=True)
class RequestedItem:
    product: str
    """The product's name or SKU. Empty if the customer has not said."""
    variant: str
    quantity: Quantity
    is_clear: bool = False
    """Whether every word is accounted for, by one product or by several alike."""
    is_named: bool = False
    """Whether exactly one product is meant."""
    found: Found | None = None
    recipient: str = ""

    @property
    def is_known(self) -> bool:
        return self.is_clear or self.is_named

    def arguments(self) -> Arguments:
        """Return the item for `create_order`. A quantity such as 0 is sent as null, so the store asks."""
        names = {"product": self.product, "variant": self.variant}
        given: Arguments = {name: value[:MAX_NAME] for name, value in names.items() if value}
        count = self.quantity.count
        return given | {"quantity": count} if count or self.quantity.is_number else given


def requested_items(
    text: str, focus: Sequence[Subject], lexicon: Lexicon, tools: ToolCaller
) -> list[RequestedItem]:
    """Return the items asked for. Counted parts are searched first, as the others are often just a size."""
    products = [subject.product for subject in focus]
    searched: set[str] = set()
    for is_first_round in (True, False):
        items = _split_items(text, products, focus, lexicon)
        unsure = [item for item, q in items if q not in searched and not (item.is_named and item.is_clear)]
        queries = [
            query
            for position, (item, query) in enumerate(items)
            if item in unsure and query and (not is_first_round or not position or item.quantity.count)
        ][:MAX_SEARCHES]
        outcomes = tools.search_each(queries)
        products = products_in([*(found for outcome in outcomes for found in outcome.found), *products])
        searched.update(queries)
    return _join_leftovers([item for item, _ in _split_items(text, products, focus, lexicon)])


def _split_items(
    text: str, products: Sequence[Found], focus: Sequence[Subject], lexicon: Lexicon
) -> list[tuple[RequestedItem, str]]:
    """Split the text into items, each with the query that would find its product."""
    hidden = _hide_names(text, products)
    breaks = sorted([*_SEPARATOR.finditer(hidden), *lexicon.conjunction.finditer(hidden)], key=re.Match.start)
    items: list[tuple[RequestedItem, str]] = []
    start, is_aside = 0, False
    for separator in (*breaks, None):
        end = separator.start() if separator else len(text)
        part = text[start:end]
        quantity = take_quantity(part, lexicon, hidden[start:end])
        words = tidy(without(quantity.rest, lexicon.padding))
        last = items[-1][0] if items else None
        if last and (amended := _extend_item(last, quantity, lexicon)):
            items[-1] = amended, items[-1][1]
        elif words or quantity.count:
            about = [Subject(last.found)] if last and last.found else focus
            item = _parse_item(quantity, products, about, lexicon)
            item = _count_pairs(item) if lexicon.pair.search(hidden[start:end]) else item
            is_large = (quantity.count or 0) > LARGEST_PLAIN_COUNT
            if not (is_aside and items) or item.is_clear or quantity.is_number:
                items.append((item, tidy(part) if is_large else tidy(quantity.rest) if words else ""))
        is_aside = is_aside or bool(separator and separator.lastgroup)
        start = max(start, separator.end()) if separator else end
    return items


def _count_pairs(item: RequestedItem) -> RequestedItem:
    """Count two for each pair, unless the product is itself a pair, as a plural name suggests."""
    found, name = item.found, item.found.title if item.found else item.product
    about = " ".join([name, *found.fields.values()]) if found else name
    last_word = tokens(name)[-1:] if found else ()
    is_plural = any(word.plain.endswith("s") and word.singular != word.plain for word in last_word)
    if is_plural or any(lexicon.comes_in_pairs.search(about) for lexicon in LEXICONS.values()):
        return item
    count = 2 * (item.quantity.count or 1)
    return replace(item, quantity=replace(item.quantity, count=count, is_number=True))


def _hide_names(text: str, products: Sequence[Found]) -> str:
    """Mask product names, and pairs of words from a name or option, so that they are not split or counted."""
    spans = [(each.start, each.end) for each in mentions(text, products)]
    text = _mask(text, spans)
    pairs = [(a, b) for a, b in pairwise(tokens(text)) if "_" not in text[a.end : b.start]]
    for product in products:
        for name in (product.title, *(value for _, value in product.options)):
            parts = tokens(name)
            for first, second in pairwise(parts):
                spans += [(a.start, b.end) for a, b in pairs if a.means(first) and b.means(second)]
    return _mask(text, spans)


def _mask(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + "_" * (end - start) + text[end:]
    return text


def _extend_item(last: RequestedItem, quantity: Quantity, lexicon: Lexicon) -> RequestedItem | None:
    """Return the last item with this part added, if it is only options or a quantity: "white, 2 pieces"."""
    rest = tidy(without(quantity.rest, lexicon.padding))
    if quantity.is_number and last.quantity.count and (rest or last.quantity.is_number):
        return None
    if rest and not (last.found and follow_up(quantity.rest, Subject(last.found), lexicon.padding)):
        return None
    quantity = quantity if quantity.is_number else last.quantity
    return replace(last, variant=tidy(f"{last.variant} {rest}"), quantity=quantity)


def _parse_item(
    quantity: Quantity, products: Sequence[Found], focus: Sequence[Subject], lexicon: Lexicon
) -> RequestedItem:
    text = quantity.rest
    named = mentions(text, products)
    if not named and (place := place_in_list(text, len(focus), lexicon)):
        focus, text = [focus[place[0]]], place[1]
    if len(focus) == 1 and not named and (subject := follow_up(text, focus[0], lexicon.padding)):
        name = subject.sku or subject.product.title
        return RequestedItem(name, subject.variant, quantity, True, True, subject.product)
    matches = best_matches(text, products, lexicon.padding)
    unexplained = matches[0].unexplained if matches else ()
    if unexplained and (recipient := take_recipient(text, unexplained, lexicon)):
        item = _parse_item(replace(quantity, rest=recipient[1]), products, focus, lexicon)
        return replace(item, recipient=recipient[0])
    if len(matches) == 1 and quantity.is_number and _says_its_kind(matches[0], lexicon):
        product = matches[0].subject.product
        return RequestedItem(product.title, matches[0].subject.variant, quantity, True, True, product)
    if not matches or (unexplained and not matches[0].is_whole):
        return RequestedItem(tidy(without(text, lexicon.padding)), "", quantity)
    best = matches[0]
    in_focus = [subject for subject in focus if subject.product.title == best.subject.product.title]
    if len(matches) > 1 or not (best.is_whole or in_focus or _identifies_product(best, quantity, lexicon)):
        return RequestedItem(best.name, best.rest, quantity, is_clear=not best.unexplained)
    product = best.subject.product
    variant = best.rest if best.subject.said or best.unexplained else ""
    if len(in_focus) == 1 and not variant and not best.subject.sku:
        variant = in_focus[0].variant
    return RequestedItem(best.subject.sku or product.title, variant, quantity, not unexplained, True, product)


def _says_its_kind(part: Match, lexicon: Lexicon) -> bool:
    """Whether the words beside a name are the noun that opens its description: "dây aux" for an Aux Cable."""
    product, said = part.subject.product, part.unexplained
    if not said or lexicon.head_noun != 0:
        return False
    cells = "\n".join([product.text, *product.fields.values()])
    openings = (tokens(sentence)[: len(said)] for sentence in re.split(r"\n|\. ", cells))
    return any(all(has_word(opening, word) for word in said) for opening in openings)


def _identifies_product(part: Match, quantity: Quantity, lexicon: Lexicon) -> bool:
    """Whether part of a name will do: "Aurora" for Aurora Headphones, but not "coffee" for a grinder."""
    title, said = part.subject.product.title, tokens(part.name)
    unsaid = " ".join(title[word.start : word.end] for word in tokens(title) if not has_word(said, word))
    if lexicon.accessory.search(unsaid):
        return False
    has_head = has_word(said, tokens(title)[lexicon.head_noun])
    return len(said) > 1 or part.name[0].isupper() or (has_head and not quantity.is_indefinite)


def _join_leftovers(items: list[RequestedItem]) -> list[RequestedItem]:
    """Add words with no product or quantity to the previous item's variant, for the store to judge."""
    joined: list[RequestedItem] = []
    for item in items:
        if joined and not (item.is_known or item.quantity.count):
            last = joined.pop()
            item = replace(last, variant=tidy(f"{last.variant} {item.product}"), is_clear=False)
        joined.append(item)
    return joined
