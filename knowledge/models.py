"""Sources, their records and versions, the search index, and unanswered questions.

The index, from `Corpus` to `Vector`, can be rebuilt from the records.
"""

import hashlib
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import orjson
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.urls import reverse
from django.utils.text import capfirst
from pgvector.django import HalfVectorField
from pydantic import JsonValue

from console.changes import Actor, announce
from console.models import Shop
from console.translation import localize
from knowledge import embedding
from knowledge.layouts.entries import Entry
from knowledge.layouts.mapping import Mapping
from knowledge.report import Report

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
    fetch_done = models.IntegerField(default=0, db_default=0)
    fetch_total = models.IntegerField(default=0, db_default=0)  # Zero unless a slow fetch is running.

    def get_absolute_url(self) -> str:
        return reverse("source", args=[self.shop.slug, self.pk])

    def announce(self, actor: Actor, verb: str, summary: str, **details: JsonValue) -> None:
        announce(self.shop, actor, f"knowledge.{verb}", f"source:{self.pk}", summary, **details)

    def locked(self) -> "Source":
        """Lock and reload the source, as whatever changes its versions must. Records can still be added."""
        return Source.objects.select_for_update(no_key=True).get(pk=self.pk)


class WebPage(models.Model):
    """A page that was found on a website, whether it is in use or not."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="pages")
    key = models.TextField()
    url = models.TextField()
    title = models.TextField()
    group = models.SmallIntegerField()  # A `knowledge.sources.site.addresses.Group`.
    document = models.TextField()  # Its last good text, as a bundle. Empty if there is none.
    read_at = models.DateTimeField(null=True)
    problem = models.TextField()  # Why it could not be read the last time.
    is_new = models.BooleanField(default=False)  # Found since the merchant last chose.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_row_per_page")]

    @property
    def path(self) -> str:
        return unquote(self.key)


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

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"

    @cached_property
    def entry(self) -> Entry:
        return Entry.model_validate_json(self.data)


class IdRangesField(models.Field[Any, Any]):
    def db_type(self, connection: object) -> str:
        return "int8multirange"


class Corpus(models.Model):
    """A shop's live records, summed up at each publish so that ranking need not read them."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    live = IdRangesField()  # Records are inserted in runs, so their ids make few ranges.
    size = models.IntegerField()  # This and the average leave out passages, which are ranked apart.
    average_length = models.FloatField()
    passages = IdRangesField(db_default="{}")
    passage_count = models.IntegerField(db_default=0)
    passage_length = models.FloatField(db_default=1)


class Indexed(models.Model):
    """Marks a record whose postings are written. It outlives the record, until they are removed."""

    record_id = models.BigIntegerField(primary_key=True)
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+")
    length = models.IntegerField()


class Posting(models.Model):
    """A term in a record. With a hundred to a record, they carry no foreign key and no second index."""

    pk = models.CompositePrimaryKey("shop", "term", "record_id")
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    term = models.BigIntegerField()
    record_id = models.BigIntegerField()
    count = models.IntegerField()
    length = models.IntegerField()


class Listing(models.Model):
    """A variant of an indexed product, with what it is filtered and sorted by."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_constraint=False)
    record_id = models.BigIntegerField(db_index=True)
    position = models.IntegerField()
    title_length = models.IntegerField()  # In words.
    is_stocked = models.BooleanField()  # As its file says.
    sale_starts = models.DateField(null=True)
    sale_ends = models.DateField(null=True)
    price = models.DecimalField(max_digits=16, decimal_places=4, null=True)  # Outside those dates.
    sale_price = models.DecimalField(max_digits=16, decimal_places=4, null=True)
    currency = models.TextField()
    terms = ArrayField(models.BigIntegerField())
    category = models.TextField()  # Only on a product's first variant.
    variant_key = models.TextField()
    stock_pool = models.TextField()


class EmbeddingModel(models.Model):
    name = models.TextField(unique=True)
    dimensions = models.IntegerField()
    baseline = models.FloatField()  # The cosine that it gives unrelated texts.


class Vector(models.Model):
    """The embedding of a text, shared by the shop's records that have that text."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+")
    model = models.ForeignKey(EmbeddingModel, models.CASCADE, related_name="+", db_index=False)
    live = models.BooleanField(default=True)
    is_passage = models.BooleanField(db_default=False)
    text_hash = models.CharField(max_length=32)
    embedding = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint("text_hash", "shop", "model", name="one_vector_per_text")]


class File(models.Model):
    """The bytes of an uploaded or fetched file. Versions share it, and are loaded without it."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="files")
    data = models.BinaryField()


class VersionState(models.TextChoices):
    WAITING = "waiting"
    READING = "reading"
    INDEXING = "indexing"
    REVIEW = "review"
    FAILED = "failed"
    DISCARDED = "discarded"  # Until a worker has deleted its records.
    PUBLISHED = "published"
    RETIRED = "retired"
    EXPIRED = "expired"  # Too old to keep. Until a worker has deleted its records.
    PRUNED = "pruned"  # It still tells which columns were hidden, and when the remaining records came.


WORKING = (VersionState.WAITING, VersionState.READING, VersionState.INDEXING)
DRAFT = (*WORKING, VersionState.REVIEW, VersionState.FAILED)
DELETED = (VersionState.EXPIRED, VersionState.PRUNED)
FILE_FIELDS = ("file_id", "file_name", "mapping_json", "report_json")


class Versions(models.QuerySet["Version"]):
    def draft(self) -> "Version | None":
        return self.filter(state__in=DRAFT).first()

    def current(self) -> "Version | None":
        return self.filter(state=VersionState.PUBLISHED).first()

    def history(self) -> "Versions":
        return self.filter(number__isnull=False).order_by("-number")


class Version(models.Model):
    """A draft or published state of a source. A draft is read again whenever the published one changes."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="versions")
    state = models.CharField(max_length=16, choices=VersionState, default=VersionState.WAITING, db_index=True)
    actor_id = models.TextField()
    actor_label = models.TextField()
    file = models.ForeignKey(File, models.SET_NULL, null=True, related_name="versions")
    file_name = models.CharField(max_length=MAX_NAME, blank=True)
    note = models.TextField(blank=True)  # What was done, where it was not a new file.
    unattended = models.BooleanField(default=False)  # To be published without review, if that is safe.
    key_column = models.TextField(blank=True)
    mapping_json = models.JSONField(default=dict)
    report_json = models.JSONField(default=dict)

    attempt = models.IntegerField(default=0)  # A worker writes only while this is the number that it set.
    done = models.IntegerField(default=0)
    obstacle = models.TextField(blank=True)  # Why it failed, or is held.

    size = models.IntegerField(default=0)
    added = models.IntegerField(default=0)
    changed = models.IntegerField(default=0)
    removed = models.IntegerField(default=0)

    number = models.IntegerField(null=True)  # These three are set when it is first published.
    published_at = models.DateTimeField(null=True)
    members = IdRangesField(null=True)
    used_at = models.DateTimeField(db_default=Now())  # When agents last answered from it, once it is retired.

    objects = Versions.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source"], condition=Q(state__in=DRAFT), name="one_draft"),
            models.UniqueConstraint(
                fields=["source"], condition=Q(state=VersionState.PUBLISHED), name="one_published_version"
            ),
        ]

    @property
    def actor(self) -> Actor:
        return Actor(self.actor_id, self.actor_label)

    def successor(self, actor: Actor, note: str) -> "Version":
        """Return an unsaved version that keeps this one's file, for changes that are made to its records."""
        kept = {name: getattr(self, name) for name in ("source", *FILE_FIELDS)}
        kept |= {"actor_id": actor.id, "actor_label": actor.label}
        return Version(state=VersionState.RETIRED, note=capfirst(note), **kept)

    @property
    def localized_note(self) -> str:
        return capfirst(localize(self.note[:1].lower() + self.note[1:]))

    @property
    def is_working(self) -> bool:
        return self.state in WORKING

    @property
    def is_deleted(self) -> bool:
        return self.state in DELETED

    @property
    def fresh(self) -> int:
        """How many new records it brings."""
        return self.added + self.changed

    @cached_property
    def mapping(self) -> Mapping:
        return Mapping.model_validate(self.mapping_json)

    @cached_property
    def report(self) -> Report:
        return Report.model_validate(self.report_json)


class Change(models.Model):
    """A record that a version adds (no `before`), removes (no `after`) or replaces."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="changes")
    before = models.ForeignKey(Record, models.CASCADE, null=True, related_name="replaced_in")
    after = models.ForeignKey(Record, models.CASCADE, null=True, related_name="added_in")


class Job(models.Model):
    """The latest request from the console to publish, restore or remove a source, and how far it has come."""

    class Action(models.TextChoices):
        PUBLISH = "publish"
        RESTORE = "restore"
        REMOVE = "remove"

    class Step(models.TextChoices):
        WAITING = "waiting"
        SWITCHING = "switching"
        INDEXING = "indexing"
        HIDING = "hiding"
        FINISHING = "finishing"

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="job")
    action = models.CharField(max_length=16, choices=Action)
    version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    actor_id = models.TextField()
    actor_label = models.TextField()
    attempt = models.IntegerField(default=0)
    step = models.CharField(max_length=16, choices=Step, default=Step.WAITING)
    done = models.IntegerField(default=0)  # Of the `total` records in this step.
    total = models.IntegerField(default=0)
    is_open = models.BooleanField(default=True)
    result = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    refusal = models.TextField(blank=True)
    is_seen = models.BooleanField(default=False)  # Whether a page has shown how it ended.

    def get_absolute_url(self) -> str:
        return reverse("source-progress", args=[self.source.shop.slug, self.pk])

    @property
    def has_unseen_refusal(self) -> bool:
        return bool(self.refusal) and not self.is_seen


class Backlog(models.Model):
    """How far the embedding of a shop's live records has come."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    revision = models.IntegerField(default=0)  # Raised by each publish, to outdate a running batch.
    finished_with = models.TextField(blank=True)  # The model's name. Empty while there is more to do.
    # The last model that was finished. Search keeps to it until the next one is.
    searched_with = models.TextField(blank=True, db_default="")
    done = models.IntegerField(default=0)
    total = models.IntegerField(null=True)  # None until it is counted.
    due_at = models.DateTimeField()
    tries = models.IntegerField(default=0)  # Batches begun since the last one that ended well.
    error = models.TextField(blank=True)

    @property
    def is_changing_model(self) -> bool:
        """Whether search still goes by an earlier model's vectors."""
        return embedding.named(self.searched_with) is not embedding.current()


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
