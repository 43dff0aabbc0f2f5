"""Which answers a model would learn most from."""

import numpy as np


def closest_calls(probabilities: np.ndarray) -> np.ndarray:
    """The rows in order of the gap between their two likeliest codes, the smallest first."""
    ranked = np.sort(probabilities, axis=1)
    return np.argsort(ranked[:, -1] - ranked[:, -2], kind="stable")
