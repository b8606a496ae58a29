"""Formats products and failed calls for a reply. The shop's text is quoted, and never read as a request."""

from collections.abc import Sequence

from agents.base.messages import Money
from agents.base.voice import Voice
from agents.llm.router.calls import Outcome
from agents.llm.router.phrases import FailureReply, Reply, ToolAction
from agents.store.reports import Choice, Found, FoundVariant
from agents.store.variants import label

MAX_LINES = 12


def failure(outcome: Outcome, voice: Voice) -> str:
    """Return the sentence for a call that did not succeed."""
    sentence = FailureReply.__members__.get(outcome.status.upper(), FailureReply.UNKNOWN)
    return sentence.say(voice, action=ToolAction[outcome.tool.upper()].message())


def amounts(written: str, voice: Voice) -> str:
    """Write a result's price, or its range of prices, as the customer's language does."""
    return " – ".join(voice.say(Money.of(each)) for each in written.split(" – "))


def price_and_stock(offer: FoundVariant | Choice, voice: Voice) -> str:
    price = amounts(offer.price, voice) or Reply.NO_PRICE.say(voice)
    if isinstance(offer, FoundVariant) and offer.regular_price:
        price += f" ({Reply.WAS.say(voice, price=Money.of(offer.regular_price))})"
    if offer.stock is None:
        return price
    stock = Reply.IN_STOCK if offer.stock else Reply.OUT_OF_STOCK
    return f"{price}, {stock.say(voice, count=offer.stock)}"


def headline(product: Found, voice: Voice) -> str:
    if len(product.variants) == 1 and not product.variants_left_out:
        return f"{product.title}: {price_and_stock(product.variants[0], voice)}"
    prices = amounts(product.price_range, voice) or Reply.NO_PRICE.say(voice)
    return f"{product.title}: {prices}" + f", {Reply.OUT_OF_STOCK.say(voice)}" * product.is_sold_out


def offers(product: Found, variants: Sequence[FoundVariant], voice: Voice) -> str:
    """List the product with these of its variants, or with all of them if none is given."""
    shown, left_out = (variants, 0) if variants else (product.variants, product.variants_left_out)
    if len(shown) == 1 and not left_out:
        only = shown[0]
        details = ", ".join(filter(None, [label(only.options), price_and_stock(only, voice)]))
        return f"{product.title}: {details}"
    if not variants and len(shown) + left_out > MAX_LINES:
        values: dict[str, list[str]] = {}
        for name, value in product.options:
            values.setdefault(name, []).append(value)
        return "\n".join([headline(product, voice), *(f"{n}: {', '.join(v)}" for n, v in values.items())])
    lines = [f"- {label(each.options)}: {price_and_stock(each, voice)}" for each in shown]
    heading = f"{product.title}:" if variants else headline(product, voice)
    return "\n".join([heading, *shortened(lines, left_out, voice)])


def shortened(lines: Sequence[str], left_out: int, voice: Voice) -> list[str]:
    left_out += len(lines[MAX_LINES:])
    return [*lines[:MAX_LINES], *([Reply.OTHERS.say(voice, count=left_out)] if left_out else [])]


def numbered(lines: Sequence[str]) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(lines, 1)]
