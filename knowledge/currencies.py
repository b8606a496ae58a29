"""Gives a new shop its currency, and finds the prices that state none and cannot be in the shop's."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from statistics import median

from babel.core import get_global
from babel.numbers import get_territory_currencies
from django.db.models import Min

from console.changes import Actor, announce
from console.models import Shop
from console.text import N_
from knowledge.layouts.entries import Entry, Kind, Variant
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Mapping
from knowledge.layouts.names import is_vietnamese
from knowledge.layouts.prices import SHARED_SIGNS
from knowledge.models import Record
from knowledge.money import has_cents

SAMPLE = 50
LEAST_PRICE = {"VND": 500, "IDR": 100, "LAK": 100}
"""Below these, a number means thousands or is in another currency."""
DONG_SIZED = 10_000
_LARGE_UNITS = {"USD", "EUR", "GBP", "CHF", "AUD", "CAD", "NZD", "SGD", "MYR", "BRL", "AED"}
_TWO_DECIMALS = re.compile(r"\d\.\d\d\Z")
_CENTS = re.compile(r"\d[.,]\d\d?\Z")


def zone_country(shop: Shop) -> str:
    zone = get_global("zone_aliases").get(shop.time_zone, shop.time_zone)
    return str(get_global("zone_territories").get(zone, ""))


def guess(shop: Shop, entries: Sequence[Entry], mapping: Mapping) -> str:
    """Return the currency that a new shop would get from this catalogue. Empty for any other shop or file."""
    if shop.currency or not shop.awaits_currency or not (priced := _priced(entries)):
        return ""
    local = next(iter(get_territory_currencies(zone_country(shop))), "")
    if stated := Counter(each.currency for each in priced if each.currency).most_common(1):
        codes = SHARED_SIGNS.get(stated[0][0], (stated[0][0],))
        return local if local in codes else codes[0]
    headers = (column.name for tab in mapping.tabs if tab.included for column in tab.columns)
    if any(map(is_vietnamese, headers)) and not any(map(_is_typed_with_cents, priced)):
        return "VND"
    if _are_round_from(DONG_SIZED, priced) and (not local or has_cents(local)):
        return "VND"
    return local if local and len(_misfits(priced, local)) * 2 < len(priced) else "USD"


def adopt(actor: Actor, shop: Shop, currency: str, file_name: str) -> bool:
    """Give a shop the currency of its first catalogue. False if it has got one meanwhile."""
    waiting = Shop.objects.filter(pk=shop.pk, currency="", awaits_currency=True)
    if not waiting.update(currency=currency, awaits_currency=False):
        return False
    summary = N_(f"took the currency {currency} from {file_name}")
    announce(shop, actor, "shop.update", f"shop:{shop.slug}", summary, currency=currency)
    return True


def adopted(currency: str) -> str:
    return N_(f"The shop's currency is now {currency}. To change it, open Orders, then Terms of sale.")


def without_misfits(entries: Sequence[Entry], currency: str) -> tuple[Sequence[Entry], str]:
    """Keep prices from being read in a currency that they cannot be in. Also returns what to ask about them.

    A whole file of prices such as 128.00 is taken for dollars, as a first catalogue is. Others stay as text.
    """
    priced = _priced(entries)
    if not (misfits := _misfits(priced, currency)):
        return entries, ""
    ids, example = set(map(id, misfits)), quoted(misfits[0].price_text)
    are_dollars = (
        not has_cents(currency)
        and len(misfits) == len(priced)
        and any(_TWO_DECIMALS.search(each.price_text) for each in misfits)
    )

    def corrected(variant: Variant) -> Variant:
        return replace(variant, currency="USD") if are_dollars else replace(variant, price=None, sale=None)

    def checked(entry: Entry) -> Entry:
        variants = tuple(corrected(each) if id(each) in ids else each for each in entry.variants)
        return entry if variants == entry.variants else entry.model_copy(update={"variants": variants})

    return [*map(checked, entries)], N_(
        f"Prices such as {example} name no currency, and do not look like {currency}. "
        "They are taken as US dollars until you name their currency."
        if are_dollars
        else f"Prices such as {example} name no currency, and do not look like {currency}. "
        "They cannot be ordered until you name their currency. If they are in thousands, write them like 45k."
    )


def bare_prices(shop: Shop) -> list[Variant]:
    """Return the variants whose prices state no currency, from a sample of each source's products."""
    products = Record.objects.filter(shop=shop, live=True, kind=Kind.PRODUCT)
    firsts = products.values("source").annotate(first=Min("pk")).order_by().values("first")
    sample = [*products.only("data").order_by("pk")[:SAMPLE], *products.only("data").filter(pk__in=firsts)]
    return [each for each in _priced(record.entry for record in sample) if not each.currency]


def doubtful_price(shop: Shop, currency: str) -> str:
    """Return a published price that states no currency and cannot be in this one, if a sample has any."""
    return next((each.price_text for each in _misfits(bare_prices(shop), currency)), "")


def is_too_small(amount: Decimal, currency: str) -> bool:
    return 0 < amount < LEAST_PRICE.get(currency, 0)


def _priced(entries: Iterable[Entry]) -> list[Variant]:
    return [each for entry in entries for each in entry.variants if each.price]


def _misfits(priced: Sequence[Variant], currency: str) -> list[Variant]:
    """Return the bare prices that are too fine for a currency, or all of them if they are far too large."""
    bare = [each for each in priced if not each.currency]
    if not (currency and bare):
        return []
    if has_cents(currency):
        return bare if _are_round_from(DONG_SIZED * (1 if currency in _LARGE_UNITS else 10), bare) else []
    return [
        each
        for each in bare
        if _is_typed_with_cents(each) or is_too_small(each.price or Decimal(0), currency)
    ]


def _is_typed_with_cents(variant: Variant) -> bool:
    """Whether a price has cents. Exports write `690000.00` too, so zeros count only on a small amount."""
    price = variant.price or Decimal(0)
    return price < 1000 and bool(price % 1 or _CENTS.search(variant.price_text))


def _are_round_from(least: int, priced: Sequence[Variant]) -> bool:
    prices = [each.price or Decimal(0) for each in priced]
    return median(prices) >= least and sum(each % 100 == 0 for each in prices) * 2 > len(prices)
