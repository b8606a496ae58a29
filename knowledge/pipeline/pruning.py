"""Deletes old versions, and the records, index entries and files that only they needed."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.db.models import BooleanField, Exists, OuterRef, QuerySet, Subquery
from django.db.models.expressions import RawSQL
from django.utils import timezone

from console import live
from console.changes import SYSTEM
from console.text import N_
from knowledge.models import DELETED, Change, Record, Source, Version, VersionState
from knowledge.pipeline import drafts, jobs
from knowledge.search.index import delete_unused

KEPT_VERSIONS = 10
KEPT_DAYS = 30
VERSIONS_PER_RECEIPT = 100
RECORDS_PER_TASK = 10_000
KEEP_HOOKS: list[Callable[[QuerySet[Record]], QuerySet[Record]]] = []
"""Each is given records that are about to be deleted, and returns those that it does not need."""

_IN_A_KEPT_VERSION = """knowledge_record.id <@ (
    SELECT coalesce(range_agg(ids), '{}') FROM knowledge_version, unnest(members) ids WHERE source_id = %s
)"""


def run_next_batch() -> bool:
    """Prune part of one source. Returns whether more may be due.

    One batch runs at a time, so that the worker's other thread is free. Its source is picked at random, so
    that one which fails holds up no other.
    """
    with jobs.lock("pruning") as held:
        waiting = Version.objects.filter(state=VersionState.EXPIRED) | _due_versions()
        sources = Source.objects.filter(pk__in=waiting.values("source")).select_related("shop")
        if not held or not (source := sources.order_by("?").first()):
            return False
        _expire(source)
        if _delete_records(source) < RECORDS_PER_TASK:
            _finish(source)
        return True


def _due_versions() -> QuerySet[Version]:
    """Return the versions that are neither among their source's latest nor lately in use."""
    latest = Version.objects.filter(source=OuterRef("source")).history().values("number")[:1]
    return Version.objects.filter(
        state=VersionState.RETIRED,
        used_at__lt=timezone.now() - timedelta(days=KEPT_DAYS),
        number__lte=Subquery(latest) - KEPT_VERSIONS,
    )


@transaction.atomic
def _expire(source: Source) -> None:
    """Put a source's oldest due versions beyond restoring, with a receipt, and delete their files."""
    source.locked()
    due = _due_versions().filter(source=source).order_by("number")
    if not (numbers := [*due.values_list("number", flat=True)[:VERSIONS_PER_RECEIPT]]):
        return
    source.versions.filter(number__in=numbers).update(state=VersionState.EXPIRED, members=None, file=None)
    source.files.filter(versions=None).only("pk").delete()
    summary = N_(f"deleted {len(numbers)} of the old versions of {source.name}")
    source.announce(SYSTEM, "prune", summary, versions=[*numbers])
    live.publish(source.shop_id, drafts.TOPIC)


def _delete_records(source: Source) -> int:
    """Delete some records that nothing needs, and return how many.

    It takes no lock. They have been out of use for KEPT_DAYS, and no version can bring them back, so
    nothing can come to need them meanwhile.
    """
    shown = Change.objects.exclude(version__state__in=DELETED)  # On a kept version's page, or in a draft.
    unneeded = source.records.filter(
        ~Exists(shown.filter(before=OuterRef("pk"))), ~Exists(shown.filter(after=OuterRef("pk"))), live=False
    ).exclude(RawSQL(_IN_A_KEPT_VERSION, [source.pk], BooleanField()))
    for hook in KEEP_HOOKS:
        unneeded = hook(unneeded)
    ids = [*unneeded.values_list("pk", flat=True)[:RECORDS_PER_TASK]]
    for start in range(0, len(ids), drafts.DELETE_BATCH):
        batch = ids[start : start + drafts.DELETE_BATCH]
        with transaction.atomic():
            # A record that replaced one of these still says which version it came in.
            Change.objects.filter(before__in=batch, after__isnull=False).update(before=None)
            Record.objects.filter(pk__in=batch).only("pk").delete()
    return len(ids)


def _finish(source: Source) -> None:
    """Clear the index, and drop the rows of versions that tell nothing any more.

    The last one with each mapping stays, since it keeps its hidden columns hidden in later versions.
    """
    delete_unused(source.shop)
    with transaction.atomic():
        source.locked()
        source.versions.filter(state=VersionState.EXPIRED).update(state=VersionState.PRUNED)
        pruned = source.versions.filter(state=VersionState.PRUNED)
        last_alike = pruned.order_by("mapping_json", "-number").distinct("mapping_json")
        has_records = Exists(Change.objects.filter(version=OuterRef("pk")))
        pruned.exclude(has_records).exclude(pk__in=last_alike.values("pk")).only("pk").delete()
