"""Takes a draft from its file to review or, if it is unattended and safe, on to publication."""

import logging
from contextlib import nullcontext, suppress

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from console import counters, problems
from console.changes import Actor
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.models import FILE_FIELDS, WORKING, Source, Version, VersionState
from knowledge.pipeline import drafts, embedding_queue, jobs, publishing
from knowledge.pipeline.staging import DraftSuperseded, Progress, StagingResult, guarded_write, stage
from knowledge.search.index import delete_unused
from knowledge.sources import fetched_kinds

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
HELD_SHARE = 0.3  # Losing more of a source than this,
HELD_COUNT = 3  # and at least this many records, needs a review.

TOO_MANY_ATTEMPTS = N_(
    f"Reading this file was cut short {MAX_ATTEMPTS} times, most likely for lack of memory. "
    "Split it into smaller files, or save it as CSV."
)
INTERNAL_ERROR = N_(
    "This file could not be read, through a fault in Keepword. Try it as CSV; the log has the details."
)
EMPTY = N_("No row of this file gives the agent anything to answer from. Check the columns and the notes.")


def import_file(
    actor: Actor,
    shop: Shop,
    name: str,
    data: bytes,
    *,
    key_column: str = "",
    currency: str = "",
    progress: Progress = lambda draft: None,
) -> Version:
    """Read and publish a file in this process, or raise Refusal. Workers embed it afterwards.

    The result's state is PUBLISHED, REVIEW if it is held, or DISCARDED if it would change nothing.
    """
    draft = drafts.submit(actor, shop, name, data, unattended=True, key_column=key_column, currency=currency)
    # `process` returns None if the sweep handed it to a worker first, or another upload took its place.
    kept = Version.objects.filter(pk=draft.pk).exclude(state=VersionState.DISCARDED)
    if not (outcome := process(draft.pk, progress, wait=True) or kept.first()):
        raise Refusal("Someone changed this source while the file was being read. Look at it in the console.")
    if outcome.state == VersionState.FAILED:
        with suppress(Refusal):
            drafts.discard(outcome)  # The caller gets the error, so no problem need wait in the console.
        raise Refusal(outcome.obstacle)
    if outcome.report.new_currency:
        shop.refresh_from_db(fields=["currency", "awaits_currency"])
    return outcome


def process(version_id: int, progress: Progress = lambda draft: None, wait: bool = False) -> Version | None:
    """Read a draft, then hold or publish it. None if that is done, being done or no longer wanted."""
    with jobs.lock(f"version {version_id}", wait=wait) as held:
        unfinished = Version.objects.filter(pk=version_id, state__in=WORKING)
        if not held or not (draft := unfinished.select_related("source__shop").first()):
            return None
        # Second tries run one at a time, so that a file which kills its worker takes no other down with it.
        with jobs.lock("second try", wait=wait) if draft.attempt else nullcontext(True) as may_try:
            if not may_try or not unfinished.update(attempt=F("attempt") + 1):
                return None
            draft.attempt += 1
            try:
                _attempt(draft, progress)
            except DraftSuperseded:
                return None
            return draft


def delete_discarded(version_id: int) -> None:
    """Delete a discarded draft, and whatever only it used."""
    with jobs.lock(f"version {version_id}") as held:
        discarded = Version.objects.filter(pk=version_id, state=VersionState.DISCARDED)
        if not held or not (draft := discarded.first()):
            return
        drafts.delete_records(draft)
        if draft.done:
            delete_unused(draft.source.shop)
        with transaction.atomic():
            source = draft.source.locked()
            draft.delete()
            source.files.filter(versions=None).only("pk").delete()
            if source.removed_at and not source.versions.exists():
                source.delete()


def _attempt(draft: Version, progress: Progress) -> None:
    if draft.attempt > MAX_ATTEMPTS:
        return _fail(draft, TOO_MANY_ATTEMPTS)
    draft.state = VersionState.READING
    try:
        with guarded_write(draft, "state"):
            pass
        staged = stage(draft, progress)
    except Refusal as refusal:
        return _fail(draft, str(refusal))
    except (DraftSuperseded, OperationalError, InterfaceError):
        raise  # If the database went away, the sweep tries again.
    except Exception:
        log.exception("Could not read version %s", draft.pk)
        return _fail(draft, INTERNAL_ERROR)
    return _hold_or_publish(draft, staged)


@transaction.atomic
def _hold_or_publish(draft: Version, staged: StagingResult) -> None:
    """Put a staged draft up for review, or publish it if it is unattended and nothing holds it."""
    source = publishing.lock_for_publishing(draft)
    draft.state, draft.obstacle = VersionState.REVIEW, _hold_reason(draft, staged)
    with guarded_write(draft, "state", "obstacle"):
        if not draft.unattended:
            return
        if draft.obstacle:
            _report(draft, N_(f"An update of {source.name} is held for review"))
        elif draft.fresh or draft.removed:
            publishing.publish(draft.actor, draft)
        else:
            _keep_current(source, draft)


def _hold_reason(draft: Version, staged: StagingResult) -> str:
    """Say why a draft must be held for review. Empty if it need not be."""
    before = draft.size - draft.added + draft.removed
    if not draft.size:
        return f"{staged.anomaly} {EMPTY}".strip()
    if staged.lost >= HELD_COUNT and staged.lost > before * HELD_SHARE:
        removal = N_(f"This would remove {staged.lost:,} of the {before:,} records in {draft.source.name}.")
        return f"{staged.anomaly} {removal}".strip()
    if not staged.anomaly and (tab := _new_tab(draft)):
        return N_(f"The tab “{tab}” is new. Check that customers may see it, or leave it out.")
    return staged.anomaly


def _new_tab(draft: Version) -> str:
    """Return a tab that is new in a connected sheet. It may hold orders or wages, not meant for all."""
    if not (draft.unattended and draft.added and draft.source.kind in fetched_kinds()):
        return ""
    current = draft.source.versions.current()
    seen = {tab.name for tab in (current or draft).mapping.tabs}
    return next((tab.name for tab in draft.mapping.tabs if tab.included and tab.name not in seen), "")


def _keep_current(source: Source, draft: Version) -> None:
    """Drop a draft that changes no record, but keep its file and mapping, which may differ."""
    kept = {field: getattr(draft, field) for field in FILE_FIELDS}
    source.versions.filter(state=VersionState.PUBLISHED).update(**kept)
    Source.objects.filter(pk=source.pk).update(checked_at=timezone.now())
    drafts.drop_draft(source)
    embedding_queue.retry_now(source.shop)
    draft.state = VersionState.DISCARDED


@transaction.atomic
def _fail(draft: Version, reason: str) -> None:
    draft.source.locked()
    draft.state, draft.obstacle = VersionState.FAILED, reason
    with guarded_write(draft, "state", "obstacle"):
        counters.increment("sync failures", draft.source.shop.slug, "read")
        _report(draft, N_(f"{draft.file_name} could not be read"))


def _report(draft: Version, title: str) -> None:
    source = draft.source
    link = reverse("review", args=[source.shop.slug, source.pk])
    problems.report(source.shop, drafts.draft_problem_key(source), title, draft.obstacle, link)
