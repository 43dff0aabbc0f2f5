"""Trainer, with packed batches, a learning rate for each layer, and checkpoints by the clock."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    PreTrainedTokenizerBase,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerControl,
    TrainerState,
    TrainingArguments,
)
from transformers.trainer_utils import TrainOutput

from modeling_omt import OmtForMotiveLevel, fitting_loss
from omt.errors import OmtError, first_line
from omt.files import writing
from omt.inference.engines.devices import enough_memory
from omt.inference.model.adapters import with_adapter
from omt.inference.model.packed import summaries
from omt.inference.model.tokenization import pad
from omt.training.recipes import Recipe
from omt.training.resuming import TimedCheckpoints, drop_incomplete, last_checkpoint
from omt.training.weights import freeze, only_used_embeddings, rate_groups

Progress = Callable[[int, int], None]  # is told how many steps are done, and of how many
Example = dict[str, Any]  # input_ids, labels, and for a student the teacher's `hints`

_HINT_WEIGHT = 8  # for hints with a mean square of 1


class _Progress(ProgressCallback):
    """Trainer's bar, with one line an epoch in place of its dictionaries."""

    def __init__(self, report: Progress | None) -> None:
        super().__init__()
        self.report = report

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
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
        **kwargs: Any,
    ) -> None:
        if self.training_bar is not None and logs and "eval_macro_f1" in logs:
            line = f"epoch {state.epoch:.3g}: dev macro F1 {logs['eval_macro_f1']:.3f}"
            self.training_bar.write(line, file=sys.stderr)


class OmtTrainer(Trainer):
    """`self.model` is the OmtForMotiveLevel, or PEFT's wrapper if the recipe has an adapter.

    A student also learns its examples' `hints`, which are what its teacher's heads read. Those
    hundreds of numbers teach far more than 21 probabilities.
    """

    def __init__(
        self,
        model: OmtForMotiveLevel,
        args: TrainingArguments,
        recipe: Recipe,
        train_dataset: Sequence[Example],
        eval_dataset: Sequence[Example],
        processing_class: PreTrainedTokenizerBase,
        compute_metrics: Callable[..., dict[str, float]],
        progress: Progress | None = None,
    ) -> None:
        self.network, self.recipe, self.pad_id = model, recipe, processing_class.pad_token_id
        self.examples = [*train_dataset, *eval_dataset]
        self.resumed_from: Path | None = None
        freeze(model, recipe.frozen_layers or 0)
        if not recipe.dropout and args.gradient_checkpointing:
            raise OmtError("gradient_checkpointing needs a recipe with dropout.", "Leave it out.")
        if "hints" in train_dataset[0]:  # from the student's width to the teacher's
            width = model.config.encoder_config.hidden_size
            model.bridge = nn.Linear(width, len(train_dataset[0]["hints"]))
        try:
            with enough_memory():
                super().__init__(
                    with_adapter(model, recipe.adapter_rank) if recipe.adapter_rank else model,
                    args,
                    data_collator=self._collate,
                    train_dataset=train_dataset,
                    eval_dataset=eval_dataset,
                    processing_class=processing_class,
                    compute_metrics=compute_metrics,
                    callbacks=[TimedCheckpoints()],
                )
        except (ValueError, RuntimeError, ImportError) as error:  # such as a missing logger
            raise OmtError(
                "These training arguments do not work: {cause}", cause=first_line(error)
            ) from error
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(_Progress(progress))

    def _collate(self, examples: list[Example]) -> dict[str, Tensor]:
        ids, mask = pad([example["input_ids"] for example in examples], self.pad_id)
        columns = {
            name: torch.stack([torch.as_tensor(example[name]) for example in examples])
            for name in examples[0].keys() - {"input_ids"}
        }
        return {"input_ids": ids, "attention_mask": mask, **columns}

    def _forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        labels: Tensor,
        hints: Tensor | None = None,
        **_: object,
    ) -> dict[str, Tensor]:
        model: Any = self.network
        if not self.recipe.dropout:
            model.eval()
        own = summaries(model, input_ids, attention_mask, not self.args.gradient_checkpointing)
        logits = model.classify(own)
        loss = fitting_loss(logits, labels)
        if hints is not None:
            loss = loss + _HINT_WEIGHT * (model.bridge(own).float() - hints).square().mean()
        return {"loss": loss, "logits": logits}

    @contextmanager
    def _quickened(self) -> Iterator[None]:
        """The model computes what it always does, with no work for padding or unused words."""
        # Not the bound method: in mixed precision, accelerate would bind that to the model.
        vars(self.network)["forward"] = partial(self._forward)
        try:
            with only_used_embeddings(self.network, (e["input_ids"] for e in self.examples)):
                yield
        finally:
            for name in ("forward", "_original_forward"):  # the second is accelerate's
                vars(self.network).pop(name, None)
            self.network._modules.pop("bridge", None)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        kind, settings = self.get_optimizer_cls_and_kwargs(self.args, self.network)
        rates = self.args.learning_rate, self.recipe.layer_decay, self.recipe.head_rate_factor
        groups = rate_groups(self.network, *rates, self.args.weight_decay)
        self.optimizer_cls_and_kwargs = kind, settings | {"params": groups}
        return super().create_optimizer(model)

    def train(self, resume_from_checkpoint: Any = None, *more: Any, **options: Any) -> TrainOutput:
        """By default it goes on from the last whole checkpoint in the output folder."""
        work = Path(self.args.output_dir or "")
        with self.args.main_process_first(local=False):
            if self.args.should_save:
                drop_incomplete(work)
        named = resume_from_checkpoint or self.args.resume_from_checkpoint
        checkpoint = named if isinstance(named, str) else last_checkpoint(work)
        self.resumed_from = Path(checkpoint) if checkpoint else None
        with self._quickened(), writing(work), enough_memory("--batch-size 8"):
            return super().train(checkpoint, *more, **options)
