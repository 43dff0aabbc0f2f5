"""LoRA adapters, in PEFT's format: a few megabytes that turn an encoder into a trained model."""

import warnings
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import LoraLayer
from torch import nn
from transformers import AutoModelForSequenceClassification

from configuration_omt import OmtConfig
from modeling_omt import OmtForMotiveLevel
from omt.files import read_json
from omt.inference.model.checkpoints import open_encoder, open_model, opening, save_model
from omt.inference.model.tokenization import fold_case

READING = "reading.json"  # how to set up the tokenizer, where the adapter is over a plain encoder


def with_adapter(model: OmtForMotiveLevel, rank: int) -> PeftModel:
    """Adapt the encoder's linear layers that are not frozen. Pooler and heads learn in full."""
    trained = [
        name
        for name, part in model.named_modules()
        if isinstance(part, nn.Linear) and part.weight.requires_grad
    ]
    whole = [name for name in trained if "pooler" in name or not name.startswith("encoder.")]
    settings = LoraConfig(
        task_type="SEQ_CLS",
        r=rank,
        lora_alpha=2 * rank,
        target_modules=[name for name in trained if name not in whole],
        modules_to_save=whole,
    )
    adapted = get_peft_model(model, settings)
    assert isinstance(adapted, PeftModel)
    return adapted


def save_adapter(adapted: PeftModel, folder: Path) -> None:
    """Saves 16 bits a weight, and rounds `adapted` to match."""
    trained = {name: p for name, p in adapted.named_parameters() if p.requires_grad}
    for parameter in trained.values():
        parameter.data.copy_(parameter.half())
    halves = {name: parameter.detach().half() for name, parameter in trained.items()}
    adapted.save_pretrained(str(folder), state_dict=halves, save_embedding_layers=False)
    (folder / "README.md").unlink()  # PEFT's blank card


def merged(adapted: PeftModel) -> OmtForMotiveLevel:
    """An ordinary model. Adding in 64 bits gives the same weights on every processor."""
    for part in adapted.cpu().modules():
        if isinstance(part, LoraLayer) and isinstance(part, nn.Module):
            part.to(torch.float64)
    return adapted.merge_and_unload().float().eval()


def _bare(adapter: Path, encoder: str) -> tuple[OmtForMotiveLevel, Any]:
    """The model of the adapter's own config.json, with the encoder's weights and new heads."""
    config = OmtConfig.from_pretrained(adapter)
    model, tokenizer = open_encoder(
        encoder, codes=config.codes, interaction=config.interaction, pooling=config.pooling
    )
    model.config.update({k: v for k, v in vars(config).items() if not k.startswith("_")})
    reading = read_json(adapter / READING)
    tokenizer = fold_case(tokenizer) if reading["fold_case"] else tokenizer
    tokenizer.model_max_length = reading["max_length"]
    return model, tokenizer


def merge_adapter(adapter: Path, base: str, folder: Path) -> None:
    """Save an ordinary model in `folder`. `base` is a trained model, or a plain encoder."""
    with opening(str(adapter)):
        if (adapter / READING).exists():
            model, tokenizer = _bare(adapter, base)
        else:
            model, tokenizer = open_model(base, AutoModelForSequenceClassification)
        if not (adapter / "adapter_model.safetensors").exists():  # PEFT would try a pickle
            raise ValueError("adapter_model.safetensors is missing")
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*missing adapter keys")
            model = merged(PeftModel.from_pretrained(model, adapter, torch_device="cpu"))
    save_model(model, tokenizer, folder)
