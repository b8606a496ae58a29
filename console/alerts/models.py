"""Events, and the outbox of their sends."""

from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from console.models import Shop, User
from console.secrets import seal, unseal


class Kind(models.TextChoices):
    HANDOFF = "handoff", _("A customer needs a person")
    APPROVAL = "approval", _("A request needs approval")
    RETURN = "return", _("A customer asks for a return")
    UNKNOWN_OUTCOME = "unknown_outcome", _("An action’s outcome is unknown")
    ORDER = "order", _("A new order")
    PROBLEM = "problem", _("A new problem")
    BROKEN_CHAIN = "broken_chain", _("A broken receipt chain")


class Event(models.Model):
    """Something that happened in a shop, or without a shop in the installation.

    It holds ids and a link, never anybody's words or name: it goes to outside services, and is not erased.
    """

    uuid = models.UUIDField(default=uuid4, editable=False)  # What receivers know it by.
    shop = models.ForeignKey(Shop, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    key = models.CharField(max_length=200)
    repeat = models.PositiveSmallIntegerField(default=0)  # How many times it had been raised before.
    data = models.JSONField(default=dict)
    link = models.TextField()  # A path in the console.
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    is_routed = models.BooleanField(default=False)  # Whether its sends have been made.
    repeat_at = models.DateTimeField(null=True)  # When it is raised again, if it still waits.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["shop", "kind", "key", "repeat"], name="one_event_per_key", nulls_distinct=False
            )
        ]
        indexes = [
            models.Index(fields=["id"], condition=Q(is_routed=False), name="unrouted_events"),
            models.Index(fields=["repeat_at"], condition=Q(repeat_at__isnull=False), name="repeating_events"),
        ]

    @property
    def url(self) -> str:
        return f"{settings.PUBLIC_URL}{self.link}"


class SendState(models.TextChoices):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"


class Send(models.Model):
    """One event on its way to one destination."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="sends")
    way = models.CharField(max_length=20)
    destination = models.BigIntegerField()  # The id of a row that the way knows.
    state = models.CharField(max_length=10, choices=SendState, default=SendState.WAITING)
    due_at = models.DateTimeField(default=timezone.now)
    claimed_until = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)  # Why the last attempt failed.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["event", "way", "destination"], name="one_send_per_destination")
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(state="waiting"), name="waiting_sends"),
            models.Index(fields=["way", "destination", "tried_at"], name="sends_by_destination"),
        ]


class Webhook(models.Model):
    """Another program's address, which gets a shop's events, signed."""

    WAY = "webhook"

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="webhooks")
    url = models.TextField()
    kinds = ArrayField(models.CharField(max_length=20))
    secret = models.BinaryField()  # Sealed, and bound to `url`.
    old_secret = models.BinaryField(null=True)  # The one before it, which also signs for a while.
    old_secret_until = models.DateTimeField(null=True)
    is_on = models.BooleanField(default=True)
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # Or last switched on by.

    class Meta:
        ordering = ["id"]

    @property
    def host(self) -> str:
        """What receipts and problems call it, since the rest of its URL may be a secret."""
        return urlsplit(self.url).netloc

    @property
    def is_rotating(self) -> bool:
        return bool(self.old_secret_until and self.old_secret_until > timezone.now())

    @property
    def problem_key(self) -> str:
        return f"webhook-{self.pk}"

    @property
    def sends(self) -> models.QuerySet[Send]:
        return Send.objects.filter(way=self.WAY, destination=self.pk)


class Destination(models.Model):
    """Somewhere that a person gets alerts: their email, a Telegram chat, a Slack channel or a browser."""

    FAILURES_SHOWN = 3

    user = models.ForeignKey(User, models.CASCADE, related_name="destinations")
    way = models.CharField(max_length=20)
    name = models.CharField(max_length=100, blank=True)  # Tells two of one way apart.
    sealed_address = models.BinaryField(null=True)  # Email has none.
    digest = models.CharField(max_length=64, blank=True)  # Of the address.
    kinds = ArrayField(models.CharField(max_length=20), null=True)  # None until chosen: the role's defaults.
    language = models.CharField(max_length=10, blank=True)  # Of the page that set it up.
    failures = models.PositiveIntegerField(default=0)  # In a row.
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["user", "way", "digest"], name="one_destination")]

    @property
    def address(self) -> str:
        return unseal(self.sealed_address or b"", bound_to=f"{self.way} of user {self.user_id}")

    @address.setter
    def address(self, address: str) -> None:
        self.sealed_address = seal(address, bound_to=f"{self.way} of user {self.user_id}")


class TelegramBot(models.Model):
    """The installation's bot for alerts. There is one row at most."""

    username = models.CharField(max_length=64)
    sealed_token = models.BinaryField()
    read_at = models.DateTimeField(default=timezone.now)  # When it may next be asked for messages.


class TelegramCode(models.Model):
    """A one-time code, which links the chat that sends it to the bot."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    sealed_code = models.BinaryField()
    language = models.CharField(max_length=10)  # Of the page that showed it.
    expires_at = models.DateTimeField()


class PushKey(models.Model):
    """The VAPID key that browsers' subscriptions are bound to. There is one row at most."""

    sealed_key = models.BinaryField()
