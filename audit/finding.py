"""Finds a shop's receipts by what an auditor has in hand."""

import re

from django.db.models import Q, QuerySet

from audit.models import Receipt
from console.models import Shop

ORDER = re.compile(r"(?:order|đơn(?: hàng)?)?[ :#]*(\d+)", re.IGNORECASE)


def find_receipts(shop: Shop, query: str) -> QuerySet[Receipt]:
    """By order number, tool, subject, receipt id or chain id. Newest first."""
    if order := ORDER.fullmatch(query):
        matching = Q(subjects__contains=[f"order:{order[1]}"])
    else:
        matching = (
            Q(urn=f"urn:receipt:{query.removeprefix('urn:receipt:')}")
            | Q(chain__name=query)
            | Q(target=query.lower())
            | Q(subjects__contains=[query])
        )
    receipts = Receipt.objects.filter(matching, chain__shop=shop)
    return receipts.select_related("chain", "parameters", "response").order_by("-pk")
