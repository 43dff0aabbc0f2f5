"""Which weights are trained, and how fast."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from modeling_omt import OmtForMotiveLevel
from omt.inference.model.blocks import encoder_blocks

_ADAPTER_FACTOR = 5  # a step in a low-rank factor changes a layer far less


def rate_groups(
    model: OmtForMotiveLevel, rate: float, layer_decay: float, head_factor: float, decay: float
) -> list[dict[str, object]]:
    """The trained weights by learning rate: `rate` at the top layer, and less further down.

    As in Trainer, the weight `decay` spares biases and norms.
    """
    layers = encoder_blocks(model.encoder)
    depths = {id(p): depth for depth, layer in enumerate(reversed(layers)) for p in layer}
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if not name.startswith("encoder."):
            factor = head_factor
        elif "pooler" in name:
            factor = 1
        else:
            factor = layer_decay ** depths.get(id(parameter), len(layers))
        if ".lora_" in name:
            factor *= _ADAPTER_FACTOR
        if parameter.requires_grad:
            groups.setdefault((factor, decay if parameter.ndim > 1 else 0), []).append(parameter)
    return [
        {"params": parameters, "lr": rate * factor, "weight_decay": own_decay}
        for (factor, own_decay), parameters in groups.items()
    ]


def freeze(model: OmtForMotiveLevel, share: float) -> None:
    """Stop training the lowest `share` of the layers, and with them the embeddings."""
    layers = encoder_blocks(model.encoder)
    lowest = min(round(share * len(layers)), len(layers) - 1)
    if lowest > 0:
        model.encoder.requires_grad_(False)
        for layer in layers[lowest:]:
            for parameter in layer:
                parameter.requires_grad_(True)
        if getattr(model.encoder, "pooler", None) is not None:
            model.encoder.pooler.requires_grad_(True)
    if hasattr(model.encoder, "lang_embeddings"):  # XLM's; never used, which DDP would not accept
        model.encoder.lang_embeddings.requires_grad_(False)


class _UsedRows(nn.Module):
    """Some rows of an embedding table. It saves and loads the whole table."""

    slots: Tensor

    def __init__(self, table: Tensor, used: Collection[int]) -> None:
        super().__init__()
        self._table, self._used = table.detach().cpu(), torch.tensor(sorted(used))
        self.weight = nn.Parameter(self._table[self._used].to(table.device))
        slots = torch.zeros(len(table), dtype=torch.long)
        slots[self._used] = torch.arange(len(used))
        self.register_buffer("slots", slots.to(table.device), persistent=False)

    def forward(self, input_ids: Tensor) -> Tensor:
        return nn.functional.embedding(self.slots[input_ids], self.weight)

    def whole(self) -> Tensor:
        return self._table.index_copy_(0, self._used, self.weight.detach().cpu())

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        destination[f"{prefix}weight"] = self.whole()

    def _load_from_state_dict(self, state: Any, prefix: str, *_: Any) -> None:
        self.weight.data.copy_(state[f"{prefix}weight"][self._used])


@contextmanager
def only_used_embeddings(model: OmtForMotiveLevel, ids: Iterable[Iterable[int]]) -> Iterator[None]:
    """Shrink the embedding table to the tokens in `ids` while it is trained.

    Adam never moves the other rows, so the result is the same. But it would visit them at every
    step, and in XLM-RoBERTa they are two thirds of all weights.
    """
    table: Any = model.get_input_embeddings()
    if not table.weight.requires_grad:
        yield
        return
    small = _UsedRows(table.weight, {token for row in ids for token in row})
    model.set_input_embeddings(small)
    try:
        yield
    finally:
        table.weight.data = small.whole().to(small.weight.device)
        model.set_input_embeddings(table)
