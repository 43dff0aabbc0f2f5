"""A formula on some cases: its columns of numbers, and their fit.

The fit is made on standardised variables, whose coefficients are nearly independent, so that each
can be corrected by itself. The coefficients in the variables' own units are sums of those. Centring
a variable therefore changes no finding, and the table and the plot agree.
"""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from omt.errors import OmtError
from omt.findings.cases import EXPECTED, FEWEST_CODED, HUMAN, MODEL, Cases, Sides
from omt.findings.formula import Formula, evaluate, standardised, tree
from omt.findings.stats import fits
from omt.findings.stats.resampling import Draws
from omt.messages import Message, verbatim

_PEOPLE_PER_COEFFICIENT = 5
_FEWEST_EVENTS = 10  # expected in the sample, of a logistic regression's rarer outcome
_MOST_COEFFICIENTS = 40
_PART = re.compile(r"f(\d+)(?:\[(T\.)?(\d+)\])?")
CENTRED = re.compile(r"center\((\w+)\)")
_POWER = re.compile(r"I\((\w+(?:\(\w+\))?) \*\* ([23])\)")


class Column(NamedTuple):
    name: str
    label: Message
    variables: list[str]


class Equation:
    """Its arrays have the versions along their first axis, and the rows along their second."""

    def __init__(self, cases: Cases, formula: Formula, logistic: bool | None = None) -> None:
        self.cases, self.formula = cases, formula
        self._values = {symbol: cases.values[name] for symbol, name in formula.names.items()}
        self._moments: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._groups = {s: cases.groups[n] for s, n in formula.names.items() if n in cases.groups}
        self.outcome_name = formula.written(formula.outcome, cases.labels)
        self.outcome = self._numbers(formula.outcome)
        self.event = self._choose_kind(logistic)
        self.is_logistic = self.event is not None
        self._check_size()
        factors = [
            {factor: self._numbers(factor) for factor in formula.factors},
            *(self._standardised(self._values, centred) for centred in (True, False)),
        ]
        self._parts, (self.raw, centred, scaled) = self._matrices(factors)
        self.columns = list(map(self._column, self._parts))
        self.size = len(self.columns)
        # Centring would change the model of a formula that has a product without its parts.
        self._is_centred = all(
            np.allclose(raw @ _conversion(raw, own), own, atol=1e-6)
            for raw, own, rows in zip(self.raw, centred, cases.usable, strict=True)
            if rows.any()
        )
        self.predictors = centred if self._is_centred else scaled

    def _numbers(self, factor: str) -> np.ndarray:
        written = self.formula.written(factor)
        groups = [name for name in self.formula.names_in(factor) if name in self.cases.groups]
        if groups and factor not in self._groups:
            raise OmtError(
                "{name} holds groups, so {term} cannot be computed.", name=groups[0], term=written
            )
        values = evaluate(tree(factor), self._values, self.moments)
        if (~np.isfinite(values) & self.cases.usable)[[HUMAN, MODEL]].any():
            raise OmtError(
                "{term} cannot be computed for everyone.",
                "Avoid dividing by 0 and the logarithm of 0, as log(M + 1) does.",
                term=written,
            )
        return _finite(values)

    def _choose_kind(self, logistic: bool | None) -> str | None:
        """The value whose odds a logistic regression predicts. The outcome becomes 0 or 1."""
        name = self.formula.names.get(self.formula.outcome, "")
        self.cases.check_two_groups(name)
        seen = np.unique(self.outcome[[HUMAN, MODEL]][self.cases.usable[[HUMAN, MODEL]]])
        if logistic and len(seen) != 2:
            raise OmtError(
                "A logistic regression needs an outcome with two values, and {name} has {n}.",
                name=self.outcome_name,
                n=len(seen),
            )
        if logistic is False or len(seen) != 2:
            return None
        self.outcome = ((self.outcome - seen[0]) / (seen[1] - seen[0])).clip(0, 1)
        return self.cases.groups[name][1] if name in self.cases.groups else f"{seen[1]:g}"

    def _check_size(self) -> None:
        size = 1 + sum(
            math.prod(len(self._groups[f]) - 1 for f in term if f in self._groups)
            for term in self.formula.terms
        )
        rows = self.cases.usable[HUMAN] if self.cases.is_whole else slice(None)
        people = len(np.unique(self.cases.people[rows]))
        if size > min(_MOST_COEFFICIENTS, people - 2):
            raise OmtError(
                "The formula has {size} coefficients, which is too many for {people} people.",
                "Keep to {most} or fewer.",
                size=size,
                people=people,
                most=max(1, min(_MOST_COEFFICIENTS, people - 2)),
            )

    def moments(self, node: ast.expr) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD in each version. Those of human scores are corrected."""
        if (key := ast.dump(node)) not in self._moments:
            values = _finite(evaluate(node, self._values, self.moments))
            values = np.broadcast_to(values, self.cases.usable.shape)
            is_known = set(self.cases.scores).isdisjoint(self.formula.names_in(ast.unparse(node)))
            rows = self.cases.usable | is_known & (not self.cases.is_whole)
            found = np.array([_moments(own[used]) for own, used in zip(values, rows, strict=True)])
            if not is_known and not self.cases.is_whole:
                sides = self.cases.estimate(fits.moments, [values], 1, with_model=False)
                found[HUMAN] = sides.result.values[0] if sides.result else found[HUMAN]
            self._moments[key] = found[:, :1], np.where(found[:, 1:] > 1e-12, found[:, 1:], 1)
        return self._moments[key]

    def _standardised(
        self, values: Mapping[str, np.ndarray], centred: bool
    ) -> dict[str, np.ndarray]:
        """Groups stay as they are."""
        return {
            factor: values[factor]
            if factor in self._groups
            else _finite(standardised(tree(factor), values, self.moments, centred))
            for factor in self.formula.factors
        }

    def _matrices(self, sets: Sequence[Mapping[str, np.ndarray]]) -> tuple[list[str], np.ndarray]:
        """formulaic's names for the columns, and a matrix for each set of factors and version."""
        from formulaic import model_matrix

        short, frame = {f: f"f{place}" for place, f in enumerate(self.formula.factors)}, {}
        for factor, name in short.items():
            frame[name] = np.ravel([each[factor] for each in sets])
            if factor in self._groups:
                numbers = range(len(self._groups[factor]))
                frame[name] = pd.Categorical.from_codes(frame[name].astype(int), numbers)
        terms = " + ".join(":".join(map(short.__getitem__, term)) for term in self.formula.terms)
        found = model_matrix(
            terms, pd.DataFrame(frame), context={}, na_action="ignore", output="numpy"
        )
        names = list(found.model_spec.column_names)
        return names, np.asarray(found, float).reshape(len(sets), 3, -1, len(names))

    def _column(self, parts: str) -> Column:
        if parts == "Intercept":
            return Column(parts, Message("Intercept"), [])
        names, labels, factors = [], [], []
        for place, contrast, number in _PART.findall(parts):
            factor = self.formula.factors[int(place)]
            group = self._groups[factor][int(number)] if number else ""
            power = _POWER.fullmatch(factor)
            base = power[1] if power else factor
            centred = CENTRED.fullmatch(base)  # the legend says so
            shown = self.formula.written(centred[1] if centred else base, self.cases.labels)
            shown += "²³"[int(power[2]) - 2] if power else f" ({group})" * bool(number)
            names.append(self.formula.written(factor) + f"[{contrast}{group}]" * bool(number))
            labels.append(shown)
            factors.append(factor)
        label = verbatim(" \N{MULTIPLICATION SIGN} ".join(labels))
        return Column(":".join(names), label, self.formula.names_in(*factors))

    def predictors_at(self, values: Mapping[str, np.ndarray], version: int) -> np.ndarray:
        """For other values of the variables, by symbol."""
        tiled = {symbol: np.tile(own, (3, 1)) for symbol, own in values.items()}
        return self._matrices([self._standardised(tiled, self._is_centred)])[1][0, version]

    @property
    def is_shifted(self) -> bool:
        """Whether centring changes what a coefficient means, as beside a product or a square."""
        weights = _conversion(self.raw[self._filled], self.predictors[self._filled])[1:, 1:]
        return bool(np.count_nonzero(weights) > len(weights))

    @property
    def _filled(self) -> int:
        """The version that has scores for the most people."""
        return EXPECTED if self.cases.usable[EXPECTED].any() else HUMAN

    @property
    def least(self) -> int:
        """The smallest sample of people from which the intervals hold."""
        least = max(FEWEST_CODED, _PEOPLE_PER_COEFFICIENT * self.size)
        if self.is_logistic:
            outcome = self.outcome[self._filled]
            if self.cases.coded >= FEWEST_CODED and not np.array_equal(
                outcome, self.outcome[HUMAN]
            ):
                outcome = self.outcome[HUMAN][self.cases.usable[HUMAN]]
            share = outcome.mean()
            rarer = max(0.5 - abs(share - 0.5), 1e-3)
            least = max(least, math.ceil(max(_FEWEST_EVENTS, 2 * self.size) / rarer))
        return least

    def _ordinary(self, version: int) -> Draws | None:
        rows = self.cases.usable[version]
        if not rows.any():
            return None
        data = (self.predictors[version], self.outcome[version], self.cases.people)
        predictors, outcome, people = (each[rows] for each in data)
        return fits.ordinary(predictors, outcome, people, self.is_logistic)

    def fit(self) -> Sides:
        """The coefficients of the standardised predictors."""
        cases, status = self.cases, self.cases.status(self.least)
        if not cases.scores:
            return Sides(status, self._ordinary(HUMAN))
        model = self._ordinary(MODEL)
        if cases.is_whole:
            human = self._ordinary(HUMAN)
            return Sides(status, human, model, human)
        if status in ("uncorrected", "unsupported"):
            return Sides(status, model, model)
        statistic = fits.logistic if self.is_logistic else fits.linear
        data = [self.predictors, self.outcome]
        sides = cases.estimate(statistic, data, self.size, self.least, with_model=False)
        if not self.is_logistic or not (plain := self._ordinary(HUMAN)):
            return sides._replace(model=model)
        # Under separation, a coefficient is the penalty's and not the data's.
        separated = np.where(np.isnan(plain.values[0]), np.nan, 0)
        result, human = (
            own and Draws(own.values + separated, own.freedom, is_heavy_tailed=True)
            for own in (sides.result, sides.human)
        )
        return Sides(sides.status, result, model, human)

    def in_units(self, sides: Sides) -> Sides:
        """The coefficients of the predictors as the formula has them."""

        def converted(draws: Draws | None, version: int) -> Draws | None:
            if not draws:
                return None
            weights = _conversion(self.raw[version], self.predictors[version])
            weights[fits.undetermined(self.raw[version])] = np.nan
            return draws.combined(weights)

        return Sides(
            sides.status,
            converted(sides.result, version_of(sides)),
            converted(sides.model, MODEL),
            converted(sides.human, HUMAN),
        )

    def in_deviations(self, draws: Draws | None, version: int) -> Draws | None:
        """With the outcome standardised too, unless it is a logit."""
        if not draws or self.is_logistic:
            return draws
        return replace(draws, values=draws.values / self.deviation(self.formula.outcome, version))

    def deviation(self, factor: str, version: int) -> float:
        return self.moments(tree(factor))[1][version].item()


def version_of(sides: Sides) -> int:
    """On whose scale the result is."""
    return MODEL if sides.status == "uncorrected" else HUMAN


def _finite(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values, posinf=0, neginf=0)


def _moments(values: np.ndarray) -> tuple[float, float]:
    return (values.mean(), values.std(ddof=1)) if len(values) > 1 else (0, 1)


def _conversion(raw: np.ndarray, standard: np.ndarray) -> np.ndarray:
    """The matrix that turns `raw` into `standard`, with exact zeros."""
    lengths = np.linalg.norm(raw, axis=0).clip(1e-300)
    found = np.linalg.lstsq(raw / lengths, standard)[0]
    found[abs(found) <= 1e-9 * np.linalg.norm(standard, axis=0)] = 0
    return found / lengths[:, None]
