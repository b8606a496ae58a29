"""What is left to sell: the last count, less everything sold since."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from agents.models import Order
from agents.store.connected_products import Product
from console.prepared import rows
from knowledge.layouts.entries import Variant
from knowledge.models import Record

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
class Tally:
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
        self._counts: dict[tuple[int, str], Tally] = {}
        self._sold: Counter[tuple[int, str]] = Counter()
        own = {(record.source_id, record.key): record for record in records if isinstance(record, Record)}
        found = rows(_COUNTS, [source for source, _ in own], [key for _, key in own]) if own else []
        for source, key, variant_key, stated, units, at, by, sold in found:
            if record := own.get((source, key)):
                self._counts[record.pk, variant_key] = Tally(stated, units, at, by)
                self._sold[record.pk, variant_key] = sold

    def tally(self, record: Goods, variant: Variant) -> Tally:
        count = self._counts.get((record.pk, variant.key)) or Tally(variant.stock, variant.stock)
        sold = sum(self._sold[record.pk, each.key] for each in sharers(record, variant))
        return replace(count, sold=sold)

    def left(self, record: Goods, variant: Variant) -> int | None:
        return self.tally(record, variant).left

    def take(self, record: Goods, variant: Variant, quantity: int) -> None:
        """In this tally only, so that an order's later items see what its earlier ones need."""
        self._sold[record.pk, variant.key] += quantity


def sharers(record: Goods, variant: Variant) -> list[Variant]:
    """The variants that draw on the same count as this one, itself among them."""
    pool = variant.stock_pool
    return [each for each in record.entry.variants if each.stock_pool == pool] if pool else [variant]
