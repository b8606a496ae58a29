"""What someone asked to be reminded of, and how far its delivery has got."""

from zoneinfo import ZoneInfo

from django.db import models
from django.utils.translation import gettext_lazy

from agents.models.conversations import Conversation
from agents.models.turns import Call, Turn
from audit.fields import Reference
from audit.models import Content


class Reminder(models.Model):
    class Status(models.TextChoices):
        ACTIVE = "active", gettext_lazy("Active")
        DELIVERING = (
            "delivering",
            gettext_lazy("Delivering"),
        )  # Its turn waits, or its channel has yet to send the reply.
        DONE = "done", gettext_lazy("Done")
        CANCELLED = "cancelled", gettext_lazy("Cancelled")
        FAILED = "failed", gettext_lazy("Failed")

    OPEN = (Status.ACTIVE, Status.DELIVERING)

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="reminders")
    call = models.OneToOneField(Call, models.CASCADE, related_name="reminder")  # The one that set it.
    content = Reference(Content, models.PROTECT, related_name="+")
    cron = models.CharField(max_length=100, blank=True)  # Blank for a one-shot.
    time_zone = models.CharField(max_length=64)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    due_at = models.DateTimeField()
    try_at = models.DateTimeField()  # Later than `due_at` while it backs off.
    retries = models.PositiveSmallIntegerField(default=0)  # For this due time.
    turn = models.OneToOneField(Turn, models.SET_NULL, null=True, related_name="+")  # While delivering.
    delivered_at = models.DateTimeField(null=True)  # The latest time.
    missed = models.PositiveIntegerField(default=0)  # Due times that got no delivery.
    last_missed_at = models.DateTimeField(null=True)
    trouble = models.TextField(blank=True)  # Why the latest try failed.
    cancelled_by = models.UUIDField(null=True)  # The call, unless it was done from the console.

    class Meta:
        indexes = [
            models.Index(fields=["try_at"], condition=models.Q(status="active"), name="due_reminders"),
            models.Index(fields=["id"], condition=models.Q(status="delivering"), name="delivering_reminders"),
        ]

    @property
    def text(self) -> str:
        return self.content.text_of("text")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def subject(self) -> str:
        return f"reminder:{self.pk}"
