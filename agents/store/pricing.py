"""Prices an order's items from the catalogue, or declines it for the first problem found."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from agents.models import OrderLine
from agents.store.catalogue import (
    MAX_VARIANT_CHOICES,
    Offer,
    ProductLookup,
    alternatives,
    find_offer,
    price_of,
)
from agents.store.reports import Choice, Declined, Obstacle, Problem
from agents.store.requests import OrderRequest
from agents.store.stock import Stock
from agents.store.variants import label
from console.models import Shop
from knowledge.models import Record


def find_offers(shop: Shop, request: OrderRequest, lookup: ProductLookup | None = None) -> list[Offer]:
    """Find the offer for each item of a request. This searches, so call it before taking the store's lock."""
    offers = []
    for position, item in enumerate(request.items, 1):
        with _for_item(position):
            offers.append(find_offer(shop, item.product, item.variant, lookup))
    return offers


def price_lines(shop: Shop, request: OrderRequest, offers: Sequence[Offer]) -> list[OrderLine]:
    """Check stock, and return the order's lines, priced but not saved.

    For a connected store they are saved only in a test order.
    """
    stock = Stock(offer.record for offer in offers)
    lines = []
    for position, (item, offer) in enumerate(zip(request.items, offers, strict=True), 1):
        with _for_item(position):
            lines.append(price_line(shop, offer, item.quantity, stock))
    if len({offer.variant.currency for offer in offers}) > 1:
        message = "These items are priced in different currencies. Order them separately."
        raise Declined(message, Obstacle(problem=Problem.CURRENCY))
    return lines


def price_line(shop: Shop, offer: Offer, quantity: int | None, stock: Stock) -> OrderLine:
    """Return a line for an offer at today's price, and take its units from `stock`."""

    def declined(problem: Problem, message: str, choices: tuple[Choice, ...] = ()) -> Declined:
        shown, left_out = choices[:MAX_VARIANT_CHOICES], len(choices[MAX_VARIANT_CHOICES:])
        about = offer.choice(stock)
        return Declined(
            message, Obstacle(problem=problem, about=about, choices=shown, choices_left_out=left_out)
        )

    price, left = price_of(offer.variant), stock.left(offer.record, offer.variant)
    if price is None:
        raise declined(Problem.PRICE, f"{offer.name} has no fixed price, so only the shop can sell it.")
    if left == 0:
        raise declined(Problem.STOCK, f"{offer.name} is out of stock.", alternatives(shop, offer, stock))
    if left is not None and left < (quantity or 1):
        raise declined(Problem.STOCK, f"Only {left} of {offer.name} left in stock.")
    if quantity is None:
        raise declined(Problem.QUANTITY, f"Give the quantity of {offer.name}, or ask the customer for it.")
    stock.take(offer.record, offer.variant, quantity)
    return OrderLine(
        record=offer.record if isinstance(offer.record, Record) else None,
        variant_key=offer.variant.key,
        product=offer.record.title,
        variant=label(offer.variant.options),
        sku=offer.variant.sku,
        quantity=quantity,
        unit_price=price,
    )


@contextmanager
def _for_item(position: int) -> Iterator[None]:
    """Add an item's position to any `Declined` that is raised inside."""
    try:
        yield
    except Declined as declined:
        obstacle = declined.obstacle.model_copy(update={"item": position})
        raise Declined(f"Nothing was ordered. {declined}", obstacle) from None
