"""Sources, and the records that an agent answers from."""

import hashlib
from functools import cached_property

import orjson
from django.db import models
from django.urls import reverse

from console.models import Shop
from knowledge.layouts.entries import Entry

MAX_NAME = 200


def digest_of(entry: Entry) -> str:
    """Hash an entry, in a way that moving its columns about does not change."""
    ordered = orjson.dumps(entry.model_dump(mode="json"), option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(ordered, digest_size=16).hexdigest()


class Source(models.Model):
    """One file or sheet of a shop."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="sources")
    name = models.CharField(max_length=MAX_NAME)
    kind = models.CharField(max_length=40, default="upload")  # A name in `knowledge.sources`.
    settings = models.JSONField(default=dict)
    checked_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(null=True)
    removed_at = models.DateTimeField(null=True)
    # The rest is used only by kinds of source that are fetched.
    due_at = models.DateTimeField(null=True)
    fetched_digest = models.CharField(max_length=64, blank=True)
    fetch_note = models.TextField(blank=True)
    fetch_error = models.TextField(blank=True)

    def get_absolute_url(self) -> str:
        return reverse("source", args=[self.shop.slug, self.pk])

    def locked(self) -> "Source":
        """Lock and reload the source, as whatever changes its versions must. Records can still be added."""
        return Source.objects.select_for_update(no_key=True).get(pk=self.pk)


class Record(models.Model):
    """One entry of a source, never changed. An edit makes a new record, so answers can cite the old one."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="records")
    source = models.ForeignKey(Source, models.CASCADE, related_name="records")
    key = models.TextField()
    kind = models.CharField(max_length=16)
    title = models.TextField()
    body = models.TextField()
    data = models.TextField()  # The entry as JSON text, since jsonb would reorder its fields.
    text_hash = models.CharField(max_length=32)  # Unchanged by a new price or stock.
    live = models.BooleanField(default=False)  # Belongs to its source's published version.
    # A hash of the entry as its file gave it. An edit keeps this, and so lasts until that row changes.
    digest = models.CharField(max_length=32)
    edited = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["text_hash", "live"], name="record_by_text"),
            models.Index(fields=["source", "key"], name="record_by_key"),
        ]

    @classmethod
    def of(cls, source: Source, entry: Entry) -> "Record":
        return cls(
            shop_id=source.shop_id,
            source=source,
            key=entry.key,
            kind=entry.kind,
            title=entry.title,
            body=entry.body,
            data=entry.model_dump_json(),
            text_hash=hashlib.blake2b(f"{entry.title}\0{entry.body}".encode(), digest_size=16).hexdigest(),
            digest=digest_of(entry),
        )

    @cached_property
    def entry(self) -> Entry:
        return Entry.model_validate_json(self.data)
