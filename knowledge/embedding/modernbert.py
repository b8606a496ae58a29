"""Converts a ModernBERT encoder's safetensors weights to an ONNX graph, most of it int8."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from knowledge.embedding.graph import IDS, MAX_TOKENS, GraphBuilder

UNSEEN = -1e4  # Added to the attention that a token would pay to one outside its window.


class Config(BaseModel, frozen=True):
    """The architecture that this module can write, as a model's config.json states it."""

    model_type: Literal["modernbert"]
    hidden_activation: Literal["silu"]
    attention_bias: Literal[False]
    mlp_bias: Literal[False]
    norm_bias: Literal[False]
    hidden_size: int
    num_attention_heads: int
    num_hidden_layers: int
    norm_eps: float
    global_attn_every_n_layers: int
    local_attention: int
    global_rope_theta: float
    local_rope_theta: float


def build(config: Config, weights: Path, target: Path) -> None:
    graph = _GraphBuilder(config, weights)
    hidden = graph.normalize(graph.token_vectors("embeddings.tok_embeddings.weight"), "embeddings.norm")
    for number in range(config.num_hidden_layers):
        hidden = graph.node("Add", hidden, graph.attention(hidden, number))
        hidden = graph.node("Add", hidden, graph.feed_forward(hidden, f"layers.{number}"))
    graph.save(graph.normalize(hidden, "final_norm"), config.hidden_size, target)


class _GraphBuilder(GraphBuilder):
    def __init__(self, config: Config, weights: Path) -> None:
        super().__init__(weights)
        self.config = config
        places = np.arange(MAX_TOKENS)
        is_near = abs(places[:, None] - places) <= config.local_attention // 2
        window = np.where(is_near, 0, UNSEEN).astype(np.float32)[None, None]
        length = self.node("Shape", IDS, start=1)
        ends = self.node("Concat", length, length, axis=0)
        self.window = self.node("Slice", window, np.array([0, 0]), ends, np.array([2, 3]))

    def attention(self, hidden: str, number: int) -> str:
        name, is_local = f"layers.{number}", number % self.config.global_attn_every_n_layers > 0
        if number:  # The first layer's input is normalized already.
            hidden = self.normalize(hidden, f"{name}.attn_norm")
        query, key, value = self.products(hidden, f"{name}.attn.Wqkv", 3)
        theta = self.config.local_rope_theta if is_local else self.config.global_rope_theta
        inputs = [self.rotate(query, theta), self.rotate(key, theta), value]
        inputs += ["", "", self.window] if is_local else []
        heads = self.config.num_attention_heads
        attended = self.node("MultiHeadAttention", *inputs, num_heads=heads, domain="com.microsoft")
        return self.int8_product(attended, self.weight(f"{name}.attn.Wo.weight"))

    def rotate(self, hidden: str, theta: float) -> str:
        """Turn each token's vector by angles that tell its position."""
        size = self.config.hidden_size // self.config.num_attention_heads
        angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(0, size, 2) / size))
        cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        return self.node("RotaryEmbedding", hidden, np.array([0]), cosines, sines, domain="com.microsoft")

    def feed_forward(self, hidden: str, name: str) -> str:
        wide, gate = self.products(self.normalize(hidden, f"{name}.mlp_norm"), f"{name}.mlp.Wi", 2)
        gated = self.node("Mul", self.node("Mul", wide, self.node("Sigmoid", wide)), gate)
        # Not in int8: a few of these values are so large that the rest would round to nothing.
        return self.node("MatMul", gated, self.weight(f"{name}.mlp.Wo.weight").T)

    def products(self, hidden: str, name: str, count: int) -> list[str]:
        """Multiply by each of the matrices that are stacked in one weight."""
        return [self.int8_product(hidden, part) for part in np.split(self.weight(f"{name}.weight"), count)]

    def normalize(self, hidden: str, name: str) -> str:
        gain = self.weight(f"{name}.weight")
        return self.node("LayerNormalization", hidden, gain, epsilon=self.config.norm_eps)
