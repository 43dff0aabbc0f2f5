"""The intraclass correlation of two coders' person scores."""

import numpy as np


def icc(scores: np.ndarray, independent: int | None = None) -> tuple[float, list[float]] | None:
    """ICC(A,1) and its 95% interval, after McGraw and Wong (1996); None where undefined.

    Two-way, absolute agreement, single coder. `scores` has a row a person, a column a coder.
    With a row for each of her waves, the interval counts the `independent` people alone.
    """
    from scipy.special import fdtri

    n, k = scores.shape
    if n < 3 or np.ptp(scores) == 0:
        return None
    if not np.ptp(scores, axis=1).any():
        return 1.0, [1.0, 1.0]
    people, coders, grand = scores.mean(1, keepdims=True), scores.mean(0), scores.mean()
    between = k * ((people - grand) ** 2).sum() / (n - 1)
    bias = n * ((coders - grand) ** 2).sum() / (k - 1)
    error = ((scores - people - coders + grand) ** 2).sum() / ((n - 1) * (k - 1))
    with np.errstate(all="ignore"):
        value = (between - error) / (between + (k - 1) * error + k * (bias - error) / n)
        a = k * value / (n * (1 - value))
        b = 1 + a * (n - 1)
        freedom = (a * bias + b * error) ** 2 / (
            (a * bias) ** 2 / (k - 1) + (b * error) ** 2 / ((n - 1) * (k - 1))
        )
        rows = max(1, (independent or n) - 1)
        freedom *= rows / (n - 1)
        low, high = fdtri(rows, freedom, 0.975), fdtri(freedom, rows, 0.975)
        noise = k * bias + (k * n - k - n) * error
        interval = [
            n * (between - low * error) / (low * noise + n * between),
            n * (high * between - error) / (noise + n * high * between),
        ]
    return float(value), [float(end) for end in interval] if np.isfinite(interval).all() else []
