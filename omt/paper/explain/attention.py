"""Section 5.1 of the paper: last-layer attention from CLS, averaged over heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from omt.inference.transformer import TransformerCoder
from omt.paper.explain.words import Pieces

BANDS = ("very low", "low", "medium", "high", "very high")  # Table 11, in steps of 0.2


def band(value: float) -> int:
    return min(int(value * len(BANDS)), len(BANDS) - 1)


def scaled(values: np.ndarray) -> np.ndarray:
    """Least to 0 and most to 1. Equal values, such as a lone token's, are all 1."""
    spread = np.ptp(values) if len(values) else 0
    return (values - values.min()) / spread if spread else np.ones_like(values)


@torch.inference_mode()
def cls_attention(
    coder: TransformerCoder, answers: Sequence[Pieces], model: Any = None
) -> list[np.ndarray]:
    """Each answer's raw weights on its own tokens. `model` stands in for the coder's."""
    encoder = (model or coder.model).encoder.to(coder.model.device).eval()
    encoder.set_attn_implementation("eager")  # sdpa returns no weights
    weights = [np.empty(0)] * len(answers)
    for batch, ids, mask in coder.batches([answer.ids for answer in answers]):
        last = encoder(input_ids=ids, attention_mask=mask, output_attentions=True).attentions[-1]
        # From the tokens that the heads read: CLS, or with mean pooling all of them.
        rows = coder.model.summarise(last.mean(1), mask).cpu().double().numpy()
        for index, row in zip(batch, rows, strict=True):
            weights[index] = row[1 : len(answers[index].ids) - 1]
    return weights
