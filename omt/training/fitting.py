"""Fine-tune a model on train rows with Trainer, and choose and calibrate it on dev rows."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import evaluate
import numpy as np
from peft import PeftModel
from transformers import EvalPrediction, PreTrainedTokenizerBase, set_seed

from configuration_omt import OmtConfig
from modeling_omt import OmtForMotiveLevel
from omt.corpus import Row, learnable
from omt.errors import OmtError
from omt.inference.choice import Choice
from omt.inference.model.adapters import merged, save_adapter
from omt.inference.model.checkpoints import is_omt_model
from omt.inference.model.tokenization import encode
from omt.messages import Message
from omt.metrics.omt_metric import METRIC_FILE
from omt.metrics.scoring import scorer_for
from omt.training.arguments import training_arguments
from omt.training.calibration import calibrate
from omt.training.recipes import Recipe
from omt.training.starting import starting_point, targets
from omt.training.trainer import Example, OmtTrainer, Progress

logger = logging.getLogger(__name__)


class TrainingLog(TypedDict):
    dev_macro_f1_by_epoch: list[float]
    dev_macro_f1: float
    temperature: float
    seconds: float
    resumed_from: str | None
    processes: int
    answers_per_step: int
    device: str
    precision: str


@dataclass(frozen=True)
class Fitted:
    model: OmtForMotiveLevel
    tokenizer: PreTrainedTokenizerBase
    log: TrainingLog
    is_main_process: bool
    adapter: Path | None  # if the recipe has one; `model` has it merged in


def usable_rows(train: Sequence[Row], dev: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The labelled rows; of dev, those by people whom training never sees."""
    train, dev = learnable(train), learnable(dev)
    if not train or not dev:
        raise OmtError("Training needs labelled rows in both the train and the dev split.")
    seen = {row.group for row in train} - {""}
    if not (strangers := [row for row in dev if row.group not in seen]):
        logger.warning(
            Message("Every person in dev is also in train, so confidence may be too high.")
        )
    return train, strangers or dev


def examples(
    rows: Sequence[Row], tokenizer: PreTrainedTokenizerBase, config: OmtConfig, soft: bool = True
) -> list[Example]:
    """Token ids and labels. Without `soft`, a soft label gives way to its largest code."""
    ids, _ = encode(tokenizer, [row.text for row in rows], tokenizer.model_max_length)
    labels = targets(rows, config.codes, soft)
    return [{"input_ids": own, "labels": label} for own, label in zip(ids, labels, strict=True)]


def _chosen(logits: np.ndarray, config: OmtConfig) -> list[str]:
    favour = np.log(Choice(config.prior, config.balance).weights(config.codes))
    return [config.codes[index] for index in (logits + favour).argmax(-1)]


def scoring(
    metric: evaluate.EvaluationModule, dev: Sequence[Row], config: OmtConfig
) -> Callable[[EvalPrediction], dict[str, float]]:
    """Trainer's `compute_metrics`, for the `examples` of `dev` that are not soft."""
    labels = [row.label for row in dev]
    scorer_for([config.codes[-1]] * len(dev), labels)  # fail now, not after an epoch
    # Trainer hands the rows back sorted by length, so each is known by its mask.
    label_of = dict(zip(map(tuple, targets(dev, config.codes, soft=False)), labels, strict=True))

    def compute(output: EvalPrediction) -> dict[str, float]:
        scores = metric.compute(
            predictions=_chosen(np.asarray(output.predictions), config),
            references=[label_of[tuple(mask)] for mask in np.asarray(output.label_ids)],
        )
        return {name: scores[name] for name in ("macro_f1", "accuracy")}

    return compute


def calibrated(trainer: OmtTrainer) -> Fitted:
    """The trained model, with probabilities that suit the dev rows."""
    model, arguments, adapter = trainer.network, trainer.args, None
    dev: Any = trainer.eval_dataset
    output: Any = trainer.predict(dev)
    labels = np.unique(output.label_ids, axis=0)
    if len(set(_chosen(output.predictions, model.config))) == 1 < len(labels):
        logger.warning(
            Message(
                "Training failed to tell the codes apart: every dev answer gets the same one.",
                "Try a lower --learning-rate, more --epochs or another --seed.",
            )
        )
    history, accumulated = trainer.state.log_history, arguments.gradient_accumulation_steps
    log: TrainingLog = {
        "dev_macro_f1_by_epoch": [e["eval_macro_f1"] for e in history if "eval_macro_f1" in e],
        "dev_macro_f1": output.metrics["test_macro_f1"],
        "temperature": calibrate(model, output.predictions, output.label_ids),
        "seconds": history[-1]["train_runtime"],
        "resumed_from": trainer.resumed_from.name if trainer.resumed_from else None,
        "processes": arguments.world_size,
        "answers_per_step": arguments.train_batch_size * accumulated * arguments.world_size,
        "device": arguments.device.type,
        "precision": arguments.mixed_precision.replace("no", "fp32"),
    }
    if isinstance(trainer.model, PeftModel) and trainer.is_world_process_zero():
        adapter = Path(arguments.output_dir or "") / "adapter"
        save_adapter(trainer.model, adapter)
        model = merged(trainer.model)
    model.requires_grad_(True).zero_grad()
    tokenizer: Any = trainer.processing_class
    return Fitted(model.eval(), tokenizer, log, trainer.is_world_process_zero(), adapter)


def fit(
    train: Sequence[Row],
    dev: Sequence[Row],
    recipe: Recipe,
    work: Path,
    seed: int,
    progress: Progress | None = None,
    hints: Mapping[str, np.ndarray] | None = None,
    device: str = "auto",
    arguments: Mapping[str, Any] | None = None,
) -> Fitted:
    """Train, going on from the last checkpoint in `work` if there is one.

    `hints` makes the model a student: it holds the teacher's summary of each training text.
    `arguments` are fields of TrainingArguments, which prevail over the recipe.
    """
    train, dev = usable_rows(train, dev)
    recipe = recipe.filled(len(train), is_omt_model(recipe.encoder))
    set_seed(seed)
    model, tokenizer = starting_point(recipe, train)
    train_set = examples(train, tokenizer, model.config)
    if hints:
        for example, row in zip(train_set, train, strict=True):
            example["hints"] = hints[row.text]
    metric = evaluate.load(METRIC_FILE, keep_in_memory=True)
    trainer = OmtTrainer(
        model=model,
        args=training_arguments(recipe, model.config, work, seed, device, arguments or {}),
        recipe=recipe,
        train_dataset=train_set,
        eval_dataset=examples(dev, tokenizer, model.config, soft=False),
        processing_class=tokenizer,
        compute_metrics=scoring(metric, dev, model.config),
        progress=progress,
    )
    trainer.train()
    return calibrated(trainer)
