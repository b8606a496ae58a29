"""Compares an update's prices, sales and stock with the published version's, to find suspect changes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal

from console.text import N_
from knowledge.layouts.entries import Entry, Variant
from knowledge.layouts.findings import Problem
from knowledge.layouts.sale_dates import NOT_ON_SALE, PARTLY_ON_SALE

MANY_SHARE = 0.3
MANY_DAMAGED = 20  # So many lost prices are many in a catalogue of any size.
MUCH_LOWER = Decimal("0.7")
MUCH_HIGHER = 2
DEEP_SALE = Decimal("0.3")
OTHER_SCALE = 10


def describe_missed_sale(old: Iterable[Problem], new: Iterable[Problem]) -> str:
    """Describe a sale whose price or dates cannot be read, unless that fault is already published."""
    known = {problem.message for problem in old}
    for problem in new:
        if problem.message.endswith((NOT_ON_SALE, PARTLY_ON_SALE)) and problem.message not in known:
            return N_(f"A sale could be missed. In {problem.cell}, {problem.message}")
    return ""


def describe_price_changes(products: Iterable[tuple[Entry, Entry]]) -> str:
    """Describe how many prices or stock counts were lost or moved far. Empty if few were.

    `products` are the records that both versions have, each as it was and as it would be.
    """
    priced = counted = uncounted = damaged = 0
    moves: Counter[str] = Counter()
    example = ""
    taken: Counter[Decimal | None] = Counter()
    given: Counter[Decimal | None] = Counter()
    for title, old, new in _paired_variants(products):
        counted += old.stock is not None
        uncounted += old.stock is not None and new.stock is None
        if not (was := _regular_price(old)):
            continue
        priced += 1
        if (now := _regular_price(new)) != was:
            taken[was] += 1
            given[now] += 1
        if move := _describe_move(old, new):
            moves[move] += 1
            damaged += not now or max(now / was, was / now) >= OTHER_SCALE
            example = example or N_(f"For one, {title} goes from {_price_text(old)} to {_price_text(new)}.")
    if is_many(moves.total(), priced, alone=bool(damaged)) or damaged >= MANY_DAMAGED:
        count, (move, *others) = moves.total(), moves
        return N_(
            f"{count:,} of {priced:,} prices would {move} or {' or '.join(others)}. {example}"
            if others
            else f"{count:,} of {priced:,} prices would {move}. {example}"
        )
    del given[None]
    if given.total() > 2 and is_many(given.total(), priced) and given <= taken:
        return N_(f"{given.total():,} of {priced:,} prices have moved to another product’s row.")
    if is_many(uncounted, counted, alone=True) or uncounted >= MANY_DAMAGED:
        return N_(f"{uncounted:,} of {counted:,} stock counts would be lost, leaving no limit on orders.")
    return ""


def _paired_variants(products: Iterable[tuple[Entry, Entry]]) -> Iterator[tuple[str, Variant, Variant]]:
    for before, after in products:
        by_key = {variant.key: variant for variant in after.variants}
        by_sku = {variant.sku: variant for variant in after.variants if variant.sku}
        pairs = [(old, by_key.get(old.key) or by_sku.get(old.sku)) for old in before.variants]
        if not any(new for _, new in pairs):  # Every choice is renamed, or it is no longer a product.
            pairs = list(zip(before.variants, after.variants or [Variant("")] * len(pairs), strict=False))
        yield from ((before.title, old, new) for old, new in pairs if new)


def _describe_move(old: Variant, new: Variant) -> str:
    """Say what happens to a price, in words that follow "prices would". Empty for an ordinary change."""
    was, now = _regular_price(old), _regular_price(new)
    if not was or not now:
        return N_("be lost")
    if old.currency and new.currency and old.currency != new.currency:
        return N_("change currency")
    if now < was * MUCH_LOWER or _lowest_price(new) < _lowest_price(old) * DEEP_SALE:
        return N_("be much lower")
    return N_("be much higher") if now > was * MUCH_HIGHER else ""


def _regular_price(variant: Variant) -> Decimal | None:
    """Return the price outside a sale, so that a sale's start or end does not count as a change."""
    return (variant.sale.regular or variant.sale.price) if variant.sale else variant.price


def _lowest_price(variant: Variant) -> Decimal:
    return (variant.sale and variant.sale.price) or variant.price or Decimal()


def _price_text(variant: Variant) -> str:
    return f"“{variant.price_text[:40]}”" if variant.price_text else "nothing"


def is_many(count: int, total: int, alone: bool = False) -> bool:
    """Whether a count is three and over 30%, or two and half of all. With `alone`, one of one is too."""
    if count < 2:
        return alone and count == total == 1
    return count > total * MANY_SHARE if count > 2 else total <= 4
