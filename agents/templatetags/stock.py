"""Template tags that show the stock left after orders on the knowledge pages, which cannot import it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django import template

from agents.store.stock import Stock, StockLevel, variants_sharing_stock
from knowledge.layouts.entries import Variant
from knowledge.models import Record, Version

MAX_SHOWN = 200

register = template.Library()


@dataclass(frozen=True)
class CarriedCount:
    """A running stock count that survives publishing a draft, because the draft repeats its number."""

    record: Record
    variant: Variant
    tally: StockLevel


@register.simple_tag
def with_tallies(
    record: Record, variants: Sequence[tuple[Variant, str]]
) -> list[tuple[Variant, str, StockLevel]]:
    stock = Stock([record] if record.live else [])
    return [(variant, price, stock.tally(record, variant)) for variant, price in variants]


@register.simple_tag
def carried_counts(draft: Version) -> dict[str, object]:
    """List the variants whose stock will differ from the draft's number, fewest left first."""
    source = draft.source
    records = list(source.records.filter(live=True, key__in=source.stock_counts.values("key")))
    changes = draft.changes.filter(before__in=records).select_related("after")
    successors = {change.before_id: change.after for change in changes}
    stock, found = Stock(records), []
    for record in records:
        successor = successors.get(record.pk, record)
        stated = {each.key: each.stock for each in successor.entry.variants} if successor else {}
        for variant in record.entry.variants:
            tally = stock.tally(record, variant)
            is_repeated = variant.key in stated and stated[variant.key] == tally.stated
            has_moved = tally.left != tally.stated
            if is_repeated and has_moved and variant is variants_sharing_stock(record, variant)[0]:
                found.append(CarriedCount(record, variant, tally))
    found.sort(key=lambda each: (each.tally.left, each.record.title))
    return {"shown": found[:MAX_SHOWN], "more": len(found[MAX_SHOWN:])}
