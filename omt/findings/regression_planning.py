"""`omt plan --formula`: how many whole people to code for a regression."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.findings.cases import HUMAN, names_of
from omt.findings.equation import Equation
from omt.findings.formula import parse
from omt.findings.person_data import PersonData
from omt.findings.regression import equation_of
from omt.findings.stats.fits import undetermined
from omt.findings.stats.intervals import quantile
from omt.messages import Message, Remedy

USUAL_MARGIN = 0.2


class Need(NamedTuple):
    term: str
    people: int
    margin_now: float | None
    margin_then: float
    margin_with_everyone: float


@dataclass(frozen=True)
class PeoplePlan:
    size: int  # of the whole random sample of people
    more: int  # than are coded
    rows: list[Need]
    notes: list[Message]

    def sheet(self) -> Sheet:
        labels = {
            "term": "term of the formula",
            "people": "people to code for this term",
            "margin_now": "half the 95% interval of its standardised coefficient",
            "margin_then": "the same with that many people coded",
            "margin_with_everyone": "the same with everyone coded",
        }
        return Sheet(Need._fields, self.rows, labels)


class _Variances(NamedTuple):
    """Of each standardised coefficient. With n of N coded: whole + added (1 / n - 1 / N)."""

    whole: np.ndarray
    added: np.ndarray
    now: list[float | None]


def _as_if_coded(data: PersonData, formula: str) -> PersonData:
    """The model's scores stand in for the humans', or else counts that go with nothing."""
    names = [
        name for name in parse(formula, names_of(data)).names.values() if name not in data.known
    ]
    scores = data.model.reset_index(drop=True).reindex(range(len(data.people)), columns=names)
    counts = np.random.default_rng(0).poisson(3, scores.shape) + 1.0
    stand_in = pd.DataFrame(np.where(scores.nunique() > 2, scores, counts), columns=names)
    everyone = np.ones(len(data.people), bool)
    return replace(data, human=stand_in, model=stand_in, expected=stand_in, sampled=everyone)


def _assumed(equation: Equation, everyone: int) -> _Variances:
    """With no effects, no help from the model, and no gain from a person's further waves."""
    predictors = equation.predictors[HUMAN][equation.cases.usable[HUMAN]]
    each = np.diag(np.linalg.pinv(predictors.T @ predictors / len(predictors))).copy()
    each[undetermined(predictors)] = np.nan
    if equation.is_logistic:
        each /= equation.outcome[HUMAN].var()
    return _Variances(each / (everyone - equation.size), each, [None] * equation.size)


def _measured(equation: Equation, everyone: int) -> _Variances:
    fit, coded = equation.fit(), equation.cases.coded
    now, alone = (
        [draws and draws.inference(place) for place in range(equation.size)]
        for draws in (equation.in_deviations(own, HUMAN) for own in (fit.result, fit.human))
    )
    variance, unhelped = (
        np.array([own and own.se for own in side], float) ** 2 for side in (now, alone)
    )
    share = (coded - equation.size) / (everyone - equation.size)
    whole = np.minimum(variance, unhelped * share)
    added = (variance - whole) * (coded - equation.size) / max(1 - share, 1e-9)
    margins = [own.high - own.estimate if own and own.high is not None else None for own in now]
    return _Variances(whole, added, margins)


def people_needed(
    data: PersonData, formula: str, margin: float = USUAL_MARGIN, logistic: bool | None = None
) -> PeoplePlan:
    """For a 95% interval of ± `margin` on each standardised coefficient that involves a score."""
    if not 0 < margin <= 2:
        raise OmtError(
            "The margin is that of a standardised coefficient, so {margin:g} will not do.",
            "Try 0.2.",
            margin=margin,
        )
    equation = equation_of(data, formula, logistic)
    cases, scores = equation.cases, set(equation.cases.scores)
    if not scores:
        return PeoplePlan(0, 0, [], [Message("This formula has no motive score to correct.")])
    everyone, coded, least = len(np.unique(cases.people)), cases.coded, equation.least
    is_measured = cases.status(least) in ("corrected", "human")
    if is_measured:
        variances = _measured(equation, everyone)
    else:
        stand_in = equation_of(_as_if_coded(data, formula), formula, logistic)
        variances, least = _assumed(stand_in, everyone), stand_in.least

    sizes = np.arange(min(everyone, max(least, coded)), everyone + 1)
    shortfall = 1 / (sizes - equation.size) - 1 / (everyone - equation.size)
    t = np.array([quantile(size - equation.size - 1) for size in sizes.tolist()])
    predicts_score = scores.intersection(equation.formula.names_in(equation.formula.outcome))
    rows, open_ones = [], []
    for column, whole, added, now in list(zip(equation.columns, *variances, strict=True))[1:]:
        if not (predicts_score or scores.intersection(column.variables)):
            continue
        if np.isnan(whole):
            open_ones.append(column.name)
            continue
        margins = t * np.sqrt(whole + added * shortfall)
        first = min(int((margins > margin).sum()), len(sizes) - 1)
        rows.append(Need(column.name, int(sizes[first]), now, *map(float, margins[[first, -1]])))
    # People who lack a variable are drawn too, and do not count.
    usable, total = (
        max((row.people for row in rows), default=int(sizes[0])),
        len(np.unique(data.people)),
    )
    drawn = len(np.unique(data.people[data.sampled]))
    size = min(total, drawn + int(np.ceil((usable - coded) * total / everyone)))
    return PeoplePlan(
        size, size - drawn, rows, _notes(size, drawn, total, margin, rows, open_ones, is_measured)
    )


def _notes(
    size: int,
    drawn: int,
    total: int,
    margin: float,
    rows: list[Need],
    open_ones: list[str],
    is_measured: bool,
) -> list[Message]:
    advice = Message(
        "Code a random sample of {size} of the {total} people, {more} more than now. The aim is a "
        "margin of {margin:g} on the standardised coefficients.",
        Remedy("Draw it with omt review {option}.", "Draw it under “Human coding”."),
        margin=margin,
        size=size,
        total=total,
        more=size - drawn,
        option=f"--sample-people {size}",
    )
    beyond = [row.term for row in rows if row.margin_with_everyone > margin]
    notes = [advice] if size > drawn else []
    if beyond:
        notes.append(
            Message(
                "Even with everyone coded, the margin stays wider for {names}. That takes more "
                "participants.",
                names=beyond,
            )
        )
    if open_ones:
        notes.append(Message("The data so far allow no plan for {names}.", names=open_ones))
    basis = Message(
        "The sizes assume small effects, no help from the model, and no gain from further waves."
    )
    return [
        *(notes or [Message("The sample is large enough.")]),
        Message("The sizes follow from the sample so far.") if is_measured else basis,
        Message("Fix the size by the margin. Coding on until an effect shows finds false ones."),
    ]
