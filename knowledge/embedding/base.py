"""What every embedder offers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def model(self) -> str:
        """Stored with each vector. Only vectors with the same value can be compared."""

    def is_ready(self) -> bool:
        """Cheap, and never uses the network."""

    def prepare(self) -> None:
        """Make it ready, however long that takes, or raise Refusal."""

    def embed(self, texts: Sequence[str], timeout: float = ...) -> Vectors:
        """One row of length 1 for each text, or raise Refusal. `timeout` bounds a wait on the network."""

    def unload(self, unused_seconds: float) -> None:
        """Give back the model's memory if it has gone unused for that long. The next text loads it again."""


def unit_vectors(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)
