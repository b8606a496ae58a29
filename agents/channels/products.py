"""Builds the cards of the products that a reply presents.

The reply only chooses among the turn's search results. All that a card shows comes from those results.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from agents.base.names import occurrences, tokens
from agents.base.voice import Voice
from agents.channels.words import Words
from agents.llm.router.formatting import headline, offers
from agents.models import Call
from agents.runtime.unanswered import SEARCHES
from agents.store.reports import Findings, Found
from agents.store.variants import label

MAX_CARDS = 5
_NUMBERED = re.compile(r"\d+\. (.*)")
_AFTER_NAME = re.compile(r"\s[-–—|]\s|\s\(")


@dataclass(frozen=True)
class ProductCard:
    title: str
    variant: str
    """Set if the price and stock are those of one variant."""
    price: str
    regular_price: str
    stock: str
    is_sold_out: bool
    picture: str
    link: str


def product_cards(reply: str, calls: Sequence[Call], voice: Voice) -> tuple[ProductCard, ...]:
    """Return a card for each product found that the reply names, in the reply's order."""
    found = {each.title: each for each in _products(calls)}
    mentions = sorted(_mentions(reply, [*found]), key=lambda mention: -len(mention[0]))
    taken: set[int] = set()
    starts: dict[str, int] = {}
    for place, title in mentions:  # "Hoodie with Pocket" is no mention of "Hoodie".
        if taken.isdisjoint(place):
            taken.update(place)
            starts.setdefault(title, place.start)
    return tuple(_card(found[title], voice) for title in sorted(starts, key=starts.__getitem__)[:MAX_CARDS])


def without_listing(reply: str, calls: Sequence[Call], voice: Voice) -> str:
    """Remove the built-in router's numbered list of products from a reply, since the cards repeat it."""
    known = {line for each in _products(calls) for line in (headline(each, voice), offers(each, (), voice))}
    lines = reply.split("\n")
    listed = {line: item[1] for line in lines if (item := _NUMBERED.fullmatch(line))}
    if len(listed) > MAX_CARDS or not known.issuperset(listed.values()):
        return reply
    return "\n".join(line for line in lines if line not in listed)


def _products(calls: Sequence[Call]) -> Iterator[Found]:
    for call in calls:
        if call.tool in SEARCHES and call.result:
            with suppress(ValidationError):  # It failed, or was erased.
                findings = Findings.model_validate(call.result.data)
                yield from (each for each in (*findings.results, *findings.similar) if each.variants)


def _mentions(reply: str, titles: Sequence[str]) -> Iterator[tuple[range, str]]:
    """Yield where the reply names each product: in full, or up to a dash if no other begins so."""
    shorter = [_AFTER_NAME.split(title)[0] for title in titles]
    for title, short in zip(titles, shorter, strict=True):
        for name in {title, short if shorter.count(short) == 1 else title}:
            if len(tokens(name)) > 1 or name in reply:  # "A single order" is no mention of "Single".
                yield from ((place, title) for place in occurrences(tokens(name), tokens(reply)))


def _card(found: Found, voice: Voice) -> ProductCard:
    first, stocks = found.variants[0], [each.stock for each in found.variants]
    is_single = len(stocks) == 1 and not found.variants_left_out
    stock = Words.SOLD_OUT if found.is_sold_out else Words.IN_STOCK if any(stocks) else None
    return ProductCard(
        title=found.title,
        variant=label(first.options) if is_single else "",
        price=found.price,
        regular_price=first.regular_price if is_single else "",
        stock=stock.say(voice) if stock else "",
        is_sold_out=found.is_sold_out,
        picture=found.picture if found.picture.startswith(("https://", "/")) else "",
        link=found.link,
    )
