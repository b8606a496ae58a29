"""What every published version records, and the versions and draft of an agent's persona and model."""

from django.db import models

from agents.models.agents import Agent, ModelChoice
from console.translation import localize

MAX_REASON = 300
BUILT_IN_REASONS = ("Started from the preset “", "Rolled back to version ", "Imported from openclaw.json")
VERSIONED = ("name", "identity", "soul", "rules", "provider", "model_name", "model_url")


class Version(models.Model):
    """One published version, never changed. The highest number is in force; going back adds a version."""

    number = models.PositiveIntegerField()
    document = models.JSONField(default=dict)
    author = models.CharField(max_length=254)
    reason = models.CharField(max_length=MAX_REASON)
    published_at = models.DateTimeField(auto_now_add=True)
    newly_failing = models.JSONField(default=list)  # The names of the scenarios that it was published over,
    override = models.CharField(max_length=MAX_REASON, default="")  # and why.

    class Meta:
        abstract = True

    @property
    def shown_reason(self) -> str:
        """The reason, translated if Keepword wrote it and not a person."""
        return localize(self.reason) if self.reason.startswith(BUILT_IN_REASONS) else self.reason


class ProfileVersion(Version):
    """An agent's `VERSIONED` fields as they were published. It never holds a key."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions")
    has_new_key = models.BooleanField(default=False)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="one_profile_per_number")]


class ProfileDraft(ModelChoice):
    """An agent's unpublished persona and model, which its operators share. No customer's turn reads it."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="+")
    name = models.CharField(max_length=80)
    identity = models.TextField(blank=True)
    soul = models.TextField(blank=True)
    rules = models.TextField(blank=True)
    author = models.CharField(max_length=254)  # Who saved it last.
    saved_at = models.DateTimeField(auto_now=True)

    @property
    def has_new_key(self) -> bool:
        return bytes(self.model_key) not in (b"", bytes(self.agent.model_key))


def document_of(source: Agent | ProfileDraft) -> dict[str, str]:
    return {name: getattr(source, name) for name in VERSIONED}
