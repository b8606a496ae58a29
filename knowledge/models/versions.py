"""A source's versions, from the file as it arrived to what it changed."""

from functools import cached_property

from django.db import models
from django.db.models import Q

from console.changes import Actor
from knowledge.layouts import Mapping
from knowledge.models.index import IdRangesField
from knowledge.models.records import MAX_NAME, Record, Source
from knowledge.report import Report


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


WORKING = (VersionState.WAITING, VersionState.READING, VersionState.INDEXING)
DRAFT = (*WORKING, VersionState.REVIEW, VersionState.FAILED)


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

    @property
    def is_working(self) -> bool:
        return self.state in WORKING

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
