"""Turns text into vectors, with the model that the settings name."""

import logging
import time
from functools import cache
from pathlib import Path

from django.conf import settings

from console.errors import Refusal
from console.home import cache_folder
from knowledge.embedding.base import Embedder

QUERY_SECONDS = 5
RETRY_SECONDS = 60

log = logging.getLogger(__name__)


def current() -> Embedder:
    return _embedder(settings.EMBEDDER, settings.EMBEDDER_URL, settings.EMBEDDER_KEY, cache_folder())


def is_ready() -> bool:
    return current().is_ready()


def prepare() -> None:
    """Download or build the model unless it is there. May take minutes; raises Refusal."""
    current().prepare()


def prepare_with_retries() -> None:
    """Install the model, retrying until that works. A worker runs this on a thread as it starts."""
    while not is_ready():
        try:
            prepare()
            log.info("The search model is installed")
        except Refusal as refusal:
            log.warning("This worker searches by keyword alone, and will try again. %s", refusal)
            time.sleep(RETRY_SECONDS)


def embed_query(text: str) -> list[float]:
    """Return a query's vector as a list, which a task can return. Refuses if the model is missing."""
    vector: list[float] = current().embed([text], QUERY_SECONDS)[0].tolist()
    return vector


@cache
def _embedder(name: str, url: str, key: str, cache: Path) -> Embedder:
    if url:
        from knowledge.embedding.remote import RemoteEmbedder

        return RemoteEmbedder(name, url, key)
    from knowledge.embedding.local import LocalEmbedder

    return LocalEmbedder(name, cache / "models")
