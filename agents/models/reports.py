"""The summary rows that reports add up. `agents.reports.counting` writes them, and no turn does."""

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models.agents import Agent
from agents.models.conversations import Conversation, Principal
from agents.models.turns import Call, Turn
from console.models import Shop, User

# A constraint would have the counting lock rows that turns and erasures are waiting for.
_LOOSE: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}


class CountedConversation(models.Model):
    """The state in which a conversation was last counted."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, db_constraint=False, related_name="counted"
    )
    agent = models.ForeignKey(Agent, models.CASCADE, **_LOOSE)
    version = models.TextField()
    replied_at = models.DateTimeField(null=True)  # The agent's last reply.

    class Meta:
        indexes = [models.Index(fields=["agent", "replied_at"], name="last_replies")]


class ReportRow(models.Model):
    """Something that happened in a customer's conversation, at one turn."""

    shop = models.ForeignKey(Shop, models.CASCADE, **_LOOSE)
    agent = models.ForeignKey(Agent, models.CASCADE, **_LOOSE)
    channel = models.CharField(max_length=20)
    conversation = models.ForeignKey(Conversation, models.CASCADE, db_constraint=False, related_name="+")
    turn = models.ForeignKey(Turn, models.CASCADE, **_LOOSE)
    at = models.DateTimeField()

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["shop", "at"], name="%(class)ss_in_time")]


class Visit(ReportRow):
    """What reports call one conversation: a customer's messages, until they are silent for a day."""

    class Ending(models.TextChoices):
        HANDED_OFF = "handed_off"
        UNHELPED = "unhelped"
        ACTED = "acted"
        RATED_GOOD = "rated_good"
        SILENT = "silent"

    class Reason(models.TextChoices):
        ASKED = "asked", _("The customer asked, or the agent chose to")
        NOT_FOUND = "not_found", _("The agent found no answer")
        FAILED = "failed", _("An action or the model failed")
        APPROVAL = "approval", _("A request needed staff’s approval")
        REFUND = "refund", _("A return or refund")
        STEPPED_IN = "stepped_in", _("Staff stepped in")

    principal = models.ForeignKey(Principal, models.CASCADE, **_LOOSE)
    last_at = models.DateTimeField()  # The customer's last message.
    messages = models.PositiveIntegerField(default=0)
    reply_seconds = models.FloatField(null=True)
    ending = models.CharField(max_length=10, choices=Ending)
    reason = models.CharField(max_length=10, choices=Reason, blank=True)  # For the first hand-off.
    is_reopened = models.BooleanField(default=False)
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=22, decimal_places=8, default=0)  # In US dollars, as far as known.
    is_unpriced = models.BooleanField(default=False)  # A model with no known price answered in it.

    class Meta(ReportRow.Meta):
        indexes = [*ReportRow.Meta.indexes, models.Index(fields=["principal", "at"], name="customers_visits")]


class Sale(ReportRow):
    """An order that a receipt proves, as it was last seen. It outlasts the erasure of its customer."""

    class State(models.TextChoices):
        DRAFT = "draft"  # A connected store's checkout link, which is no order yet.
        PLACED = "placed"
        CANCELLED = "cancelled"

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, db_constraint=False, related_name="+")
    system = models.CharField(max_length=80, blank=True)  # Its connection. Blank for the built-in store.
    number = models.TextField(db_index=True)
    state = models.CharField(max_length=10, choices=State)
    currency = models.TextField(blank=True)
    amount = models.DecimalField(max_digits=22, decimal_places=4, null=True)  # Less refunds, if it is known.
    is_refunded = models.BooleanField(default=False)  # In whole or in part.


class Incident(ReportRow):
    """A false claim that was stopped, a search that found nothing, or a rating."""

    class Kind(models.TextChoices):
        FALSE_CLAIM = "false_claim"
        NOT_FOUND = "not_found"
        AGENT_GOOD = "agent_good"
        AGENT_BAD = "agent_bad"
        STAFF_GOOD = "staff_good"
        STAFF_BAD = "staff_bad"

    kind = models.CharField(max_length=12, choices=Kind)
    question = models.CharField(max_length=32, blank=True)  # A hash of the words that found nothing.


class ReportSubscription(models.Model):
    """A person's wish to get a shop's report by email each week."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="report_subscriptions")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    language = models.CharField(max_length=10)  # Of the page on which they asked.
    due_at = models.DateTimeField()
    sent_week = models.DateField()  # The Monday of the last week that needs no more sending.
    has_failed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "user"], name="one_report_subscription")]
