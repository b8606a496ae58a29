"""Sums up a shop's published products in a few names."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import orjson
from django.db.models import F

from knowledge.layouts.entries import Kind
from knowledge.models import Record
from knowledge.search.kinds import categories_in

MAX_NAMES = 20
MAX_NAME = 60
SAMPLE = 500
LIVE_DIGEST = "SELECT md5(live::text) FROM knowledge_corpus WHERE shop_id = %s"


@dataclass(frozen=True)
class Overview:
    count: int
    """How many products there are, by name."""
    names: tuple[str, ...]
    are_categories: bool
    """Whether `names` are the commonest categories, since there are too many products to name."""


@lru_cache(maxsize=1024)
def overview_of(shop_id: int, live_digest: str | None) -> Overview:
    """Sum up a shop's products. Records never change, so it is cached by what LIVE_DIGEST returns."""
    products = Record.objects.filter(shop=shop_id, live=True, kind=Kind.PRODUCT)
    count = products.values("title").distinct().count()
    spread = products.alias(place=F("pk") % (count // SAMPLE + 1)).filter(place=0).order_by("pk")
    titles, categories = Counter[str](), Counter[str]()
    for title, data in spread.values_list("title", "data")[:SAMPLE].iterator(50):
        titles[title] += 1
        categories.update(categories_in(orjson.loads(data)["fields"])[:1])  # No hidden column is there.
    are_categories = count > MAX_NAMES and len(categories) > 1
    names = (categories if are_categories else titles).most_common(MAX_NAMES)
    return Overview(count, tuple(name[:MAX_NAME] for name, _ in names), are_categories)
