"""Prediction-powered estimates of anything that is linear in the codes.

A rate, a group's mean, a difference, a change and a slope are each a contrast of least-squares
coefficients. The estimate is the model's figure over all answers, scaled by how well the model
predicts, plus the design-weighted figure for what it gets wrong in the human sample
(Angelopoulos et al. 2023; Egami et al. 2023).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from omt.findings.stats.design import Design
from omt.findings.stats.intervals import Interval, Population, effective_count, lean, score_margins

_HIGHEST_LEVERAGE = 0.9


@dataclass(frozen=True)
class Contrast:
    """`vector` times the coefficients of the outcome on `columns`. Rows of zeros take no part."""

    columns: np.ndarray
    vector: np.ndarray
    blocks: np.ndarray | None = None  # each answer's picture, if the contrast is within pictures

    @property
    def weights(self) -> np.ndarray:
        """What each answer's outcome counts for."""
        return self.columns @ np.linalg.pinv(self.columns.T @ self.columns) @ self.vector


def means(cells: list[np.ndarray], signs: list[int]) -> Contrast:
    """The signed sum of the means of some sets of answers, which must not overlap."""
    return Contrast(np.column_stack(cells).astype(float), np.array(signs, float))


def mean(cell: np.ndarray) -> Contrast:
    return means([cell], [1])


def difference(cell: np.ndarray, reference: np.ndarray) -> Contrast:
    return means([cell, reference], [1, -1])


def slope(values: np.ndarray) -> Contrast:
    """For one unit of `values`. Answers whose value is NaN take no part."""
    known = ~np.isnan(values)
    centre, spread = values[known].mean(), values[known].std()
    columns = np.column_stack([known, np.where(known, (values - centre) / spread, 0)])
    return Contrast(columns, np.array([0, 1 / spread]))


def _centred(values: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    return values - (np.bincount(blocks, values) / np.bincount(blocks).clip(1))[blocks]


def within(contrast: Contrast, pictures: np.ndarray) -> Contrast | None:
    """The comparison with a fixed effect for each picture; None if they tell its sides apart.

    Its weights become one more column, so that a small sample need not fit every picture.
    """
    columns, plain = contrast.columns, contrast.weights
    blocks = np.where(columns.any(1), pictures + 1, 0)
    centred = np.column_stack([_centred(column, blocks) for column in columns.T])
    weights = centred @ np.linalg.pinv(centred.T @ centred, rcond=1e-10) @ contrast.vector
    if not np.allclose(weights @ columns, contrast.vector, atol=1e-6 * abs(contrast.vector).max()):
        return None
    if abs(shift := weights - plain).max() < 1e-9 * abs(plain).max():
        return replace(contrast, blocks=blocks)
    columns = np.column_stack([columns, shift / abs(shift).max()])
    return Contrast(columns, weights @ columns, blocks)


class Fit(NamedTuple):
    interval: Interval
    se: float
    freedom: float
    level: float  # the mean outcome of the answers that take part


def tuned_power(outcomes: np.ndarray, predictions: np.ndarray, design: Design) -> float:
    """How far to rely on the model, from 0 to 1: the weight that leaves the least variance."""
    drawn = design.drawn
    if drawn.sum() < 2 or not np.ptp(predictions[drawn]):
        return 0.0
    spread = np.cov(outcomes[drawn], predictions[drawn], aweights=1 / design.chances[drawn])
    return float(np.clip(spread[0, 1] / spread[1, 1], 0, 1))


def _inflation(columns: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Residuals are smaller than errors, the more so the more their cluster sways the fit."""
    inverse = np.linalg.pinv(columns.T @ (columns * weights[:, None]))
    leverage = np.bincount(clusters, weights * (columns @ inverse * columns).sum(1))
    return (1 - leverage.clip(max=_HIGHEST_LEVERAGE))[clusters] ** -0.5


def _freedom(weights: np.ndarray, clusters: np.ndarray, parameters: int) -> float:
    return max(1.0, effective_count(np.bincount(clusters, weights**2)) - parameters)


def _margins(
    variance: float, freedom: float, weights: np.ndarray, residuals: np.ndarray
) -> tuple[float, float]:
    """The skew is taken from answers even where people were drawn. That of a few people's totals
    follows the estimate's own error, and would spoil the coverage."""
    growth = lean(weights) * lean(residuals[weights != 0])
    return score_margins(variance, freedom, growth, lean(np.abs(weights)))


class Estimator:
    """One contrast under one design, for any number of outcomes.

    Every part of the contrast needs drawn answers, or all of its answers coded.
    """

    def __init__(self, contrast: Contrast, design: Design) -> None:
        self.design, self.columns, self.weights = design, contrast.columns, contrast.weights
        drawn, uncertain = design.drawn, ~design.certain
        sample, stands_for = self.columns[drawn], 1 / design.chances[drawn]
        weighted = sample.T * stands_for
        self._fit = np.linalg.pinv(weighted @ sample) @ weighted
        self.blocks, self._terms = contrast.blocks, self.columns
        if contrast.blocks is not None:
            self._terms = np.column_stack([_centred(c, contrast.blocks) for c in self.columns.T])
        self._fit_all = np.linalg.pinv(self._terms.T @ self._terms, rcond=1e-10) @ self._terms.T
        # Scaled so that the sample reproduces the study's groups, or its values of the variable.
        self._drawn_weights = self.weights[uncertain] @ self.columns[uncertain] @ self._fit
        self._drawn_inflation = _inflation(sample, stands_for, design.units[drawn])
        self._inflation = _inflation(self.columns, np.ones(len(drawn)), design.people)

    def __call__(
        self,
        outcomes: np.ndarray,
        predictions: np.ndarray | None = None,
        population: Population = "study",
        power: float | None = None,
    ) -> Interval:
        return self.fit(outcomes, predictions, population, power).interval

    def fit(
        self,
        outcomes: np.ndarray,
        predictions: np.ndarray | None = None,
        population: Population = "study",
        power: float | None = None,
    ) -> Fit:
        """Outcomes lie from 0 to 1, and are read only where coded. Without predictions, this is
        the estimate from the human codes alone."""
        design, drawn = self.design, self.design.drawn
        guesses = np.zeros(len(outcomes))
        if predictions is not None:
            power = tuned_power(outcomes, predictions, design) if power is None else power
            guesses = power * predictions
        guesses = guesses + self.columns @ (self._fit @ (outcomes - guesses)[drawn])
        filled = np.where(design.certain, outcomes, guesses)
        residuals = (outcomes - guesses)[drawn] * self._drawn_inflation

        variance, freedom, margins = self._coding_error(residuals)
        fixed = design.coded
        if population == "people":
            variance, freedom, wider = self._total_error(filled, residuals, variance, freedom)
            margins = max(margins[0], wider[0]), max(margins[1], wider[1])
            fixed = np.zeros_like(fixed)
        estimate = float(np.clip(self.weights @ filled, *self._range(outcomes, design.coded)))
        least, most = self._range(outcomes, fixed)
        ends = max(least, estimate - margins[0]), min(most, estimate + margins[1])
        level = float(filled[self.columns.any(1)].mean())
        return Fit(Interval(estimate, *ends), variance**0.5, freedom, level)

    def _range(self, outcomes: np.ndarray, fixed: np.ndarray) -> tuple[float, float]:
        """What the figure can be at all, given the outcomes that are `fixed`."""
        known, free = self.weights[fixed] @ outcomes[fixed], self.weights[~fixed]
        return float(known + free.clip(max=0).sum()), float(known + free.clip(min=0).sum())

    def _coding_error(self, residuals: np.ndarray) -> tuple[float, float, tuple[float, float]]:
        """From coding a sample and not everything: variance, degrees of freedom and margins."""
        drawn, weights = self.design.drawn, self._drawn_weights
        units, uncoded = self.design.units[drawn], 1 - self.design.chances[drawn]
        totals = np.bincount(units, weights * residuals * np.sqrt(uncoded))
        variance = float(totals @ totals)
        freedom = _freedom(weights, units, self.columns.shape[1])
        return variance, freedom, _margins(variance, freedom, weights * uncoded, residuals)

    def _total_error(
        self, filled: np.ndarray, residuals: np.ndarray, coding: float, coding_freedom: float
    ) -> tuple[float, float, tuple[float, float]]:
        """The same from sampling people and then coding a sample, clustered by person."""
        design, drawn = self.design, self.design.drawn
        filled = filled if self.blocks is None else _centred(filled, self.blocks)
        deviations = (filled - self._terms @ (self._fit_all @ filled)) * self._inflation
        terms = self.weights * deviations
        terms[drawn] += self._drawn_weights * residuals
        totals = np.bincount(design.people, terms)
        variance = max(coding, float(totals @ totals))

        freedom = _freedom(self.weights, design.people, self.columns.shape[1])
        if coding:  # Satterthwaite
            parts = coding**2 / coding_freedom + (variance - coding) ** 2 / freedom
            freedom = min(freedom, variance**2 / parts)
        weights = self.weights * design.certain
        weights[drawn] = self._drawn_weights
        deviations[drawn] = residuals
        return variance, freedom, _margins(variance, freedom, weights, deviations)
