"""An agent's connections to the chat channels on which people reach it."""

from uuid import uuid4

from django.db import models

from agents.models.agents import Agent


class Link(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="links")
    kind = models.CharField(max_length=20)  # A `Channel`.
    uid = models.UUIDField(default=uuid4, unique=True)  # Names it in public addresses.
    enabled = models.BooleanField(default=True)
    settings = models.JSONField(default=dict)  # Validated by its channel.
    secret = models.BinaryField(default=b"")  # Sealed.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "kind"], name="one_link_per_channel")]
