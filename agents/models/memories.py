"""What an agent remembers about a person."""

from django.db import models
from pgvector.django import HalfVectorField

from agents.models.agents import Agent
from agents.models.conversations import Principal
from knowledge.models import EmbeddingModel


class Memory(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="memories")
    principal = models.ForeignKey(Principal, models.CASCADE, related_name="memories")
    text = models.TextField()
    saved_at = models.DateTimeField(auto_now_add=True)
    saved_by = models.UUIDField(unique=True)  # The call.
    # The first search that has an embedder fills these in.
    embedded_with = models.ForeignKey(EmbeddingModel, models.SET_NULL, null=True, related_name="+")
    embedding = HalfVectorField(null=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "memories"
