"""Publishes, restores and removes what an agent sees, each time in one transaction and with a receipt."""

from collections.abc import Callable, Collection, Sequence
from itertools import islice

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from console import live, problems
from console.changes import Actor
from console.errors import Refusal
from console.text import N_
from knowledge import currencies
from knowledge.layouts.mapping import Mapping
from knowledge.models import Change, Job, Record, Source, Version, VersionState
from knowledge.pipeline import column_warnings, drafts, embedding_queue, hidden_columns, jobs
from knowledge.search import index
from knowledge.sources.site import storing

BATCH = 500
SWITCH_BATCH = 5000
KEPT_FILES = 10  # Older versions keep their records, so they can still be restored.
PUBLISH_HOOKS: list[Callable[[Source, Version | None], None]] = []
"""Each is called with a source whose live records have changed, and with the version if it was restored."""
VERSION_DELETED = N_("That version was old, and has been deleted. Choose one that is still listed.")

Progress = Callable[[Job.Step, int, int], object]
"""Is told the present step, and how many of how many records it has done. Nothing is committed by then."""


def unwatched(step: Job.Step, done: int, total: int) -> None:
    """Ignore progress."""


@transaction.atomic
def publish(actor: Actor, draft: Version, progress: Progress = unwatched) -> None:
    """Make a reviewed draft the published version. Raises Refusal if it is out of date or empty."""
    source = lock_for_publishing(draft)
    draft.refresh_from_db()
    if draft.state == VersionState.PUBLISHED:
        return  # The button was pressed twice.
    if draft.state != VersionState.REVIEW:
        raise Refusal(drafts.SOURCE_CHANGED)
    if not draft.size:
        raise Refusal(draft.obstacle)
    if (currency := draft.report.new_currency) and currencies.adopt(
        actor, source.shop, currency, source.name
    ):
        drafts.rebase_all(source.shop, but=source)
    apply(source, draft, progress)
    Source.objects.filter(pk=source.pk).update(checked_at=draft.published_at)
    problems.resolve(source.shop, drafts.draft_problem_key(source))
    summary = N_(f"published version {draft.number} of {source.name}")
    counts = {"added": draft.added, "changed": draft.changed, "removed": draft.removed}
    source.announce(actor, "publish", summary, version=draft.number, **counts)


def lock_for_publishing(draft: Version) -> Source:
    """Lock a draft's source. A shop that may get its currency is locked first, as an upload does."""
    if draft.report.new_currency:
        drafts.lock_sources(draft.source.shop)
    return draft.source.locked()


def apply(source: Source, version: Version, progress: Progress = unwatched) -> None:
    """Make a version's changes and give it the next number. The caller locks the source and announces."""
    _switch([pk for pair in version.changes.values_list("before", "after") for pk in pair if pk], progress)
    progress(Job.Step.FINISHING, 0, 0)
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE knowledge_version SET members = (
                SELECT coalesce(range_agg(int8range(id, id + 1)), '{}') FROM knowledge_record
                WHERE source_id = %s AND live
            ) WHERE id = %s""",
            [source.pk, version.pk],
        )
    version.number = (source.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version.published_at, version.obstacle = timezone.now(), ""
    version.save(update_fields=["number", "published_at", "obstacle"])
    _mark_published(source, version)
    recent = list(source.files.order_by("-pk").values_list("pk", flat=True)[:KEPT_FILES])
    source.files.exclude(pk__in=recent).exclude(versions=version).only("pk").delete()


@transaction.atomic
def restore(actor: Actor, version: Version, progress: Progress = unwatched) -> Version:
    """Serve an earlier version again, without whatever has been hidden since.

    Returns that version, a new one that lacks those columns, or a draft if its file must be read again.
    """
    source = version.source.locked()
    version.refresh_from_db()
    if version.state == VersionState.PUBLISHED:
        return version
    if version.is_deleted:
        raise Refusal(VERSION_DELETED)
    if version.state != VersionState.RETIRED:
        raise Refusal("Only a version that was once published can be restored.")
    mapping = hidden_columns.updated_mapping(version)
    hidden = hidden_columns.newly_hidden(version.mapping, mapping)
    if needed := [name for name, role in hidden.items() if role not in hidden_columns.REMOVABLE]:
        if version.file_id is None:
            raise Refusal(
                f"Version {version.number} is built on “{needed[0]}”, which is hidden now, and its file is "
                "no longer kept. Nothing has changed. Upload that file again, or show the column first."
            )
        return drafts.reopen(actor, version, mapping)
    with connection.cursor() as cursor:
        # Adding '{}' unpacks the ranges once rather than for each record.
        cursor.execute(
            """SELECT id FROM knowledge_record WHERE source_id = %s
            AND live <> (id <@ (SELECT members + '{}' FROM knowledge_version WHERE id = %s))""",
            [source.pk, version.pk],
        )
        _switch([pk for (pk,) in cursor.fetchall()], progress)
    index.reindex_restored(source, lambda done, total: progress(Job.Step.INDEXING, done, total))
    progress(Job.Step.FINISHING, 0, 0)
    _mark_published(source, version)
    served = version
    if hidden:
        served = _version_without_columns(actor, version, mapping, hidden, progress)
        apply(source, served, progress)
    summary = N_(f"restored version {version.number} of {source.name}")
    source.announce(actor, "restore", summary, version=version.number)
    return served


@transaction.atomic
def remove(actor: Actor, source: Source, progress: Progress = unwatched) -> None:
    """Take a source's records out of use. Its versions stay, for citations and to bring it back."""
    source = source.locked()
    if source.removed_at:
        return
    drafts.drop_draft(source)
    _switch([*source.records.filter(live=True).values_list("pk", flat=True)], progress)
    progress(Job.Step.FINISHING, 0, 0)
    _mark_published(source, None)
    problems.resolve(source.shop, drafts.fetch_problem_key(source))
    problems.resolve(source.shop, storing.problem_key(source))
    source.announce(actor, "remove", N_(f"removed {source.name}"))


def _switch(record_ids: Sequence[int], progress: Progress) -> None:
    """Take the live ones among these records out of use, and make the others live."""
    ids = sorted(record_ids)
    with connection.cursor() as cursor:
        for start in range(0, len(ids), SWITCH_BATCH):
            progress(Job.Step.SWITCHING, start, len(ids))
            batch = ids[start : start + SWITCH_BATCH]
            cursor.execute("UPDATE knowledge_record SET live = NOT live WHERE id = ANY(%s::int8[])", [batch])


def _version_without_columns(
    actor: Actor, restored: Version, mapping: Mapping, columns: Collection[str], progress: Progress
) -> Version:
    """Write a version that is `restored`, now live, without some columns. The caller applies it."""
    source = restored.source
    version = restored.successor(actor, N_(f"version {restored.number}, without {', '.join(columns)}"))
    version.mapping_json = mapping.model_dump(mode="json")
    version.save()
    live = source.records.filter(live=True).order_by("pk").iterator(BATCH)
    done = 0
    while batch := list(islice(live, BATCH)):
        progress(Job.Step.HIDING, done, restored.size)
        done += len(batch)
        changes = []
        for old in batch:
            if (entry := hidden_columns.entry_without_columns(old.entry, columns)) != old.entry:
                new = Record.of(source, entry) if entry else None
                if new and old.edited:
                    new.digest, new.edited = old.digest, True
                changes.append(Change(version=version, before=old, after=new))
        fresh = [change.after for change in changes if change.after]
        Record.objects.bulk_create(fresh)
        Change.objects.bulk_create(changes)
        index.index_records(fresh)
        version.changed += len(fresh)
        version.removed += len(changes) - len(fresh)
    version.size = restored.size - version.removed
    version.save(update_fields=["size", "changed", "removed"])
    return version


def _mark_published(source: Source, version: Version | None) -> None:
    """Mark a version as the published one, once its records are live, and update what depends on that."""
    restored = version if version and version.state == VersionState.RETIRED else None
    source.versions.filter(state=VersionState.PUBLISHED).update(
        state=VersionState.RETIRED, used_at=timezone.now()
    )
    if version:
        version.state = VersionState.PUBLISHED
        version.save(update_fields=["state"])
    source.changed_at = timezone.now()
    source.removed_at = None if version else source.changed_at
    source.save(update_fields=["changed_at", "removed_at"])
    for hook in PUBLISH_HOOKS:
        hook(source, restored)
    column_warnings.check(source)
    jobs.enqueue("compare_prices", source.shop_id)
    drafts.rebase(source)
    index.refresh(source.shop)
    embedding_queue.restart(source.shop)
    live.publish(source.shop_id, drafts.TOPIC)
