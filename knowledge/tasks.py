"""Knowledge's Celery tasks. Any of them may be lost or repeated: the sweep finds what is still to do."""

from celery.exceptions import CeleryError
from kombu.exceptions import KombuError
from redis import RedisError

from console.celery import app
from console.errors import Refusal
from console.models import Shop
from knowledge import embedding
from knowledge.layouts.entries import Kind
from knowledge.models import WORKING, Job, Record, Version, VersionState
from knowledge.pipeline import column_warnings, embedding_queue, fetching, jobs, pruning, source_jobs, sync
from knowledge.quoted_prices import catalogue

SWEEP_SECONDS = 10
COMPARE_SECONDS = 3600
PRUNE_SECONDS = 600
QUERY_SECONDS = 6  # A worker loads the model for its first query.


@app.task
def read(version_id: int) -> None:
    sync.process(version_id)


@app.task
def clear_away(version_id: int) -> None:
    sync.delete_discarded(version_id)


@app.task
def run_job(source_id: int) -> None:
    source_jobs.run(source_id)


@app.task
def prune() -> None:
    if pruning.run_next_batch():
        jobs.enqueue("prune")


@app.task
def fetch(source_id: int) -> None:
    fetching.check(source_id)


@app.task
def compare_prices(shop_id: int) -> None:
    with jobs.lock(f"prices {shop_id}", wait=True):
        for shop in Shop.objects.filter(pk=shop_id):
            catalogue.report(shop)


@app.task
def compare_all_prices() -> None:
    """Compare every shop's prices again, since a sale may have begun or ended, or a task been lost."""
    passages = Record.objects.filter(live=True, kind=Kind.PASSAGE)
    for shop_id in passages.values_list("shop", flat=True).distinct():
        jobs.enqueue("compare_prices", shop_id)


@app.task
def embed() -> None:
    if embedding_queue.run_next_batch():
        jobs.enqueue("embed")


@app.task(ignore_result=False)
def embed_query(text: str, model: str = "") -> list[float] | None:
    """Embed a query for the web server, which loads no model. It runs on the turn workers, which do."""
    try:
        return embedding.embed_query(text, model)
    except Refusal:
        return None


def vector_from_worker(text: str, model: str) -> list[float] | None:
    """Ask a worker for a query's vector. None if none answers in time, so keywords decide."""
    try:
        asked = embed_query.apply_async((text, model), expires=QUERY_SECONDS, retry=False)
        vector: list[float] | None = asked.get(timeout=QUERY_SECONDS)
        return vector
    except (CeleryError, KombuError, RedisError, RuntimeError):  # The last from a backend that gave up.
        return None


@app.task
def sweep() -> None:
    """Queue every unfinished job again. One that is running holds its lock, so its second task just ends."""
    versions = Version.objects.order_by("pk").values_list("pk", flat=True)
    for version_id in versions.filter(state__in=WORKING):
        jobs.enqueue("read", version_id)
    for version_id in versions.filter(state=VersionState.DISCARDED):
        jobs.enqueue("clear_away", version_id)
    for source_id in Job.objects.filter(is_open=True).values_list("pk", flat=True):
        jobs.enqueue("run_job", source_id)
    for source_id in fetching.due_sources().values_list("pk", flat=True):
        jobs.enqueue("fetch", source_id)
    column_warnings.check_unchecked()
    if embedding_queue.due_backlogs().exists():
        jobs.enqueue("embed")
    embedding.unload(SWEEP_SECONDS)  # Only ingest workers sweep: no reply waits for a reload.


app.add_periodic_task(SWEEP_SECONDS, sweep.s(), name="knowledge sweep", expires=SWEEP_SECONDS)
app.add_periodic_task(PRUNE_SECONDS, prune.s(), name="prune old versions", expires=PRUNE_SECONDS)
app.add_periodic_task(COMPARE_SECONDS, compare_all_prices.s(), name="compare prices", expires=COMPARE_SECONDS)
