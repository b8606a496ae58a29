"""An agent's connections to the chat channels on which people reach it, and the replies sent over them."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.models.agents import Agent
from agents.models.turns import Turn


class Link(models.Model):
    """An agent's account on one chat channel."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="links")
    kind = models.CharField(max_length=20)
    uid = models.UUIDField(default=uuid4, unique=True)  # Names it in public addresses.
    enabled = models.BooleanField(default=True)
    settings = models.JSONField(default=dict)  # Validated by its channel.
    secret = models.BinaryField(default=b"")  # Sealed.
    error = models.TextField(blank=True)  # The last one, which may be over.
    error_at = models.DateTimeField(null=True)
    heard_at = models.DateTimeField(null=True)  # When a service last delivered a message, to the minute.
    forged_at = models.DateTimeField(null=True)  # When a webhook last came with a wrong signature.
    read_until = models.DateTimeField(default=timezone.now)  # Catching up after an outage starts here.
    erased_at = models.DateTimeField(null=True)  # When a customer of this channel was last erased.
    # The rest is for a channel whose connection `keepword channels` holds open.
    revision = models.PositiveIntegerField(default=1)  # A new one makes it connect again.
    condition = models.CharField(max_length=12, default="connecting")
    condition_at = models.DateTimeField(default=timezone.now)
    account_id = models.CharField(max_length=100, blank=True)  # Who the agent is over there.
    account_name = models.CharField(max_length=100, blank=True)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "kind"], name="one_link_per_channel")]

    @property
    def is_refusing(self) -> bool:
        """Whether a webhook was refused, and no message has arrived since."""
        return bool(self.forged_at and not (self.heard_at and self.heard_at > self.forged_at))


class SeenEvent(models.Model):
    """An event that a service has delivered, kept for as long as it may deliver it again."""

    link = models.ForeignKey(Link, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)  # Of its id.
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "digest"], name="one_event_per_id")]


class ErasureRequest(models.Model):
    """A customer's request, made through a channel, to be erased. It is deleted once they are."""

    customer = models.OneToOneField("agents.Principal", models.CASCADE, related_name="+")


class Delivery(models.Model):
    """The progress of sending one reply to a channel. It holds none of the words."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"  # For good, unless a person has it tried again.

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="delivery")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    parts_sent = models.PositiveIntegerField(default=0)
    message_ids = ArrayField(models.TextField(), default=list)  # The service's, for each part. May be blank.
    is_verbatim = models.BooleanField(default=False)  # Version 1 began it, and cut the Markdown as it was.
    in_doubt_since = models.DateTimeField(null=True)  # Since when the next part may have arrived.
    failures = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["state"], condition=~models.Q(state="sent"), name="unsent_replies")]
