"""What is left to sell: the stock that a record states, less what orders have taken from that count.

A new count starts afresh. If the row changes and its count does not, as with a new price, the orders that
are still open go on counting.
"""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Q, Sum

from agents.commerce.products import Product
from agents.models import Order, OrderLine
from knowledge.layouts.entries import Variant
from knowledge.models import Record

Goods = Record | Product
"""A connected store's product states what is left already, so no order here counts against it."""


class Stock:
    def __init__(self, records: Iterable[Goods]) -> None:
        self._taken: Counter[tuple[int, str]] = Counter()
        current = {(record.source_id, record.key): record for record in records if isinstance(record, Record)}
        lines = OrderLine.objects.filter(
            Q(record__in=current.values(), order__status=Order.Status.FULFILLED)
            | Q(order__status=Order.Status.PLACED),
            record__source__in={source for source, _ in current},
            record__key__in={key for _, key in current},
        )
        totals = lines.order_by().values_list("record__source", "record__key", "variant_key", "stock")
        for source, key, variant_key, stock, quantity in totals.annotate(Sum("quantity")):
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
