"""The small model that distillation starts from."""

import copy
import json
import logging
import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer
from torch import nn
from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast

from modeling_omt import OmtForMotiveLevel
from omt.data.starter_corpus import starter_rows
from omt.engines.transformer import TransformerCoder
from omt.errors import OmtError
from omt.model.checkpoints import is_omt_model, open_encoder, open_model
from omt.model.tokenization import encode, fold_case, token_limit
from omt.training.narrowing import narrow

logger = logging.getLogger(__name__)

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MINILM_WIDTH = 384
_COST = 8 * _MINILM_WIDTH**2  # layers times width squared: a sixth of a base model's
_SAMPLE = 768  # answers that show which neurons matter
_MOST_WORDS = 40_000
_LATIN_END = 0x250  # single characters up to here stay in a vocabulary, so any word can be spelt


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


def trim_vocabulary(
    model: OmtForMotiveLevel, tokenizer: PreTrainedTokenizerBase, texts: Iterable[str]
) -> PreTrainedTokenizerBase:
    """Drop from `model` the pieces that `texts` do not need, and return the tokenizer to match.

    A multilingual vocabulary is four fifths of a small encoder's weights. Only a Unigram
    tokenizer can lose pieces and still split `texts` as before, so any other is left alone.
    """
    if not isinstance(tokenizer, PreTrainedTokenizerFast):
        return tokenizer
    content = json.loads(tokenizer.backend_tokenizer.to_str())
    if content["model"]["type"] != "Unigram":
        return tokenizer
    pieces = content["model"]["vocab"]
    used = {token for row in tokenizer(list(texts))["input_ids"] for token in row}
    used |= {token["id"] for token in content["added_tokens"]}
    for token, (piece, _) in enumerate(pieces):
        if len(letter := piece.removeprefix("▁") or " ") == 1 and ord(letter) < _LATIN_END:
            used.add(token)
    # The config and the tokenizer name these by their ids, which must therefore stay the same.
    named = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id)
    kept = sorted(used.union(range(1 + max(*named, content["model"]["unk_id"]))))
    if kept[-1] >= len(pieces):  # tokens were added beside the Unigram model's own
        return tokenizer
    content["model"]["vocab"] = [pieces[token] for token in kept]
    for token in content["added_tokens"]:
        token["id"] = kept.index(token["id"])
    content["padding"] = content["truncation"] = None
    table = model.get_input_embeddings()
    assert isinstance(table, nn.Embedding)
    model.set_input_embeddings(
        nn.Embedding.from_pretrained(table.weight[kept].detach(), False, table.padding_idx)
    )
    model.config.encoder_config.vocab_size = len(kept)
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(content)),
        model_input_names=["input_ids", "attention_mask"],
        **tokenizer.special_tokens_map,
    )


def _common_words(tokenizer: PreTrainedTokenizerBase) -> list[str]:
    """A German vocabulary serves as a list of the words that a corpus happens to lack."""
    vocabulary = tokenizer.get_vocab()
    pieces = sorted(vocabulary, key=vocabulary.__getitem__)[:_MOST_WORDS]
    words = [found[1] for piece in pieces if (found := re.fullmatch(r"[▁Ġ]?(\w+)", piece))]
    return [*map(str.lower, words), *map(str.capitalize, words)]


def _from_encoder(teacher: TransformerCoder, encoder: str) -> Student:
    if is_omt_model(encoder):
        model, tokenizer = open_model(encoder)
        if model.config.codes != teacher.codes:
            raise OmtError(f"{encoder} has other codes than the teacher. Give another --encoder.")
        is_teacher = Path(encoder).resolve() == teacher.folder.resolve()
        return Student(model, tokenizer, None if is_teacher else encoder)
    # The lower layers of a sentence encoder gather nothing in the first token.
    model, tokenizer = open_encoder(
        encoder, codes=teacher.codes, interaction=teacher.model.config.interaction, pooling="mean"
    )
    # The vocabulary gets published, so it must not depend on the user's answers.
    invented = [row.text for row in starter_rows() if row.split == "train"]
    known = [*invented, *_common_words(teacher.tokenizer)]
    model.config.public_vocabulary = True
    return Student(model, trim_vocabulary(model, fold_case(tokenizer), known), encoder)


def _usual(teacher: TransformerCoder) -> Student:
    """MiniLM knows more than a wide model's lowest layers do, at the same cost."""
    if teacher.model.config.encoder_config.hidden_size > _MINILM_WIDTH:
        try:
            return _from_encoder(teacher, MINILM)
        except OmtError as error:
            logger.warning("%s\nThe student is cut from the teacher, and may be worse.", error)
    return Student(teacher.model, teacher.tokenizer, None)


def new_student(
    teacher: TransformerCoder, encoder: str | None, layers: int | None, texts: Sequence[str]
) -> Student:
    """The lowest `layers` of `encoder`. Left open, they are chosen to suit the teacher."""
    whole = _from_encoder(teacher, encoder) if encoder else _usual(teacher)
    shape = whole.model.config.encoder_config
    if layers is None:
        most = shape.num_hidden_layers // (1 if whole.encoder else 2)
        layers = max(1, min(_COST // shape.hidden_size**2, most))
    if layers > shape.num_hidden_layers:
        raise OmtError(f"--layers {layers} is too many: the encoder has {shape.num_hidden_layers}.")
    model, tokenizer = lowest_layers(whole.model, layers), whole.tokenizer
    if whole.encoder == MINILM:  # at one cost, more layers of half the neurons learn better
        sample = random.Random(0).sample(texts, min(_SAMPLE, len(texts)))
        ids, _ = encode(tokenizer, sample, min(teacher.limit, token_limit(tokenizer, model)))
        narrow(model, shape.intermediate_size // 2, ids, tokenizer.pad_token_id)
    return whole._replace(model=model)
