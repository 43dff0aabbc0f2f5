"""Linear layers laid out once for oneDNN, which saves repacking them for every batch."""

import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from omt.model.packed import Layer


def _linear(layer: nn.Linear, gelu: bool = False) -> Callable[[Tensor], Tensor]:
    weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024)
    fused = ("gelu", [], "none") if gelu else ("none", [], "")
    bias = layer.bias.detach()
    return lambda states: torch.ops.mkldnn._linear_pointwise(states, weight, bias, *fused)


def _prepacked(layer: Layer) -> Layer:
    names = ("query", "key", "value", "mix", "down")
    parts: dict[str, Any] = {name: _linear(getattr(layer, name)) for name in names}
    parts["up"] = _linear(layer.up, layer.uses_gelu())
    if layer.uses_gelu():
        parts["activation"] = nn.Identity()
    return layer._replace(**parts)


def prepacked(layers: list[Layer]) -> list[Layer]:
    """The same layers for inference alone, or unchanged where oneDNN cannot take them."""
    if platform.machine().lower() not in ("x86_64", "amd64") or not layers[0].up.weight.is_cpu:
        return layers
    try:
        fast = [_prepacked(layer) for layer in layers]
        fast[0].up(torch.zeros(1, layers[0].up.in_features))
    except (AttributeError, RuntimeError):  # torch.compile's own operators, but not public ones
        return layers
    return fast
