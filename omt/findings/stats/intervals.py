"""95% intervals that stay honest when events are few."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

# Whose value an interval is to cover: what humans would find in all answers of this study, or in
# the population that its participants were drawn from.
Population = Literal["study", "people"]


class Interval(NamedTuple):
    estimate: float
    low: float | None = None
    high: float | None = None


def quantile(freedom: float) -> float:
    """Student's t for a two-sided 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(max(freedom, 1), 0.975))


def p_value(interval: Interval, freedom: float) -> float | None:
    """Two-sided, against 0. It is under 0.05 just if the interval leaves out 0."""
    from scipy.special import stdtr

    estimate, low, high = interval
    if low is None or high is None or low == high:
        return None
    margin = max(estimate - low if estimate > 0 else high - estimate, 1e-12)
    return float(2 * stdtr(max(freedom, 1), -quantile(freedom) * abs(estimate) / margin))


def holm(values: Sequence[float]) -> list[float]:
    """Holm's adjusted p for each of a family of tests."""
    order = np.argsort(values)
    adjusted = np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(np.sort(values) * np.arange(len(values), 0, -1))
    return adjusted.clip(max=1).tolist()


def lean(values: np.ndarray) -> float:
    """The third moment over the second: the size of a typical term, with its sign."""
    squares = float(values @ values)
    return float((values**3).sum()) / squares if squares else 0.0


def effective_count(sizes: np.ndarray) -> float:
    """How many equal terms are worth as much as these unequal ones."""
    squares = float(sizes @ sizes)
    return float(sizes.sum()) ** 2 / squares if squares else 0.0


def score_margins(
    variance: float, freedom: float, growth: float, event: float
) -> tuple[float, float]:
    """How far an interval reaches down and up, after Wilson's score interval.

    A count varies more the higher it truly is, so each end is judged by the variance that would
    hold there: it changes by `growth` for each unit that the true value is higher. A sample with
    few surprises cannot show that growth. So each side allows for one more surprise, an answer
    that moves the estimate by `event`. With no events in n answers, this reaches about 4 / n.
    """
    t = quantile(freedom)
    if not variance and not event:
        return 0.0, 0.0

    def margin(side: int) -> float:
        slope = (side * growth * variance + event**3) / (variance + event**2)
        shift = t * t * slope / 2
        return shift + math.sqrt(shift**2 + t * t * variance)

    return margin(-1), margin(1)
