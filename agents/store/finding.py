"""Finds the built-in store's products by words, category, price and stock."""

from dataclasses import replace

from agents.store.filters import ProductQuery
from agents.store.matches import Match, Matches, Miss, filter_products
from agents.store.stock import Goods
from console.models import Shop
from knowledge.layouts.entries import Kind
from knowledge.search import search


def find_products(shop: Shop, wanted: ProductQuery) -> Matches:
    words = f"{wanted.query} {wanted.category}".strip()
    found = [hit.record for hit in search(shop, words, limit=30).good if hit.record.kind == Kind.PRODUCT]
    if found or (words and not wanted.has_limits):
        return filter_products(shop, found, wanted)
    every = filter_products(shop, [*shop.records.filter(live=True, kind=Kind.PRODUCT).order_by("pk")], wanted)
    return replace(every, total=0, miss=every.miss or Miss.WORDS) if words else every


def similar_to(shop: Shop, product: Goods, wanted: ProductQuery) -> list[Match]:
    kind = ProductQuery(query=product.title.split()[-1], in_stock=True)
    found = find_products(shop, kind)
    return [] if found.miss else [each for each in found.first if each.product != product]


def categories_of(shop: Shop) -> tuple[str, ...]:
    cells = (each.entry.fields.get("Category") for each in shop.records.filter(live=True, kind=Kind.PRODUCT))
    return tuple(dict.fromkeys(filter(None, cells)))
