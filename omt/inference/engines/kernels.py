"""Linear layers through oneDNN, with their weights laid out once for this processor.

torch's own linear layer calls MKL, which lays the weights out anew for every batch, and keeps
its best code for Intel's processors.
"""

import torch
from torch import Tensor, nn

from omt.inference.model.packed import Layer

_NARROWEST = 256  # below this, a call to oneDNN costs more than it saves


class _PackedLinear(nn.Linear):
    def __init__(self, layer: nn.Linear, then: str = "none") -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 512)
        self.weight, self.bias, self.then = layer.weight, layer.bias, then

    def forward(self, states: Tensor) -> Tensor:
        approximation = "none" if self.then == "gelu" else ""
        return torch.ops.mkldnn._linear_pointwise(
            states, self.packed, self.bias, self.then, [], approximation
        )


def suits_onednn(width: int, dtype: torch.dtype) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if not (is_x86 and torch.backends.mkldnn.is_available()) or width < _NARROWEST:
        return False
    if dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return dtype == torch.float32


def prepacked(layer: Layer) -> Layer:
    """A layer that computes the same, from a copy of the weights and with no gradients."""
    fuses = layer.uses_gelu()
    return layer._replace(
        query=_PackedLinear(layer.query),
        key=_PackedLinear(layer.key),
        value=_PackedLinear(layer.value),
        mix=_PackedLinear(layer.mix),
        up=_PackedLinear(layer.up, "gelu" if fuses else "none"),
        activation=nn.Identity() if fuses else layer.activation,
        down=_PackedLinear(layer.down),
    )
