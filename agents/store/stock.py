"""Tracks stock: what is left of a variant is its last count, less what orders have taken since.

A count comes from a new number in a published file, or from staff. A product has no stored count until it is
first sold or counted by staff. Until then, the number in its file applies.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from agents.models import Order, OrderLine, StockCount, StockMove
from agents.store.remote import Product
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.prepared import rows
from knowledge.layouts.entries import Variant
from knowledge.models import Record, Source, Version

Goods = Record | Product
"""A product of either store. A connected store reports what is left, so no order here is subtracted."""

_LATEST_COUNTS = f"""
SELECT source_id, key, variant_key, stated, units, at, by, (
    SELECT coalesce(sum(move.units), 0) FROM agents_stockmove move
        JOIN agents_order sold ON sold.id = move.order_id
    WHERE move.source_id = latest.source_id AND move.key = latest.key
        AND move.variant_key = latest.variant_key AND move.at >= latest.at
        AND sold.status <> '{Order.Status.CANCELLED}'
)
FROM (
    SELECT DISTINCT ON (source_id, key, variant_key) * FROM agents_stockcount
    WHERE {{which}} ORDER BY source_id, key, variant_key, id DESC
) latest
"""
_COUNTS = _LATEST_COUNTS.format(which="source_id = ANY(%s) AND key = ANY(%s)")
_SHOPS_COUNTS = _LATEST_COUNTS.format(
    which="source_id IN (SELECT id FROM knowledge_source WHERE shop_id = %s)"
)
# Only products that may have run out or been counted again are looked up. OFFSET keeps that on their keys.
_CHANGED_LISTINGS = f"""
WITH level (source_id, key, variant_key, stated, units, at, by, sold) AS MATERIALIZED ({_SHOPS_COUNTS}),
doubtful AS (
    SELECT *, sum(sold) OVER product >= min(units) OVER product
        OR bool_or(units IS DISTINCT FROM stated) OVER product AS is_doubtful
    FROM level WINDOW product AS (PARTITION BY source_id, key)
)
SELECT id FROM (
    SELECT listing.id, is_stocked, units - sum(sold) OVER (
        PARTITION BY record_id, coalesce(nullif(stock_pool, ''), listing.variant_key)
    ) AS remaining
    FROM doubtful, LATERAL (
        SELECT id FROM knowledge_record WHERE source_id = doubtful.source_id AND key = doubtful.key AND live
        OFFSET 0
    ) record, LATERAL (
        SELECT * FROM knowledge_listing WHERE record_id = record.id AND variant_key = doubtful.variant_key
        OFFSET 0
    ) listing
    WHERE is_doubtful
) counted WHERE is_stocked <> coalesce(remaining > 0, true)
"""


@dataclass(frozen=True)
class StockLevel:
    """A variant's last count, and the units sold since.

    `stated` is the number in its file. `by` is the person who entered the count, if it is not the file's.
    """

    stated: int | None
    counted: int | None
    at: datetime | None = None
    by: str = ""
    sold: int = 0

    @property
    def left(self) -> int | None:
        """The units left, or None if the shop does not count this variant."""
        return None if self.counted is None else max(self.counted - self.sold, 0)


class Stock:
    """The stock levels of some products, read in one query."""

    def __init__(self, records: Iterable[Goods]) -> None:
        self._counts: dict[tuple[int, str], StockLevel] = {}
        self._sold: Counter[tuple[int, str]] = Counter()
        own = {(record.source_id, record.key): record for record in records if isinstance(record, Record)}
        found = rows(_COUNTS, [source for source, _ in own], [key for _, key in own]) if own else []
        for source, key, variant_key, stated, units, at, by, sold in found:
            if record := own.get((source, key)):
                self._counts[record.pk, variant_key] = StockLevel(stated, units, at, by)
                self._sold[record.pk, variant_key] = sold

    def tally(self, record: Goods, variant: Variant) -> StockLevel:
        count = self._counts.get((record.pk, variant.key)) or StockLevel(variant.stock, variant.stock)
        sold = sum(self._sold[record.pk, each.key] for each in variants_sharing_stock(record, variant))
        return replace(count, sold=sold)

    def left(self, record: Goods, variant: Variant) -> int | None:
        return self.tally(record, variant).left

    def take(self, record: Goods, variant: Variant, quantity: int) -> None:
        """Subtract units in memory only, so that an order's later items see what its earlier ones need."""
        self._sold[record.pk, variant.key] += quantity

    def give_back(self, move: StockMove, record: Record, units: int) -> None:
        """Add part of a move back in memory only. It adds nothing to a count that was made after it."""
        count = self._counts.get((record.pk, move.variant_key))
        if count and count.at and move.at >= count.at:
            self._sold[record.pk, move.variant_key] -= units


def listings_with_changed_stock(shop: Shop) -> list[int]:
    """Return the listings that are sold out though their file has stock, or the other way round."""
    return [pk for (pk,) in rows(_CHANGED_LISTINGS, shop.pk)]


def summed_up(shop: Shop, order: Order) -> list[StockCount | StockMove]:
    """Return unsaved counts and moves that give the shop's stock levels, with all its sales on one order."""
    counts, moves = list[StockCount](), list[StockMove]()
    for source, key, variant_key, stated, units, at, by, sold in rows(_SHOPS_COUNTS, shop.pk):
        which = {"source_id": source, "key": key, "variant_key": variant_key, "at": at}
        counts.append(StockCount(**which, stated=stated, units=units, by=by))
        moves += [StockMove(**which, order=order, units=sold)] * bool(sold)
    return [*counts, *moves]


def move_stock(order: Order, taken: Iterable[tuple[OrderLine, int]]) -> None:
    """Record that an order takes these units of its lines now, or gives them back if they are negative.

    The caller holds the store's lock. A test order takes nothing.
    """
    now = timezone.now()
    StockMove.objects.bulk_create(
        StockMove(
            order=order,
            source_id=line.record.source_id,
            key=line.record.key,
            variant_key=line.variant_key,
            units=units,
            at=now,
        )
        for line, units in taken
        if line.record and units and not order.is_test
    )


def variants_sharing_stock(record: Goods, variant: Variant) -> list[Variant]:
    """Return the variants that draw on the same count as this one, including itself."""
    pool = variant.stock_pool
    return [each for each in record.entry.variants if each.stock_pool == pool] if pool else [variant]


def follow_version(source: Source, restored: Version | None) -> None:
    """Start a new count wherever a source's newly served version states a different number."""
    if keys := set(source.stock_counts.values_list("key", flat=True)):
        _sync_counts(source, keys, restored)


def open_counts(records: Sequence[Record]) -> None:
    """Make sure that these products have stored counts. Call it before a sale, which is taken from them."""
    for source in Source.objects.filter(pk__in={record.source_id for record in records}):
        _sync_counts(source, {record.key for record in records if record.source_id == source.pk})


def _sync_counts(source: Source, keys: Collection[str], restored: Version | None = None) -> None:
    """Store a count for each variant whose file states a different number from its last count.

    A number from a restored version is not a new count. It continues from when it was last counted.
    """
    counts = list(source.stock_counts.filter(key__in=keys).order_by("pk"))
    latest = {(count.key, count.variant_key): count for count in counts}
    earlier = {(count.key, count.variant_key, count.stated): count for count in counts}
    since = (restored.published_at if restored else source.changed_at) or timezone.now()
    fresh, replaced = [], []
    for record in source.records.filter(live=True, key__in=keys):
        for variant in record.entry.variants:
            last = latest.get((record.key, variant.key))
            if last and last.stated == variant.stock:
                continue
            count = _build_count(record, variant, variant.stock, since)
            if same := earlier.get((record.key, variant.key, variant.stock)):
                replaced.append(same.pk)
                if restored:
                    count = _build_count(record, variant, same.units, same.at, same.by)
            fresh.append(count)
    if replaced:
        StockCount.objects.filter(pk__in=replaced).delete()
    StockCount.objects.bulk_create(fresh)


@transaction.atomic
def enter_count(actor: Actor, record: Record, variant: Variant, units: int) -> None:
    """Record a count by staff. It applies until the next one, from staff or from a new number in the file."""
    record.source.locked()
    if not Record.objects.filter(pk=record.pk, live=True).exists():
        raise Refusal(f"{record.title} has changed since this page was opened. Enter its count again.")
    open_counts([record])
    now = timezone.now()
    StockCount.objects.bulk_create(
        _build_count(record, each, units, now, actor.label)
        for each in variants_sharing_stock(record, variant)
    )
    name = f"{record.title} ({variant.label})" if variant.label else record.title
    summary = f"counted {units:,} of {name[:200]}"
    announce(record.shop, actor, "store.count", f"record:{record.pk}", summary, units=units)


def _build_count(
    record: Record, variant: Variant, units: int | None, at: datetime, by: str = ""
) -> StockCount:
    return StockCount(
        source_id=record.source_id,
        key=record.key,
        variant_key=variant.key,
        stated=variant.stock,
        units=units,
        at=at,
        by=by,
    )
