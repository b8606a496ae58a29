"""Converts a BERT encoder's safetensors weights to an int8 ONNX graph that reads one text at a time.

`install` prefers a published int8 file, and comes here only when it cannot get one. That happens with any
model published without one, and with the default model on a mirror of the hub that holds only safetensors.
"""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from pydantic import BaseModel
from safetensors.numpy import load_file

# Processors without VNNI add pairs of 8-bit products in 16 bits, which overflows on full-range weights.
MATRIX_RANGE = 63
TABLE_RANGE = 127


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
    hidden = graph.embeddings("input_ids")
    for number in range(config.num_hidden_layers):
        hidden = graph.layer(hidden, f"encoder.layer.{number}")
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "tokens", config.hidden_size])],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    onnx.save(model, target)


def _quantize(rows: NDArray[np.float32], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return each row as whole numbers up to `limit`, and the scale that restores it."""
    scale = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-12) / limit
    rows /= scale[:, None]
    return np.rint(rows, out=rows).astype(np.int8), scale


class _GraphBuilder:
    """Builds the graph. Each method adds nodes, and returns the name of their result."""

    def __init__(self, config: Config, weights: Path) -> None:
        self.config = config
        self.weights = {name.removeprefix("bert."): value for name, value in load_file(weights).items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def embeddings(self, ids: str) -> str:
        table, scale = _quantize(self.weight("embeddings.word_embeddings.weight"), TABLE_RANGE)
        words = self.node("Cast", self.node("Gather", table, ids), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", scale[:, None], ids))
        positions = self.weight("embeddings.position_embeddings.weight")
        positions += self.weight("embeddings.token_type_embeddings.weight")[0]
        positions_used = self.node("Slice", positions, np.array([0]), self.node("Shape", ids, start=1))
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
        matrix, scale = _quantize(self.weight(f"{name}.weight"), MATRIX_RANGE)
        bias = self.weight(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", hidden, matrix.T, scale, "", bias, domain="com.microsoft")

    def add_and_normalize(self, first: str, second: str, name: str) -> str:
        gain, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        total = self.node("Add", first, second)
        return self.node("LayerNormalization", total, gain, bias, epsilon=self.config.layer_norm_eps)

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self.weights.pop(name), dtype=np.float32)

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name
