"""Agents, and the language models that they run on."""

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy

from console.models import Shop


class ModelChoice(models.Model):
    """A language model as someone chose it in the console."""

    provider = models.CharField(max_length=20, blank=True)  # Blank for the installation's default.
    model_name = models.CharField(max_length=200, blank=True)
    model_url = models.CharField(max_length=500, blank=True)
    model_key = models.BinaryField(default=b"")  # Sealed, and bound to `model_address`.

    class Meta:
        abstract = True

    @property
    def model_address(self) -> str:
        return f"{self.provider} {self.model_url}"


class DefaultModel(ModelChoice):
    """The installation's model, unless KEEPWORD_MODEL names one. There is one row at most."""


class AgentManager(models.Manager["Agent"]):
    use_in_migrations = True  # Otherwise a migration's Agent would have only the default manager.


class UnarchivedManager(models.Manager["Agent"]):
    def get_queryset(self) -> models.QuerySet["Agent"]:
        return super().get_queryset().filter(archived_at=None)


class Agent(ModelChoice):
    """An agent of a shop. `shop.agents` leaves out the archived ones, and `Agent.objects` has them all."""

    class Guard(models.TextChoices):
        OBSERVE = "observe", gettext_lazy("Observe: send it, and record the fault")
        ENFORCE = "enforce", gettext_lazy("Enforce: withhold it, and have the model act or correct itself")
        STRICT = (
            "strict",
            gettext_lazy("Strict: enforce, and reply to a turn that acts with Keepword’s own lines only"),
        )

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="agents")
    slug = models.CharField(
        "short name",
        max_length=30,
        # Without hyphens, `<shop>-<agent>` splits in only one way.
        validators=[
            RegexValidator(
                r"\A[a-z0-9_]+\Z", gettext_lazy("Use lower-case letters, digits and _, but no hyphen.")
            )
        ],
    )
    name = models.CharField(max_length=80)
    identity = models.TextField(blank=True)
    soul = models.TextField(blank=True)
    rules = models.TextField(blank=True)
    guard = models.CharField(max_length=10, choices=Guard, default=Guard.ENFORCE)
    daily_tokens = models.PositiveBigIntegerField(null=True)  # A cap, over the shop's day.
    paused = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=1)  # Rises with each edit, also of its draft.
    archived_at = models.DateTimeField(null=True)
    archived_channels = models.JSONField(default=list)  # The kinds of link that archiving switched off.

    objects = AgentManager()
    unarchived = UnarchivedManager()

    class Meta:
        default_manager_name = "unarchived"
        ordering = ["name", "slug"]
        constraints = [models.UniqueConstraint(fields=["shop", "slug"], name="one_agent_per_slug")]

    @property
    def full_name(self) -> str:
        return f"{self.shop.slug}-{self.slug}"


class FallbackModel(ModelChoice):
    """An agent's second model, which answers when its first does not."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="fallback")


class ReaderModel(ModelChoice):
    """The model that lists the claims in an agent's drafts for the guard, if it is not the agent's own."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="reader")
