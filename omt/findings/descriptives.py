"""`omt describe`: means, standard deviations and correlations of scores and variables."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.findings.cases import Cases
from omt.findings.figures import Status
from omt.findings.person_data import PersonData
from omt.findings.regression import BASIS_LABELS, STATUS_LABEL, cells, column_labels, unsupported
from omt.findings.stats import fits
from omt.findings.stats.resampling import RESAMPLES, Inference
from omt.messages import Message

Quantity = Literal["mean", "sd", "correlation"]
_MOST_NAMES = 25


class Descriptive(NamedTuple):
    quantity: Quantity
    variable: str
    other: str | None  # of a correlation
    status: Status
    result: Inference | None
    model: Inference | None
    human: Inference | None
    people: int
    human_coded: int


@dataclass(frozen=True)
class Description:
    labels: dict[str, str]  # by name, in the order asked for
    figures: list[Descriptive]
    notes: list[Message]
    legend: list[Message]  # those of the notes that belong under a published table
    title = Message("Means, Standard Deviations and Correlations")
    resamples = RESAMPLES

    def sheet(self) -> Sheet:
        labels = {
            "quantity": "mean, sd or correlation",
            "variable": "score or variable",
            "other": "the second one of a correlation",
            **column_labels("", "figure"),
            **STATUS_LABEL,
            **column_labels("model", "figure from the model's scores alone"),
            **column_labels("human", "figure from the human sample alone"),
            **BASIS_LABELS,
        }
        rows = [
            [
                f.quantity,
                f.variable,
                f.other,
                *cells(f.result),
                f.status,
                *cells(f.model),
                *cells(f.human),
                f.people,
                f.human_coded,
            ]
            for f in self.figures
        ]
        return Sheet(list(labels), rows, labels)


def _mean(found: Inference) -> Inference:
    return found._replace(p=None)


def _deviation(found: Inference) -> Inference:
    """Its interval is symmetric in the logarithm, and so stays above 0."""
    if found.high is None or found.estimate <= 0:
        return Inference(max(0.0, found.estimate))
    ratio = math.exp(min(found.high / found.estimate - 1, 50))
    return Inference(found.estimate, found.se, found.estimate / ratio, found.estimate * ratio)


def _correlation(z: Inference) -> Inference:
    r = math.tanh(z.estimate)
    if z.se is None or z.low is None or z.high is None:
        return Inference(r)
    return Inference(r, z.se * (1 - r * r), math.tanh(z.low), math.tanh(z.high), z.p)


def _figures(cases: Cases, names: Sequence[str]) -> Iterator[Descriptive]:
    """Of one variable, or of a pair."""
    readers: dict[Quantity, Callable[[Inference], Inference]] = {"mean": _mean, "sd": _deviation}
    other = names[1] if names[1:] else None
    readers = {"correlation": _correlation} if other else readers
    statistic = fits.fisher_z if other else fits.moments
    sides = cases.estimate(statistic, [cases.values[name] for name in names], len(names))
    for place, (quantity, read) in enumerate(readers.items()):
        found = (sides.inference(each, place) for each in (sides.result, sides.model, sides.human))
        result, model, human = (each and read(each) for each in found)
        if not cases.scores:
            model = human = None
        status = sides.status if result else "unsupported"
        yield Descriptive(quantity, names[0], other, status, result, model, human, *cases.counts())


def describe(data: PersonData, names: Sequence[str]) -> Description:
    """Each figure uses everyone who has its one or two variables."""
    names = list(dict.fromkeys(names))
    if not 0 < len(names) <= _MOST_NAMES:
        raise OmtError("Name from 1 to {n} scores or variables.", n=_MOST_NAMES)
    figures: list[Descriptive] = []
    notes: list[Message] = []
    legend: list[Message] = []
    open_ones = []
    for own in (*combinations(names, 1), *combinations(names, 2)):
        try:
            cases = Cases(data, own)
        except OmtError:
            if len(own) == 1:
                raise
            # Each varies, but not among the people who have both.
            figures.append(
                Descriptive("correlation", own[0], own[1], "unsupported", None, None, None, 0, 0)
            )
            open_ones.append(", ".join(own))
            continue
        if len(own) == 1:
            cases.check_two_groups(own[0])
            notes += cases.notes(count_missing=False)
            legend += [*cases.coding(own), *cases.legend()]
        figures += _figures(cases, own)
        if not figures[-1].result and cases.status() != "unsupported":
            open_ones.append(", ".join(own))
    if data.known.reindex(columns=[n for n in names if n in data.known]).isna().any(axis=None):
        notes.append(Message("Some values are missing. Each figure uses everyone who has its own."))
    notes += unsupported("human", [f"({each})" for each in open_ones])
    labels = {name: data.labels.get(name) or name for name in names}
    legend = list(dict.fromkeys(legend))
    return Description(labels, figures, [*dict.fromkeys(notes), *legend], legend)
