"""Converts a BERT encoder's safetensors weights to an int8 ONNX graph that reads one text at a time."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from knowledge.embedding.graph import IDS, GraphBuilder


class Config(BaseModel, frozen=True):
    """The architecture that this module can write, as a model's config.json states it."""

    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    position_embedding_type: Literal["absolute"] = "absolute"
    hidden_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float


def build(config: Config, weights: Path, target: Path) -> None:
    graph = _GraphBuilder(config, weights)
    hidden = graph.embeddings()
    for number in range(config.num_hidden_layers):
        hidden = graph.layer(hidden, f"encoder.layer.{number}")
    graph.save(hidden, config.hidden_size, target)


class _GraphBuilder(GraphBuilder):
    def __init__(self, config: Config, weights: Path) -> None:
        super().__init__(weights)
        self.config = config

    def embeddings(self) -> str:
        words = self.token_vectors("embeddings.word_embeddings.weight")
        positions = self.weight("embeddings.position_embeddings.weight")
        positions += self.weight("embeddings.token_type_embeddings.weight")[0]
        positions_used = self.node("Slice", positions, np.array([0]), self.node("Shape", IDS, start=1))
        return self.add_and_normalize(words, positions_used, "embeddings.LayerNorm")

    def layer(self, hidden: str, name: str) -> str:
        attention = self.attention(hidden, f"{name}.attention.self")
        attended = self.dense(attention, f"{name}.attention.output.dense")
        hidden = self.add_and_normalize(hidden, attended, f"{name}.attention.output.LayerNorm")
        wide = self.node("Gelu", self.dense(hidden, f"{name}.intermediate.dense"), domain="com.microsoft")
        narrow = self.dense(wide, f"{name}.output.dense")
        return self.add_and_normalize(hidden, narrow, f"{name}.output.LayerNorm")

    def attention(self, hidden: str, name: str) -> str:
        parts = [self.dense(hidden, f"{name}.{part}") for part in ("query", "key", "value")]
        heads = self.config.num_attention_heads
        return self.node("MultiHeadAttention", *parts, num_heads=heads, domain="com.microsoft")

    def dense(self, hidden: str, name: str) -> str:
        return self.int8_product(hidden, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def add_and_normalize(self, first: str, second: str, name: str) -> str:
        gain, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        total = self.node("Add", first, second)
        return self.node("LayerNormalization", total, gain, bias, epsilon=self.config.layer_norm_eps)
