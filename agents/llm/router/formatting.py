"""Formats products and failed calls for a reply. The shop's text is quoted, and never read as a request."""

from collections.abc import Sequence

from agents.llm.router.calls import Outcome
from agents.llm.router.languages.base import Phrases
from agents.store.reports import Choice, Found, FoundVariant
from agents.store.variants import label

MAX_LINES = 12


def failure(outcome: Outcome, phrases: Phrases) -> str:
    """Return the sentence for a call that did not succeed."""
    sentence = phrases.troubles.get(outcome.status, phrases.troubles["unknown"])
    return sentence.format(action=phrases.actions[outcome.tool])


def price_and_stock(offer: FoundVariant | Choice, phrases: Phrases) -> str:
    price = offer.price or phrases.no_price
    if isinstance(offer, FoundVariant) and offer.regular_price:
        price += f" ({phrases.was.format(price=offer.regular_price)})"
    if offer.stock is None:
        return price
    return f"{price}, {phrases.in_stock.format(count=offer.stock) if offer.stock else phrases.out_of_stock}"


def headline(product: Found, phrases: Phrases) -> str:
    if len(product.variants) == 1 and not product.variants_left_out:
        return f"{product.title}: {price_and_stock(product.variants[0], phrases)}"
    return f"{product.title}: {product.price_range or phrases.no_price}"


def offers(product: Found, variants: Sequence[FoundVariant], phrases: Phrases) -> str:
    """List the product with these of its variants, or with all of them if none is given."""
    shown, left_out = (variants, 0) if variants else (product.variants, product.variants_left_out)
    if len(shown) == 1 and not left_out:
        only = shown[0]
        details = ", ".join(filter(None, [label(only.options), price_and_stock(only, phrases)]))
        return f"{product.title}: {details}"
    if not variants and len(shown) + left_out > MAX_LINES:
        values: dict[str, list[str]] = {}
        for name, value in product.options:
            values.setdefault(name, []).append(value)
        return "\n".join([headline(product, phrases), *(f"{n}: {', '.join(v)}" for n, v in values.items())])
    lines = [f"- {label(each.options)}: {price_and_stock(each, phrases)}" for each in shown]
    heading = f"{product.title}:" if variants else headline(product, phrases)
    return "\n".join([heading, *shortened(lines, left_out, phrases)])


def shortened(lines: Sequence[str], left_out: int, phrases: Phrases) -> list[str]:
    left_out += len(lines[MAX_LINES:])
    return [*lines[:MAX_LINES], *([phrases.others.format(count=left_out)] if left_out else [])]


def numbered(lines: Sequence[str]) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(lines, 1)]
