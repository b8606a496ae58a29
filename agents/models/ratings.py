"""What customers thought of the help that they got."""

from django.db import models

from agents.models.conversations import Conversation
from agents.models.turns import Turn


class Rating(models.Model):
    """A customer's press of one of the two buttons under a reply."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="ratings")
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="rating")  # Whose reply asked.
    is_good = models.BooleanField()
    is_of_staff = models.BooleanField()  # Whether it rates a person's help, and not the agent's.
    at = models.DateTimeField(auto_now_add=True, db_index=True)
