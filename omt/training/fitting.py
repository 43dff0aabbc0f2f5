"""Fine-tune a model on train rows with Trainer, and choose and calibrate it on dev rows."""

import logging
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import torch
from transformers import (
    EvalPrediction,
    PreTrainedTokenizerBase,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerControl,
    TrainerState,
    TrainingArguments,
    set_seed,
)

from omt.data.corpus import Row, learnable
from omt.engines.choice import Choice
from omt.engines.evaluation import scorer_for
from omt.errors import OmtError
from omt.io.files import writing
from omt.metrics.omt_metric.scores import score_labels
from omt.model.checkpoints import is_omt_model
from omt.model.modeling_omt import OmtForMotiveLevel
from omt.model.tokenization import encode, pad
from omt.training.calibration import calibrate
from omt.training.objective import Imitation, Objective, freeze, only_used_embeddings, rate_groups
from omt.training.recipes import Recipe, Schedule
from omt.training.resuming import TimedCheckpoints, drop_incomplete, last_checkpoint
from omt.training.starting import starting_point, targets

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]


class TrainingLog(TypedDict):
    dev_macro_f1_by_epoch: list[float]
    dev_macro_f1: float
    temperature: float
    seconds: float
    resumed_from: str | None
    processes: int
    device: str
    precision: str


@dataclass(frozen=True)
class Fitted:
    model: OmtForMotiveLevel
    tokenizer: PreTrainedTokenizerBase
    schedule: Schedule
    log: TrainingLog
    is_main_process: bool


class _Progress(ProgressCallback):
    """Trainer's bar, with one line an epoch in place of its dictionaries."""

    def __init__(self, report: Progress | None) -> None:
        super().__init__()
        self.report = report

    def on_step_end(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        **kwargs: object,
    ) -> None:
        super().on_step_end(args, state, control, **kwargs)
        if self.report:
            self.report(state.global_step, state.max_steps)

    def on_log(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        logs: dict[str, float] | None = None,
        **kwargs: object,
    ) -> None:
        if self.training_bar is not None and logs and "eval_macro_f1" in logs:
            line = f"epoch {state.epoch:.3g}: dev macro F1 {logs['eval_macro_f1']:.3f}"
            self.training_bar.write(line, file=sys.stderr)


def _examples(
    rows: Sequence[Row], labels: np.ndarray, tokenizer: PreTrainedTokenizerBase
) -> list[dict[str, Any]]:
    ids, _ = encode(tokenizer, [row.text for row in rows], tokenizer.model_max_length)
    return [{"input_ids": i, "labels": row} for i, row in zip(ids, labels.tolist(), strict=True)]


def _collate(examples: list[dict[str, Any]], pad_id: int) -> dict[str, torch.Tensor]:
    ids, mask = pad([example["input_ids"] for example in examples], pad_id)
    labels = torch.tensor([example["labels"] for example in examples])
    batch = {"input_ids": ids, "attention_mask": mask, "labels": labels}
    if "hints" in examples[0]:
        batch["hints"] = torch.tensor(np.stack([example["hints"] for example in examples]))
    return batch


def _has_bfloat16(width: int) -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # On a narrow encoder, converting costs more than it saves.
    return width >= 256 and torch.cpu._is_avx512_bf16_supported()


def _arguments(
    recipe: Recipe, schedule: Schedule, work: Path, seed: int, width: int
) -> TrainingArguments:
    gpu = torch.cuda.is_available()
    bf16 = recipe.mixed_precision and _has_bfloat16(width)
    if not gpu:  # accelerate would otherwise set its own number of threads
        os.environ.setdefault("OMP_NUM_THREADS", str(torch.get_num_threads()))
    return TrainingArguments(
        output_dir=str(work),
        num_train_epochs=schedule.epochs,
        per_device_train_batch_size=schedule.batch_size,
        per_device_eval_batch_size=32,
        learning_rate=schedule.learning_rate,
        warmup_steps=recipe.warmup,
        train_sampling_strategy="group_by_length" if recipe.group_by_length else "random",
        eval_strategy="epoch",
        save_strategy="epoch",
        logging_strategy="epoch",
        save_total_limit=2,
        load_best_model_at_end=recipe.keep_best,
        metric_for_best_model="macro_f1" if recipe.keep_best else None,
        seed=seed,
        use_cpu=not gpu,
        bf16=bf16,
        fp16=recipe.mixed_precision and gpu and not bf16,
        dataloader_pin_memory=gpu,
        ddp_find_unused_parameters=False,
        remove_unused_columns=False,
        label_names=["labels"],
        report_to="none",
    )


def _by_strangers(dev: Sequence[Row], train: Sequence[Row]) -> list[Row]:
    """The dev rows of people whom training never sees, on whom confidence is honest."""
    seen = {row.group for row in train} - {""}
    if strangers := [row for row in dev if row.group not in seen]:
        return strangers
    logger.warning("Every person in dev is also in train, so confidence may be too high.")
    return list(dev)


def fit(
    train: Sequence[Row],
    dev: Sequence[Row],
    recipe: Recipe,
    work: Path,
    seed: int,
    progress: Progress | None = None,
    hints: Mapping[str, np.ndarray] | None = None,
) -> Fitted:
    """Train, going on from the last checkpoint in `work` if there is one.

    `progress` is called with the steps done and the steps in all. `hints` makes the model a
    student: it holds the teacher's summary of each training text.
    """
    train, dev = learnable(train), learnable(dev)
    if not train or not dev:
        raise OmtError("Training needs labelled rows in both the train and the dev split.")
    dev = _by_strangers(dev, train)
    schedule = recipe.schedule(len(train), is_omt_model(recipe.encoder))
    set_seed(seed)
    model, tokenizer = starting_point(recipe, train)
    model.config.balance = schedule.balance
    codes, choice = model.config.codes, Choice(model.config.prior, schedule.balance)
    scorer_for([codes[-1]] * len(dev), [row.label for row in dev])  # fail now, not after an epoch
    train_set = _examples(train, targets(train, codes), tokenizer)
    dev_set = _examples(dev, targets(dev, codes, soft=False), tokenizer)
    objective = Imitation(model, len(hints[train[0].text])) if hints else Objective(model)
    if hints:
        for example, row in zip(train_set, train, strict=True):
            example["hints"] = hints[row.text]
    # Trainer would hand evaluation batches back sorted by length, so they carry their own label.
    dev_labels = {
        tuple(example["labels"]): row.label for example, row in zip(dev_set, dev, strict=True)
    }

    def chosen(logits: np.ndarray) -> list[str]:
        return [codes[index] for index in (logits + np.log(choice.weights(codes))).argmax(-1)]

    def dev_score(output: EvalPrediction) -> dict[str, float]:
        truth = [dev_labels[tuple(mask)] for mask in np.asarray(output.label_ids).tolist()]
        return {"macro_f1": score_labels(chosen(np.asarray(output.predictions)), truth)["macro_f1"]}

    arguments = _arguments(recipe, schedule, work, seed, model.config.encoder_config.hidden_size)
    with arguments.main_process_first(local=False):
        if arguments.should_save:
            drop_incomplete(work)
    checkpoint = last_checkpoint(work)
    freeze(model, schedule.frozen_layers)
    with only_used_embeddings(model, [example["input_ids"] for example in train_set + dev_set]):
        rates = schedule.learning_rate, recipe.layer_decay, recipe.head_rate_factor
        optimizer = {"params": rate_groups(objective, *rates), "weight_decay": 0.0, "fused": True}
        trainer = Trainer(
            model=objective,
            args=arguments,
            train_dataset=train_set,
            eval_dataset=dev_set,
            data_collator=partial(_collate, pad_id=tokenizer.pad_token_id),
            compute_metrics=dev_score,
            optimizer_cls_and_kwargs=(torch.optim.AdamW, optimizer),
            callbacks=[TimedCheckpoints()],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.remove_callback(ProgressCallback)
        trainer.add_callback(_Progress(progress))
        with writing(work):
            result = trainer.train(resume_from_checkpoint=checkpoint)
        output: Any = trainer.predict(dev_set)  # type: ignore[arg-type]
    model.requires_grad_(True).zero_grad()
    if len(set(chosen(output.predictions))) == 1 < len({row.label for row in dev}):
        logger.warning(
            "Training failed to tell the codes apart: every dev answer gets the same one. "
            "Try a lower --learning-rate, more --epochs or another --seed."
        )
    history = [entry for entry in trainer.state.log_history if "eval_macro_f1" in entry]
    log: TrainingLog = {
        "dev_macro_f1_by_epoch": [entry["eval_macro_f1"] for entry in history],
        "dev_macro_f1": output.metrics["test_macro_f1"],
        "temperature": calibrate(model, output.predictions, output.label_ids),
        "seconds": result.metrics["train_runtime"],
        "resumed_from": Path(checkpoint).name if checkpoint else None,
        "processes": arguments.world_size,
        "device": arguments.device.type,
        "precision": arguments.mixed_precision.replace("no", "fp32"),
    }
    return Fitted(model.eval(), tokenizer, schedule, log, trainer.is_world_process_zero())
