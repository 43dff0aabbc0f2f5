"""`omt mediate`: how much of an effect runs through one mediator."""

from collections.abc import Sequence

import numpy as np

from omt.errors import OmtError
from omt.findings.cases import EXPECTED, Cases, Sides
from omt.findings.equation import Equation, version_of
from omt.findings.formula import Formula
from omt.findings.person_data import PersonData
from omt.findings.regression import Regression, term_of, unsupported
from omt.findings.stats import fits
from omt.findings.stats.resampling import Draws
from omt.messages import Message

_RESAMPLES = 5000  # percentiles need more than a standard error does


def _fit(equation: Equation, least: int) -> Sides:
    """A path between variables that are known for everyone needs no correction."""
    cases, formula = equation.cases, equation.formula
    data = [equation.predictors, equation.outcome]
    is_known = set(cases.scores).isdisjoint(formula.names_in(formula.outcome, *formula.factors))
    if is_known and cases.status(least) == "corrected":
        found = cases.of_everyone(fits.linear, data, EXPECTED, equation.size)
        return Sides("corrected", found, found, found)
    return cases.estimate(fits.linear, data, equation.size, least)


def _paths(a: Draws | None, b: Draws | None, total: Draws | None) -> Draws | None:
    """Each has its path after the intercept. The effects add up, as they do in least squares."""
    if not (a and b and total):
        return None
    first, second, whole = (each.values[:, 1] for each in (a, b, total))
    paths = np.column_stack([first, second, whole - first * second, first * second, whole])
    return Draws(paths, min(each.freedom for each in (a, b, total)))


def mediate(
    data: PersonData, outcome: str, predictor: str, mediator: str, covariates: Sequence[str] = ()
) -> Regression:
    """Its terms are a, b, direct, indirect and total. All three regressions are linear."""
    names = [outcome, predictor, mediator, *covariates]
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise OmtError("{name} can have only one role in a mediation.", name=twice[0])
    cases = Cases(data, names, _RESAMPLES)
    for name in names[:3]:
        cases.check_two_groups(name)
    symbols = {f"v{place}": name for place, name in enumerate(names)}
    y, x, m, *others = symbols
    equations = [
        Equation(cases, Formula(symbols, left, [(each,) for each in right]), logistic=False)
        for left, *right in ((m, x, *others), (y, m, x, *others), (y, x, *others))
    ]
    least = equations[1].least
    status = cases.status(least)
    a, b, total = (equation.in_units(_fit(equation, least)) for equation in equations)
    sides = Sides(status, *map(_paths, a[1:], b[1:], total[1:]))
    if not cases.scores:
        sides = Sides(status, sides.result)
    # Each path in the SDs of its two ends, or for each group of a predictor.
    sd_y, sd_x, sd_m = (equations[0].deviation(each, version_of(sides)) for each in (y, x, m))
    sd_x = 1 if predictor in cases.groups else sd_x
    scales = np.diag([sd_x / sd_m, sd_m / sd_y, *[sd_x / sd_y] * 3])
    standard = sides.result and sides.result.combined(scales)

    shown = {role: data.labels.get(name) or name for role, name in zip("yxm", names, strict=False)}
    labels = {
        "a": Message("{x} → {m} (a)", **shown),
        "b": Message("{m} → {y} (b)", **shown),
        "direct": Message("Direct effect"),
        "indirect": Message("Indirect effect"),
        "total": Message("Total effect"),
    }
    terms = [
        term_of(name, label, sides, standard, place, skewed=name == "indirect")
        for place, (name, label) in enumerate(labels.items())
    ]
    legend = [*cases.coding(names[:3]), *cases.legend()]
    if covariates:
        controlled = [data.labels.get(name) or name for name in covariates]
        legend.append(Message("All paths control for {names}.", names=controlled))
    if is_valid := status in ("corrected", "human"):
        legend.append(Message("The indirect effect's interval and p come from percentiles."))
    notes = [
        *cases.notes(least),
        *unsupported(status, [term.name for term in terms if not term.result]),
        *legend,
        Message("The paths are causal only if nothing else drives two of the three variables."),
    ]
    title = Message("Mediation of the Effect of {x} on {y} Through {m}", **shown)
    resamples = _RESAMPLES if is_valid else 0
    return Regression(
        title, terms, status, *cases.counts(least), notes, legend, resamples=resamples
    )
