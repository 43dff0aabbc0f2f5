"""Tokenizers: loading them, making them blind to letter case, and batching their output."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, BertTokenizer, PreTrainedConfig, PreTrainedModel


def load_tokenizer(name: str, encoder_config: PreTrainedConfig) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(name, config=encoder_config, trust_remote_code=False)
    # With its files missing, transformers builds a tokenizer that reads every word as unknown.
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)):
        raise ValueError("the tokenizer's files are missing")
    tokenizer.padding_side = "right"
    return tokenizer


def fold_case(tokenizer: Any) -> Any:
    """A lower-casing copy of a cased WordPiece tokenizer that still finds capitalised words.

    Many participants write all in lower case, and a cased vocabulary shreds their nouns. So
    each piece's commonest spelling (the one with the lowest id) is renamed to lower case:
    "freundin" then reaches the embedding that was pre-trained for "Freundin". The result is
    a stock tokenizer with the same ids. Other tokenizers are returned as they are.
    """
    if not isinstance(tokenizer, BertTokenizer) or tokenizer.do_lower_case:
        return tokenizer
    vocab: dict[str, int] = tokenizer.get_vocab()
    settled = set(tokenizer.all_special_tokens)
    for piece in sorted(vocab, key=vocab.__getitem__):
        lower = piece.lower()
        if piece in settled or lower in settled or piece.startswith("["):
            continue
        settled.add(lower)
        if lower in vocab:
            vocab[piece], vocab[lower] = vocab[lower], vocab[piece]
        else:
            vocab[lower] = vocab.pop(piece)
    special: Any = tokenizer.special_tokens_map
    return type(tokenizer)(vocab=vocab, do_lower_case=True, strip_accents=False, **special)


def token_limit(tokenizer: Any, model: PreTrainedModel) -> int:
    """The most tokens that a model reads of one answer."""
    encoder = model.base_model
    positions = getattr(encoder.config, "max_position_embeddings", tokenizer.model_max_length)
    # RoBERTa and its kin count positions from just past the padding token's.
    table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return int(min(tokenizer.model_max_length, positions - (0 if padding is None else padding + 1)))


def encode(tokenizer: Any, texts: Sequence[str], limit: int) -> tuple[list[list[int]], list[bool]]:
    """Token ids, and which texts were cut to `limit`."""
    ids = tokenizer(list(texts), truncation=True, max_length=limit + 1)["input_ids"]
    cut = [len(row) > limit for row in ids]  # such a row keeps its closing token
    return [row[: limit - 1] + row[-1:] if len(row) > limit else row for row in ids], cut


def pad(rows: Sequence[Sequence[int]], pad_id: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Right-padded ids and their attention mask."""
    lengths = np.array(list(map(len, rows)))
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_id, np.int64)
    ids[mask] = np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum())
    return torch.from_numpy(ids), torch.from_numpy(mask).long()
