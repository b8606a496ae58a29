"""`keepword knowledge import`: publishes a file from a terminal, and can wait until it is embedded."""

import time
from collections.abc import Callable
from typing import Never

from django.conf import settings
from django.urls import reverse
from tqdm import tqdm

from console.celery import Queue
from console.changes import TERMINAL
from console.errors import Refusal
from console.health import read_health
from console.models import Shop
from knowledge import jobs, sync
from knowledge.models import Backlog, State, Version

POLL_SECONDS = 0.2
PATIENCE_SECONDS = 20  # For a worker that is starting, or being started again.
STILL_SERVED = "The file is published, and is found by keyword meanwhile."

Say = Callable[[str], None]


def import_data(shop: Shop, name: str, data: bytes, key_column: str, say: Say, warn: Say) -> None:
    """Raises Refusal if the file cannot be read, or is held for review."""
    with tqdm(desc="Reading", unit=" records") as bar:

        def show(draft: Version) -> None:
            if draft.state == State.INDEXING:
                _advance(bar, "Indexing", draft.done, draft.fresh)

        version = sync.import_file(TERMINAL, shop, name, data, key_column=key_column, progress=show)
    for note in version.report.notes(version.mapping):
        warn(note)
    source, size = version.source, f"{version.size:,} record{'' if version.size == 1 else 's'}"
    if version.state == State.REVIEW:
        address = settings.PUBLIC_URL + reverse("review", args=[shop.slug, source.pk])
        raise Refusal(f"{version.obstacle} It is held for review, and nothing has changed: {address}")
    if version.state == State.DISCARDED:
        say(f"{source.name} is unchanged: {size}.")
    else:
        counts = f"{version.added:,} added, {version.changed:,} changed, {version.removed:,} removed"
        say(f"Published version {version.number} of {source.name}: {size} ({counts}).")


def wait_until_embedded(shop: Shop) -> None:
    """The workers do the embedding, so that it is done with their model."""
    unfinished = Backlog.objects.filter(shop=shop, finished_with="")
    seen_worker = checked = time.monotonic()
    with tqdm(desc="Waiting for the search model", unit=" records") as bar:
        while backlog := unfinished.first():
            if backlog.error:
                raise Refusal(f"{backlog.error} {STILL_SERVED}")
            if backlog.done and backlog.total:
                _advance(bar, "Embedding", backlog.done, backlog.total)
            if (now := time.monotonic()) - checked > PATIENCE_SECONDS / 4:
                checked = now
                if read_health().workers[Queue.INGEST]:
                    seen_worker = now
                    jobs.wake("embed")  # In case a task was lost, and no scheduler runs.
                elif now - seen_worker > PATIENCE_SECONDS:
                    raise Refusal(f"No worker is running: start `keepword worker ingest`. {STILL_SERVED}")
            time.sleep(POLL_SECONDS)
        total = Backlog.objects.get(shop=shop).total or 0
        _advance(bar, "Embedding", total, total)


def _advance(bar: "tqdm[Never]", stage: str, done: int, total: int) -> None:
    if bar.disable:  # By TQDM_DISABLE. It then has no description to read.
        return
    if (bar.desc, bar.total) != (stage, total):
        bar.set_description_str(stage, refresh=False)
        bar.reset(total)
    bar.update(min(done, total) - bar.n)
