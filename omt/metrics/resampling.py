"""Bootstrap intervals and tests of significance."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

Statistics = Callable[[np.ndarray], Mapping[str, float | None]]  # from a weight for each row

RESAMPLES = 1000
_FEWEST_GROUPS = 5


def resampling_units(groups: Sequence[str]) -> tuple[np.ndarray, str]:
    """A person's answers are not independent, so resample people where there are enough."""
    if all(groups) and len(set(groups)) >= _FEWEST_GROUPS:
        return np.unique(groups, return_inverse=True)[1], "participants"
    return np.arange(len(groups)), "answers"


def _weights(units: np.ndarray) -> Iterator[np.ndarray]:
    generator, count = np.random.default_rng(0), int(units.max()) + 1
    for _ in range(RESAMPLES):
        yield np.bincount(generator.integers(count, size=count), minlength=count)[units]


def bootstrap_intervals(statistics: Statistics, units: np.ndarray) -> dict[str, list[float]]:
    """A 95% percentile interval for each statistic that is defined."""
    draws = [statistics(weights) for weights in _weights(units)]
    values = {name: [v for draw in draws if (v := draw[name]) is not None] for name in draws[0]}
    return {name: np.percentile(v, (2.5, 97.5)).tolist() for name, v in values.items() if v}


def paired_bootstrap(system: Statistics, baseline: Statistics, units: np.ndarray) -> float:
    """One-sided p that `system`'s macro F1 is no better, with both scored on the same draws."""
    no_better = sum(
        (system(weights)["macro_f1"] or 0) <= (baseline(weights)["macro_f1"] or 0)
        for weights in _weights(units)
    )
    return (no_better + 1) / (RESAMPLES + 1)


def wilcoxon(system: Sequence[float], baseline: Sequence[float]) -> float:
    """One-sided p over folds. A two-sided test on five folds could not go below 0.0625."""
    from scipy import stats

    if list(system) == list(baseline):
        return 1.0
    return float(stats.wilcoxon(system, baseline, alternative="greater").pvalue)
