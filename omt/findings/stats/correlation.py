"""The correlation of people's true scores with a variable, from a sample of whole people.

A model's errors shrink a correlation. In the sample, the human score is regressed on the variable
and the model's score. That regression and everybody's predictors give the covariance and the
variance of the human scores, as in double sampling.
"""

import math

import numpy as np

from omt.findings.stats.intervals import Interval, Population, quantile

_HIGHEST = 1 - 1e-9


def _correlation(
    scores: np.ndarray, sample: np.ndarray, weights: np.ndarray, spread: np.ndarray
) -> tuple[float, float]:
    """With the share of the scores' variance that the predictors leave unexplained.

    `spread` is the covariance of everybody's predictors, with the variable first.
    """
    weights = weights / weights.sum()
    root = np.sqrt(weights)
    centred, target = (
        (sample - weights @ sample) * root[:, None],
        (scores - weights @ scores) * root,
    )
    slopes = np.linalg.lstsq(centred, target)[0]
    unexplained = ((target - centred @ slopes) ** 2).sum() * len(scores)
    unexplained /= len(scores) - len(slopes) - 1
    variance = slopes @ spread @ slopes + unexplained
    if variance < 1e-15:
        return 0.0, 0.0
    value = (spread @ slopes)[0] / math.sqrt(variance * spread[0, 0])
    return float(np.clip(value, -_HIGHEST, _HIGHEST)), float(unexplained / variance)


def _interval(value: float, variance: float, freedom: float) -> Interval:
    """`variance` is that of Fisher's z."""
    centre = math.atanh(np.clip(value, -_HIGHEST, _HIGHEST))
    margin = quantile(freedom) * math.sqrt(variance)
    return Interval(value, math.tanh(centre - margin), math.tanh(centre + margin))


def pearson(scores: np.ndarray, values: np.ndarray) -> Interval | None:
    """For the population that the people come from; None where it is undefined."""
    if len(scores) < 4 or not np.ptp(scores) or not np.ptp(values):
        return None
    return _interval(float(np.corrcoef(scores, values)[0, 1]), 1 / (len(scores) - 3), math.inf)


def powered_correlation(
    scores: np.ndarray,
    predictions: np.ndarray | None,
    values: np.ndarray,
    coded: np.ndarray,
    chances: np.ndarray,
    population: Population = "study",
) -> Interval | None:
    """Each array has an entry for every person. `scores` is read only where `coded`."""
    if coded.all():
        found = pearson(scores, values)
        return found and (found if population == "people" else Interval(*[found.estimate] * 3))
    known, weights, size = scores[coded], 1 / chances[coded], int(coded.sum())
    if size < 6 or not np.ptp(known) or not np.ptp(values[coded]):
        return None
    predictors = values[:, None]
    if predictions is not None and np.ptp(predictions[coded]) > 1e-9:
        predictors = np.column_stack([values, predictions])
    predictors = predictors / predictors.std(0)
    sample, spread = predictors[coded], np.atleast_2d(np.cov(predictors.T))
    without_one = np.arctanh(
        [
            _correlation(known[rest], sample[rest], weights[rest], spread)[0]
            for rest in (np.arange(size) != person for person in range(size))
        ]
    )
    variance = (1 - chances[coded]) @ (without_one - without_one.mean()) ** 2 * (size - 1) / size
    value, unexplained = _correlation(known, sample, weights, spread)
    freedom = size - predictors.shape[1] - 1
    # Scores are skewed, and the jackknife of a sample that missed the few extreme people is far too
    # small. So it may not fall below what normal scores would give.
    normal = (1 - chances[coded]).mean() * unexplained / (1 - value**2) / (freedom - 1)
    variance = max(variance, normal)
    if population == "people":
        variance += 1 / (len(scores) - 3)
    return _interval(value, variance, freedom)
