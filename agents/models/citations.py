"""Which knowledge records the receipts cite. Both tables can be rebuilt from the receipts."""

from django.db import models


class CitedRecord(models.Model):
    record_id = models.BigIntegerField(primary_key=True)


class CitationScan(models.Model):
    """One row, which says how far the receipts have been searched for citations."""

    position = models.BigIntegerField(default=0)  # A receipt's id.
