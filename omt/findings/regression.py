"""`omt regress`: a formula over person scores and variables, corrected by the human sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from omt.files.sheet import Sheet
from omt.files.variables import Cell
from omt.findings.cases import Cases, Sides, names_of
from omt.findings.equation import CENTRED, Equation, version_of
from omt.findings.figures import Status
from omt.findings.formula import parse
from omt.findings.person_data import PersonData
from omt.findings.stats.resampling import Draws, Inference
from omt.messages import Message, some

_PARTS = {
    "estimate": "{}",
    "se": "standard error of the {}",
    "low": "lower end of the 95% interval of the {}",
    "high": "upper end of the 95% interval of the {}",
    "p": "two-sided p of the {}",
}
_ENDS = ("estimate", "low", "high")
BASIS_LABELS = {
    "people": "people whom the figure rests on",
    "human_coded": "people whose human scores count",
}
STATUS_LABEL = {"status": "corrected, human, uncorrected or unsupported"}


def column_labels(prefix: str, what: str, parts: Sequence[str] = tuple(_PARTS)) -> dict[str, str]:
    """Of the columns that one `Inference` fills."""
    names = ("_".join(filter(None, (prefix, part))).removesuffix("_estimate") for part in parts)
    return {name: _PARTS[part].format(what) for name, part in zip(names, parts, strict=True)}


def cells(found: Inference | None, parts: Sequence[str] = tuple(_PARTS)) -> list[Cell]:
    return [getattr(found, part, None) for part in parts]


class Term(NamedTuple):
    name: str
    label: Message
    status: Status
    result: Inference | None
    standardised: Inference | None
    model: Inference | None
    human: Inference | None

    @property
    def odds_ratio(self) -> Inference | None:
        if not self.result:
            return None
        with np.errstate(over="ignore"):
            ends = {p: getattr(self.result, p) for p in _ENDS}
            return Inference(**{p: float(np.exp(v)) for p, v in ends.items() if v is not None})


def term_of(
    name: str,
    label: Message,
    sides: Sides,
    standard: Draws | None,
    place: int,
    skewed: bool = False,
) -> Term:
    result, standardised, model, human = (
        sides.inference(draws, place, skewed)
        for draws in (sides.result, standard, sides.model, sides.human)
    )
    status = sides.status if result else "unsupported"
    return Term(name, label, status, result, result and standardised, model, human)


@dataclass(frozen=True)
class Regression:
    title: Message
    terms: list[Term]
    status: Status  # that of its terms, but for those that are unsupported
    people: int
    human_coded: int
    notes: list[Message]
    legend: list[Message]  # those of the notes that belong under a published table
    is_logistic: bool = False
    resamples: int = 0  # none for an ordinary fit
    # For the plot: the equation, and the coefficients of its standardised predictors.
    fit: tuple[Equation, Sides] | None = field(default=None, repr=False, compare=False)

    def sheet(self) -> Sheet:
        labels = {
            "term": "term of the formula, or path",
            **column_labels("", "coefficient"),
            **column_labels("beta", "standardised coefficient", _ENDS),
            **(column_labels("odds_ratio", "odds ratio", _ENDS) if self.is_logistic else {}),
            **STATUS_LABEL,
            **column_labels("model", "coefficient from the model's scores alone"),
            **column_labels("human", "coefficient from the human sample alone"),
            **BASIS_LABELS,
        }
        rows = [
            [
                term.name,
                *cells(term.result),
                *cells(term.standardised, _ENDS),
                *(cells(term.odds_ratio, _ENDS) if self.is_logistic else ()),
                term.status,
                *cells(term.model),
                *cells(term.human),
                self.people,
                self.human_coded,
            ]
            for term in self.terms
        ]
        return Sheet(list(labels), rows, labels)


def unsupported(status: Status, names: Sequence[str]) -> list[Message]:
    if status == "unsupported" or not names:
        return []
    note = Message(
        "There is no figure for {names}: too few people differ in it, other terms determine it, "
        "or it predicts the outcome without fail.",
        "Simplify the analysis, merge small groups, or code more people.",
        names=some(names),
    )
    return [note]


def _legend(equation: Equation) -> list[Message]:
    formula, cases, notes = equation.formula, equation.cases, []
    if equation.is_logistic:
        notes.append(
            Message(
                "The coefficients are log odds that {name} is {value}.",
                name=equation.outcome_name,
                value=equation.event,
            )
        )
    else:
        notes += cases.coding(formula.names_in(formula.outcome))
    notes += [
        Message(
            "For {name}, the reference is {group}.",
            name=cases.labels.get(name) or name,
            group=cases.groups[name][0],
        )
        for name in formula.names_in(*formula.factors)
        if name in cases.groups
    ]
    centred = [found[1] for found in map(CENTRED.match, formula.factors) if found]
    if names := [cases.labels.get(name) or name for name in formula.names_in(*centred)]:
        notes.append(Message("Centred at the mean: {names}.", names=names))
    if equation.is_shifted and not equation.is_logistic:
        notes.append(Message("Standardised coefficients are effects at the variables' means."))
    return [*notes, *cases.legend()]


def _main_effects(equation: Equation) -> list[Message]:
    formula = equation.formula
    crossed = dict.fromkeys(f for term in formula.terms if len(term) > 1 for f in term)
    plain = [formula.names[factor] for factor in crossed if factor in formula.names]
    meaning = Message(
        "Beside an interaction, a variable's own coefficient is its effect where the other is 0, "
        "or in the reference group."
    )
    numbers = [name for name in plain if name not in equation.cases.groups]
    centred = [f"center({name if name.isidentifier() else f'`{name}`'})" for name in numbers]
    advice = Message(
        "{meaning} For effects at the mean, write {terms}.", meaning=meaning, terms=centred
    )
    return [advice] if numbers else [meaning] if plain else []


def equation_of(data: PersonData, formula: str, logistic: bool | None = None) -> Equation:
    parsed = parse(formula, names_of(data))
    return Equation(Cases(data, list(parsed.names.values())), parsed, logistic)


def regress(data: PersonData, formula: str, logistic: bool | None = None) -> Regression:
    """Logistic if the outcome has two values, unless `logistic` says otherwise."""
    equation = equation_of(data, formula, logistic)
    cases, fit = equation.cases, equation.fit()
    sides, standard = equation.in_units(fit), equation.in_deviations(fit.result, version_of(fit))
    terms = [
        term_of(column.name, column.label, sides, standard if place else None, place)
        for place, column in enumerate(equation.columns)
    ]
    title = Message("Linear Regression Predicting {name}", name=equation.outcome_name)
    if equation.is_logistic:
        title = Message("Logistic Regression Predicting {name}", name=equation.outcome_name)
    notes = [
        *cases.notes(equation.least),
        *unsupported(fit.status, [term.name for term in terms if not term.result]),
        *_main_effects(equation),
        *(legend := _legend(equation)),
    ]
    is_resampled = fit.human is not None and not cases.is_whole
    return Regression(
        title,
        terms,
        fit.status,
        *cases.counts(equation.least),
        notes,
        legend,
        equation.is_logistic,
        cases.resampling.size if is_resampled else 0,
        (equation, fit),
    )
