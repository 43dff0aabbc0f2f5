"""The small model that distillation starts from."""

import copy
from pathlib import Path
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from modeling_omt import OmtForMotiveLevel
from omt.errors import OmtError
from omt.inference.model.checkpoints import is_omt_model, open_encoder, open_model
from omt.inference.model.tokenization import fold_case
from omt.inference.transformer import TransformerCoder

_COST = 2 * 768**2  # layers times width squared: two layers of a base model


class Student(NamedTuple):
    model: OmtForMotiveLevel
    tokenizer: PreTrainedTokenizerBase
    encoder: str | None  # what it was cut from, if that is not the teacher


def lowest_layers(model: OmtForMotiveLevel, count: int) -> OmtForMotiveLevel:
    """A copy whose heads sit on the encoder's first `count` layers."""
    config = copy.deepcopy(model.config)
    config.encoder_config.num_hidden_layers = count
    if kinds := getattr(config.encoder_config, "layer_types", None):
        config.encoder_config.layer_types = kinds[:count]
    small, weights = OmtForMotiveLevel(config), model.state_dict()
    small.load_state_dict({name: weights[name] for name in small.state_dict()})
    return small


def _from_encoder(teacher: TransformerCoder, encoder: str) -> Student:
    if is_omt_model(encoder):
        model, tokenizer = open_model(encoder)
        if model.config.codes != teacher.codes:
            raise OmtError(
                "{encoder} has other codes than the teacher.",
                "Give another --encoder.",
                encoder=encoder,
            )
        is_teacher = Path(encoder).resolve() == teacher.folder.resolve()
        return Student(model, tokenizer, None if is_teacher else encoder)
    # The lower layers of a sentence encoder gather nothing in the first token.
    model, tokenizer = open_encoder(
        encoder, codes=teacher.codes, interaction=teacher.model.config.interaction, pooling="mean"
    )
    return Student(model, fold_case(tokenizer), encoder)


def new_student(teacher: TransformerCoder, encoder: str | None, layers: int | None) -> Student:
    """The lowest `layers` of the teacher, or of `encoder`. Left open, they follow its width."""
    whole = Student(teacher.model, teacher.tokenizer, None)
    if encoder:
        whole = _from_encoder(teacher, encoder)
    shape = whole.model.config.encoder_config
    if layers is None:
        most = shape.num_hidden_layers // (1 if whole.encoder else 2)
        layers = max(1, min(_COST // shape.hidden_size**2, most))
    if layers > shape.num_hidden_layers:
        raise OmtError(
            "--layers {layers} is too many: the encoder has {most}.",
            layers=layers,
            most=shape.num_hidden_layers,
        )
    return whole._replace(model=lowest_layers(whole.model, layers))
