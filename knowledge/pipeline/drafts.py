"""Opens, replaces and discards drafts. A draft is a source's next version, which no agent sees yet."""

from django.db import transaction
from django.utils import timezone

from console import live, problems
from console.changes import Actor
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.layouts.mapping import Mapping
from knowledge.models import File, Record, Source, Version, VersionState
from knowledge.pipeline import hidden_columns, jobs
from knowledge.sources import upload
from knowledge.tables import MAX_BYTES

TOPIC = "knowledge"
MAX_SOURCES = 200
DELETE_BATCH = 1000
SOURCE_CHANGED = N_("This source has changed since the page was opened. Look it over again.")


@transaction.atomic
def submit(
    actor: Actor,
    shop: Shop,
    name: str,
    data: bytes,
    source: Source | None = None,
    *,
    unattended: bool = False,
    key_column: str = "",
    currency: str = "",
) -> Version:
    """Store a file as the draft of `source`, or of the source with its name. Call `start` to have it read."""
    name = upload.clean_name(name)
    if len(data) > MAX_BYTES:
        raise Refusal(f"{name} is larger than {MAX_BYTES // 2**20} MB. Split it into smaller files.")
    if source is None:
        lock_sources(shop)
        source = upload.find_by_name(shop, name) or new_source(shop, name, upload.KIND.name)
    source = source.locked()
    if source.kind == upload.KIND.name and source.name != name and not source.changed_at:
        source.name = upload.unique_name(shop, name)  # Nothing was ever published under the earlier name.
        source.save(update_fields=["name"])
    draft = _new_version(actor, source, File.objects.create(source=source, data=data).pk, name)
    draft.unattended, draft.key_column = unattended, key_column
    # Choices that a merchant is still making must not be published behind their back.
    earlier = None if unattended else source.versions.draft()
    mapping = (earlier or draft).mapping
    if not earlier and (published := source.versions.current() or source.versions.history().first()):
        mapping = hidden_columns.updated_mapping(published)
    return _replace_draft(draft, mapping.model_copy(update={"currency": currency or mapping.currency}))


def start(draft: Version) -> None:
    """Queue a draft for a worker to read."""
    jobs.enqueue("read", draft.pk)


def lock_sources(shop: Shop) -> None:
    """Lock a shop's list of sources, so that two uploads of a new name make one source."""
    Shop.objects.select_for_update(no_key=True).get(pk=shop.pk)


def new_source(shop: Shop, name: str, kind: str) -> Source:
    if shop.sources.filter(removed_at=None).count() >= MAX_SOURCES:
        raise Refusal(f"A shop can have {MAX_SOURCES} sources. Remove one, or merge some files.")
    return shop.sources.create(name=upload.unique_name(shop, name), kind=kind)


@transaction.atomic
def reread(actor: Actor, version: Version, mapping: Mapping) -> Version:
    """Open a draft from the file of the present draft or published version, with another mapping."""
    source = version.source.locked()
    if version not in (source.versions.draft(), source.versions.current()):
        raise Refusal(SOURCE_CHANGED)
    if version.file_id is None:
        raise Refusal("The file of this version is no longer kept. Upload it again.")
    return reopen(actor, version, mapping)


def reopen(actor: Actor, version: Version, mapping: Mapping) -> Version:
    """Open a draft from the file of any version that still has one. The caller locks the source."""
    draft = _replace_draft(_new_version(actor, version.source, version.file_id, version.file_name), mapping)
    start(draft)
    return draft


@transaction.atomic
def move(actor: Actor, draft: Version, target: Source | None) -> Version:
    """Make an uploaded file the draft of another source, or of a new one."""
    shop = draft.source.shop
    lock_sources(shop)
    discard(draft)
    data = bytes(File.objects.get(versions=draft).data)
    target = target or new_source(shop, draft.file_name, upload.KIND.name)
    moved = submit(actor, shop, draft.file_name, data, target)
    if not moved.mapping_json["tabs"]:  # What the merchant chose goes along to a new source.
        moved.mapping = draft.mapping.settled(False)
        moved.mapping_json = moved.mapping.model_dump(mode="json")
        moved.save(update_fields=["mapping_json"])
    start(moved)
    return moved


def rebase(source: Source) -> None:
    """Read a source's draft again, to find its differences from a newly published version."""
    if (old := source.versions.draft()) and old.state != VersionState.FAILED:
        draft = _new_version(old.actor, source, old.file_id, old.file_name)
        draft.unattended, draft.key_column = old.unattended, old.key_column
        start(_replace_draft(draft, old.mapping))


def rebase_all(shop: Shop, but: Source | None = None) -> None:
    """Read a locked shop's drafts again, since what their prices mean depends on its currency."""
    for source in shop.sources.filter(removed_at=None).order_by("pk"):
        if source != but and source.versions.draft():
            rebase(source.locked())


@transaction.atomic
def discard(draft: Version) -> None:
    """Discard a draft, and its source too if that has no published version."""
    source = draft.source.locked()
    if draft != source.versions.draft():
        raise Refusal(SOURCE_CHANGED)
    drop_draft(source)
    if not source.versions.current():
        Source.objects.filter(pk=source.pk).update(removed_at=timezone.now())
        problems.resolve(source.shop, fetch_problem_key(source))


def drop_draft(source: Source) -> None:
    """Discard a locked source's draft, if any. A worker still reading it stops at its next write."""
    if draft := source.versions.draft():
        Version.objects.filter(pk=draft.pk).update(state=VersionState.DISCARDED)
        jobs.enqueue("clear_away", draft.pk)
    problems.resolve(source.shop, draft_problem_key(source))
    live.publish(source.shop_id, TOPIC)


def delete_records(draft: Version) -> None:
    """Delete the records that a draft brought, in batches, since Django loads what it deletes."""
    while ids := list(draft.changes.exclude(after=None).values_list("after", flat=True)[:DELETE_BATCH]):
        Record.objects.filter(pk__in=ids).only("pk").delete()
    draft.changes.all().delete()


def draft_problem_key(source: Source) -> str:
    return f"knowledge-draft:{source.pk}"


def fetch_problem_key(source: Source) -> str:
    return f"knowledge-fetch:{source.pk}"


def _new_version(actor: Actor, source: Source, file_id: int | None, name: str) -> Version:
    return Version(source=source, actor_id=actor.id, actor_label=actor.label, file_id=file_id, file_name=name)


def _replace_draft(draft: Version, mapping: Mapping) -> Version:
    drop_draft(draft.source)
    Source.objects.filter(pk=draft.source_id).update(removed_at=None)
    draft.mapping_json = mapping.model_dump(mode="json")
    draft.save()
    return draft
