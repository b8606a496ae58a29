"""A shop's connections to other systems, who owns which record there, and calls of unknown outcome."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from agents.base.results import Result
from agents.models.agents import Agent
from agents.models.conversations import Principal
from agents.models.turns import Call
from audit.fields import Reference
from audit.models import Receipt
from console.models import Shop


class Connection(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="connections")
    uid = models.UUIDField(default=uuid4, unique=True)
    kind = models.CharField(max_length=30)  # A connector's.
    name = models.CharField(max_length=30)
    enabled = models.BooleanField(default=True)
    agents = models.ManyToManyField(Agent, related_name="connections")
    for_all_agents = models.BooleanField(default=True)  # Later ones too.
    settings = models.JSONField(default=dict)  # Validated by its connector, and shown as they are.
    secret = models.BinaryField(default=b"")  # Sealed JSON, bound to the connector's address.
    learned = models.JSONField(default=dict)  # What its connector has found out, such as a server's tools.
    error = models.TextField(blank=True)  # The last one, which may be over.
    error_at = models.DateTimeField(null=True)
    worked_at = models.DateTimeField(null=True)  # A test, or the first request after an error.
    check_at = models.DateTimeField(default=timezone.now)  # When it is next tested unasked.
    quiet_until = models.DateTimeField(null=True)  # The provider wants no request before then.

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["shop", "name"], name="one_connection_per_name")]

    @property
    def is_failing(self) -> bool:
        return bool(self.error_at and not (self.worked_at and self.worked_at > self.error_at))


class Ownership(models.Model):
    """A record that code has found to be this customer's. With no connection it is in the built-in store."""

    connection = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="ownerships")
    principal = models.ForeignKey(Principal, models.CASCADE, related_name="ownerships")
    kind = models.CharField(max_length=20)  # Such as "order".
    reference = models.CharField(max_length=200)

    class Meta:
        db_table = "agents_tie"
        constraints = [
            models.UniqueConstraint(fields=["connection", "principal", "kind", "reference"], name="one_tie"),
            models.UniqueConstraint(
                fields=["principal", "kind", "reference"],
                condition=models.Q(connection=None),
                name="one_built_in_ownership",
            ),
        ]

    @property
    def number(self) -> str:
        """Its reference, without the last word by which its system may find it."""
        return self.reference.rsplit(" ", 1)[0]

    @property
    def subject(self) -> str:
        """The record as receipts name it."""
        return f"{self.kind}:{self.number}"


class Guess(models.Model):
    """A detail that a customer offered as proof of ownership, and that did not match."""

    connection = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="guesses")
    principal = models.ForeignKey(Principal, models.CASCADE, related_name="guesses")
    about = models.CharField(max_length=64)  # A keyed digest, since a reference may be an email address.
    detail = models.CharField(max_length=64)  # Likewise.
    made_at = models.DateTimeField(auto_now_add=True)


class UnknownOutcome(models.Model):
    """A call that may or may not have taken effect.

    It waits in the Inbox, and is not sent again meanwhile.
    """

    call = models.OneToOneField(Call, models.CASCADE, related_name="unknown_outcome")
    raised_at = models.DateTimeField(auto_now_add=True)
    took_effect = models.BooleanField(null=True)
    settled_by = models.CharField(max_length=254, blank=True)
    settled_at = models.DateTimeField(null=True)
    check_at = models.DateTimeField(null=True, default=timezone.now)  # When its system is next asked.
    receipt = Reference(Receipt, models.PROTECT, null=True, related_name="+")  # Of its settlement.

    class Meta:
        db_table = "agents_doubt"
        indexes = [
            models.Index(fields=["raised_at"], condition=models.Q(settled_at=None), name="open_doubts")
        ]

    @property
    def result(self) -> Result:
        """How the call ended, once it is settled: what its system showed, or else what staff found."""
        found = self.receipt and self.receipt.response
        if self.receipt and found and self.receipt.names(found) and "status" in found.value:
            return Result.model_validate(found.value)
        if self.took_effect:
            return Result.succeeded("The shop has checked: this call took effect.")
        return Result.failed("The shop has checked: this call did not take effect.")
