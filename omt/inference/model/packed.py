"""The encoder's forward pass with no padding, and the last layer for CLS alone.

It runs on the model's own weights, gradients included, and gives the stock pass's results.
On a CPU nearly all time goes into linear layers, so each token left out of them is time saved.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from modeling_omt import OmtForMotiveLevel

_LIKE_BERT = ("bert", "camembert", "electra", "roberta", "xlm-roberta")


class Layer(NamedTuple):
    """One transformer layer. The supported families differ only in what they call its parts."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    mix: nn.Linear
    mix_norm: nn.LayerNorm
    up: nn.Linear
    activation: Callable[[Tensor], Tensor]
    down: nn.Linear
    down_norm: nn.LayerNorm

    def uses_gelu(self) -> bool:
        probe = torch.linspace(-4, 4, 17)
        return torch.allclose(self.activation(probe), functional.gelu(probe), atol=1e-6)

    def parameters(self) -> list[nn.Parameter]:
        return [p for part in self if isinstance(part, nn.Module) for p in part.parameters()]


def can_pack(encoder: Any) -> bool:
    """Whether the encoder's layers have the form of `Layer`."""
    return encoder.config.model_type in (*_LIKE_BERT, "distilbert", "xlm")


def layers_of(encoder: Any) -> list[Layer]:
    """The layers of an encoder that `can_pack`."""
    family = encoder.config.model_type
    if family == "xlm":
        parts = encoder.attentions, encoder.layer_norm1, encoder.ffns, encoder.layer_norm2
        return [
            Layer(a.q_lin, a.k_lin, a.v_lin, a.out_lin, first, f.lin1, f.act, f.lin2, second)
            for a, first, f, second in zip(*parts, strict=True)
        ]
    if family == "distilbert":
        return [
            Layer(
                *(getattr(block.attention, f"{name}_lin") for name in ("q", "k", "v", "out")),
                mix_norm=block.sa_layer_norm,
                up=block.ffn.lin1,
                activation=block.ffn.activation,
                down=block.ffn.lin2,
                down_norm=block.output_layer_norm,
            )  # type: ignore[misc]
            for block in encoder.transformer.layer
        ]
    return [
        Layer(
            query=block.attention.self.query,
            key=block.attention.self.key,
            value=block.attention.self.value,
            mix=block.attention.output.dense,
            mix_norm=block.attention.output.LayerNorm,
            up=block.intermediate.dense,
            activation=block.intermediate.intermediate_act_fn,
            down=block.output.dense,
            down_norm=block.output.LayerNorm,
        )
        for block in encoder.encoder.layer
    ]


def embed(encoder: Any, input_ids: Tensor) -> Tensor:
    """What the first layer receives, for right-padded ids."""
    if encoder.config.model_type != "xlm":
        states = encoder.embeddings(input_ids=input_ids)
        widen = getattr(encoder, "embeddings_project", None)  # the small ELECTRAs have one
        return widen(states) if widen else states
    positions = encoder.position_embeddings.weight[: input_ids.shape[1]]
    states = encoder.layer_norm_emb(encoder.embeddings(input_ids) + positions)
    return functional.dropout(states, encoder.dropout, encoder.training)


def _dropout(states: Tensor, rate: float) -> Tensor:
    if not rate:
        return states
    # torch's CPU dropout draws one number an element, on one thread. One draw here serves four.
    draws = torch.empty(states.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    keep = draws.view(torch.int16)[: states.numel()] >= round(rate * 2**16) - 2**15
    return states * (keep.view(states.shape) / (1 - rate))


def _send(tensor: Tensor, device: torch.device) -> Tensor:
    """From pinned memory, a copy does not wait for the work that the GPU has queued."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


class RunAttention:
    """One call for each run of answers of one length. No padding at all, which suits a CPU."""

    def __init__(self, mask: Tensor, heads: int, rate: float) -> None:
        self.runs = [(len(list(run)), length) for length, run in groupby(mask.sum(-1).tolist())]
        self.heads, self.rate = heads, rate

    @torch.autocast("cpu", enabled=False)  # bfloat16 is slower on many small shapes
    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        width, dtype = key.shape[-1], key.dtype
        query, key, value = query.float(), key.float(), value.float()
        tokens = [answers * length for answers, length in self.runs]
        asking = tokens if len(query) == len(key) else [answers for answers, _ in self.runs]
        mixed = []
        for (answers, _), *parts in zip(
            self.runs, query.split(asking), key.split(tokens), value.split(tokens), strict=True
        ):
            shape = (answers, -1, self.heads, width // self.heads)
            q, k, v = (part.view(shape).transpose(1, 2) for part in parts)
            attended = functional.scaled_dot_product_attention(q, k, v, dropout_p=self.rate)
            mixed.append(attended.transpose(1, 2).reshape(-1, width))
        return torch.cat(mixed).to(dtype)


class GridAttention:
    """One call for all answers, padded for it alone. On a GPU, many small calls cost more."""

    def __init__(self, mask: Tensor, heads: int, rate: float, device: torch.device) -> None:
        slots = mask.flatten().cumsum(0) - 1  # padding repeats the token before it, and is masked
        self.slots, self.real = _send(slots, device), _send(mask.flatten().nonzero()[:, 0], device)
        self.mask = _send(mask.bool(), device)[:, None, None]
        self.heads, self.rate = heads, rate

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        width, all_ask = key.shape[-1], len(query) == len(key)
        shape = (len(self.mask), -1, self.heads, width // self.heads)
        parts = query[self.slots] if all_ask else query, key[self.slots], value[self.slots]
        q, k, v = (part.view(shape).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(q, k, v, self.mask, self.rate)
        attended = attended.transpose(1, 2).reshape(-1, width)
        return attended[self.real] if all_ask else attended


def _attention(
    mask: Tensor, heads: int, rate: float, device: torch.device
) -> RunAttention | GridAttention:
    if device.type == "cpu":
        return RunAttention(mask, heads, rate)
    return GridAttention(mask, heads, rate, device)


def _dropout_rates(encoder: Any) -> tuple[float, float]:
    config = encoder.config
    if not encoder.training:
        return 0.0, 0.0
    if config.model_type in ("xlm", "distilbert"):
        return config.dropout, config.attention_dropout
    return config.hidden_dropout_prob, config.attention_probs_dropout_prob


def packed_summaries(
    model: OmtForMotiveLevel, layers: Sequence[Layer], input_ids: Tensor, mask: Tensor
) -> Tensor:
    """What the heads read, for an encoder that `can_pack`.

    The right-padded ids and their mask are on the CPU, wherever the model is: reading a length
    back from a GPU would make it wait.
    """
    encoder, device = model.encoder, model.device
    rate, attention_rate = _dropout_rates(encoder)
    mix_rate = 0.0 if encoder.config.model_type == "distilbert" else rate
    attend = _attention(mask, encoder.config.num_attention_heads, attention_rate, device)
    lengths, real = mask.sum(-1), _send(mask.flatten().nonzero()[:, 0], device)
    states = embed(encoder, _send(input_ids, device)).flatten(0, 1)[real]
    for layer in layers:
        key, value = layer.key(states), layer.value(states)
        if layer is layers[-1] and model.config.pooling == "cls":
            states = states[_send(lengths.cumsum(0) - lengths, device)]
        attended = attend(layer.query(states), key, value)
        states = layer.mix_norm(_dropout(layer.mix(attended), mix_rate).add_(states))
        update = layer.down(layer.activation(layer.up(states)))
        states = layer.down_norm(_dropout(update, rate).add_(states))
    if model.config.pooling == "cls":
        return states
    sums = states.new_zeros(len(lengths), states.shape[-1], dtype=torch.float32)
    sums = sums.index_add(0, _send(torch.repeat_interleave(lengths), device), states.float())
    return sums / _send(lengths, device)[:, None]


def summaries(
    model: OmtForMotiveLevel, input_ids: Tensor, attention_mask: Tensor, may_pack: bool = True
) -> Tensor:
    """What the heads read of right-padded ids, from the packed pass wherever that suits."""
    if may_pack and input_ids.device.type == "cpu" and can_pack(model.encoder):
        return packed_summaries(model, layers_of(model.encoder), input_ids, attention_mask)
    states = model.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
    return model.summarise(states, attention_mask)
