"""Turns text into vectors, with the model that the settings name."""

import logging
import time
from pathlib import Path

from django.conf import settings

from console.errors import Refusal
from console.home import cache_folder
from knowledge.embedding.base import Embedder

QUERY_SECONDS = 5
RETRY_SECONDS = 60
EARLIER_MODEL_SECONDS = 60  # How long an earlier model stays in memory after its last use.

log = logging.getLogger(__name__)

_embedders: dict[tuple[str, str, str, Path], Embedder] = {}


def current() -> Embedder:
    return _embedder(settings.EMBEDDER, settings.EMBEDDER_URL)


def named(model: str) -> Embedder:
    """Return the embedder that stores its vectors under a name, or the current one if that is out of reach.

    An endpoint's address and key are never stored, so a model at an earlier address is out of reach.
    """
    name, is_remote, _ = model.rpartition("@")
    embedder = _embedder(name, settings.EMBEDDER_URL) if is_remote else _embedder(model, "")
    return embedder if model and embedder.model == model else current()


def unload(unused_seconds: float, keep: Embedder | None = None) -> None:
    """Give back the memory of every model that has gone unused for that long."""
    for embedder in [*_embedders.values()]:
        if embedder is not keep:
            embedder.unload(unused_seconds)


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


def embed_query(text: str, model: str = "") -> list[float]:
    """Return a query's vector as a list, which a task can return. Refuses if the model is missing."""
    embedder = named(model)
    vector: list[float] = embedder.embed([text], QUERY_SECONDS)[0].tolist()
    if embedder is current():
        unload(EARLIER_MODEL_SECONDS, keep=embedder)
    return vector


def _embedder(name: str, url: str) -> Embedder:
    key = (name, url, settings.EMBEDDER_KEY, cache_folder())
    return _embedders.get(key) or _embedders.setdefault(key, _create(*key))


def _create(name: str, url: str, key: str, cache: Path) -> Embedder:
    if url:
        from knowledge.embedding.remote import RemoteEmbedder

        return RemoteEmbedder(name, url, key)
    from knowledge.embedding.local import LocalEmbedder

    return LocalEmbedder(name, cache / "models")
