"""The published versions of a shop's rules, and of each agent's."""

from functools import cached_property

from django.db import models

from agents.models.agents import Agent
from agents.policy.rules import Rules
from console.models import Shop

MAX_REASON = 300


class PolicyVersion(models.Model):
    """Never changed. The highest number is in force, and a rollback is a new version."""

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="policy_versions")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="policy_versions")
    number = models.PositiveIntegerField()
    document = models.JSONField(default=dict)
    author = models.CharField(max_length=254)
    reason = models.CharField(max_length=MAX_REASON)
    published_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["shop", "agent", "number"], name="one_policy_per_number", nulls_distinct=False
            )
        ]

    @cached_property
    def rules(self) -> Rules:
        return Rules.model_validate(self.document)
