"""Finds the knowledge records that receipts and orders refer to, so that pruning keeps them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents.models import CitationScan, CitedRecord, OrderLine
from agents.store.catalogue import RECORD
from audit.models import Content, Receipt
from knowledge.models import Record

BATCH = 2000
SETTLING = timedelta(hours=1)  # Receipts commit out of order, so the newest are read again next time.
_CITING = """SELECT id, data FROM audit_content
    WHERE id = ANY(%s::int8[]) AND position('"citations":[{'::bytea IN data) > 0"""


def without_cited(records: QuerySet[Record]) -> QuerySet[Record]:
    """Leave out the records that a receipt or an order line refers to. Stock counts go by a record's key."""
    _scan_new_receipts()
    return records.filter(
        ~Exists(CitedRecord.objects.filter(pk=OuterRef("pk"))),
        ~Exists(OrderLine.objects.filter(record=OuterRef("pk"))),
    )


def _scan_new_receipts() -> None:
    """Note the records in the subjects and results of the receipts that came since the last scan."""
    scan, _ = CitationScan.objects.get_or_create(pk=1)
    settled, position = timezone.now() - SETTLING, scan.position
    receipts = Receipt.objects.order_by("pk").values_list("pk", "at", "subjects", "response", named=True)
    while batch := [*receipts.filter(pk__gt=position)[:BATCH]]:
        named = (RECORD.fullmatch(subject) for each in batch for subject in each.subjects)
        cited = {int(found[1]) for found in named if found}
        cited.update(_cited_in(each.response for each in batch if each.response))
        CitedRecord.objects.bulk_create([CitedRecord(pk) for pk in sorted(cited)], ignore_conflicts=True)
        position = batch[-1].pk
        if old := [each.pk for each in batch if each.at < settled]:
            CitationScan.objects.update(position=old[-1])


def _cited_in(content_ids: Iterable[int]) -> Iterator[int]:
    for content in Content.objects.raw(_CITING, [[*content_ids]]):
        with suppress(KeyError, TypeError, ValueError):  # It is damaged, or no tool's own result.
            yield from (int(citation["record"]) for citation in content.value["citations"])
