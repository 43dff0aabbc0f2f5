"""The model that training starts from, and the labels in the form that it learns."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from configuration_omt import head_rows
from modeling_omt import OmtForMotiveLevel
from omt.corpus import Row
from omt.errors import OmtError
from omt.inference.language import LANGUAGES, languages_of
from omt.inference.model.checkpoints import is_omt_model, open_encoder, open_model
from omt.inference.model.tokenization import fold_case, token_limit
from omt.scheme import aspects, codes_for, fits
from omt.training.calibration import base_rates, shift_logits
from omt.training.recipes import Recipe


def targets(rows: Sequence[Row], codes: Sequence[str], soft: bool = True) -> np.ndarray:
    """For each row, its soft label, or else 1 for every code that fits its label."""

    @cache
    def mask(label: str) -> np.ndarray:
        return np.array([fits(code, label) for code in codes], np.float32)

    def target(row: Row) -> np.ndarray:
        if not (soft and row.shares):
            return mask(row.label)
        weights = np.sum([share * mask(code) for code, share in row.shares], axis=0)
        return weights / weights.sum()

    return np.array([target(row) for row in rows])


def _merge_codes(model: OmtForMotiveLevel, labels: Sequence[str]) -> None:
    """Start each motive, or each level, at about the summed probability of its codes."""
    codes, prior = model.config.codes, model.config.prior or {}
    weight, bias = (part.detach() for part in model.folded_head())
    for parameter in (*model.motive_head.parameters(), *model.level_head.parameters()):
        parameter.data.zero_()
    merged = {}
    for label in labels:
        rates = weight.new_tensor([fits(code, label) * prior.get(code, 1) for code in codes])
        if not (total := float(rates.sum())):
            continue
        motive, level = head_rows(label)
        head, row = (model.level_head, level) if motive is None else (model.motive_head, motive)
        shares, merged[label] = rates / total, total
        head.weight.data[row] = shares @ weight
        head.bias.data[row] = shares @ bias + torch.special.entr(shares).sum()
    if model.config.interaction:
        del model.pair_head
        model.config.interaction = False
    model.config.prior = merged if prior else None


def _open(recipe: Recipe, labels: set[str]) -> tuple[OmtForMotiveLevel, PreTrainedTokenizerBase]:
    going_on = is_omt_model(recipe.encoder)
    codes = codes_for(labels)
    if len(codes) < 2 and (recipe.own_codes or not going_on):
        raise OmtError("The training rows hold fewer than two different labels.", "Add more.")
    if not going_on:
        interaction = recipe.interaction and all(aspects(codes))
        model, tokenizer = open_encoder(
            recipe.encoder, codes=codes, interaction=interaction, pooling=recipe.pooling
        )
        return model, fold_case(tokenizer) if recipe.fold_case else tokenizer
    model, tokenizer = open_model(recipe.encoder)
    if not recipe.own_codes:
        codes = codes_for(labels | set(model.config.codes))
    elif all(aspects(model.config.codes)) and not all(aspects(codes)):
        _merge_codes(model, codes)
    # The heads have a row for every motive and level, so the list of codes is free to change.
    model.config.id2label = dict(enumerate(codes))
    model.config.label2id = {code: index for index, code in enumerate(codes)}
    return model, tokenizer


def starting_point(
    recipe: Recipe, train: Sequence[Row]
) -> tuple[OmtForMotiveLevel, PreTrainedTokenizerBase]:
    """A model whose `config.prior` is the base rates of `train`, and its tokenizer."""
    model, tokenizer = _open(recipe, {row.label for row in train})
    tokenizer.model_max_length = recipe.max_length
    tokenizer.model_max_length = token_limit(tokenizer, model)
    codes, known = model.config.codes, model.config.prior or {}
    earlier = np.array([known[c] if known.keys() == set(codes) else 1.0 for c in codes])
    prior = base_rates(targets(train, codes), earlier)
    if recipe.start_at_prior:
        shift_logits(model, np.log(prior / earlier))
    learnt = LANGUAGES if recipe.multilingual else languages_of([row.text for row in train])
    model.config.languages = sorted({*model.config.languages, *learnt})
    model.config.balance = recipe.balance or 0
    model.config.prior = dict(zip(codes, prior.tolist(), strict=True))
    return model, tokenizer
