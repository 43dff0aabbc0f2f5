"""Make an encoder's feed-forward layers narrower. They are two thirds of its arithmetic."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from modeling_omt import OmtForMotiveLevel
from omt.engines.batching import sorted_batches
from omt.model.packed import Layer, layers_of, packed_summaries
from omt.model.tokenization import pad

_TOKEN_BUDGET = 2048
_RIDGE = 1e-3  # of a neuron's mean variance; holds the weights in place where tokens are few


def _add_products(total: Tensor, _: nn.Module, inputs: tuple[Tensor]) -> None:
    neurons = nn.functional.pad(inputs[0], (0, 1), value=1)  # the last one feeds the bias
    total += neurons.T @ neurons


def _moments(model: OmtForMotiveLevel, ids: Sequence[Sequence[int]], pad_id: int) -> list[Tensor]:
    """For each layer, the mean over all tokens of the product of each two of its neurons."""
    layers = layers_of(model.eval().encoder)
    sizes = [layer.down.in_features + 1 for layer in layers]
    totals = [torch.zeros(size, size, dtype=torch.float64) for size in sizes]
    hooks = [
        layer.down.register_forward_pre_hook(partial(_add_products, total))
        for layer, total in zip(layers, totals, strict=True)
    ]
    for batch in sorted_batches(ids, _TOKEN_BUDGET):
        packed_summaries(model, layers, *pad([ids[index] for index in batch], pad_id))
    for hook in hooks:
        hook.remove()
    return [total / total[-1, -1] for total in totals]


def _narrow_layer(layer: Layer, moments: Tensor, width: int) -> None:
    up, down = layer.up, layer.down
    variances = moments.diagonal()[:-1] - moments[-1, :-1] ** 2
    kept = (variances * down.weight.square().sum(0)).topk(width).indices.sort().values
    with_bias = torch.cat([kept, torch.tensor([down.in_features])])
    weights = torch.cat([down.weight, down.bias[:, None]], 1).double()
    steadied = (moments + _RIDGE * variances.mean() * torch.eye(len(moments)))[with_bias]
    refitted = torch.linalg.solve(steadied[:, with_bias], steadied @ weights.T).T.float()
    up.weight, up.bias = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept])
    down.weight = nn.Parameter(refitted[:, :-1].contiguous())
    down.bias = nn.Parameter(refitted[:, -1].contiguous())
    up.out_features = down.in_features = width


@torch.no_grad()
def narrow(model: OmtForMotiveLevel, width: int, ids: Sequence[Sequence[int]], pad_id: int) -> None:
    """Keep in each layer of a BERT the `width` neurons that add most to its output on `ids`.

    Least squares then makes them stand in for the others, as far as they can.
    """
    for layer, moments in zip(layers_of(model.encoder), _moments(model, ids, pad_id), strict=True):
        _narrow_layer(layer, moments, width)
    model.config.encoder_config.intermediate_size = width
