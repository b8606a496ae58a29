"""Ceilings on what models may cost, what has been spent against them, and what is set aside for requests."""

from datetime import date
from decimal import Decimal

from django.contrib.postgres.fields import ArrayField
from django.db import models

from console.models import Shop

TOKENS_PER_DOLLAR = 200_000  # How much of a model with no known price each dollar of a ceiling allows.
CUSTOMER_DOLLARS = Decimal(10)  # A day, until the shop sets its own.


class Scope(models.TextChoices):
    """Whose spending is counted, and over how long. All but `AGENT_TOKENS` count US dollars."""

    SHARED = "shared"  # A shop's month on the installation's default model.
    SHOP = "shop"  # A shop's month, on any model.
    AGENT = "agent"  # An agent's month.
    AGENT_TOKENS = "tokens"  # An agent's day. Its ceiling is `Agent.daily_tokens`.
    CUSTOMER = "customer"  # A customer's day, with all of the shop's agents.

    def period_of(self, shop: Shop) -> date:
        """Return the first day of the shop's current month, or its current day."""
        today = shop.start_of().date()
        return today if self in (Scope.AGENT_TOKENS, Scope.CUSTOMER) else today.replace(day=1)


class Ceiling(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="ceilings", db_index=False)
    scope = models.CharField(max_length=10, choices=Scope)
    subject = models.BigIntegerField(default=0)  # The agent's id, in an agent's ceiling.
    dollars = models.DecimalField(max_digits=12, decimal_places=2, null=True)  # None for no ceiling.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "scope", "subject"], name="one_ceiling")]


class Spend(models.Model):
    """The running total of one scope in one period, in the scope's unit."""

    class Alert(models.IntegerChoices):
        NONE = 0
        NEAR = 1
        REACHED = 2

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="spends", db_index=False)
    scope = models.CharField(max_length=10, choices=Scope)
    subject = models.BigIntegerField(default=0)  # The id of the agent or the customer, if it has one.
    period = models.DateField()
    spent = models.DecimalField(max_digits=24, decimal_places=8, db_default=Decimal(0))
    held = models.DecimalField(max_digits=24, decimal_places=8, db_default=Decimal(0))  # By reservations.
    unpriced_tokens = models.BigIntegerField(db_default=0)  # `spent` includes them.
    alert = models.SmallIntegerField(choices=Alert, db_default=0)  # The gravest that has been raised.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["shop", "scope", "subject", "period"], name="one_spend")
        ]
        indexes = [models.Index(fields=["shop"], condition=models.Q(alert__gt=0), name="alerted_spends")]


class Reservation(models.Model):
    """The greatest cost of a request that is under way. It is deleted when the request is settled."""

    spends = ArrayField(models.BigIntegerField())
    dollars = models.DecimalField(max_digits=24, decimal_places=8)
    tokens = models.BigIntegerField()
    is_priced = models.BooleanField()
    expires_at = models.DateTimeField()  # By then its worker has settled it, or died.
