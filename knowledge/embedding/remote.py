"""Gets vectors from an OpenAI-compatible /embeddings endpoint."""

import hashlib
from collections.abc import Sequence

import httpx2
import numpy as np
from pydantic import BaseModel

from console import outbound
from console.errors import Refusal
from console.text import N_
from knowledge.embedding.base import Embedder, Vectors, unit_vectors

MAX_DIMENSIONS = 16_000  # The most that pgvector stores.


class _Item(BaseModel):
    index: int = 0
    embedding: list[float]


class _Reply(BaseModel):
    data: list[_Item]


class RemoteEmbedder(Embedder):
    def __init__(self, name: str, url: str, key: str) -> None:
        self.name = name
        self.url = url.rstrip("/").removesuffix("/embeddings")
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Two servers may mean different models by one name. The address is hashed, as it may hold a secret.
        self.model = f"{name}@{hashlib.sha256(self.url.encode()).hexdigest()[:8]}"

    def embed(self, texts: Sequence[str], timeout: float = 60) -> Vectors:
        try:
            response = outbound.client(trusted=True).post(
                f"{self.url}/embeddings",
                json={"model": self.name, "input": list(texts), "encoding_format": "float"},
                headers=self.headers,
                timeout=timeout,
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError):
            raise Refusal(
                "The embedding endpoint did not answer. Check that it runs at KEEPWORD_EMBEDDER_URL."
            ) from None
        if not response.is_success:
            raise Refusal(f"The embedding endpoint answered {response.status_code}. {_advice(response)}")
        try:
            return _parse_vectors(response.content, len(texts))
        except ValueError:
            raise Refusal(
                "The embedding endpoint did not return one vector for each text. "
                "Check that KEEPWORD_EMBEDDER_URL is an OpenAI-compatible API, usually ending in /v1."
            ) from None


def _parse_vectors(content: bytes, count: int) -> Vectors:
    items = sorted(_Reply.model_validate_json(content).data, key=lambda item: item.index)
    vectors = np.array([item.embedding for item in items], dtype=np.float32)
    if len(items) != count or not 0 < vectors.shape[1] <= MAX_DIMENSIONS or not np.isfinite(vectors).all():
        raise ValueError("unusable vectors")
    return unit_vectors(vectors)


def _advice(response: httpx2.Response) -> str:
    """Say what to do about a failure, without the endpoint's own message, which may quote the key."""
    if response.status_code in (401, 403):
        return N_("Check KEEPWORD_EMBEDDER_KEY.")
    if response.status_code == 429 or response.is_server_error:
        return N_("It is busy or over its quota; try again later.")
    return N_("Check KEEPWORD_EMBEDDER_URL, and that KEEPWORD_EMBEDDER names a model that it serves.")
