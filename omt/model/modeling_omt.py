"""OmtForMotiveLevel: a motive head and a level head over an encoder's CLS token.

Needs only torch and transformers.
"""

import os
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, BertConfig, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import logging

from .configuration_omt import LEVELS, MOTIVES, OmtConfig, head_rows

logger = logging.get_logger("transformers.omt")

DEFAULT_ENCODER = "google-bert/bert-base-german-cased"


def read_encoder_config(name: str | os.PathLike[str], **hub_kwargs: Any) -> PreTrainedConfig:
    """Like AutoConfig, but also for older BERT checkpoints (gbert-base) with no model_type."""
    content, _ = PreTrainedConfig.get_config_dict(name, **hub_kwargs)
    if "model_type" not in content and "type_vocab_size" in content:
        return BertConfig.from_dict(content)
    return AutoConfig.from_pretrained(name, trust_remote_code=False, **hub_kwargs)


def fitting_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Minus the log of the total probability of the codes that fit, averaged over labelled rows.

    `labels` holds an index a row (negative: unlabelled), or a 0/1 mask over the codes.
    """
    count = logits.shape[-1]
    if labels.ndim == 1:
        if bool((labels >= count).any()):
            raise ValueError(f"Label {int(labels.max())} is past this model's {count} codes.")
        fitting = labels[:, None] == torch.arange(count, device=labels.device)
    else:
        fitting = labels.bool()
    labelled = fitting.any(-1)
    log_probs = logits.float().log_softmax(-1)[labelled]
    losses = -log_probs.masked_fill(~fitting[labelled], -torch.inf).logsumexp(-1)
    return losses.sum() / labelled.sum().clamp(min=1)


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
        family, width = config.encoder_config.model_type, config.encoder_config.hidden_size
        options: dict[str, Any] = {}
        if family in ("bert", "xlm-roberta"):
            options["add_pooling_layer"] = family == "bert"
        if family == "xlm":
            options["attn_implementation"] = "eager"
        self.encoder = AutoModel.from_config(config.encoder_config, **options)
        # Each family pools as its own ...ForSequenceClassification does. BERT brings a pooler.
        if family in ("distilbert", "xlm-roberta"):
            self.pooler = nn.Linear(width, width)
        self.dropout = nn.Dropout(config.head_dropout)
        self.motive_head = nn.Linear(width, len(MOTIVES))
        self.level_head = nn.Linear(width, len(LEVELS))
        if config.interaction:
            self.pair_head = nn.Linear(width, len(MOTIVES) * len(LEVELS))
        self.post_init()
        if config.notice:
            logger.warning(config.notice)

    @classmethod
    def from_encoder(
        cls, name: str | os.PathLike[str] = DEFAULT_ENCODER, **config_kwargs: Any
    ) -> "OmtForMotiveLevel":
        """Untrained heads over a pre-trained encoder. Keyword arguments go to OmtConfig."""
        config = OmtConfig(read_encoder_config(name), **config_kwargs)
        source, report = AutoModel.from_pretrained(
            name, config=config.encoder_config, dtype=torch.float32, output_loading_info=True
        )
        missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
        if missing:
            raise ValueError(f"{name} lacks encoder weights, such as {missing[0]}.")
        model = cls(config)
        weights = source.state_dict()
        model.encoder.load_state_dict({key: weights[key] for key in model.encoder.state_dict()})
        return model

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def folded_head(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Weight and bias of the one linear layer that the heads add up to."""
        heads = [self.motive_head, self.level_head]
        if self.config.interaction:
            heads.append(self.pair_head)
        weight = torch.cat([head.weight for head in heads])
        bias = torch.cat([head.bias for head in heads])
        # Built here rather than kept in a buffer, which from_pretrained would leave unset.
        chosen = [[0.0] * len(bias) for _ in self.config.codes]
        for row, code in zip(chosen, self.config.codes, strict=True):
            motive, level = head_rows(code)
            if motive is not None:
                row[motive] = 1.0
            if level is not None:
                row[len(MOTIVES) + level] = 1.0
            if self.config.interaction and motive is not None and level is not None:
                row[len(MOTIVES) + len(LEVELS) * (1 + motive) + level] = 1.0
        sums = weight.new_tensor(chosen)
        return sums @ weight, sums @ bias

    def classify(self, cls_state: torch.Tensor) -> torch.Tensor:
        """Logits from the last layer's state of the CLS token, shaped (batch, width)."""
        family = self.config.encoder_config.model_type
        if family == "bert":
            cls_state = self.encoder.pooler(cls_state[:, None])
        elif family == "distilbert":
            cls_state = self.pooler(cls_state).relu()
        elif family == "xlm-roberta":
            cls_state = self.pooler(cls_state).tanh()
        return nn.functional.linear(self.dropout(cls_state), *self.folded_head())

    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        return_dict: bool | None = None,
        **kwargs: Any,
    ) -> SequenceClassifierOutput | tuple[Any, ...]:
        """`labels` holds indices into `config.codes`, or rows of `config.label_mask(label)`."""
        kwargs.pop("num_items_in_batch", None)
        if token_type_ids is not None and self.config.encoder_config.model_type == "bert":
            kwargs["token_type_ids"] = token_type_ids
        encoded = self.encoder(
            input_ids=input_ids,
            attention_mask=attention_mask,
            inputs_embeds=inputs_embeds,
            return_dict=True,
            **kwargs,
        )
        logits: Any = self.classify(encoded.last_hidden_state[:, 0])
        loss: Any = None if labels is None else fitting_loss(logits, labels)
        output = SequenceClassifierOutput(
            loss=loss,
            logits=logits,
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions,
        )
        return output.to_tuple() if return_dict is False else output


OmtForMotiveLevel.register_for_auto_class("AutoModelForSequenceClassification")
