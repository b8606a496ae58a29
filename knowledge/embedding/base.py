"""The base of an embedder, whose defaults suit one that holds no model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder:
    model: str
    """The name that is stored with each vector. Only vectors with the same name can be compared."""

    def is_ready(self) -> bool:
        """Whether it can embed now. This is cheap, and never uses the network."""
        return True

    def prepare(self) -> None:
        """Install the model, however long that takes, or raise Refusal."""

    def embed(self, texts: Sequence[str], timeout: float = 60) -> Vectors:
        """Return a unit vector for each text, or raise Refusal. `timeout` bounds a wait on the network."""
        raise NotImplementedError

    def unload(self, unused_seconds: float) -> None:
        """Give back the model's memory if it has gone unused for that long. The next text loads it again."""


def unit_vectors(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)
