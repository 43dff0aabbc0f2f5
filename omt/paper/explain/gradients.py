"""Integrated gradients for the motive and for the level, which attention cannot tell apart."""

import numpy as np
import torch

from omt.errors import require
from omt.inference.transformer import TransformerCoder
from omt.paper.explain.words import Pieces
from omt.scheme import fits

STEPS = 16
_WORK = 2048  # tokens in all steps together, so that a very long answer gets fewer


def integrated_gradients(
    coder: TransformerCoder, answer: Pieces, label: str, steps: int | None = None
) -> np.ndarray:
    """Each token's share in the log-probability of `label`, a motive or a level.

    The baseline is the same answer with every token masked.
    """
    steps = steps or max(4, min(STEPS, _WORK // len(answer.ids)))
    attribution = require("captum.attr", "explain")
    model = coder.model.requires_grad_(False)
    wanted = torch.tensor([fits(code, label) for code in coder.codes], device=model.device)
    masked = [answer.ids[0], *[coder.tokenizer.mask_token_id] * len(answer.tokens), answer.ids[-1]]
    embedded = model.get_input_embeddings()(torch.tensor([answer.ids, masked], device=model.device))

    def log_probability(embeddings: torch.Tensor) -> torch.Tensor:
        mask = torch.ones(embeddings.shape[:2], dtype=torch.long, device=model.device)
        logits = model(inputs_embeds=embeddings, attention_mask=mask).logits
        return logits.log_softmax(-1)[:, wanted].logsumexp(-1)

    shares = attribution.IntegratedGradients(log_probability).attribute(
        embedded[:1], embedded[1:], n_steps=steps, internal_batch_size=max(1, 512 // len(masked))
    )
    return np.asarray(shares[0, 1:-1].sum(-1).detach().cpu().double().numpy())
