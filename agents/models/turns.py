"""Turns, their steps, tool calls and replies. What was said lies in audit's content store."""

import json
from contextlib import suppress
from decimal import Decimal
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.base.attachments import AttachmentRecord
from agents.base.results import UNSETTLED, CallStatus, Result
from agents.models.conversations import DIRECT_CHANNELS, Conversation
from audit.fields import Reference
from audit.models import DAMAGED, ERASED, Content, Receipt
from console.text import N_

MAX_STEP_TEXT = 20_000
MAX_TOKENS = 2**31 - 1
MAX_COST = 10**6


class Turn(models.Model):
    """One accepted message, or other event, to be answered.

    A conversation answers its turns in order of `id`.
    """

    class Kind(models.TextChoices):
        MESSAGE = "message"
        DECISION = "decision"  # The outcome of an approval, and nobody's words.
        CALL = "call"  # A program's own call of a tool, which no model sees.
        STAFF = "staff"  # A person's reply to the customer, which its message holds.
        REMINDER = "reminder"  # One that came due. Its reply is the reminder.
        NOTICE = "notice"  # News for the customer, which its message holds.
        HANDBACK = "handback"  # What the customer wrote during a take-over, and nobody answered.

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    uid = models.UUIDField(default=uuid4, unique=True)
    external_id = models.CharField(max_length=200)  # The channel's id for the message.
    message = Reference(Content, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.MESSAGE)
    received_at = models.DateTimeField(auto_now_add=True, db_index=True)
    written_at = models.DateTimeField(null=True)  # By a service's clock. It may be long before that.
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
    def attachments(self) -> list[AttachmentRecord]:
        """What came with the message, in order. An erased or damaged message has nothing."""
        message = self.message
        is_whole = message.is_readable and isinstance(message.value, dict)
        stored = message.value.get("attachments", ()) if is_whole else ()
        return [*map(AttachmentRecord.model_validate, stored)]

    @property
    def is_wordless(self) -> bool:
        """Whether the message is only attachments."""
        return not self.text.strip() and bool(self.attachments)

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


class Photo(models.Model):
    """A photo that came with a message: first the channel's name for it, and once fetched, a JPEG."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="photos", db_index=False)
    number = models.PositiveSmallIntegerField()  # Its place among the turn's attachments, from 0.
    reference = models.TextField(blank=True)  # It may hold a token, so it is blanked once it has been used.
    data = models.BinaryField(default=b"")  # Until it has a hash, an upload that nothing has checked.
    hash = models.CharField(max_length=64, blank=True)
    was_refused = models.BooleanField(default=False)  # By a model that cannot see.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["turn", "number"], name="one_photo_per_number")]


class Step(models.Model):
    """One answer from the model. It is stored before anything is done about it, so a turn can resume."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="steps")
    number = models.PositiveSmallIntegerField()
    said = Reference(Content, models.PROTECT, null=True, related_name="+")
    cut_off = models.BooleanField()
    model = models.CharField(max_length=250)
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    cost = models.DecimalField(max_digits=16, decimal_places=8, null=True)  # In US dollars, as far as known.
    is_partly_priced = models.BooleanField(default=False, db_default=False)  # `cost` lacks a request.
    provider_state = Reference(Content, models.PROTECT, null=True, related_name="+")

    USAGE = ("input_tokens", "output_tokens", "cost", "is_partly_priced")  # What `add_usage` changes.

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["turn", "number"], name="one_step_per_number")]

    @property
    def text(self) -> str:
        return self.said.text_of("text") if self.said else ""

    @property
    def is_final(self) -> bool:
        """Whether the model answered in words, and called no tool."""
        return bool(self.said_id) and not self.calls.all()

    @property
    def guard_intervention(self) -> "Intervention | None":
        """What the guard did about this step's words, if anything."""
        return getattr(self, "intervention", None) if self.said_id else None

    @property
    def awaits_approval(self) -> bool:
        return any(call.result and call.result.approval for call in self.calls.all())

    @property
    def is_empty(self) -> bool:
        return not (self.said_id or self.calls.all())

    @property
    def has_lookups(self) -> bool:
        """Whether a call that changes nothing succeeded, so that the model has a result to read."""
        results = (call.result for call in self.calls.all() if not call.intent_id)
        return any(result and result.status is CallStatus.SUCCEEDED for result in results)

    @property
    def is_first(self) -> bool:
        return self.number == 0

    @property
    def whole_cost(self) -> Decimal | None:
        """The cost, if the price of each of its requests is known: the model's, the reader's and a tool's."""
        return None if self.is_partly_priced else self.cost

    def add_usage(self, input_tokens: int, output_tokens: int, cost: Decimal | None) -> None:
        """Add a request's tokens and cost, unsaved.

        A provider's figures may be absurd, so they are bounded.
        """
        was_unpriced = self.cost is None and bool(self.input_tokens or self.output_tokens)
        self.input_tokens = min(self.input_tokens + max(input_tokens, 0), MAX_TOKENS)
        self.output_tokens = min(self.output_tokens + max(output_tokens, 0), MAX_TOKENS)
        if cost is not None and cost.is_finite() and 0 <= cost < MAX_COST:
            self.cost = (self.cost or 0) + cost
            self.is_partly_priced |= was_unpriced
        elif input_tokens or output_tokens:
            self.is_partly_priced = self.cost is not None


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
        """How the call ended. If the stored result is not the one that its receipt names, it is unknown."""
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
    def took_effect(self) -> bool:
        """Whether it is a changing call that ran and succeeded."""
        result = self.result if self.intent_id else None
        return bool(result and result.status is CallStatus.SUCCEEDED)

    @property
    def latest_result(self) -> Result | None:
        """The call's result, or what has been found out since if that was pending or unknown."""
        result = self.result
        is_open = result and result.status in UNSETTLED and not result.approval
        unknown = getattr(self, "unknown_outcome", None) if is_open else None
        return unknown.result if unknown and unknown.settled_at else result


class Reply(models.Model):
    """What the agent said at the end of a turn. Channels read it from here."""

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="reply")
    # Without one, nothing was said: the message was left for the person who has taken over.
    receipt = Reference(Receipt, models.PROTECT, null=True, related_name="+")
    trouble = models.TextField(blank=True)  # For staff: why Keepword answered in the model's place.
    layout = models.JSONField(null=True)  # In a chat: a `runtime.cards.Layout`.

    @property
    def text(self) -> str:
        said = self.receipt and self.receipt.parameters
        return said.text_of("text") if said else ""


class Intervention(models.Model):
    """A draft that the guard found fault with, and what it did about it."""

    class Remedy(models.TextChoices):
        NOTED = "noted", N_("Sent anyway, since the guard only observes")
        FORCED = "forced", N_("The model was made to call the tool")
        RETRIED = "retried", N_("The model was told to act, or to say that it had not")
        REWORDED = "reworded", N_("The model was told to mend its words, and to run nothing again")
        REPLACED = "replaced", N_("Keepword answered in the model’s place")

    step = models.OneToOneField(Step, models.CASCADE, related_name="intervention")
    kind = models.CharField(max_length=20)  # A `grounding.cases.FindingKind`.
    remedy = models.CharField(max_length=10, choices=Remedy)
    tool = models.CharField(max_length=64, blank=True)  # The one that was forced.
    receipt = Reference(Receipt, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    @property
    def reason(self) -> str:
        """The guard's finding in words. It may quote the draft, so it lies in the content store."""
        return self.receipt.response.text_of("reason") if self.receipt.response else ""

    @property
    def withholds(self) -> bool:
        return self.remedy != self.Remedy.NOTED

    @property
    def recovery(self) -> str:
        if self.tool:
            return N_(f"The model was made to call the tool {self.tool}.")
        return f"{self.get_remedy_display()}."


def turns_with_reply(turns: models.QuerySet[Turn]) -> models.QuerySet[Turn]:
    """Keep the turns in which the agent replied. Staff's messages and results for a program do not count."""
    said = turns.filter(reply__receipt__isnull=False).exclude(kind=Turn.Kind.STAFF)
    return said.exclude(conversation__channel__in=DIRECT_CHANNELS)
