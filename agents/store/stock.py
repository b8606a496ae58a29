"""What is left to sell: the last count, less everything sold since."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from agents.models import Order, StockCount
from agents.store.remote import Product
from console.changes import Actor, announce
from console.errors import Refusal
from console.prepared import rows
from knowledge.layouts.entries import Variant
from knowledge.models import Record, Source, Version

Goods = Record | Product
"""A connected store's product states what is left already, so no order here counts against it."""

_COUNTS = f"""
SELECT source_id, key, variant_key, stated, units, at, by, (
    SELECT coalesce(sum(line.quantity), 0) FROM knowledge_record record
        JOIN agents_orderline line ON line.record_id = record.id
        JOIN agents_order sold ON sold.id = line.order_id
    WHERE record.source_id = latest.source_id AND record.key = latest.key
        AND line.variant_key = latest.variant_key AND sold.placed_at >= latest.at
        AND NOT sold.is_test AND sold.status <> '{Order.Status.CANCELLED}'
)
FROM (
    SELECT DISTINCT ON (source_id, key, variant_key) * FROM agents_stockcount
    WHERE source_id = ANY(%s) AND key = ANY(%s) ORDER BY source_id, key, variant_key, id DESC
) latest
"""


@dataclass(frozen=True)
class StockLevel:
    """One variant's sum. `stated` is its file's number, and `by` whoever counted otherwise."""

    stated: int | None
    counted: int | None
    at: datetime | None = None
    by: str = ""
    sold: int = 0

    @property
    def left(self) -> int | None:
        """None where the shop does not count it."""
        return None if self.counted is None else max(self.counted - self.sold, 0)


class Stock:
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
        """In this tally only, so that an order's later items see what its earlier ones need."""
        self._sold[record.pk, variant.key] += quantity


def variants_sharing_stock(record: Goods, variant: Variant) -> list[Variant]:
    """The variants that draw on the same count as this one, itself among them."""
    pool = variant.stock_pool
    return [each for each in record.entry.variants if each.stock_pool == pool] if pool else [variant]


def follow_version(source: Source, restored: Version | None) -> None:
    """Starts a new count wherever the version that is now served states another number."""
    if keys := set(source.stock_counts.values_list("key", flat=True)):
        _follow(source, keys, restored)


def open_counts(records: Sequence[Record]) -> None:
    """Call this before a sale, so that it has a count to be taken from."""
    for source in Source.objects.filter(pk__in={record.source_id for record in records}):
        _follow(source, {record.key for record in records if record.source_id == source.pk})


def _follow(source: Source, keys: Collection[str], restored: Version | None = None) -> None:
    """A restored number is no new count: it goes on from where that number was last counted."""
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
            count = _count(record, variant, variant.stock, since)
            if same := earlier.get((record.key, variant.key, variant.stock)):
                replaced.append(same.pk)
                if restored:
                    count = _count(record, variant, same.units, same.at, same.by)
            fresh.append(count)
    if replaced:
        StockCount.objects.filter(pk__in=replaced).delete()
    StockCount.objects.bulk_create(fresh)


@transaction.atomic
def enter_count(actor: Actor, record: Record, variant: Variant, units: int) -> None:
    """It holds until the next count, whether here or by another number in the file."""
    record.source.locked()
    if not Record.objects.filter(pk=record.pk, live=True).exists():
        raise Refusal(f"{record.title} has changed since this page was opened. Enter its count again.")
    open_counts([record])
    now = timezone.now()
    StockCount.objects.bulk_create(
        _count(record, each, units, now, actor.label) for each in variants_sharing_stock(record, variant)
    )
    name = f"{record.title} ({variant.label})" if variant.label else record.title
    summary = f"counted {units:,} of {name[:200]}"
    announce(record.shop, actor, "store.count", f"record:{record.pk}", summary, units=units)


def _count(record: Record, variant: Variant, units: int | None, at: datetime, by: str = "") -> StockCount:
    return StockCount(
        source_id=record.source_id,
        key=record.key,
        variant_key=variant.key,
        stated=variant.stock,
        units=units,
        at=at,
        by=by,
    )
