"""Chains, their receipts, the content that receipts hold hashes of, and imported chains."""

from functools import cached_property
from typing import Any

import orjson
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone

from audit.actions import LEDGER
from audit.fields import Reference
from audit.protocol.canonical import sha256
from audit.protocol.checkpoints import Head
from console.models import Shop

ERASED, DAMAGED, MISSING = "(erased)", "(damaged)", "(missing)"


class Chain(models.Model):
    """A hash-linked sequence of receipts. Any process may create one, but only the signer updates it."""

    name = models.CharField(max_length=200, unique=True)  # The `chain_id` in its receipts.
    # The daemon writes a shop's first receipt before that shop is committed.
    shop = models.ForeignKey(Shop, models.PROTECT, related_name="chains", db_constraint=False)
    title = models.CharField(max_length=200)
    issuer = models.CharField(max_length=200)
    length = models.PositiveIntegerField(default=0)
    head = models.CharField(max_length=71, blank=True)  # The last receipt's hash.
    key = models.CharField(max_length=71, blank=True)  # The fingerprint of the key that signs it now.
    sealed = models.PositiveIntegerField(default=0)  # Its length when the ledger last listed it.
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [
            models.Index(fields=["shop", "-updated_at"]),
            models.Index(fields=["shop"], condition=models.Q(length__gt=models.F("sealed")), name="unsealed"),
        ]

    @classmethod
    def placeholder(cls, pk: int) -> "Chain":
        """Return what a `Reference` shows for a deleted chain."""
        return cls(pk=pk, name="", title=MISSING)

    @property
    def tip(self) -> Head:
        """The chain's name, length and last hash, as a checkpoint lists them."""
        return Head(self.name, self.length, self.head)

    @property
    def is_ledger(self) -> bool:
        return self.name.endswith(f"_{LEDGER}")


class _Unreadable(dict[str, Any]):
    """Stands in for an erased, damaged or missing value. Each field reads as a mark that says which."""

    def __init__(self, mark: str) -> None:
        super().__init__({mark.strip("()"): True})
        self.mark = mark

    def __missing__(self, name: str) -> str:
        return self.mark


class Content(models.Model):
    """A JSON value and its salt. Conversations refer to these rows, and keep no copy."""

    chain = models.ForeignKey(Chain, models.PROTECT, related_name="contents")
    data = models.BinaryField()  # The canonical JSON of {"salt", "value"}: the very bytes that are hashed.

    @classmethod
    def placeholder(cls, pk: int) -> "Content":
        """Return what a `Reference` shows for deleted content."""
        return cls(pk=pk, data=MISSING.encode())

    @property
    def hash(self) -> str:
        return sha256(bytes(self.data))

    @property
    def is_erased(self) -> bool:
        return not self.data

    @cached_property
    def value(self) -> Any:
        try:
            return orjson.loads(self.data)["value"]
        except (ValueError, KeyError, TypeError):
            return _Unreadable({b"": ERASED, MISSING.encode(): MISSING}.get(bytes(self.data), DAMAGED))

    @property
    def is_readable(self) -> bool:
        return not isinstance(self.value, _Unreadable)

    def text_of(self, name: str) -> str:
        """Return a field of its value, or a mark such as "(damaged)" if that cannot be read."""
        try:
            return str(self.value[name])
        except (KeyError, TypeError):
            return DAMAGED


class Receipt(models.Model):
    """A signed receipt. `line` is the record, and the columns after it repeat parts of it for searching."""

    chain = models.ForeignKey(Chain, models.PROTECT, related_name="receipts")
    request_id = models.CharField(max_length=100)
    parameters = Reference(Content, models.PROTECT, null=True, related_name="+")
    response = Reference(Content, models.PROTECT, null=True, related_name="+")
    line = models.BinaryField()
    urn = models.CharField(max_length=48, unique=True)
    sequence = models.PositiveIntegerField()
    action = models.CharField(max_length=100)
    target = models.CharField(max_length=100)
    risk = models.CharField(max_length=8)
    status = models.CharField(max_length=8)
    subjects = ArrayField(models.CharField(max_length=200))
    at = models.DateTimeField()
    shop_slug = models.TextField(db_collation="C")
    kind = models.TextField(db_collation="C")  # An `indexing.Kind`.
    principal = models.TextField(db_collation="C")  # An actor's opaque id, such as "customer:17".
    correlation = models.TextField(db_collation="C")  # Shared by the receipts of one call.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chain", "sequence"], name="chains_never_fork"),
            models.UniqueConstraint(fields=["chain", "request_id"], name="one_receipt_per_request"),
        ]
        indexes = [
            GinIndex(fields=["subjects"], name="receipt_subjects"),
            models.Index(fields=["shop_slug", "at", "id"], include=["kind"], name="receipts_in_time"),
            models.Index(fields=["shop_slug", "kind", "at", "id"], name="receipts_of_a_kind"),
            models.Index(fields=["shop_slug", "principal", "kind", "at", "id"], name="receipts_of_a_person"),
            models.Index(
                fields=["correlation"], condition=~models.Q(correlation=""), name="receipts_of_a_call"
            ),
        ]

    @classmethod
    def placeholder(cls, pk: int) -> "Receipt":
        """Return what a `Reference` shows for a deleted receipt."""
        gone = Content.placeholder(0)
        return cls(pk=pk, sequence=0, line=b"", subjects=[], parameters=gone, response=gone)

    def names(self, content: Content) -> bool:
        """Whether the receipt's bytes hold this content's hash. This checks no signature."""
        return content.hash.encode() in bytes(self.line)


class SealingState(models.Model):
    """A shop's sealing state: where its checkpoints go, and the result of its last inspection."""

    shop = models.OneToOneField(Shop, models.CASCADE, related_name="+")
    webhook = models.BinaryField(default=b"")  # Encrypted, since such an address often holds a token.
    sent = models.PositiveIntegerField(default=0)  # The ledger's length in the last checkpoint posted.
    sent_at = models.DateTimeField(null=True)
    filed = models.PositiveIntegerField(default=0)  # The same, in the last one written to the file.
    due_at = models.DateTimeField(default=timezone.now)  # When the next inspection is due.
    inspected_at = models.DateTimeField(null=True)
    chains = models.PositiveIntegerField(default=0)
    receipts = models.PositiveBigIntegerField(default=0)
    findings = models.JSONField(default=dict)  # A sentence for each faulty chain, by its name.
    # For each faulty chain, the [sequence, hash] pairs that checkpoints kept elsewhere say it has to hold.
    kept_heads = models.JSONField(default=dict)

    class Meta:
        db_table = "audit_custody"


class ImportedChain(models.Model):
    """A chain that another runtime signed. Our seals, searches and inspections leave it out."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="imported_chains")
    name = models.CharField(max_length=200)
    keys = models.TextField()  # As PEM.
    length = models.PositiveIntegerField(default=0)
    is_valid = models.BooleanField(default=False)
    faults = models.JSONField(default=dict)  # By zero-based position, as last verified.
    imported_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "name"], name="one_import_per_chain")]


class ImportedReceipt(models.Model):
    chain = models.ForeignKey(ImportedChain, models.CASCADE, related_name="receipts")
    position = models.PositiveIntegerField()
    line = models.BinaryField()  # As it was given.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chain", "position"], name="one_import_per_position")]
