"""Keeps a source of a fetched kind in step with its origin."""

import hashlib
import logging

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel

from console import live, problems
from console.changes import SYSTEM, Actor, announce
from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from knowledge import drafts, jobs
from knowledge.models import Source
from knowledge.sources import fetched_kinds
from knowledge.sources.base import Fetched

log = logging.getLogger(__name__)

BROKE = "It could not be fetched, through a fault in Keepword. The log has the details."


@transaction.atomic
def connect(actor: Actor, shop: Shop, kind: str, name: str, settings: BaseModel) -> Source:
    """Its first version waits for review; later ones are published unless they would remove much."""
    source = drafts.new_source(shop, name, kind)
    source.settings = settings.model_dump(mode="json")
    source.save(update_fields=["settings"])
    announce(shop, actor, "knowledge.connect", f"source:{source.pk}", f"connected {source.name}", kind=kind)
    check_soon(source)
    return source


def check_soon(source: Source) -> None:
    """Reads it even if it is as it was last time, which undoes a restore or a discard."""
    Source.objects.filter(pk=source.pk).update(due_at=None, fetched_digest="")
    jobs.wake("fetch", source.pk)


def due() -> QuerySet[Source]:
    connected = Source.objects.filter(kind__in=fetched_kinds(), removed_at=None)
    return connected.filter(Q(due_at=None) | Q(due_at__lte=timezone.now()))


def check(source_id: int) -> None:
    with jobs.lock(f"source {source_id}") as held:
        if not held or not (source := due().filter(pk=source_id).select_related("shop").first()):
            return
        kind = fetched_kinds()[source.kind]
        assert kind.fetch
        # Beforehand, so that a fetch which kills its worker is not begun again at once.
        Source.objects.filter(pk=source_id).update(due_at=timezone.now() + kind.every)
        release_connection()
        try:
            _accept(source, kind.fetch(source.shop, kind.settings.model_validate(source.settings)))
        except Refusal as refusal:
            _fail(source, str(refusal))
        except Exception:
            log.exception("Could not fetch source %s", source_id)
            _fail(source, BROKE)
        live.publish(source.shop_id, drafts.TOPIC)


@transaction.atomic
def _accept(source: Source, fetched: Fetched) -> None:
    source = source.locked()
    if source.removed_at:
        return
    digest = hashlib.sha256(fetched.data).hexdigest()
    if digest != source.fetched_digest:
        unattended = source.versions.current() is not None
        draft = drafts.submit(SYSTEM, source.shop, fetched.name, fetched.data, source, unattended=unattended)
        drafts.start(draft)
    Source.objects.filter(pk=source.pk).update(
        checked_at=timezone.now(), fetched_digest=digest, fetch_error=""
    )
    problems.resolve(source.shop, drafts.fetch_problem(source))


@transaction.atomic
def _fail(source: Source, reason: str) -> None:
    if Source.objects.filter(pk=source.pk, removed_at=None).update(fetch_error=reason):
        title = f"{source.name} could not be checked"
        problems.report(source.shop, drafts.fetch_problem(source), title, reason, source.get_absolute_url())
