"""A recipe as TrainingArguments, under the user's own."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import patch_environment
from transformers import TrainingArguments

from configuration_omt import OmtConfig
from omt.errors import OmtError, first_line
from omt.inference.engines.devices import find_device
from omt.training.recipes import Recipe

# The settings that a recipe and TrainingArguments both have.
_SHARED = {
    "epochs": "num_train_epochs",
    "batch_size": "per_device_train_batch_size",
    "learning_rate": "learning_rate",
}
_SCORES = ("macro_f1", "accuracy", "loss")
_FIXED = {"remove_unused_columns": False, "label_names": ["labels"]}
# They would have no effect on our loss and our order of steps, or break them.
_UNSUPPORTED = (
    *("label_smoothing_factor", "prediction_loss_only", "batch_eval_metrics", "use_liger_kernel"),
    *("neftune_noise_alpha", "auto_find_batch_size", "save_only_model"),
    *("bf16_full_eval", "fp16_full_eval"),
)


class OneDeviceArguments(TrainingArguments):
    """With several GPUs and no launcher, Trainer would use all, and multiply the batch size."""

    chosen: torch.device | None = None

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)

    @property
    def device(self) -> torch.device:
        return self.chosen or super().device


def own_fields(arguments: TrainingArguments | Mapping[str, Any] | None) -> dict[str, Any]:
    """What the user has asked for. An object cannot tell a default from a value that was typed.

    So its epochs, batch size and rate always count, and the rest where they are not the default.
    """
    names = {field.name for field in fields(TrainingArguments) if field.init}
    if isinstance(arguments, TrainingArguments):
        usual = TrainingArguments(use_cpu=arguments.use_cpu)
        changed = {name for name in names if getattr(arguments, name) != getattr(usual, name)}
        changed |= {*_SHARED.values(), *(["use_cpu"] if arguments.use_cpu else [])}
        return {name: getattr(arguments, name) for name in changed - {"output_dir"}}
    own = dict(arguments or {})
    if unknown := own.keys() - names:
        raise OmtError(
            "TrainingArguments has no field {unknown}.", "Check its spelling.", unknown=min(unknown)
        )
    return own


def shared_settings(own: dict[str, Any]) -> dict[str, Any]:
    """Take the fields that a recipe has too out of `own`, under the recipe's names."""
    return {name: own.pop(theirs, None) for name, theirs in _SHARED.items()}


def _has_bfloat16(device: torch.device, width: int) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # On a narrow encoder, converting costs more than it saves.
    return device.type == "cpu" and width >= 256 and torch.cpu._is_avx512_bf16_supported()


def _device(name: str, own: Mapping[str, Any]) -> torch.device:
    if own.get("use_cpu") and name not in ("auto", "cpu"):
        raise OmtError("use_cpu contradicts the device {name}.", "Leave one out.", name=name)
    device = find_device("cpu" if own.get("use_cpu") else name)
    if device.index is not None and int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise OmtError(
            "A launcher gives each process its own GPU.", "Leave out --device {name}.", name=name
        )
    return device


def training_arguments(
    recipe: Recipe, config: OmtConfig, work: Path, seed: int, device: str, own: Mapping[str, Any]
) -> TrainingArguments:
    """`recipe` is filled in, and the user's `own` fields prevail over it."""
    for name in (*_UNSUPPORTED, *_FIXED):
        if own.get(name) and own[name] != _FIXED.get(name):
            raise OmtError(
                "Our training cannot use {name}.",
                "Leave it out, or use a stock Trainer.",
                name=name,
            )
    if (own.get("metric_for_best_model") or "loss").removeprefix("eval_") not in _SCORES:
        raise OmtError(
            "metric_for_best_model must be one of: {choices}.", choices=", ".join(_SCORES)
        )
    if own.get("gradient_accumulation_steps", 1) < 1:
        raise OmtError("The setting {name} must be above 0.", name="gradient_accumulation_steps")
    resuming = own.get("resume_from_checkpoint")
    if resuming and not Path(str(resuming), "trainer_state.json").exists():
        raise OmtError(
            "{resuming} is no checkpoint.",
            "Leave it out: a run resumes by itself.",
            resuming=resuming,
        )
    where = _device(device, own)
    gpu = where.type == "cuda"
    mixed = recipe.mixed_precision and not {"bf16", "fp16"} & own.keys()
    bf16 = mixed and _has_bfloat16(where, config.encoder_config.hidden_size)
    if not gpu:  # accelerate would otherwise set its own number of threads
        os.environ.setdefault("OMP_NUM_THREADS", str(torch.get_num_threads()))
    ours: dict[str, Any] = {
        **{theirs: getattr(recipe, name) for name, theirs in _SHARED.items()},
        "per_device_eval_batch_size": 32,
        "warmup_steps": recipe.warmup,
        "train_sampling_strategy": "group_by_length" if recipe.group_by_length else "random",
        **{
            f"{what}_strategy": "steps" if f"{what}_steps" in own else "epoch"
            for what in ("eval", "save", "logging")
        },
        "save_total_limit": 2,
        "load_best_model_at_end": recipe.keep_best,
        "seed": seed,
        "bf16": bf16,
        "fp16": mixed and gpu and not bf16,
        "dataloader_pin_memory": gpu,
        "ddp_find_unused_parameters": False,
        "report_to": "none",
        **own,
        **_FIXED,
        "output_dir": str(work),
        "use_cpu": where.type == "cpu",
        "push_to_hub": False,  # Trainer would push checkpoints; we push the finished model
    }
    if ours["load_best_model_at_end"]:
        ours.setdefault("metric_for_best_model", "macro_f1")
    # accelerate reads this variable while the arguments are made.
    named = {"ACCELERATE_TORCH_DEVICE": str(where)} if gpu and where.index else {}
    try:
        with patch_environment(**named):
            arguments = OneDeviceArguments(**ours)
    except (ValueError, TypeError, ImportError) as error:
        raise OmtError(
            "These training arguments do not work: {cause}", cause=first_line(error)
        ) from error
    if gpu and where.index:
        arguments.chosen = where
        torch.cuda.set_device(where)
    return arguments
