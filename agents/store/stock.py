"""What is left to sell: a record's stock, less what orders have taken from that same record.

A changed row is a new record, so a merchant who publishes a new count starts afresh from it.
"""

from collections.abc import Iterable

from django.db.models import Sum

from agents.models import Order, OrderLine
from knowledge.layouts.entries import Variant
from knowledge.models import Record


class Stock:
    def __init__(self, records: Iterable[Record]) -> None:
        lines = OrderLine.objects.filter(record__in=list(records)).exclude(
            order__status=Order.Status.CANCELLED
        )
        totals = lines.order_by().values_list("record", "variant_key").annotate(Sum("quantity"))
        self._taken = {(record, key): quantity for record, key, quantity in totals}

    def left(self, record: Record, variant: Variant) -> int | None:
        """None where the shop does not count it."""
        if variant.stock is None:
            return None
        keys = [variant.key]
        if variant.stock_pool:
            keys = [each.key for each in record.entry.variants if each.stock_pool == variant.stock_pool]
        return max(variant.stock - sum(int(self._taken.get((record.pk, key), 0)) for key in keys), 0)

    def take(self, record: Record, variant: Variant, quantity: int) -> None:
        """In this tally only, so that an order's later items see what its earlier ones need."""
        self._taken[record.pk, variant.key] = self._taken.get((record.pk, variant.key), 0) + quantity
