"""What a shop's knowledge still lacks: vectors for its records, and answers to its customers' questions."""

from django.db import models

from console.models import Shop


class Backlog(models.Model):
    """How far the embedding of a shop's live records has come."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    revision = models.IntegerField(default=0)  # Raised by each publish, to outdate a running batch.
    finished_with = models.TextField(blank=True)  # The model's name. Empty while there is more to do.
    done = models.IntegerField(default=0)
    total = models.IntegerField(null=True)  # None until it is counted.
    due_at = models.DateTimeField()
    tries = models.IntegerField(default=0)  # Batches begun since the last one that ended well.
    error = models.TextField(blank=True)


class Question(models.Model):
    """A customer's question that an agent could not answer."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="questions")
    text = models.TextField()
    folded = models.CharField(max_length=32)  # A hash of its words, without case or accents.
    product = models.TextField(blank=True, db_default="")  # The name of the product asked about.
    conversation_id = models.BigIntegerField(null=True)  # Where a customer last asked it.
    count = models.IntegerField(default=1)
    asked_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["shop", "folded", "product"], name="one_row_per_question")
        ]
