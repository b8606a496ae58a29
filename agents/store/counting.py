"""Records stock counts: a new number in a published file, or one that staff enter.

A product has none until it is first sold or counted by staff. Until then its file's number holds.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from agents.models import StockCount
from agents.store.stock import sharers
from console.changes import Actor, announce
from console.errors import Refusal
from knowledge.layouts.entries import Variant
from knowledge.models import Record, Source, Version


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
        _count(record, each, units, now, actor.label) for each in sharers(record, variant)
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
