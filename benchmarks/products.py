"""Times `search_products` on 50,000 made-up variants, beside reading and filtering every product.

python -m benchmarks.products
"""

import random
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from statistics import median
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import psutil

from benchmarks.installation import temporary_installation
from knowledge.layouts.entries import Entry, Kind, Variant

VARIANTS = 50_000
COUNTED = 2_000
"""How many variants have a stored stock count, as those that were ever sold do."""
TARGET = 100
RUNS = 9
KINDS = ["Backpack", "Tent", "Jacket", "Mug", "Speaker", "Lamp", "Shirt", "Boot", "Helmet", "Saddle"]
COLOURS = ["Black", "Navy", "Red", "Green", "White"]
SEARCHES: tuple[dict[str, object], ...] = (
    {},
    {"max_price": 50},
    {"sort": "cheapest", "in_stock": True},
    {"query": "backpack", "sort": "cheapest"},
    {"query": "waterproof black jacket", "max_price": 200, "in_stock": True},
    {"category": "tents", "min_price": 100, "sort": "dearest"},
    {"query": "backpack", "max_price": 1},
    {"query": "Trail 124 Speaker"},
    {"query": "gift for dad", "max_price": 50},
)


def main() -> None:
    with temporary_installation():
        from knowledge import embedding

        embedding.prepare()
        for each in (5, 1):
            _report(each)


def _report(variants_each: int) -> None:
    from agents.store.search.matches import filter_products
    from agents.store.search.query import ProductQuery
    from agents.store.stock import open_counts
    from agents.tools.search_products import TOOL
    from benchmarks.search_sets import publish
    from knowledge.search import index

    listing: list[float] = []
    write = index.write_listings
    with patch.object(index, "write_listings", lambda *given: listing.append(_time(partial(write, *given)))):
        start = time.perf_counter()
        shop = publish(f"products-{variants_each}", _made_up(variants_each))
        share = sum(listing) / 1000 / (time.perf_counter() - start)
    open_counts(list(shop.records.all()[: COUNTED // variants_each]))
    baseline = _time(
        lambda: filter_products(shop, [*shop.records.all()], ProductQuery(max_price=Decimal(50)))
    )
    print(f"\n{VARIANTS // variants_each:,} products of {variants_each}, straight after the import.")
    print(f"Listings took {share:.0%} of it. Reading every product takes {baseline:,.0f} ms.")
    context: Any = SimpleNamespace(shop=shop)
    for arguments in SEARCHES:
        search = partial(TOOL.run, context, ProductQuery.model_validate(arguments))
        search()
        before = _processor_time()
        taken = median(_time(search) for _ in range(RUNS))
        busy = (_processor_time() - before) / RUNS
        verdict = "" if taken < TARGET else f"  over {TARGET} ms"
        print(f"{arguments!s:76}{taken:6.1f} ms, ratio {taken / baseline:.3f}, CPU {busy:.0f} ms{verdict}")


def _made_up(variants_each: int) -> Iterator[Entry]:
    chance = random.Random(0)
    for number in range(VARIANTS // variants_each):
        kind, text = KINDS[number % len(KINDS)], chance.choice(["Waterproof and light.", "Made to last."])
        colours = chance.sample(COLOURS, variants_each)
        variants = (
            Variant(
                key=colour,
                options={"Colour": colour},
                sku=f"P{number}-{colour}",
                price=Decimal(chance.randint(500, 50_000)) / 100,
                currency="USD",
                stock=chance.randint(0, 9),
            )
            for colour in colours
        )
        yield Entry(
            key=str(number),
            kind=Kind.PRODUCT,
            title=f"Trail {number} {kind}",
            fields={"Category": f"Outdoors > {kind}s"},
            body=f"{text}\nOutdoors > {kind}s\n{' '.join(colours)}",
            answer=text,
            variants=tuple(variants),
        )


def _processor_time() -> float:
    """Return the milliseconds that this process and its PostgreSQL backends have run."""
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute("SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'")
        backends = [psutil.Process(pid).cpu_times() for (pid,) in cursor.fetchall()]
    return (time.process_time() + sum(each.user + each.system for each in backends)) * 1000


def _time(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


if __name__ == "__main__":
    main()
