"""The stock twin: the encoder's own classifier, with the heads folded into its last layer."""

import copy
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import AutoModelForSequenceClassification

from configuration_omt import OmtConfig
from modeling_omt import OmtForMotiveLevel
from omt.errors import OmtError
from omt.inference.model.checkpoints import open_model, opening, save_model

# Folding loses how a code's logit splits into its motive's and its level's. This file keeps it.
HEADS = "omt_heads.safetensors"
_SHARED_SETTINGS = ("notice", "prior", "balance", "languages")


class NoTwin(OmtError):
    """No stock classifier computes what this model does."""


def _layers_on_top(model: Any) -> list[nn.Linear]:
    """The linear layers outside the encoder, in the order in which they run."""
    inside = set(model.base_model.modules())
    return [part for part in model.modules() if isinstance(part, nn.Linear) and part not in inside]


@torch.inference_mode()
def _agree(model: OmtForMotiveLevel, twin: Any) -> bool:
    ids = torch.arange(5, 17).view(2, 6)
    ours, theirs = (each(ids, torch.ones_like(ids)).logits for each in (model, twin))
    return torch.allclose(ours, theirs, atol=1e-4)


@torch.no_grad()
def stock_twin(model: OmtForMotiveLevel) -> Any:
    """Whether a family allows one is found by trying: the twin must give the model's logits."""
    config: Any = copy.deepcopy(model.config.encoder_config)
    refusal = NoTwin(
        "This model has no stock twin: transformers' own classifier for {family} cannot pool its "
        "tokens by {pooling} as it does.",
        family=config.model_type,
        pooling=model.config.pooling,
    )
    config.id2label, config.label2id = model.config.id2label, model.config.label2id
    config.update({name: getattr(model.config, name) for name in _SHARED_SETTINGS})
    config.update({"problem_type": "single_label_classification", "format_version": 1})
    if config.model_type == "xlm":
        config.summary_type, config.summary_activation = "first", None
        config.summary_use_proj = config.summary_proj_to_labels = True
    try:
        twin = AutoModelForSequenceClassification.from_config(config).eval()
        twin.base_model.load_state_dict(model.encoder.state_dict())
        *poolers, last = _layers_on_top(twin)
        for theirs, ours in zip(poolers, model.poolers(), strict=True):
            theirs.load_state_dict(ours.state_dict())
        last.load_state_dict(dict(zip(("weight", "bias"), model.folded_head(), strict=True)))
    except (ValueError, RuntimeError) as error:  # no such classifier, or one with other layers
        raise refusal from error
    if not _agree(model, twin):
        raise refusal
    return twin


def save_twin(model: OmtForMotiveLevel, tokenizer: Any, folder: Path) -> None:
    save_model(stock_twin(model), tokenizer, folder)
    heads = {name: value for name, value in model.state_dict().items() if "_head." in name}
    save_file(heads, folder / HEADS, metadata={"format_version": "1"})


def _fit_heads(model: OmtForMotiveLevel, last: nn.Linear) -> bool:
    """Move the heads as little as makes them add up to `last`, and say whether they now do."""
    heads = model.heads()
    sizes = [head.out_features for head in heads]
    sums = model.sum_heads(list(torch.eye(sum(sizes), dtype=torch.float64).split(sizes, -1))).T
    wanted = torch.column_stack([last.weight, last.bias]).double()
    rows = torch.cat([torch.column_stack([head.weight, head.bias]) for head in heads]).double()
    if not torch.allclose(sums @ rows, wanted, atol=1e-6):
        rows += torch.linalg.pinv(sums) @ (wanted - sums @ rows)
    for head, own in zip(heads, rows.split(sizes), strict=True):
        head.load_state_dict({"weight": own[:, :-1], "bias": own[:, -1]})
    return torch.allclose(sums @ rows, wanted, atol=1e-6)


@torch.no_grad()
def open_twin(folder: Path) -> tuple[OmtForMotiveLevel, Any]:
    """The two-headed model with a twin's probabilities, and its tokenizer.

    Its heads are the original ones, unless the twin was trained further. Then a term for each
    pair takes up what a motive's and a level's cannot.
    """
    twin, tokenizer = open_model(str(folder), AutoModelForSequenceClassification)
    with opening(str(folder)):
        stored = load_file(folder / HEADS) if (folder / HEADS).exists() else {}
        encoder = twin.config.to_dict()
        shared = {name: encoder.pop(name) for name in _SHARED_SETTINGS if name in encoder}
        codes = [twin.config.id2label[index] for index in range(twin.config.num_labels)]
        for name in ("id2label", "label2id", "problem_type", "weights_digest"):
            encoder.pop(name, None)
        *poolers, last = _layers_on_top(twin)
        for interaction in dict.fromkeys(("pair_head.weight" in stored, True)):
            model = OmtForMotiveLevel(OmtConfig(encoder, codes, interaction, **shared)).eval()
            model.encoder.load_state_dict(twin.base_model.state_dict())
            for ours, theirs in zip(model.poolers(), poolers, strict=False):
                ours.load_state_dict(theirs.state_dict())
            for parameter in nn.ModuleList(model.heads()).parameters():
                parameter.zero_()
            model.load_state_dict(stored, strict=False)
            if _fit_heads(model, last) and _agree(model, twin):
                return model, tokenizer
    raise OmtError(
        "{folder} is no twin of an OmtForMotiveLevel.",
        "Give one that omt export wrote.",
        folder=folder,
    )
