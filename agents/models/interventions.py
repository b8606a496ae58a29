"""The drafts that the guard found fault with, and what it did about each."""

from django.db import models

from agents.models.conversations import Step
from audit.fields import Reference
from audit.models import Receipt


class Intervention(models.Model):
    class Remedy(models.TextChoices):
        NOTED = "noted", "Sent anyway, since the guard only observes"
        FORCED = "forced", "The model was made to call the tool"
        RETRIED = "retried", "The model was told to act, or to say that it had not"
        REWORDED = "reworded", "The model was told to mend its words, and to run nothing again"
        REPLACED = "replaced", "Keepword answered in the model’s place"

    step = models.OneToOneField(Step, models.CASCADE, related_name="intervention")
    kind = models.CharField(max_length=20)  # A `grounding.cases.FindingKind`.
    remedy = models.CharField(max_length=10, choices=Remedy)
    tool = models.CharField(max_length=64, blank=True)  # The one that was forced.
    receipt = Reference(Receipt, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    @property
    def reason(self) -> str:
        """It may quote the draft, so it lies in the content store."""
        return self.receipt.response.text_of("reason") if self.receipt.response else ""

    @property
    def recovery(self) -> str:
        return self.get_remedy_display() + (f" {self.tool}." if self.tool else ".")
