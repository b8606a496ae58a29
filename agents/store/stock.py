"""What is left to sell: the stock that a record states, less what orders have taken from that count.

A new count starts afresh. If the row changes and its count does not, as with a new price, the orders that
are still open go on counting.
"""

from collections import Counter
from collections.abc import Iterable

from agents.commerce.products import Product
from agents.models import Order
from console.prepared import rows
from knowledge.layouts.entries import Variant
from knowledge.models import Record

Goods = Record | Product
"""A connected store's product states what is left already, so no order here counts against it."""

_TAKEN = f"""
SELECT record.source_id, record.key, line.variant_key, line.stock, sum(line.quantity)
FROM knowledge_record record
    JOIN agents_orderline line ON line.record_id = record.id
    JOIN agents_order sold ON sold.id = line.order_id
WHERE record.source_id = ANY(%s) AND record.key = ANY(%s) AND NOT sold.is_test AND (
    sold.status = '{Order.Status.PLACED}' OR sold.status = '{Order.Status.FULFILLED}' AND record.id = ANY(%s)
)
GROUP BY 1, 2, 3, 4
"""


class Stock:
    def __init__(self, records: Iterable[Goods]) -> None:
        self._taken: Counter[tuple[int, str]] = Counter()
        current = {(record.source_id, record.key): record for record in records if isinstance(record, Record)}
        sources, keys, ids = (
            [source for source, _ in current],
            [key for _, key in current],
            [each.pk for each in current.values()],
        )
        for source, key, variant_key, stock, quantity in rows(_TAKEN, sources, keys, ids) if current else ():
            record = current.get((source, key))
            if record and any(
                (each.key, each.stock) == (variant_key, stock) for each in record.entry.variants
            ):
                self._taken[record.pk, variant_key] += quantity

    def left(self, record: Goods, variant: Variant) -> int | None:
        """None where the shop does not count it."""
        if variant.stock is None:
            return None
        keys = [variant.key]
        if variant.stock_pool:
            keys = [each.key for each in record.entry.variants if each.stock_pool == variant.stock_pool]
        return max(variant.stock - sum(self._taken[record.pk, key] for key in keys), 0)

    def take(self, record: Goods, variant: Variant, quantity: int) -> None:
        """In this tally only, so that an order's later items see what its earlier ones need."""
        self._taken[record.pk, variant.key] += quantity
