"""Configuration of OmtForMotiveLevel. Needs only transformers, 4.51 or later."""

from collections.abc import Sequence
from typing import Any

from transformers import AutoConfig, PretrainedConfig
from transformers.models.auto import modeling_auto

# A model is stamped with the lowest format that can hold it, so that older releases open it.
_FORMATS = {"cls": 1, "mean": 2}
FORMAT_VERSION = max(_FORMATS.values())
MOTIVES = ("0", "A", "L", "M", "F")
LEVELS = ("0", "1", "2", "3", "4", "5")
CODES = ("0", *(motive + level for motive in MOTIVES[1:] for level in LEVELS[1:]))
ALL_PAIRS = ("0", *[motive + level for motive in MOTIVES for level in LEVELS][1:])
LIMITS_OF_USE = (
    "For research on groups only. Not for hiring, admission, diagnosis or any other decision "
    "about a person. It measures nothing about mental health.",
    "Check it against human coding of a random sample of your own answers before you publish.",
    "Writing style sways the model, so dialect and second-language writers may be coded worse.",
    "Scoring identifiable people is profiling under the GDPR, and the EU AI Act counts uses in "
    "education and employment as high-risk.",
)


def head_rows(code: str) -> tuple[int | None, int | None]:
    """A code's row in the motive head and in the level head; None for a part that it lacks."""
    if code in ALL_PAIRS:
        return MOTIVES.index(code[0]), LEVELS.index(code[-1])
    if code in MOTIVES:
        return MOTIVES.index(code), None
    if code in LEVELS:
        return None, LEVELS.index(code)
    raise ValueError(f"{code!r} is not an OMT label. Write A1 to F5, 0, a motive or a level.")


def _is_decoder(config: PretrainedConfig) -> bool:
    family = config.model_type
    return getattr(config, "is_encoder_decoder", False) or (
        family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
        and family not in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    )


class OmtConfig(PretrainedConfig):
    """An encoder's configuration, and the codes to choose from.

    Args:
        encoder_config: The configuration of any encoder that AutoModel loads, or its dict.
            The default has the shape of google-bert/bert-base-german-cased.
        codes: The labels, in the order of `logits`: the 21 real codes by default. Any of the
            30 pairs, motives alone (`"A"`) or levels alone (`"3"`) will do.
        interaction: Add a term of its own to each motive-by-level pair.
        head_dropout: Dropout on what the heads read.
        notice: A warning to show whenever the model is loaded.
        prior: Each code's share of the training labels. The probabilities hold under it.
        balance: omt-coder picks the code with the highest probability / prior ** balance.
            At 0 that is the likeliest code, which the stock pipeline always picks.
        pooling: What the heads read: the first token (`"cls"`) or all tokens' mean (`"mean"`).
        languages: omt-coder gives an answer in any other language no code.
    """

    model_type = "omt"
    sub_configs = {"encoder_config": AutoConfig}  # noqa: RUF012
    keys_to_ignore_at_inference = [  # noqa: RUF012
        *("hidden_states", "attentions", "motive_logits", "level_logits")
    ]

    def __init__(
        self,
        encoder_config: PretrainedConfig | dict[str, Any] | None = None,
        codes: Sequence[str] | None = None,
        interaction: bool = False,
        head_dropout: float = 0.1,
        notice: str = "",
        format_version: int = 1,
        prior: dict[str, float] | None = None,
        balance: float = 0.0,
        pooling: str = "cls",
        languages: Sequence[str] = ("de",),
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(f"The model has format {format_version}. Upgrade omt-coder.")
        if kwargs.pop("model_type", "omt") != "omt":
            # transformers would go on with a random encoder and one line in the log.
            raise ValueError(
                "This checkpoint is a plain encoder, not an OMT model. "
                "Start from it with OmtForMotiveLevel.from_encoder(name)."
            )
        if encoder_config is None:
            encoder_config = {"model_type": "bert", "vocab_size": 30000}
        if isinstance(encoder_config, dict):
            encoder_config = AutoConfig.for_model(**encoder_config)
        if _is_decoder(encoder_config):
            raise ValueError(
                f"{encoder_config.model_type} is not an encoder that reads a text in both "
                "directions. Use one of the encoder families, such as BERT, ELECTRA or ModernBERT."
            )
        if pooling not in _FORMATS:
            raise ValueError(f"pooling is {pooling!r}. Use one of: {', '.join(_FORMATS)}.")
        stored = {int(index): code for index, code in (kwargs.get("id2label") or {}).items()}
        codes = codes or [stored[index] for index in sorted(stored)] or CODES
        if len({head_rows(code) for code in codes}) < len(codes):
            raise ValueError(f"A code is listed twice in {list(codes)}.")
        kwargs["id2label"] = dict(enumerate(codes))
        kwargs["label2id"] = {code: index for index, code in enumerate(codes)}
        self.encoder_config = encoder_config
        self.interaction = interaction
        self.head_dropout = head_dropout
        self.notice = notice
        self.format_version = max(format_version, _FORMATS[pooling])
        self.prior = prior
        self.balance = balance
        self.pooling = pooling
        self.languages = list(languages)
        super().__init__(**kwargs)

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        """Options that only the encoder knows, such as `hidden_dropout_prob`, go to it."""
        wants_unused = kwargs.pop("return_unused_kwargs", False)
        loaded: Any = super().from_dict(config_dict, return_unused_kwargs=True, **kwargs)
        config, unused = loaded
        for key in [key for key in unused if hasattr(config.encoder_config, key)]:
            setattr(config.encoder_config, key, unused.pop(key))
        return (config, unused) if wants_unused else config

    @property
    def codes(self) -> tuple[str, ...]:
        """The labels, in the order of `logits`."""
        labels: Any = self.id2label
        return tuple(labels[index] for index in range(len(labels)))

    def label_mask(self, label: str) -> list[int]:
        """1 for each code that fits `label` (`"A1"`, `"A"` or `"3"`): one row of `labels`."""
        wanted = head_rows(label)
        mask = [
            int(all(a == b or None in (a, b) for a, b in zip(head_rows(code), wanted, strict=True)))
            for code in self.codes
        ]
        if not any(mask):
            raise ValueError(f"None of this model's codes {self.codes} fits the label {label!r}.")
        return mask

    def get_text_config(self, *args: Any, **kwargs: Any) -> PretrainedConfig:
        return self.encoder_config


# Makes every save_pretrained copy this file, so that a saved model loads without omt-coder.
OmtConfig.register_for_auto_class()
