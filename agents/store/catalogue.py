"""Finds the product variant that an order's item names, and its price.

An unclear name is declined with a list of choices. Part of a name is never enough: "iPhone 15" must not order
the only "iPhone 15 Case".
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from django.db.models import Q
from django.utils import timezone

from agents.base.names import has_word, normalize_code, occurrences, same_name, tokens
from agents.store.reports import MAX_NAME, Choice, Declined, Obstacle, Problem, truncate_cells
from agents.store.stock import Goods, Stock
from agents.store.variants import fit, label, matching_indexes
from console.models import Shop
from knowledge.layouts.entries import Kind, Variant
from knowledge.models import Record
from knowledge.money import money, resolve_currency, usable_price
from knowledge.search import search


def price_of(variant: Variant) -> Decimal | None:
    """Return the price at which a variant can be ordered, or None if it has no usable price."""
    return usable_price(variant.price)


def price_text(variant: Variant) -> str:
    price = price_of(variant)
    return variant.price_text if price is None else money(price, variant.currency)


def price_range(variants: Iterable[Variant]) -> str:
    prices = sorted({(price, each.currency) for each in variants if (price := price_of(each)) is not None})
    return " – ".join(money(*end) for end in dict.fromkeys(prices[:1] + prices[-1:]))


CANDIDATES = 50
MAX_PRODUCT_CHOICES = 8
MAX_VARIANT_CHOICES = 30

ProductLookup = Callable[[str], Sequence[Goods]]
"""Returns the products of a connected store that a name may refer to."""

RECORD = re.compile(r"record:(\d{1,18})")
_PRODUCT_CODE = re.compile(r"\bsku\b|\bparent\b|\bcha\b", re.I)
# What models write for "no variant".
_NO_VARIANT = {"", "default", "defaulttitle", "none", "null", "na", "standard"}


@dataclass(frozen=True)
class Offer:
    """One variant of one product, at today's price."""

    record: Goods
    variant: Variant

    @property
    def name(self) -> str:
        options = label(self.variant.options)[:MAX_NAME]
        return self.record.title[:MAX_NAME] + (f" ({options})" if options else "")

    def choice(self, stock: Stock, code: str = "") -> Choice:
        title = self.record.title[:MAX_NAME]
        return Choice(
            product=code or title,
            name=title if code else "",
            variant=label(self.variant.options)[:MAX_NAME],
            options=truncate_cells(self.variant.options),
            price=price_text(self.variant)[:MAX_NAME],
            stock=stock.left(self.record, self.variant),
        )


def alternatives(shop: Shop, offer: Offer, stock: Stock) -> tuple[Choice, ...]:
    """Return the variants of an offer's product that are in stock."""
    choices = (Offer(offer.record, variant).choice(stock) for variant in on_sale(shop, offer.record))
    return tuple(choice for choice in choices if choice.stock != 0)


def on_sale(shop: Shop, record: Goods) -> list[Variant]:
    """Return a product's variants at today's prices, in the shop's currency where they state none."""
    today = timezone.localdate(timezone=shop.zone)
    return [
        replace(variant.on(today), currency=resolve_currency(variant.currency, shop.currency))
        for variant in record.entry.variants
    ]


def find_offer(shop: Shop, product: str, variant: str, lookup: ProductLookup | None = None) -> Offer:
    """Return the one offer that a product name and a variant description identify, or raise `Declined`.

    With `lookup`, the products come from a connected store instead of the shop's knowledge.
    """
    records, likely = (lookup(product),) * 2 if lookup else _candidates(shop, product)
    offers = _distinct([Offer(record, each) for record in records for each in on_sale(shop, record)])
    named = _expand_parents(_match_name(offers, product), offers) or _match_name_with_variant(offers, product)
    if not named:
        raise _unknown_product(shop, product, records, likely)
    chosen = [named[index] for index in matching_indexes([offer.variant.options for offer in named], variant)]
    chosen = chosen or [offer for offer in named if _otherwise_describes(variant, offer)]
    if len(chosen) != 1:
        raise unclear_variant(variant, chosen, named)
    return chosen[0]


def _candidates(shop: Shop, product: str) -> tuple[list[Record], list[Record]]:
    """Return the products to compare with a name, and those among them that search rates as good hits."""
    products = Record.objects.filter(shop=shop, live=True, kind=Kind.PRODUCT)
    if by_id := RECORD.fullmatch(product):
        return list(products.filter(pk=by_id[1])), []
    hits = search(shop, product, limit=CANDIDATES, embed=lambda _: None, passages=False).hits
    hits = tuple(hit for hit in hits if hit.record.kind == Kind.PRODUCT)
    exact = Q(key__iexact=product) | Q(title__iexact=product)
    if len(normalize_code(product)) < 3:  # Search does not index so short a SKU.
        code = json.dumps(product, ensure_ascii=False)
        exact |= Q(data__icontains=f'sku":{code}')
    records = dict.fromkeys([*products.filter(exact)[:CANDIDATES], *(hit.record for hit in hits)])
    # A row without options may be the parent of variants that are another record.
    titles = [record.title for record in records if record.key.casefold() == product.casefold()]
    records |= dict.fromkeys(products.filter(title__in=titles)[:CANDIDATES])
    return list(records), [hit.record for hit in hits if hit.good]


def _distinct(offers: Sequence[Offer]) -> list[Offer]:
    """Drop duplicate offers, as when two files list the same product, and keep the newer row."""
    newest: dict[tuple[object, ...], Offer] = {}
    for offer in sorted(offers, key=lambda each: each.record.pk):
        record, variant = offer.record, offer.variant
        newest[record.key, record.title, variant.key, variant.price, variant.currency] = offer
    return list(newest.values())


def _match_name(offers: Sequence[Offer], product: str) -> list[Offer]:
    """Return the offers that a name or code matches, using the strictest comparison that matches any."""
    typed, code = product.casefold(), normalize_code(product)
    comparisons: tuple[Callable[[Goods, Variant], bool], ...] = (
        lambda record, variant: typed == f"record:{record.pk}",
        lambda record, variant: typed in (record.title.casefold(), variant.sku.casefold()),
        # A key of digits may be just a row number.
        lambda record, variant: typed == record.key.casefold() and not typed.isdigit(),
        lambda record, variant: same_name(product, record.title) or "" != code == normalize_code(variant.sku),
        lambda record, variant: same_name(f"the {product}", record.title),
        lambda record, variant: bool(code and variant.options) and code in _parent_codes(record),
    )
    for matches in comparisons:
        if named := [offer for offer in offers if matches(offer.record, offer.variant)]:
            return named
    return []


def _parent_codes(record: Goods) -> list[str]:
    """Return the codes of a product as a whole, such as Shopee's parent SKU."""
    return [normalize_code(cell) for name, cell in record.entry.fields.items() if _PRODUCT_CODE.search(name)]


def _expand_parents(named: list[Offer], offers: Sequence[Offer]) -> list[Offer]:
    """Replace an offer that only stands for a product with that product's variants."""
    if len(named) != 1:
        return [offer for offer in named if not _children(offer, named)]
    (offer,) = named
    own = [each for each in offers if each.record == offer.record]
    # A code typed on one of several rows is as likely the product's as that row's.
    is_only_code = bool(offer.variant.sku) and sum(bool(each.variant.sku) for each in own) == 1
    has_choices = len({each.name for each in own}) == len(own)
    return _children(offer, offers) or (own if is_only_code and has_choices else named)


def _children(parent: Offer, offers: Sequence[Offer]) -> list[Offer]:
    """Return the variants that belong to a row without options, such as `NC-S` and `NC-M` under `NC`."""
    if parent.variant.options or not (code := normalize_code(parent.variant.sku)):
        return []
    namesakes = (each for each in offers if each.variant.options and each.record.title == parent.record.title)
    children = [each for each in namesakes if normalize_code(each.variant.sku).startswith(code)]
    return children if len(children) > 1 else []


def _match_name_with_variant(offers: Sequence[Offer], product: str) -> list[Offer]:
    """Match a name that includes the variant, such as "blue Hoodie" or "Lodge (White / XS)"."""
    words = tokens(product)
    named = []
    for record in dict.fromkeys(offer.record for offer in offers):
        if place := next(occurrences(tokens(record.title), words), None):
            rest = " ".join(product[w.start : w.end] for i, w in enumerate(words) if i not in place)
            own = [offer for offer in offers if offer.record == record]
            named += [
                own[index] for index in matching_indexes([offer.variant.options for offer in own], rest)
            ]
    return named


def _otherwise_describes(variant: str, offer: Offer) -> bool:
    """Whether a variant description fits an offer in some way other than by its options.

    It may be the SKU, or repeat the product's name or a short cell such as "Colour: Red".
    """
    if normalize_code(variant) in (*_NO_VARIANT, normalize_code(offer.variant.sku)):
        return True
    entry = offer.record.entry
    unexplained = fit(offer.variant.options.items(), tokens(variant)).unexplained
    cells = [value for value in entry.fields.values() if len(value) <= 30 and "," not in value]
    known = tokens(" ".join([entry.title, *(cells if len(entry.variants) == 1 else ())]))
    return all(has_word(known, word) for word in unexplained)


def _unknown_product(shop: Shop, product: str, records: Sequence[Goods], likely: Sequence[Goods]) -> Declined:
    words = tokens(product)
    close = [r for r in records if all(has_word(tokens(r.title), word) for word in words)] or likely
    by_title = {record.title[:MAX_NAME]: on_sale(shop, record) for record in close}
    choices = [Choice(product=title, price=price_range(variants)) for title, variants in by_title.items()]
    advice = "Ask the customer which of the choices they mean." if choices else "Search for its exact name."
    obstacle = Obstacle(
        problem=Problem.PRODUCT,
        choices=tuple(choices[:MAX_PRODUCT_CHOICES]),
        choices_left_out=len(choices[MAX_PRODUCT_CHOICES:]),
    )
    return Declined(f'No product is called "{product}". {advice}', obstacle)


def unclear_variant(variant: str, chosen: Sequence[Offer], named: Sequence[Offer]) -> Declined:
    offers = chosen or named
    stock = Stock({offer.record for offer in offers})
    title = offers[0].record.title[:MAX_NAME]
    message = f"{title} has several variants." if chosen else f'{title} has no variant "{variant}".'
    obstacle = Obstacle(
        problem=Problem.WHICH_VARIANT if chosen else Problem.VARIANT,
        about=Choice(product=title),
        choices=tuple(
            offer.choice(stock, _distinguishing_code(offer, named)) for offer in offers[:MAX_VARIANT_CHOICES]
        ),
        choices_left_out=len(offers[MAX_VARIANT_CHOICES:]),
    )
    return Declined(f"{message} Ask the customer which of the choices they want.", obstacle)


def _distinguishing_code(offer: Offer, named: Sequence[Offer]) -> str:
    """Return a code to order an offer by if another offer has the same name and variant, or else ""."""
    same_named = [each for each in named if each.name.casefold() == offer.name.casefold()]
    if len(same_named) == 1:
        return ""
    sku = offer.variant.sku
    is_unique = 0 < len(sku) <= MAX_NAME and sum(each.variant.sku == sku for each in named) == 1
    return sku if is_unique else f"record:{offer.record.pk}"
