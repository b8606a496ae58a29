"""Checks a shop's passages against its catalogue as it stands, so the order of publishing does not matter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice

from django.urls import reverse
from django.utils import timezone

from console import live, problems
from console.models import Shop
from console.text import N_
from knowledge.documents.splitting import SEPARATOR
from knowledge.layouts.entries import Entry, Kind
from knowledge.models import Record, Version, VersionState
from knowledge.money import resolve_currency, usable_price
from knowledge.quoted_prices.conflicts import Conflict, Product, corrected, find_conflicts, name_key

PROBLEM_KEY = "knowledge-prices"
MAX_LISTED = 200
MAX_NAMESAKES = 50
CACHED_SHOPS = 16


class Catalogue:
    """A shop's products by name, at today's prices. Nothing is loaded until a name is looked up."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._products: dict[str, list[Product]] = {}

    def conflicts(self, entry: Entry) -> Iterator[Conflict]:
        """Yield the contradicted prices in a passage's headings and text."""
        headings = entry.title.split(SEPARATOR)
        for index, text in enumerate([*headings, entry.answer]):
            yield from find_conflicts(headings[:index], text, self._lookup)

    def correct(self, entry: Entry) -> Entry:
        """Return a passage with the catalogue's prices in place of its own. Other entries are unchanged."""
        if not entry.place:
            return entry
        old = entry.title.split(SEPARATOR)
        *headings, text = (
            corrected(text, list(find_conflicts(old[:index], text, self._lookup)))
            for index, text in enumerate([*old, entry.answer])
        )
        new = dict(zip(old, headings, strict=True))
        document, section = (
            SEPARATOR.join(new.get(part, part) for part in each.split(SEPARATOR))
            for each in (entry.place.document, entry.place.section)
        )
        place = entry.place.model_copy(update={"document": document, "section": section})
        return entry.model_copy(
            update={"title": SEPARATOR.join(headings), "answer": text, "body": text, "place": place}
        )

    @cached_property
    def _names(self) -> dict[int, list[int]]:
        published = Version.objects.filter(source__shop=self._shop, state=VersionState.PUBLISHED)
        return _record_ids(self._shop.pk, frozenset(published.values_list("pk", flat=True)))

    def _lookup(self, key: str) -> Sequence[Product]:
        if not (ids := self._names.get(hash(key))):
            return ()
        if key not in self._products:
            records = Record.objects.filter(pk__in=ids[:MAX_NAMESAKES]).order_by("pk")
            self._products[key] = [self._product(record.entry) for record in records]
        return self._products[key]

    def _product(self, entry: Entry) -> Product:
        shop = self._shop
        today = (variant.on(timezone.localdate(timezone=shop.zone)) for variant in entry.variants)
        variants = [
            replace(
                each, price=usable_price(each.price), currency=resolve_currency(each.currency, shop.currency)
            )
            for each in today
        ]
        return Product(entry.title, variants)


@lru_cache(maxsize=CACHED_SHOPS)
def _record_ids(shop_id: int, published: frozenset[int]) -> dict[int, list[int]]:
    """Return a shop's products by the hash of their names. They change only with its `published` versions."""
    ids = defaultdict(list)
    products = Record.objects.filter(shop=shop_id, live=True, kind=Kind.PRODUCT)
    for pk, title in products.values_list("pk", "title"):
        ids[hash(name_key(title))].append(pk)
    return dict(ids)


def list_conflicts(shop: Shop) -> list[tuple[Record, Conflict]]:
    """Return up to MAX_LISTED contradicted prices, each with its passage."""
    return list(islice(_all_conflicts(shop), MAX_LISTED))


def report(shop: Shop) -> None:
    """Put contradicted prices on the Overview and the Knowledge page, or take them off."""
    if found := next(_all_conflicts(shop), None):
        record, conflict = found
        detail = N_(
            f"“{record.title}” gives {conflict.quoted} for {conflict.product}, and your catalogue gives "
            f"{conflict.actual}. Agents say the catalogue’s price."
        )
        title = N_("A page or document disagrees with your catalogue’s prices")
        problems.report(shop, PROBLEM_KEY, title, detail, reverse("price-conflicts", args=[shop.slug]))
    else:
        problems.resolve(shop, PROBLEM_KEY)
    live.publish(shop.pk, "knowledge")


def _all_conflicts(shop: Shop) -> Iterator[tuple[Record, Conflict]]:
    catalogue = Catalogue(shop)
    passages = shop.records.filter(live=True, kind=Kind.PASSAGE).select_related("source")
    for record in passages.order_by("pk").iterator():
        different = {(each.product, each.quoted): each for each in catalogue.conflicts(record.entry)}
        yield from ((record, conflict) for conflict in different.values())
