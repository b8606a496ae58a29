"""Conversations, the channels that they come through, and the people that they are with."""

from django.db import models

from agents.models.agents import Agent
from audit.fields import OneReference
from audit.models import Chain
from console.changes import Actor
from console.models import Shop, User
from console.text import N_


class Channel(models.TextChoices):
    """The ways in that Keepword itself provides. A messaging service's channel names its own kind."""

    API = "api", "API"
    CONSOLE = "console", N_("Test chat")
    STATUS = "status", N_("Status API")
    WEB = "web", N_("Web chat")
    MCP = "mcp", "MCP"


DIRECT_CHANNELS = (Channel.STATUS, Channel.MCP)
CHANNEL_LABELS: dict[str, str] = dict(Channel.choices)  # Services' are added in `AgentsConfig.ready`.


def is_chat(channel: str) -> bool:
    """Whether people type into a channel as they think, and do not wait for each reply."""
    return channel not in (Channel.API, Channel.CONSOLE, *DIRECT_CHANNELS)


class Principal(models.Model):
    """The customer or member of staff whom an agent acts for. A channel names them; a model never does."""

    ERASED = "erased:"  # Begins what stands for an erased handle, conversation name or message id.

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="principals")
    is_staff = models.BooleanField()
    handle = models.CharField(max_length=250)  # Such as "user:7" or "api:ann", so that channels never mix.
    label = models.CharField(max_length=254)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "is_staff", "handle"], name="one_principal")]

    @property
    def actor(self) -> Actor:
        """The principal as receipts name it.

        A customer's id is opaque, since a handle may be a phone number.
        """
        return Actor(self.handle if self.is_staff else f"customer:{self.pk}", self.label)


class Conversation(models.Model):
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="conversations")
    channel = models.CharField(max_length=20)
    principal = models.ForeignKey(Principal, models.PROTECT, related_name="conversations")
    name = models.CharField(max_length=200)
    is_group = models.BooleanField(default=False)  # Others read its replies. Each member has their own.
    chain = OneReference(Chain, models.PROTECT)
    active_at = models.DateTimeField()
    customer_wrote_at = models.DateTimeField(null=True)  # By a service's clock. It opens the reply window.
    customer_message_id = models.TextField(blank=True, default="")  # The service's, for their last one.
    handed_off_at = models.DateTimeField(null=True)  # Since when it has needed, or had, a person.
    taken_by = models.CharField(max_length=254, blank=True)  # Who answers in the agent's place.
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    waiting_since = models.DateTimeField(null=True)  # Since when staff have owed it an answer.
    news_at = models.DateTimeField(null=True)  # Its latest message or hand-off, which makes it unread.
    is_resolved = models.BooleanField(default=False, db_default=False)
    resolved_at = models.DateTimeField(null=True)  # The last time, which stays when it is reopened.
    rating_asked_at = models.DateTimeField(null=True)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "channel", "principal", "name"], name="one_conversation")
        ]
        indexes = [
            models.Index(fields=["lease"], condition=models.Q(lease__isnull=False), name="leases"),
            models.Index(fields=["agent"], condition=models.Q(handed_off_at__isnull=False), name="handoffs"),
            models.Index(fields=["active_at"], name="latest_conversations"),
        ]

    @property
    def channel_label(self) -> str:
        return CHANNEL_LABELS.get(self.channel, self.channel)

    @property
    def is_erased(self) -> bool:
        return self.name == f"{Principal.ERASED}{self.pk}"

    @property
    def is_tool_calls_only(self) -> bool:
        """Whether it holds only a program's own calls, so that no model speaks in it and nobody reads it."""
        return self.channel in DIRECT_CHANNELS

    @property
    def topic(self) -> str:
        """The name under which pages hear of its changes."""
        return f"conversation-{self.pk}"

    def lock(self) -> "Conversation":
        """Lock the conversation until the transaction ends, and return it as it now stands."""
        return Conversation.objects.select_for_update(no_key=True).get(pk=self.pk)
