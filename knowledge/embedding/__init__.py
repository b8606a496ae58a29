"""Turns text into vectors, with the model that the settings name."""

from functools import cache
from pathlib import Path

from django.conf import settings

from console.home import cache_folder
from knowledge.embedding.base import Embedder

QUERY_SECONDS = 5


def current() -> Embedder:
    return _embedder(settings.EMBEDDER, settings.EMBEDDER_URL, settings.EMBEDDER_KEY, cache_folder())


def is_ready() -> bool:
    return current().is_ready()


def prepare() -> None:
    """Download or build the model unless it is there. May take minutes; raises Refusal."""
    current().prepare()


def embed_query(text: str) -> list[float]:
    """A query's vector, in a form that a task can return. Raises Refusal rather than wait for a download."""
    vector: list[float] = current().embed([text], QUERY_SECONDS)[0].tolist()
    return vector


@cache
def _embedder(name: str, url: str, key: str, cache: Path) -> Embedder:
    if url:
        from knowledge.embedding.remote import RemoteEmbedder

        return RemoteEmbedder(name, url, key)
    from knowledge.embedding.local import LocalEmbedder

    return LocalEmbedder(name, cache / "models")
