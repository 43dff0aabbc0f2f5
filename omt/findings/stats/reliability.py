"""Agreement among coders, and the reliability of person scores."""

import numpy as np

from omt.findings.stats.intervals import Interval

_SPLITS = 200


def krippendorff_alpha(counts: np.ndarray, weights: np.ndarray | None = None) -> float | None:
    """For nominal codes. `counts` says for each answer how many coders chose each code.

    Answers with fewer than two codes take no part. None if only one code was ever chosen.
    """
    coders = counts.sum(1)
    weights = (coders > 1) * (1.0 if weights is None else weights)
    totals = weights @ counts
    expected = totals.sum() ** 2 - totals @ totals
    if expected <= 0:
        return None
    observed = weights @ ((coders**2 - (counts**2).sum(1)) / (coders - 1).clip(1))
    return float(1 - (totals.sum() - 1) * observed / expected)


def cronbach_alpha(items: np.ndarray) -> Interval | None:
    """With Feldt's 95% interval. `items` has a row a person and a column a picture."""
    from scipy.special import fdtri

    people, pictures = items.shape
    if people < 3 or pictures < 2 or not np.ptp(items.sum(1)):
        return None
    share = items.var(0, ddof=1).sum() / items.sum(1).var(ddof=1)
    alpha = pictures / (pictures - 1) * (1 - share)
    ends = 1 - (1 - alpha) * fdtri(people - 1, (people - 1) * (pictures - 1), [0.975, 0.025])
    return Interval(float(alpha), *ends.tolist())


def split_half(items: np.ndarray) -> float | None:
    """The mean correlation of two halves over seeded random splits, with Spearman-Brown's step."""
    people, pictures = items.shape
    if people < 3 or pictures < 2:
        return None
    generator = np.random.default_rng(0)
    first = np.array([generator.permutation(pictures) < pictures // 2 for _ in range(_SPLITS)]).T
    spread = np.cov(items.T)
    one, other, both = (
        (spread @ a * b).sum(0) for a, b in ((first, first), (~first, ~first), (first, ~first))
    )
    varies = (one > 1e-12) & (other > 1e-12)
    if not varies.any():
        return None
    correlation = float((both[varies] / np.sqrt(one[varies] * other[varies])).mean())
    return 2 * correlation / (1 + correlation) if correlation > -1 + 1e-9 else None
