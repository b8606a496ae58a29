"""What staff keep in the Inbox: notes, saved replies, what each has read, and the index that they search."""

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models

from agents.models.conversations import Conversation
from audit.fields import OneReference, Reference
from audit.models import Content
from console.models import Shop, User


class Note(models.Model):
    """What staff write to each other in a conversation. It is no turn, so no channel or model reads it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="notes")
    author = models.CharField(max_length=254)
    content = Reference(Content, models.PROTECT, related_name="+")  # In the conversation's chain.
    written_at = models.DateTimeField(auto_now_add=True)

    @property
    def text(self) -> str:
        return self.content.text_of("text")


class SavedReply(models.Model):
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="saved_replies")
    name = models.CharField(max_length=40)
    text = models.TextField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["shop", "name"], name="one_saved_reply_per_name")]


class ReadMark(models.Model):
    """How far one person has read a conversation."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="read_marks", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    news_at = models.DateTimeField()  # The conversation's, when they last saw it.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "user"], name="one_read_mark")]


class SearchEntry(models.Model):
    """The words of one message or note, with its customer's name. It is deleted when that is erased."""

    content = OneReference(Content, models.CASCADE, primary_key=True, related_name="+")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="search_entries")
    words = SearchVectorField()

    class Meta:
        indexes = [GinIndex(fields=["words"], name="searched_words")]
