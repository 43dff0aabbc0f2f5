"""Predict-then-debias (Kluger et al. 2025) for any statistic, by resampling whole people.

A statistic is computed on human scores in the sample (h), and on the model's scores in the sample
(s) and in everyone (a). The estimate is h - w (s - a). As s - a is about 0 on average, that holds
however poor the model is, and w is chosen to take the most variance out of h.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from omt.findings.stats.intervals import quantile

# Takes the rows' weights in each resample, and then the data. Gives a row for each resample.
Statistic = Callable[..., np.ndarray]

RESAMPLES = 2000
_SEED = 42
_MOST_FAILED = 0.0125  # a group of five is missing from fewer resamples, one of four from more
_CELLS_AT_ONCE = 200_000


class Inference(NamedTuple):
    estimate: float
    se: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


def _two_sided(t: float, freedom: float) -> float:
    from scipy.special import stdtr

    return float(2 * stdtr(max(freedom, 1), -abs(t)))


@dataclass(frozen=True)
class Draws:
    """A column for each figure. The first row is its estimate, and the others are resamples.

    NaN stands where the data, or a resample of them, do not determine a figure.
    """

    values: np.ndarray
    freedom: float
    # A few wild resamples would inflate the standard error, so their middle 68% gives it.
    is_heavy_tailed: bool = False

    def combined(self, weights: np.ndarray) -> Self:
        """A weighted sum of the figures for each row of `weights`."""
        unknown = np.isnan(self.values) @ (weights != 0).T
        sums = np.nan_to_num(self.values) @ weights.T
        return replace(self, values=np.where(unknown, np.nan, sums))

    def inference(self, figure: int, skewed: bool = False) -> Inference | None:
        """By Student's t. If `skewed`, by percentiles that are widened as t widens z."""
        from scipy.special import ndtr, ndtri

        if not _is_steady(self.values[:, figure]):
            return None
        estimate, draws = float(self.values[0, figure]), self.values[1:, figure]
        draws, t = draws[~np.isnan(draws)], quantile(self.freedom)
        se = float(np.sqrt(np.mean((draws - estimate) ** 2)))
        if self.is_heavy_tailed:
            se = float(np.ptp(np.quantile(draws, ndtr([-1, 1])))) / 2
        if not se:  # as when nobody in the sample has a code, which does not make it certain
            return None
        if skewed:
            low, high = map(float, np.quantile(draws, ndtr([-t, t])))
            beyond = (min((draws <= 0).sum(), (draws >= 0).sum()) + 1) / (len(draws) + 2)
            return Inference(estimate, se, low, high, _two_sided(ndtri(beyond), self.freedom))
        p = _two_sided(estimate / se, self.freedom)
        return Inference(estimate, se, estimate - t * se, estimate + t * se, p)


def _is_steady(values: np.ndarray) -> bool:
    return bool(np.isfinite(values[0]) and np.isnan(values).mean() <= _MOST_FAILED)


def debias(human: np.ndarray, sample: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """Each is laid out as `Draws.values`. A figure that the model cannot give stays the humans'."""
    corrected = human.copy()
    for figure, (own, luck) in enumerate(zip(human.T, (sample - everyone).T, strict=True)):
        both = ~np.isnan(own + luck)
        if _is_steady(own + luck) and luck[both].std() > 1e-9 * np.nanstd(sample[:, figure]):
            centred = luck[both] - luck[both].mean()
            corrected[:, figure] -= luck * (centred @ own[both]) / (centred @ centred)
    return corrected


@lru_cache(maxsize=1)
def _counts(people: int, resamples: int) -> np.ndarray:
    """How often each person is in each resample, after a first row with everyone once."""
    generator = np.random.default_rng(_SEED)
    counts = np.ones((1 + resamples, people), np.uint8)
    for row in counts[1:]:
        row[:] = np.bincount(generator.integers(people, size=people), minlength=people)
    return counts


class Resampling:
    """Draws people with all their rows. Each array has an entry for every row.

    The sample is a simple random one within each stratum. People are drawn from all strata at
    once, as they were from the population, and each resample gets its own design weights.
    """

    def __init__(
        self, people: np.ndarray, sampled: np.ndarray, strata: np.ndarray, size: int = RESAMPLES
    ) -> None:
        _, first, self.people = np.unique(people, return_index=True, return_inverse=True)
        self.strata = np.unique(strata, return_inverse=True)[1]
        self.sampled, self.size = sampled, size
        self._members = np.eye(self.strata.max() + 1)[self.strata[first]]
        self._coded = self._members * sampled[first, None]

    @property
    def efficiency(self) -> float:
        """Kish's effective size of the sample, as a share of its size. Unequal weights lower it."""
        everyone, coded = self._members.sum(0), self._coded.sum(0)
        return float(everyone.sum() ** 2 / (everyone**2 / coded.clip(1)).sum() / coded.sum())

    def _weights(self, counts: np.ndarray, rows: np.ndarray, by_design: bool) -> np.ndarray:
        weights = counts[:, self.people[rows]].astype(float)
        if not by_design or not self.strata.any():
            return weights
        everyone, coded = counts @ self._members, counts @ self._coded
        # They add up to the size of the sample, on which a penalty depends.
        each = everyone / coded.clip(1) * coded.sum(1, keepdims=True) / counts.shape[1]
        return weights * each[:, self.strata[rows]]

    def _run(
        self, statistic: Statistic, data: Sequence[np.ndarray], rows: np.ndarray, by_design: bool
    ) -> np.ndarray:
        counts, data = _counts(len(self._members), self.size), [each[rows] for each in data]
        parts = np.array_split(
            counts, min(len(counts), 1 + len(counts) * rows.sum() // _CELLS_AT_ONCE)
        )
        return np.vstack([statistic(self._weights(p, rows, by_design), *data) for p in parts])

    def of_everyone(
        self, statistic: Statistic, data: Sequence[np.ndarray], rows: np.ndarray
    ) -> np.ndarray:
        return self._run(statistic, data, rows, by_design=False)

    def of_sample(
        self, statistic: Statistic, data: Sequence[np.ndarray], rows: np.ndarray
    ) -> np.ndarray:
        return self._run(statistic, data, rows & self.sampled, by_design=True)
