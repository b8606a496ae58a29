"""Shops, their users and API keys, and the console's other tables."""

from datetime import date, datetime, time
from typing import ClassVar
from uuid import uuid4
from zoneinfo import ZoneInfo

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from console.text import N_


class Role(models.TextChoices):
    ADMIN = N_("admin"), _("Admin")  # Of the whole installation, so never a member's or a key's role.
    OPERATOR = N_("operator"), _("Operator")
    MERCHANT = N_("merchant"), _("Merchant")
    AUDITOR = N_("auditor"), _("Auditor")


SHOP_ROLES = [(role.value, role.label) for role in Role if role != Role.ADMIN]
validate_short_name = RegexValidator(
    r"\A[a-z0-9]+(-[a-z0-9]+)*\Z", N_("Use lower-case letters, digits and single hyphens, such as my-shop.")
)


class Users(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)  # Always lower case.
    is_admin = models.BooleanField(default=False)
    links_ended_at = models.DateTimeField(null=True, blank=True)  # Earlier password links no longer work.
    language = models.CharField(max_length=10, blank=True, default="")  # Without one, their browser's.

    objects: ClassVar[Users] = Users()

    USERNAME_FIELD = "email"

    def shops(self) -> models.QuerySet["Shop"]:
        """Return the shops that this user may enter."""
        return Shop.objects.all() if self.is_admin else Shop.objects.filter(members__user=self)


class Shop(models.Model):
    slug = models.CharField("short name", max_length=40, unique=True, validators=[validate_short_name])
    name = models.CharField(max_length=100)
    time_zone = models.CharField(max_length=64)
    currency = models.CharField(max_length=3, blank=True, default="")  # Of the prices that state none.
    awaits_currency = models.BooleanField(default=True)  # Whether its first catalogue is still to set it.
    # The chat's language until a customer writes in another, and the assistant's forms of address in it.
    language = models.CharField(max_length=16, default="en")
    calls_itself = models.CharField(max_length=30, blank=True, default="")
    calls_customer = models.CharField(max_length=30, blank=True, default="")
    asks_ratings = models.BooleanField(default=True, db_default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "slug"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def start_of(self, day: date | None = None) -> datetime:
        """Return midnight at the start of the day, or of today, in the shop's time zone."""
        return datetime.combine(day or timezone.localdate(timezone=self.zone), time.min, self.zone)


class Member(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=SHOP_ROLES)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "user"], name="one_role_per_shop")]


class Invitation(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=16, choices=SHOP_ROLES)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")


class ApiKey(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=100)
    role = models.CharField(max_length=16, choices=SHOP_ROLES)
    prefix = models.CharField(max_length=16)  # Enough to recognise the key, and no more.
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None if a command did.


class Submission(models.Model):
    """A submitted form, kept for a while so that sending it again runs nothing."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    page = models.CharField(max_length=64)  # The digest of its page's CSRF token.
    sent_at = models.DateTimeField(auto_now_add=True)
    answer = models.BinaryField(null=True)  # The encrypted redirect. None while the view runs.


class Attempt(models.Model):
    """One attempt at something that is throttled, such as signing in."""

    bucket = models.CharField(max_length=64)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["bucket", "at"])]


class Problem(models.Model):
    """Something that needs a person. A problem without a shop concerns every shop."""

    shop = models.ForeignKey(Shop, models.CASCADE, null=True, related_name="problems")
    key = models.CharField(max_length=200)
    title = models.TextField()
    detail = models.TextField()
    link = models.TextField(blank=True)
    raised_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["shop", "key"], name="one_problem_per_key", nulls_distinct=False)
        ]


class Installation(models.Model):
    """The admin's settings. There is one row."""

    uuid = models.UUIDField(default=uuid4, editable=False)  # Labels its containers on a shared engine.
    private_hosts = ArrayField(models.CharField(max_length=260), default=list, blank=True)

    @classmethod
    def get(cls) -> "Installation":
        return cls.objects.get_or_create(pk=1)[0]


class KeyPrint(models.Model):
    """The fingerprint of a key that every machine must hold."""

    name = models.CharField(max_length=20, primary_key=True)
    fingerprint = models.CharField(max_length=71)


class StoredCounter(models.Model):
    """The value of one counter. See `console.counters`."""

    key = ArrayField(models.TextField(), unique=True)
    value = models.BigIntegerField()

    class Meta:
        db_table = "console_tally"
