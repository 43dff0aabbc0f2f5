"""Base rates and calibration, written into the heads so that every export keeps them."""

import numpy as np
import torch

from modeling_omt import OmtForMotiveLevel
from omt.metrics.calibration import fit_scaling


def _head_parameters(model: OmtForMotiveLevel) -> dict[str, torch.nn.Parameter]:
    """With an adapter, only the heads' trained copies."""
    trained = ((name, p) for name, p in model.named_parameters() if p.requires_grad)
    return {name: p for name, p in trained if name.split(".")[0].endswith("_head")}


def base_rates(targets: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Each code's share of `targets`. A partial label is shared out as in `earlier`."""
    is_mask = np.isin(targets, (0, 1)).all(1, keepdims=True)
    shares = np.where(is_mask, targets * earlier, targets)
    counts = (shares / shares.sum(1, keepdims=True)).sum(0) + 0.5  # no code becomes impossible
    return counts / counts.sum()


def shift_logits(model: OmtForMotiveLevel, offsets: np.ndarray) -> None:
    """Add an offset to each code's logit. Without a term for pairs, the nearest that heads can."""
    biases = [p for name, p in _head_parameters(model).items() if name.endswith(".bias")]
    sums = torch.stack(
        [
            torch.cat(torch.autograd.grad(bias, biases, retain_graph=True, materialize_grads=True))
            for bias in model.folded_head()[1]
        ]
    )
    steps = np.linalg.lstsq(sums.cpu().numpy(), offsets - offsets.mean())[0]
    for bias, step in zip(biases, torch.tensor(steps).split([len(b) for b in biases]), strict=True):
        bias.data += step.to(bias)


def calibrate(model: OmtForMotiveLevel, logits: np.ndarray, masks: np.ndarray) -> float:
    """Rescale the heads to suit these unseen rows, and return the temperature."""
    assert model.config.prior
    log_prior = np.log([model.config.prior[code] for code in model.config.codes])
    temperature, prior_weight = fit_scaling(logits, masks, log_prior)
    for parameter in _head_parameters(model).values():
        parameter.data /= temperature
    shift_logits(model, prior_weight * log_prior)
    return temperature
