"""Chains, their receipts, and the content that receipts hold only hashes of."""

import json
from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from audit.protocol.canonical import sha256
from console.models import Shop


class Content(models.Model):
    """A JSON value and its salt. Conversations refer to these rows, and keep no copy."""

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="contents")
    data = models.BinaryField()  # The canonical JSON of {"salt", "value"}: the very bytes that are hashed.

    @property
    def hash(self) -> str:
        return sha256(bytes(self.data))

    @cached_property
    def value(self) -> Any:
        return json.loads(bytes(self.data))["value"]


class Chain(models.Model):
    name = models.CharField(max_length=200, unique=True)  # The `chain_id` in its receipts.
    shop = models.ForeignKey(Shop, models.PROTECT, related_name="chains")
    title = models.CharField(max_length=200)
    issuer = models.CharField(max_length=200)
    length = models.PositiveIntegerField(default=0)
    head = models.CharField(max_length=71, blank=True)  # The last receipt's hash.
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [models.Index(fields=["shop", "-updated_at"])]


class Receipt(models.Model):
    """`line` is the record. The columns after it repeat parts of it, for finding it."""

    chain = models.ForeignKey(Chain, models.PROTECT, related_name="receipts")
    request_id = models.CharField(max_length=100)
    parameters = models.ForeignKey(Content, models.PROTECT, null=True, related_name="+")
    response = models.ForeignKey(Content, models.PROTECT, null=True, related_name="+")
    line = models.BinaryField()
    urn = models.CharField(max_length=48, unique=True)
    sequence = models.PositiveIntegerField()
    action = models.CharField(max_length=100)
    target = models.CharField(max_length=100)
    status = models.CharField(max_length=8)
    subjects = ArrayField(models.CharField(max_length=200))
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chain", "sequence"], name="chains_never_fork"),
            models.UniqueConstraint(fields=["chain", "request_id"], name="one_receipt_per_request"),
        ]
        indexes = [GinIndex(fields=["subjects"], name="receipt_subjects")]
