"""Embeds published records in the background: one short batch at a time, for each shop in turn."""

import logging
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from console import counters, live, problems
from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge import embedding
from knowledge.models import Backlog
from knowledge.pipeline import jobs
from knowledge.pipeline.drafts import TOPIC
from knowledge.search import vectors
from knowledge.search.index import delete_unused

log = logging.getLogger(__name__)

BATCH = 32
FIRST_PAUSE = timedelta(seconds=20)
LONGEST_PAUSE = timedelta(minutes=30)
MAX_CRASHES = 3
PROBLEM = "knowledge-search-model"
CRASHED = N_(
    "The search model keeps stopping, perhaps for lack of memory. The ingest worker's log may say why."
)


def restart(shop: Shop) -> None:
    """Queue a shop's records for embedding. Call in the transaction that changes which are live."""
    Backlog.objects.get_or_create(shop=shop, defaults={"due_at": timezone.now()})
    Backlog.objects.filter(shop=shop).update(revision=F("revision") + 1, finished_with="", total=None)
    retry_now(shop)


def retry_now(shop: Shop) -> None:
    Backlog.objects.filter(shop=shop).update(due_at=timezone.now(), tries=0, error="")
    jobs.enqueue("embed")


def due_backlogs() -> QuerySet[Backlog]:
    """Return the backlogs that are due. A new model, or one missing from this machine, makes all due."""
    waiting = Backlog.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    return waiting.exclude(finished_with=embedding.current().model) if embedding.is_ready() else waiting


def run_next_batch() -> bool:
    """Embed a batch for the shop that has waited longest. Returns whether more is due.

    Only one runs at a time, which leaves the worker's other thread to imports and a core to conversations.
    """
    with jobs.lock("embedding") as held:
        if not held:
            return False
        if backlog := due_backlogs().select_related("shop").first():
            _try_batch(backlog)
    return due_backlogs().exists()


def _try_batch(backlog: Backlog) -> None:
    # Counted as a failure beforehand, since a worker that is killed cannot count it afterwards.
    pause = min(FIRST_PAUSE * 2 ** min(backlog.tries, 10), LONGEST_PAUSE)
    _if_current(backlog).update(tries=F("tries") + 1, due_at=timezone.now() + pause)
    if backlog.tries >= MAX_CRASHES and not backlog.error:
        return _fail(backlog, CRASHED)
    try:
        _embed_batch(backlog)
    except Refusal as refusal:
        _if_current(backlog).update(due_at=timezone.now() + pause)
        return _fail(backlog, str(refusal))
    problems.resolve(backlog.shop, PROBLEM)
    return live.publish(backlog.shop_id, TOPIC)


def _embed_batch(backlog: Backlog) -> None:
    shop = backlog.shop
    if backlog.total is None or backlog.finished_with:
        if backlog.is_changing_model and _embed_with_earlier_model(backlog):
            _if_current(backlog).update(due_at=timezone.now(), tries=0)
            return
        counted = vectors.coverage(shop)
        _if_current(backlog).update(finished_with="", done=counted.embedded, total=counted.total)
    if not embedding.is_ready():
        live.publish(shop.pk, TOPIC)
        release_connection()
        embedding.prepare()
    count = vectors.embed_missing(shop, BATCH)
    finished_with = embedding.current().model if count < BATCH else ""
    if finished_with:
        Backlog.objects.filter(pk=backlog.pk).update(searched_with=finished_with)
        delete_unused(shop)
    _if_current(backlog).update(
        finished_with=finished_with, done=F("done") + count, due_at=timezone.now(), tries=0, error=""
    )


def _embed_with_earlier_model(backlog: Backlog) -> bool:
    """Embed new records with the model that still searches the shop. Returns whether there were any."""
    if not embedding.named(backlog.searched_with).is_ready():
        backlog.searched_with = ""  # Its files are gone, and some new vectors are better than none.
        backlog.save(update_fields=["searched_with"])
        return False
    try:
        return vectors.embed_missing(backlog.shop, BATCH, backlog.searched_with) > 0
    except Refusal as refusal:
        log.info("The earlier search model cannot embed new records: %s", refusal)
        return False


def _fail(backlog: Backlog, reason: str) -> None:
    log.warning("Could not embed the records of %s: %s", backlog.shop.slug, reason)
    counters.increment("sync failures", backlog.shop.slug, "embed")
    Backlog.objects.filter(pk=backlog.pk).update(error=reason)
    detail = N_(f"{reason} Meanwhile agents find records by their words alone. Keepword keeps trying.")
    title = N_("Search by meaning is not ready")
    if backlog.is_changing_model:
        title = N_("The new search model is not ready")
        detail = N_(f"{reason} Meanwhile search uses the earlier model. Keepword keeps trying.")
    problems.report(backlog.shop, PROBLEM, title, detail)
    live.publish(backlog.shop_id, TOPIC)


def _if_current(backlog: Backlog) -> QuerySet[Backlog]:
    """Select the backlog, unless the shop has published again and so outdated this batch's results."""
    return Backlog.objects.filter(pk=backlog.pk, revision=backlog.revision)
