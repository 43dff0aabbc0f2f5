"""What Trainer optimises: the model's loss on packed batches, with only the weights in use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import torch
from torch import Tensor, nn

from omt.model.blocks import encoder_blocks
from omt.model.modeling_omt import OmtForMotiveLevel, fitting_loss
from omt.model.packed import summaries

_HINT_WEIGHT = 8  # for hints with a mean square of 1


class Objective(nn.Module):
    """Keeps training-only choices out of the published model class."""

    def __init__(self, model: OmtForMotiveLevel) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor
    ) -> dict[str, Tensor]:
        logits = self.model.classify(summaries(self.model, input_ids, attention_mask))
        return {"loss": fitting_loss(logits, labels), "logits": logits}


class Imitation(Objective):
    """A student's objective: the labels, and what its teacher's heads read of each answer.

    Those hundreds of numbers teach far more than 21 probabilities. A linear layer, which is
    dropped after training, leads from the student's width to the teacher's.
    """

    def __init__(self, model: OmtForMotiveLevel, teachers_width: int) -> None:
        super().__init__(model)
        self.bridge = nn.Linear(model.config.encoder_config.hidden_size, teachers_width)

    def train(self, mode: bool = True) -> Self:
        """Without dropout: a student learns too little rather than too much."""
        return super().train(False)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor, hints: Tensor | None = None
    ) -> dict[str, Tensor]:
        own = summaries(self.model, input_ids, attention_mask)
        logits = self.model.classify(own)
        loss = fitting_loss(logits, labels)
        if hints is not None:  # the dev rows have none
            loss = loss + _HINT_WEIGHT * (self.bridge(own).float() - hints).square().mean()
        return {"loss": loss, "logits": logits}


def rate_groups(
    objective: Objective, rate: float, layer_decay: float, head_factor: float
) -> list[dict[str, object]]:
    """The trained weights by learning rate: `rate` at the top layer, and less further down."""
    layers = encoder_blocks(objective.model.encoder)
    depths = {id(p): depth for depth, layer in enumerate(reversed(layers)) for p in layer}
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in objective.named_parameters():
        if not name.startswith("model.encoder."):
            factor = head_factor
        else:
            factor = layer_decay ** depths.get(
                id(parameter), 0 if "pooler" in name else len(layers)
            )
        if parameter.requires_grad:
            groups.setdefault(factor, []).append(parameter)
    return [{"params": parameters, "lr": rate * factor} for factor, parameters in groups.items()]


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
    slots: Tensor

    def __init__(self, table: Tensor, used: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(table.detach()[used], table.requires_grad)
        slots = torch.zeros(len(table), dtype=torch.long)
        slots[used] = torch.arange(len(used))
        self.register_buffer("slots", slots)

    def forward(self, input_ids: Tensor) -> Tensor:
        return nn.functional.embedding(self.slots[input_ids], self.weight)


@contextmanager
def only_used_embeddings(model: OmtForMotiveLevel, ids: Sequence[Sequence[int]]) -> Iterator[None]:
    """Shrink the embedding table to the tokens in `ids` while training.

    Without weight decay Adam never moves the other rows, so the result is the same. But it
    would visit them at every step, and in XLM-RoBERTa they are two thirds of all weights.
    """
    table: Any = model.get_input_embeddings()
    used = torch.tensor(sorted({token for row in ids for token in row}))
    small = _UsedRows(table.weight, used)
    model.set_input_embeddings(small)
    try:
        yield
    finally:
        table.to(small.weight.device)
        table.weight.data[used] = small.weight.data
        model.set_input_embeddings(table)
