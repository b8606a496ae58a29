"""Builds an ONNX graph of an encoder that reads one text at a time, from safetensors weights."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx  # This also teaches NumPy the bfloat16 that some weights are stored in.
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

IDS = "input_ids"
MAX_TOKENS = 512
# Processors without VNNI add pairs of 8-bit products in 16 bits, which overflows on full-range weights.
MATRIX_RANGE = 63
TABLE_RANGE = 127

Weight = NDArray[np.float32]


class GraphBuilder:
    """Collects a graph. Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Path) -> None:
        self.weights = {name.removeprefix("bert."): value for name, value in load_file(weights).items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def save(self, output: str, width: int, target: Path) -> None:
        model = helper.make_model(
            helper.make_graph(
                self.nodes,
                "encoder",
                [helper.make_tensor_value_info(IDS, TensorProto.INT64, [1, "tokens"])],
                [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, "tokens", width])],
                self.constants,
            ),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )
        onnx.save(model, target)

    def token_vectors(self, name: str) -> str:
        table, scale = _quantize(self.weight(name), TABLE_RANGE)
        rows = self.node("Cast", self.node("Gather", table, IDS), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", scale[:, None], IDS))

    def int8_product(self, hidden: str, weight: Weight, bias: Weight | None = None) -> str:
        matrix, scale = _quantize(weight, MATRIX_RANGE)
        biases: tuple[str | Weight, ...] = () if bias is None else ("", bias)
        return self.node("DynamicQuantizeMatMul", hidden, matrix.T, scale, *biases, domain="com.microsoft")

    def weight(self, name: str) -> Weight:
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


def _quantize(rows: Weight, limit: int) -> tuple[NDArray[np.int8], Weight]:
    """Return each row as whole numbers up to `limit`, and the scale that restores it."""
    scale = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-12) / limit
    rows /= scale[:, None]
    return np.rint(rows, out=rows).astype(np.int8), scale
