"""Writes a row for each variant of a product, by which products are filtered and sorted."""

from collections.abc import Iterable
from typing import Any

from knowledge.layouts.entries import Entry
from knowledge.money import usable_price
from knowledge.search.kinds import Place, categories_in, listed_under, name_words, product_terms

_COLUMNS = {
    "shop_id": "int8",
    "record_id": "int8",
    "position": "int4",
    "title_length": "int4",
    "category": "text",
    "variant_key": "text",
    "stock_pool": "text",
    "is_stocked": "bool",
    "currency": "text",
    "price": "numeric",
    "sale_price": "numeric",
    "sale_starts": "date",
    "sale_ends": "date",
    "terms": "int8[]",
}


def write_listings(cursor: Any, products: Iterable[tuple[int, int, Entry]]) -> None:
    """Write the listings of some entries, each given after its shop's id and its record's."""
    with cursor.copy(f"COPY knowledge_listing ({', '.join(_COLUMNS)}) FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types([*_COLUMNS.values()])
        for shop_id, record_id, entry in products:
            for row in _rows(entry) if entry.variants else ():
                copy.write_row((shop_id, record_id, *row))


def _rows(entry: Entry) -> Iterable[tuple[object, ...]]:
    shared, title_length = product_terms(entry), len(name_words(entry.title))
    category = next(iter(categories_in(entry.fields)), "")
    for position, variant in enumerate(entry.variants):
        own = listed_under(Place.DETAIL, name_words(variant.label))
        sale = variant.sale
        yield (
            position,
            title_length,
            "" if position else category,
            variant.key,
            variant.stock_pool,
            variant.stock != 0,
            variant.currency,
            usable_price(sale.regular if sale else variant.price),
            usable_price(sale.price if sale else variant.price),
            sale and sale.starts,
            sale and sale.ends,
            [*shared.union(own)],
        )
