"""Sources, and the records that an agent answers from."""

import hashlib
from functools import cached_property

from django.db import models

from console.models import Shop
from knowledge.layouts.entries import Entry


class Source(models.Model):
    """One file or sheet of a shop."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="sources")
    name = models.CharField(max_length=200)


class Record(models.Model):
    """An entry as it stood. A changed entry is a new record, so answers can cite the old one."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="records")
    source = models.ForeignKey(Source, models.CASCADE, related_name="records")
    key = models.TextField()
    kind = models.CharField(max_length=16)
    title = models.TextField()
    body = models.TextField()
    data = models.TextField()  # The entry as JSON text, since jsonb would reorder its fields.
    text_hash = models.CharField(max_length=32)  # Unchanged by a new price or stock.
    live = models.BooleanField(default=False)  # Belongs to its source's published version.

    class Meta:
        indexes = [models.Index(fields=["text_hash", "live"], name="record_by_text")]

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
        )

    @cached_property
    def entry(self) -> Entry:
        return Entry.model_validate_json(self.data)
