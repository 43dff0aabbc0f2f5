"""OmtForMotiveLevel: a motive head and a level head over any encoder.

Needs only torch, and transformers 4.51 or later.
"""

import inspect
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import (
    MODEL_MAPPING,
    AutoConfig,
    AutoModel,
    BertConfig,
    PretrainedConfig,
    PreTrainedModel,
)
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import PushToHubMixin, logging

try:  # as remote code, in the package that transformers makes of a model's files
    from .configuration_omt import LEVELS, LIMITS_OF_USE, MOTIVES, OmtConfig, head_rows
except ImportError:
    from configuration_omt import LEVELS, LIMITS_OF_USE, MOTIVES, OmtConfig, head_rows

logger = logging.get_logger("transformers.omt")

# Made from the training answers' wording. Trainer uploads every file but those named "_...".
_PRIVATE = ("familiarity.json", "training_texts.local")

DEFAULT_ENCODER = "google-bert/bert-base-german-cased"

# These families' own classifiers pass the CLS token through a linear layer and an activation.
# Doing the same gives the model a stock twin. BERT brings that layer with it, and any other
# encoder's state goes straight to the heads.
_POOLER_ACTIVATIONS = {
    "distilbert": torch.relu,
    **dict.fromkeys(("camembert", "mpnet", "roberta", "xlm-roberta"), torch.tanh),
    **dict.fromkeys(("deberta-v2", "electra"), nn.functional.gelu),
}


def read_encoder_config(name: str | os.PathLike[str]) -> PretrainedConfig:
    """Like AutoConfig, but also for older BERT checkpoints (gbert-base) with no model_type."""
    content, _ = PretrainedConfig.get_config_dict(name)
    if "model_type" not in content and "type_vocab_size" in content:
        return BertConfig.from_dict(content)
    return AutoConfig.from_pretrained(name, trust_remote_code=False)


def _build_encoder(config: PretrainedConfig, with_pooler: bool) -> Any:
    encoder_class: Any = MODEL_MAPPING[type(config)]
    options: dict[str, Any] = {}
    if "add_pooling_layer" in inspect.signature(encoder_class).parameters:
        options["add_pooling_layer"] = with_pooler
    if not encoder_class._supports_sdpa:
        options["attn_implementation"] = "eager"
    return AutoModel.from_config(config, **options)


def _label_rows(labels: torch.Tensor, count: int) -> torch.Tensor:
    """Any form of labels as a weight for each code. An unlabelled row is all zeros."""
    if labels.shape[1:] == (count,):
        return labels.float().clamp(min=0)
    if labels.shape[1:] not in ((), (1,)) or bool((labels != labels.long()).any()):
        raise ValueError(
            f"Labels of shape {tuple(labels.shape)} and type {labels.dtype} do not fit. Give each "
            f"answer a code's index, or a row of {count} probabilities, or a config.label_mask."
        )
    if bool((labels >= count).any()):
        raise ValueError(f"Label {int(labels.max())} is past this model's {count} codes.")
    return (labels.view(-1, 1) == torch.arange(count, device=labels.device)).float()


def fitting_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The mean loss over labelled rows. A label is one of:

    - a code's index, or a negative number for none;
    - a row of 0s and 1s, which says that one of these codes is right: the loss is minus the log
      of their total probability;
    - any other row, which holds soft labels: the loss is the cross-entropy.
    """
    rows = _label_rows(labels.to(logits.device), logits.shape[-1])
    labelled = rows.sum(-1) > 0
    rows, log_probs = rows[labelled], logits.float().log_softmax(-1)[labelled]
    as_mask = -log_probs.masked_fill(rows == 0, -torch.inf).logsumexp(-1)
    as_soft = -(rows * log_probs).sum(-1)
    is_mask = ((rows == 0) | (rows == 1)).all(-1)
    return torch.where(is_mask, as_mask, as_soft).sum() / labelled.sum().clamp(min=1)


def _with_limits(card: str, config: OmtConfig) -> str:
    licence = getattr(config, "encoder_licence", "")
    terms = f"Its encoder is under the licence {licence}, whose terms apply." if licence else ""
    if LIMITS_OF_USE[0] in card and config.notice in card:
        return card
    wanted = (config.notice, terms, *LIMITS_OF_USE)
    limits = "".join(f"- {limit}\n" for limit in wanted if limit not in card)
    about = "This model codes answers to the Operant Motive Test (OMT)."
    return f"{card.rstrip()}\n\n## Limits of use\n\n{about}\n\n{limits}"


def _add_limits(folder: str | os.PathLike[str], config: OmtConfig) -> None:
    path = Path(folder, "README.md")
    card = path.read_text("utf-8") if path.exists() else "---\nlibrary_name: transformers\n---"
    path.write_text(_with_limits(card, config), "utf-8")


@cache
def _limit_pushed_cards() -> None:
    """Trainer and push_to_hub write a card just before they upload, without asking the model."""
    # Not at the top: this imports peft, which may be what is importing this file.
    from transformers.modelcard import TrainingSummary

    summarise, upload = TrainingSummary.from_trainer, PushToHubMixin._upload_modified_files

    def upload_with_limits(pushed: Any, working_dir: Any, *args: Any, **kwargs: Any) -> Any:
        config: Any = getattr(getattr(pushed, "model", pushed), "config", None)  # or a pipeline's
        if getattr(config, "model_type", None) == "omt":
            card = Path(working_dir, "README.md")  # as the repository had it
            if card.exists() and "\nmodel-index:" in card.read_text("utf-8"):
                card.unlink()  # its scores are those of the weights that are being replaced
            _add_limits(working_dir, config)
        return upload(pushed, working_dir, *args, **kwargs)

    def from_trainer(trainer: Any, *args: Any, **kwargs: Any) -> TrainingSummary:
        summary: Any = summarise(trainer, *args, **kwargs)
        config: Any = getattr(trainer.model, "config", None)
        if getattr(config, "model_type", None) == "omt":  # remote code has several such classes
            write = summary.to_model_card
            summary.to_model_card = lambda: _with_limits(write(), config)
        return summary

    TrainingSummary.from_trainer = staticmethod(from_trainer)  # type: ignore[method-assign]
    PushToHubMixin._upload_modified_files = upload_with_limits  # type: ignore[assignment]


@dataclass
class OmtOutput(SequenceClassifierOutput):
    """`motive_logits` (0, A, L, M, F) and `level_logits` (0 to 5) are the two heads' outputs.

    For a motive's probability, sum its codes' probabilities: the heads' own softmax would count
    pairs that are no code.
    """

    motive_logits: torch.Tensor | None = None
    level_logits: torch.Tensor | None = None


class OmtForMotiveLevel(PreTrainedModel):
    """Codes OMT answers. A code's logit is its motive's logit plus its level's logit.

    `logits` has a column for each of `config.codes`, so the stock text-classification
    pipeline and a stock Trainer work, and an impossible code is never predicted.
    """

    config_class = OmtConfig
    config: OmtConfig
    base_model_prefix = "encoder"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    # The loss is a mean, so Trainer has to divide it when it accumulates gradients.
    accepts_loss_kwargs = False

    def __init__(self, config: OmtConfig) -> None:
        super().__init__(config)
        _limit_pushed_cards()
        family = config.encoder_config.model_type if config.pooling == "cls" else None
        self._encoder_pools = family == "bert"
        self._pooler_activation = _POOLER_ACTIVATIONS.get(family or "")
        self.encoder = _build_encoder(config.encoder_config, self._encoder_pools)
        # transformers 4 builds on a copy, and would not save a change such as a longer vocabulary.
        config.encoder_config = self.encoder.config
        self._no_split_modules = list(self.encoder._no_split_modules or [])
        width = config.encoder_config.hidden_size
        if self._pooler_activation:
            self.pooler = nn.Linear(width, width)
        self.dropout = nn.Dropout(config.head_dropout)
        self.motive_head = nn.Linear(width, len(MOTIVES))
        self.level_head = nn.Linear(width, len(LEVELS))
        if config.interaction:
            self.pair_head = nn.Linear(width, len(MOTIVES) * len(LEVELS))
        self.post_init()
        config.auto_map = {
            "AutoConfig": "configuration_omt.OmtConfig",
            "AutoModel": "modeling_omt.OmtForMotiveLevel",
            "AutoModelForSequenceClassification": "modeling_omt.OmtForMotiveLevel",
        }
        if config.notice:
            logger.warning(config.notice)

    def __setattr__(self, name: str, value: Any) -> None:
        # PEFT trains and saves a head unasked only if it is named `classifier` or `score`. It hands
        # the model its settings just before it looks for heads, so ours are added to them here.
        if name == "peft_config":
            heads = [key for key, part in self.named_children() if isinstance(part, nn.Linear)]
            for settings in value.values():
                if "classifier" in (saved := getattr(settings, "modules_to_save", None) or []):
                    settings.modules_to_save = list(dict.fromkeys([*saved, *heads]))
        super().__setattr__(name, value)

    @classmethod
    def from_encoder(
        cls, name: str | os.PathLike[str] = DEFAULT_ENCODER, **config_kwargs: Any
    ) -> "OmtForMotiveLevel":
        """Untrained heads over a pre-trained encoder. Keyword arguments go to OmtConfig."""
        config = OmtConfig(read_encoder_config(name), **config_kwargs)
        config.encoder_config.dtype = "float32"  # whatever precision it was saved in
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # else it warns of the pre-training head, which is not needed
        try:
            source, report = AutoModel.from_pretrained(
                name, config=config.encoder_config, output_loading_info=True
            )
        finally:
            logging.set_verbosity(verbosity)
        missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
        if missing:
            raise ValueError(f"{name} lacks encoder weights, such as {missing[0]}.")
        model = cls(config).float()
        weights = source.state_dict()
        model.encoder.load_state_dict({key: weights[key] for key in model.encoder.state_dict()})
        return model

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        """Also writes the limits of use into README.md, and keeps private records from uploads."""
        super().save_pretrained(save_directory, *args, **kwargs)
        if kwargs.get("is_main_process", True) and Path(save_directory).is_dir():
            _add_limits(save_directory, self.config)
            for path in (Path(save_directory, name) for name in _PRIVATE):
                if path.exists():
                    path.replace(path.with_name(f"_{path.name}"))

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def sum_heads(self, outputs: list[torch.Tensor]) -> torch.Tensor:
        """Each code's sum of its columns in the motive's, the level's and the pair's output."""
        blank = sum(output.shape[-1] for output in outputs)  # a column of zeros
        columns = []
        for motive, level in map(head_rows, self.config.codes):
            own = [blank, blank, blank]
            if motive is not None:
                own[0] = motive
            if level is not None:
                own[1] = len(MOTIVES) + level
            if self.config.interaction and motive is not None and level is not None:
                own[2] = len(MOTIVES) + len(LEVELS) * (1 + motive) + level
            columns.append(own)
        joined = nn.functional.pad(torch.cat(outputs, -1), (0, 1))
        # Built here rather than kept in a buffer, which from_pretrained would leave unset.
        return joined[..., torch.tensor(columns, device=joined.device)].sum(-1)

    def poolers(self) -> list[nn.Linear]:
        """The layer between the encoder and the heads, in the families that have one."""
        return [self.pooler] if self._pooler_activation else []

    def heads(self) -> list[nn.Linear]:
        """The motive's, the level's, and with `config.interaction` the pair's."""
        pair = [self.pair_head] if self.config.interaction else []
        return [self.motive_head, self.level_head, *pair]

    def _head_outputs(self, summary: torch.Tensor) -> list[torch.Tensor]:
        if self._encoder_pools:
            summary = self.encoder.pooler(summary[:, None])
        elif self._pooler_activation:
            summary = self._pooler_activation(self.pooler(summary))
        summary = self.dropout(summary)
        return [head(summary) for head in self.heads()]

    def folded_head(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Weight and bias of the one linear layer that the heads add up to."""
        weight = self.sum_heads([head.weight.T for head in self.heads()]).T
        return weight.contiguous(), self.sum_heads([head.bias for head in self.heads()])

    def summarise(self, states: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """One vector an answer from the last layer: the CLS token's, or the tokens' mean."""
        if self.config.pooling == "cls":
            return states[:, 0]
        weights = torch.ones_like(states[..., :1]) if mask is None else mask[..., None].to(states)
        return (states * weights).sum(1) / weights.sum(1)

    def classify(self, summary: torch.Tensor) -> torch.Tensor:
        """Logits from what `summarise` gives, shaped (batch, width)."""
        return self.sum_heads(self._head_outputs(summary))

    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        return_dict: bool | None = None,
        **kwargs: Any,
    ) -> OmtOutput | tuple[Any, ...]:
        """`labels`: indices into `config.codes`, soft labels, or rows of `config.label_mask`."""
        kwargs.pop("num_items_in_batch", None)
        if stray := [name for name in kwargs if re.search("label|motive|level|^codes?$", name)]:
            raise TypeError(
                f"{stray[0]} is no argument of this model. Give `labels`: each answer's index in "
                'config.codes, or for a motive or level alone a row like config.label_mask("A").'
            )
        if token_type_ids is not None and getattr(self.encoder.config, "type_vocab_size", 0) > 1:
            kwargs["token_type_ids"] = token_type_ids
        for option in ("output_hidden_states", "output_attentions"):
            if kwargs.get(option) is None and getattr(self.config, option):
                kwargs[option] = True
        encoded = self.encoder(
            input_ids=input_ids,
            attention_mask=attention_mask,
            inputs_embeds=inputs_embeds,
            return_dict=True,
            **kwargs,
        )
        heads = self._head_outputs(self.summarise(encoded.last_hidden_state, attention_mask))
        logits = self.sum_heads(heads)
        usual: dict[str, Any] = {
            "loss": None if labels is None else fitting_loss(logits, labels),
            "logits": logits,
            "hidden_states": encoded.hidden_states,
            "attentions": encoded.attentions,
        }
        if not (self.config.return_dict if return_dict is None else return_dict):
            return SequenceClassifierOutput(**usual).to_tuple()
        return OmtOutput(**usual, motive_logits=heads[0], level_logits=heads[1])


OmtForMotiveLevel.register_for_auto_class("AutoModelForSequenceClassification")
