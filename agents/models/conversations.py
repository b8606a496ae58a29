"""Conversations and the stored steps of their turns. What was said lies in audit's content store."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.base.results import UNSETTLED, CallStatus, Result
from agents.models.agents import Agent
from audit.fields import OneReference, Reference
from audit.models import DAMAGED, ERASED, Chain, Content, Receipt
from console.changes import Actor
from console.models import Shop

if TYPE_CHECKING:
    from agents.models.approvals import Approval
    from agents.models.interventions import Intervention


class Channel(models.TextChoices):
    API = "api", "API"
    CONSOLE = "console", "Test chat"
    STATUS = "status", "Status API"
    WEB = "web", "Web chat"
    DISCORD = "discord", "Discord"
    MCP = "mcp", "MCP"

    @property
    def is_chat(self) -> bool:
        """Whether people type into it as they think, and do not wait for each reply."""
        return self not in (Channel.API, Channel.CONSOLE, *DIRECT_CHANNELS)


DIRECT_CHANNELS = (Channel.STATUS, Channel.MCP)


class Principal(models.Model):
    """Whom an agent acts for. A channel names them; a model never does."""

    ERASED = "erased:"  # Begins what stands for an erased handle, conversation name or message id.

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="principals")
    is_staff = models.BooleanField()
    handle = models.CharField(max_length=250)  # Such as "user:7" or "api:ann", so that channels never mix.
    label = models.CharField(max_length=254)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "is_staff", "handle"], name="one_principal")]

    @property
    def actor(self) -> Actor:
        """A customer's handle may be a phone number, so receipts get an opaque id."""
        return Actor(self.handle if self.is_staff else f"customer:{self.pk}", self.label)


class Conversation(models.Model):
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="conversations")
    channel = models.CharField(max_length=20, choices=Channel)
    principal = models.ForeignKey(Principal, models.PROTECT, related_name="conversations")
    name = models.CharField(max_length=200)
    is_group = models.BooleanField(default=False)  # Others read its replies. Each member has their own.
    chain = OneReference(Chain, models.PROTECT)
    active_at = models.DateTimeField()
    handed_off_at = models.DateTimeField(null=True)  # Since when it has needed, or had, a person.
    taken_by = models.CharField(max_length=254, blank=True)  # Who answers in the agent's place.
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "channel", "principal", "name"], name="one_conversation")
        ]
        indexes = [
            models.Index(fields=["lease"], condition=models.Q(lease__isnull=False), name="leases"),
            models.Index(fields=["agent"], condition=models.Q(handed_off_at__isnull=False), name="handoffs"),
        ]

    @property
    def is_erased(self) -> bool:
        return self.name == f"{Principal.ERASED}{self.pk}"

    @property
    def is_direct(self) -> bool:
        """Whether it holds only a program's own calls, so that no model speaks in it and nobody reads it."""
        return self.channel in DIRECT_CHANNELS

    @property
    def topic(self) -> str:
        return f"conversation-{self.pk}"


class Turn(models.Model):
    """The inbox: one accepted message. Within a conversation, turns are answered in order of `id`."""

    class Kind(models.TextChoices):
        MESSAGE = "message"
        DECISION = "decision"  # The outcome of an approval, and nobody's words.
        CALL = "call"  # A program's own call of a tool, which no model sees.
        STAFF = "staff"  # A person's reply to the customer, which its message holds.
        REMINDER = "reminder"  # One that came due. Its reply is the reminder.
        NOTICE = "notice"  # News for the customer, which its message holds in each language.
        HANDBACK = "handback"  # What the customer wrote during a take-over, and nobody answered.

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    uid = models.UUIDField(default=uuid4, unique=True)
    external_id = models.CharField(max_length=200)  # The channel's id for the message.
    message = Reference(Content, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.MESSAGE)
    received_at = models.DateTimeField(auto_now_add=True, db_index=True)
    due_at = models.DateTimeField(null=True)  # Until then, further fragments may join its message.
    fragment_ids = ArrayField(models.CharField(max_length=200), default=list)  # Of those that did.
    answered_at = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    outages = models.PositiveIntegerField(default=0)  # Attempts that ended through no fault of its own.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["conversation", "external_id"], name="one_turn_per_id")
        ]
        indexes = [
            models.Index(fields=["conversation", "id"]),
            models.Index(fields=["conversation"], condition=models.Q(answered_at=None), name="waiting_turns"),
        ]

    @property
    def text(self) -> str:
        return self.message.text_of("text")

    @property
    def started_before(self) -> bool:
        return self.attempts > 1

    @property
    def is_decision(self) -> bool:
        return self.kind == self.Kind.DECISION

    @property
    def topic(self) -> str:
        return f"turn-{self.pk}"

    @property
    def calls(self) -> list["Call"]:
        return [call for step in self.steps.all() for call in step.calls.all()]


class Step(models.Model):
    """One answer from the model. It is stored before anything is done about it, so a turn can resume."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="steps")
    number = models.PositiveSmallIntegerField()
    said = Reference(Content, models.PROTECT, null=True, related_name="+")
    cut_off = models.BooleanField()
    model = models.CharField(max_length=250)
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    cost = models.DecimalField(max_digits=16, decimal_places=8, null=True)  # In US dollars, if known.
    provider_state = Reference(Content, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["turn", "number"], name="one_step_per_number")]

    @property
    def text(self) -> str:
        return self.said.text_of("text") if self.said else ""

    @property
    def is_final(self) -> bool:
        """Whether it answers in words, and asks for nothing."""
        return bool(self.said_id) and not self.calls.all()

    @property
    def guarded(self) -> "Intervention | None":
        return getattr(self, "intervention", None) if self.is_final else None

    @property
    def awaits_approval(self) -> bool:
        return any(call.result and call.result.approval for call in self.calls.all())


class Call(models.Model):
    """A tool call that a model asked for. It is over once it has a receipt of its outcome."""

    step = models.ForeignKey(Step, models.CASCADE, related_name="calls")
    uid = models.UUIDField(default=uuid4, unique=True)
    model_call_id = models.CharField(max_length=200)
    tool = models.CharField(max_length=64)
    arguments = Reference(Content, models.PROTECT, related_name="+")  # An object, or else raw text.
    fingerprint = models.CharField(max_length=71, blank=True)  # Equal for calls that would do the same.
    policy = models.CharField(max_length=40, blank=True)  # The versions that it was judged under.
    system = models.CharField(max_length=80, blank=True, default="")  # The connection that it went through.
    figures = models.JSONField(default=dict)  # Its proposal's, for replaying it against other rules.
    admitted_at = models.DateTimeField(null=True)  # When it was let through to run.
    intent = Reference(Receipt, models.PROTECT, null=True, related_name="+")
    outcome = Reference(Receipt, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["tool", "admitted_at"])]

    @property
    def result(self) -> Result | None:
        """How it ended. If the stored result is not the one that its receipt names, that is unknown."""
        outcome = self.outcome
        if not (outcome and (response := outcome.response)):
            return None
        with suppress(ValueError, KeyError, TypeError):
            if response.is_erased:
                status = json.loads(bytes(outcome.line))["issuer"]["runtime"]["call_status"]
                return Result(status=status, summary=ERASED, subjects=tuple(outcome.subjects))
            if outcome.names(response):
                return Result.model_validate(response.value)
        left = response.text_of("summary")
        summary = f"{DAMAGED} {left}" if response.is_readable and left != DAMAGED else left
        return Result(status=CallStatus.UNKNOWN, summary=summary)

    @property
    def latest_result(self) -> Result | None:
        """Its result, or what has been found out since if that was pending or unknown."""
        result = self.result
        is_open = result and result.status in UNSETTLED and not result.approval
        doubt = getattr(self, "unknown_outcome", None) if is_open else None
        return doubt.result if doubt and doubt.settled_at else result

    @property
    def approvals(self) -> list["Approval"]:
        """Those that led to this call, latest first: staff's may follow the customer's."""
        approval = getattr(self, "approval", None)
        return [approval, *approval.call.approvals] if approval else []


class Reply(models.Model):
    """The outbox: what the agent said in the end. Channels read it from here."""

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="reply")
    # Without one, nothing was said: the message was left for the person who has taken over.
    receipt = Reference(Receipt, models.PROTECT, null=True, related_name="+")
    trouble = models.TextField(blank=True)  # For staff: why Keepword answered in the model's place.

    @property
    def text(self) -> str:
        said = self.receipt and self.receipt.parameters
        return said.text_of("text") if said else ""


def turns_with_reply(turns: models.QuerySet[Turn]) -> models.QuerySet[Turn]:
    """Keep the turns in which the agent replied. Staff's messages and results for a program do not count."""
    said = turns.filter(reply__receipt__isnull=False).exclude(kind=Turn.Kind.STAFF)
    return said.exclude(conversation__channel__in=DIRECT_CHANNELS)
