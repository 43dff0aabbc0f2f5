"""The encoder's layers as an ONNX graph with 8-bit linear layers.

Each token gets its own scale. ONNX Runtime's stock quantisation takes one scale for the whole
batch, which is coarser and makes an answer's result depend on its neighbours. The graph is built
from the weights in about a second, so there is no cache that could go stale.
"""

from collections.abc import Sequence

import numpy as np
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import nn

from omt.errors import OmtError
from omt.inference.model.packed import Layer

_CONTRIB = "com.microsoft"
_WEIGHT_RANGE = 63  # 7 bits: with 8, AVX2's multiply-add overflows

_Input = str | torch.Tensor | np.ndarray | np.generic


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: _Input, domain: str = "", **attributes: float) -> str:
        """Add a node and return its output's name. An input is such a name, or a constant."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = value.detach().numpy() if isinstance(value, torch.Tensor) else value
                name = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(np.asarray(array), name))
                value = name
            names.append(value)
        output = f"value{len(self.nodes)}"
        node = helper.make_node(kind, names, [output], domain=domain)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self.nodes.append(node)
        return output

    def linear(self, states: str, *layers: nn.Linear, after_gelu: bool = False) -> list[str]:
        # GELU gives nothing below -0.17, so most of the 256 steps can go to positive values.
        zero, least = (32, 0.17 * 223 / 32) if after_gelu else (128, 1e-12)
        one, zero_point = np.float32(1), np.uint8(zero)
        sizes = states if after_gelu else self.op("Abs", states)
        largest = self.op("ReduceMax", sizes, np.array([-1], np.int64))
        scale = self.op("Div", self.op("Max", largest, np.float32(least)), np.float32(255 - zero))
        rounded = self.op("QuantizeLinear", self.op("Div", states, scale), one, zero_point)
        outputs = []
        for layer in layers:
            weight = layer.weight.detach()
            scales = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_RANGE
            small = (weight / scales[:, None]).round().to(torch.int8).T.contiguous()
            product = self.op(
                "MatMulIntegerToFloat", rounded, small, one, scales, zero_point, domain=_CONTRIB
            )
            outputs.append(self.op("Add", self.op("Mul", product, scale), layer.bias))
        return outputs

    def add_and_norm(self, update: str, states: str, norm: nn.LayerNorm) -> str:
        total = self.op("Add", update, states)
        return self.op("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)


def int8_graph(layers: Sequence[Layer], heads: int, pooling: str) -> bytes:
    """From `states` (answers, tokens, width), with no padding, to the last states to pool."""
    if not layers[0].uses_gelu():
        raise OmtError("--fast needs an encoder with GELU activations.", "Code without it.")
    graph, states = _Graph(), "states"
    for layer in layers:
        if layer is layers[-1] and pooling == "cls":
            key, value = graph.linear(states, layer.key, layer.value)
            states = graph.op("Gather", states, np.array([0], np.int64), axis=1)
            (query,) = graph.linear(states, layer.query)
        else:
            query, key, value = graph.linear(states, layer.query, layer.key, layer.value)
        mixed = graph.op("MultiHeadAttention", query, key, value, num_heads=heads, domain=_CONTRIB)
        states = graph.add_and_norm(graph.linear(mixed, layer.mix)[0], states, layer.mix_norm)
        inner = graph.op("Gelu", *graph.linear(states, layer.up))
        (update,) = graph.linear(inner, layer.down, after_gelu=True)
        states = graph.add_and_norm(update, states, layer.down_norm)
    shape = ("answers", "tokens", layers[0].query.in_features)
    whole = helper.make_graph(
        graph.nodes,
        "layers",
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(states, TensorProto.FLOAT, None)],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
    return bytes(helper.make_model(whole, opset_imports=opsets, ir_version=9).SerializeToString())
