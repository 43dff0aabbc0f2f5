"""How far confidence can be trusted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_BINS = 10
_FEWEST_ROWS = 20  # with fewer, a fitted temperature is noise


def fit_temperature(logits: np.ndarray, masks: np.ndarray) -> float:
    """The divisor of `logits` with the best likelihood. `masks` marks each row's fitting codes."""
    from scipy.optimize import minimize_scalar
    from scipy.special import logsumexp

    labelled = masks.any(1)
    logits, masks = logits[labelled].astype(float), masks[labelled]
    # With no mistake to learn from, the best fit would be to claim certainty about everything.
    if len(logits) < _FEWEST_ROWS or masks[np.arange(len(masks)), logits.argmax(1)].all():
        return 1.0

    def loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        return float(np.mean(logsumexp(scaled, axis=1) - logsumexp(scaled, axis=1, b=masks)))

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def calibration_report(confidence: Sequence[float], correct: Sequence[bool]) -> dict[str, Any]:
    """Expected calibration error, and the accuracy if only the surest answers are coded."""
    if not len(confidence):
        return {"calibration_error": None, "coverage": []}
    sure, right = np.asarray(confidence), np.asarray(correct, dtype=float)
    bins = np.minimum((sure * _BINS).astype(int), _BINS - 1)
    order = np.argsort(-sure, kind="stable")
    coverage = []
    for percent in (10, 25, 50, 75, 90, 100):
        kept = order[: max(1, len(order) * percent // 100)]
        coverage.append(
            {
                "share": percent / 100,
                "min_confidence": float(sure[kept[-1]]),
                "accuracy": float(right[kept].mean()),
            }
        )
    error = np.abs(np.bincount(bins, sure - right)).sum() / len(sure)
    return {"calibration_error": float(error), "coverage": coverage}
