"""Regressions and moments for many sets of row weights at once.

`weights` has a row for each resample, and so has the result. A coefficient is NaN where a resample
does not determine it, as when it lacks a group. The other coefficients stay valid.
"""

import numpy as np

from omt.findings.stats.resampling import Draws

_RIDGE = 1e-10  # keeps every matrix invertible, and shows which directions the data leave open
_MOST_STEPS = 100
_LONGEST_STEP = 3.0  # in logits, as a root mean square over the rows


class _Basis:
    """The predictors made orthonormal, so that their units and means cost no precision."""

    def __init__(self, predictors: np.ndarray) -> None:
        lengths = np.linalg.norm(predictors, axis=0)
        lengths[lengths == 0] = 1
        rows, self.size = predictors.shape
        padded = np.pad(predictors / lengths, ((0, max(0, self.size - rows)), (0, 0)))
        _, sizes, turn = np.linalg.svd(padded, full_matrices=False)
        self.back = turn.T / np.where(sizes > 1e-9, sizes, 1) / lengths[:, None]
        self.columns = predictors @ self.back
        self.products = np.einsum("ri,rj->rij", self.columns, self.columns).reshape(rows, -1)

    def invert(self, products: np.ndarray) -> np.ndarray:
        square = products.reshape(-1, self.size, self.size)
        return np.linalg.inv(square + _RIDGE * np.eye(self.size))

    def is_open(self, inverse: np.ndarray) -> np.ndarray:
        """For each inverse and coefficient."""
        variances = ((self.back @ inverse) * self.back).sum(2)
        return _RIDGE * variances > 1e-6 * (self.back**2).sum(1)

    def coefficients(self, solution: np.ndarray, inverse: np.ndarray) -> np.ndarray:
        return np.where(self.is_open(inverse), np.nan, solution @ self.back.T)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("bij,bj->bi", matrices, vectors)


def undetermined(predictors: np.ndarray) -> np.ndarray:
    """The columns that are 0, or a combination of others."""
    basis = _Basis(predictors)
    return basis.is_open(basis.invert(basis.products.sum(0)))[0]


def linear(weights: np.ndarray, predictors: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    basis = _Basis(predictors)
    inverse = basis.invert(weights @ basis.products)
    solution = _times(inverse, weights @ (basis.columns * outcome[:, None]))
    return basis.coefficients(solution, inverse)


def _chances(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-40, 40)))


def _newton(
    basis: _Basis, weights: np.ndarray, outcome: np.ndarray, firth: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The solutions, and the inverses of their information. NaN where none was reached."""
    solution = np.zeros((len(weights), basis.size))
    inverse = np.zeros((len(weights), basis.size, basis.size))
    active = np.arange(len(weights))
    for _ in range(_MOST_STEPS):
        own, chances = weights[active], _chances(solution[active] @ basis.columns.T)
        spread, residuals = chances * (1 - chances), own * (outcome - chances)
        inverse[active] = curvature = basis.invert(own * spread @ basis.products)
        if firth:  # each row gains half its leverage as a case, and half as a non-case
            leverage = own * spread * (curvature.reshape(len(own), -1) @ basis.products.T)
            residuals += leverage * (0.5 - chances)
            curvature = basis.invert((own + leverage) * spread @ basis.products)
        score = residuals @ basis.columns
        step = _times(curvature, score)
        length = np.linalg.norm(step, axis=1, keepdims=True) / np.sqrt(len(outcome))
        solution[active] += step / (length / _LONGEST_STEP).clip(1)
        active = active[(step * score).sum(1) > (1e-4 if firth else 1e-10)]
        if not len(active):
            break
    solution[active] = np.nan
    return solution, inverse


def logistic(
    weights: np.ndarray, predictors: np.ndarray, outcome: np.ndarray, firth: bool = True
) -> np.ndarray:
    """Firth's penalty removes a small sample's bias, and keeps a separated resample finite.

    Without it, a coefficient that separation sends to infinity is NaN.
    """
    basis = _Basis(predictors)
    return basis.coefficients(*_newton(basis, weights, outcome, firth))


def ordinary(
    predictors: np.ndarray, outcome: np.ndarray, people: np.ndarray, is_logistic: bool
) -> Draws:
    """Least squares or maximum likelihood, with each person's influence in place of resamples.

    The errors are a sandwich: clustered if a person has several rows, else HC3, or HC0 for the
    logistic. A coefficient that rests on one person has none.
    """
    basis, people = _Basis(predictors), np.unique(people, return_inverse=True)[1]
    (rows, size), count = predictors.shape, people.max() + 1
    if is_logistic:
        solution, inverse = _newton(basis, np.ones((1, rows)), outcome, firth=False)
        residuals = outcome - _chances(basis.columns @ solution[0])
    else:
        solution, inverse = outcome[None] @ basis.columns, basis.invert(basis.products.sum(0))
        residuals = outcome - basis.columns @ solution[0]
    if count < rows:
        residuals *= np.sqrt(count / max(1, count - 1) * (rows - 1) / max(1, rows - size))
    elif not is_logistic:
        residuals /= (1 - (basis.columns**2).sum(1)).clip(1e-6)
    scores, products = np.zeros((count, size)), np.zeros((count, size**2))
    np.add.at(scores, people, basis.columns * residuals[:, None])
    np.add.at(products, people, basis.products)
    influence = scores @ inverse[0] @ basis.back.T * np.sqrt(count)
    influence[:, basis.is_open(basis.invert(products.sum(0) - products)).any(0)] = np.nan
    estimate = basis.coefficients(solution, inverse)
    freedom = np.inf if is_logistic else count - (1 if count < rows else size)
    return Draws(np.vstack([estimate, estimate + influence]), freedom)


def _means(weights: np.ndarray, *columns: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return (weights @ np.column_stack(columns)).T / weights.sum(1)


def moments(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean and the standard deviation."""
    centred = values - values.mean()
    mean, square = _means(weights, centred, centred**2)
    variance = (square - mean**2).clip(0) * len(values) / max(1, len(values) - 1)
    return np.column_stack([mean + values.mean(), np.sqrt(variance)])


def fisher_z(weights: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of Pearson's correlation."""
    x, y = first - first.mean(), second - second.mean()
    mean_x, mean_y, xx, yy, xy = _means(weights, x, y, x * x, y * y, x * y)
    spread = (xx - mean_x**2) * (yy - mean_y**2)
    spread[spread <= 1e-12 * xx * yy] = np.nan
    found = (xy - mean_x * mean_y) / np.sqrt(spread)
    return np.arctanh(found.clip(-1 + 1e-12, 1 - 1e-12))[:, None]
