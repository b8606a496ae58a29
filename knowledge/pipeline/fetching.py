"""Fetches connected sources, such as a Google Sheet, and opens a draft when one has changed."""

import hashlib
import logging
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel

from console import counters, live, problems
from console.changes import SYSTEM, Actor
from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.documents import BUNDLE_SUFFIX
from knowledge.models import Source
from knowledge.pipeline import drafts, jobs
from knowledge.sources import Fetched, SourceKind, Throttled, fetched_kinds, upload

log = logging.getLogger(__name__)

SHORTEST_PAUSE = timedelta(minutes=1)
LONGEST_PAUSE = timedelta(hours=6)
RETRY = timedelta(hours=1)  # After a failure, for a kind that is fetched less often.

UNNAMED = "New source"  # Numbered, if there are several.
INTERNAL_ERROR = N_("It could not be fetched, through a fault in Keepword. The log has the details.")


@transaction.atomic
def connect(actor: Actor, shop: Shop, kind: str, name: str, settings: BaseModel) -> Source:
    """Add a connected source. Without a name, it takes that of what is first fetched.

    Its first version waits for review; later ones are published unless they are held.
    """
    drafts.lock_sources(shop)
    given = settings.model_dump(mode="json")
    if same := shop.sources.filter(kind=kind, settings=given, removed_at=None).first():
        raise Refusal(f"This is already connected, as {same.name}. Open it under Knowledge.")
    source = drafts.new_source(shop, upload.clean_name(name) if name else UNNAMED, kind)
    source.settings = given
    source.save(update_fields=["settings"])
    source.announce(
        actor, "connect", N_(f"connected {source.name}" if name else "connected a new source"), kind=kind
    )
    check_soon(source)
    return source


def check_soon(source: Source) -> None:
    """Queue a fetch that reads the source even if it is unchanged, which undoes a restore or a discard."""
    Source.objects.filter(pk=source.pk).update(due_at=None, fetched_digest="")
    jobs.enqueue("fetch", source.pk)


def due_sources() -> QuerySet[Source]:
    """Return the sources to fetch. Those that someone waits for come first, then the longest due."""
    connected = Source.objects.filter(kind__in=fetched_kinds(), removed_at=None)
    due = connected.filter(Q(due_at=None) | Q(due_at__lte=timezone.now()))
    return due.order_by(F("due_at").asc(nulls_first=True), "pk")


def check(source_id: int) -> None:
    """Fetch a source if it is due and no other worker has it. A failure is reported to the merchant."""
    with jobs.lock(f"source {source_id}") as held:
        if not held or not (source := due_sources().filter(pk=source_id).select_related("shop").first()):
            return
        kind = fetched_kinds()[source.kind]
        # Slow fetches take turns, so that a thread stays free for publishing. The sweep queues the next.
        with jobs.lock("slow fetch") if kind.gather else nullcontext(True) as may_fetch:
            if may_fetch:
                _check_now(source, kind)


def _check_now(source: Source, kind: SourceKind[Any]) -> None:
    # Set before the fetch, so that a fetch which kills its worker is not begun again at once.
    Source.objects.filter(pk=source.pk).update(due_at=timezone.now() + min(kind.every, RETRY))
    release_connection()
    try:
        _store_fetched(source, _fetch(source, kind))
        if kind.every > RETRY:
            Source.objects.filter(pk=source.pk).exclude(due_at=None).update(
                due_at=timezone.now() + kind.every
            )
    except Throttled as throttled:
        _postpone(source, throttled.wait, kind.every)
        _fail(source, str(throttled))
    except Refusal as refusal:
        _fail(source, str(refusal))
    except Exception:
        log.exception("Could not fetch source %s", source.pk)
        _fail(source, INTERNAL_ERROR)
    Source.objects.filter(pk=source.pk).update(fetch_done=0, fetch_total=0)
    live.publish(source.shop_id, drafts.TOPIC)


def _fetch(source: Source, kind: SourceKind[Any]) -> Fetched:
    def show_progress(done: int, total: int) -> None:
        if not Source.objects.filter(pk=source.pk, removed_at=None).update(
            fetch_done=done, fetch_total=total
        ):
            raise Refusal(drafts.SOURCE_CHANGED)
        live.publish(source.shop_id, drafts.TOPIC)
        release_connection()

    if kind.gather:
        return kind.gather(source, show_progress)
    assert kind.fetch
    return kind.fetch(source.shop, kind.settings.model_validate(source.settings))


@transaction.atomic
def _store_fetched(source: Source, fetched: Fetched) -> None:
    """Record a successful fetch, and open a draft if the content has changed."""
    source = source.locked()
    if source.removed_at:
        return
    if not source.checked_at and source.name.rstrip(" 0123456789") == UNNAMED:
        stem = fetched.name.rsplit(".", 2 if fetched.name.endswith(BUNDLE_SUFFIX) else 1)[0]
        source.name = upload.unique_name(source.shop, upload.clean_name(stem))
        source.save(update_fields=["name"])
    digest = fetched.digest or hashlib.sha256(fetched.data or b"").hexdigest()
    if fetched.data is not None and digest != source.fetched_digest:
        unattended = source.versions.current() is not None
        draft = drafts.submit(SYSTEM, source.shop, fetched.name, fetched.data, source, unattended=unattended)
        drafts.start(draft)
    Source.objects.filter(pk=source.pk).update(
        checked_at=timezone.now(), fetched_digest=digest, fetch_note=fetched.note, fetch_error=""
    )
    problems.resolve(source.shop, drafts.fetch_problem_key(source))


def _postpone(source: Source, asked: timedelta | None, usual: timedelta) -> None:
    """Put off the next fetch: for as long as was asked, or else for twice as long each time."""
    now = timezone.now()
    wait = max(usual, now - (source.checked_at or now)) if asked is None else asked
    Source.objects.filter(pk=source.pk).update(due_at=now + min(max(wait, SHORTEST_PAUSE), LONGEST_PAUSE))


@transaction.atomic
def _fail(source: Source, reason: str) -> None:
    if Source.objects.filter(pk=source.pk, removed_at=None).update(fetch_error=reason):
        counters.increment("sync failures", source.shop.slug, "fetch")
        key, title = drafts.fetch_problem_key(source), N_(f"{source.name} could not be checked")
        problems.report(source.shop, key, title, reason, source.get_absolute_url())
