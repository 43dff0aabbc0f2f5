"""How well two coders agree on the answers that both have coded."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from omt.findings.stats.icc import icc
from omt.findings.stats.intervals import Interval
from omt.findings.stats.reliability import krippendorff_alpha
from omt.messages import Message
from omt.metrics.omt_metric.scores import Confusion, Scorer
from omt.metrics.resampling import bootstrap_intervals, resampling_units
from omt.metrics.scoring import scorer_for
from omt.scheme import CODES, LEVELS, MOTIVES
from omt.study.persons import available_counts, count_columns

_ORDER = {label: place for place, label in enumerate(dict.fromkeys((*CODES, *MOTIVES, *LEVELS)))}
_ASPECTS = {
    "code": Message("code"),
    "motive": Message("motive"),
    "level": Message("level"),
}
_FEWEST_ANSWERS = 3  # a table with fewer for its median person is itself a sample of answers

Person = tuple[str, str]  # a participant in a wave


class Pair(NamedTuple):
    person: Person
    first: str
    second: str


class Measure(NamedTuple):
    key: str
    name: Message
    value: float | None = None  # None if it is undefined
    low: float | None = None
    high: float | None = None

    @property
    def interval(self) -> Interval | None:
        return None if self.value is None else Interval(self.value, self.low, self.high)


def _alpha(confusion: Confusion, weights: np.ndarray | None) -> float | None:
    one = np.eye(len(confusion.labels))
    counts = (one[:, None] + one[None, :]).reshape(len(one) ** 2, -1)  # for each cell
    return krippendorff_alpha(counts, confusion.matrix(weights).ravel())


def _statistics(scorer: Scorer, weights: np.ndarray | None = None) -> dict[str, float | None]:
    alphas = {aspect: _alpha(confusion, weights) for aspect, confusion in scorer.aspects.items()}
    return scorer.summary(weights) | {
        "alpha": alphas[scorer.scored_on],
        "motive_alpha": alphas.get("motive"),
        "level_alpha": alphas.get("level"),
    }


def _whole_people(pairs: Sequence[Pair], given: Mapping[Person, int]) -> list[list[Pair]]:
    people = defaultdict(list)
    for pair in pairs:
        if pair.person[0]:
            people[pair.person].append(pair)
    if not people or median(given[person] for person in people) < _FEWEST_ANSWERS:
        return []
    return [own for person, own in people.items() if len(own) >= given[person]]


def _count(people: Sequence[Sequence[Pair]]) -> int:
    """Whatever their number of waves."""
    return len({own[0].person[0] for own in people})


def _iccs(people: Sequence[Sequence[Pair]], known: set[str]) -> dict[str, Interval]:
    found = {}
    for motive in (motive for motive in MOTIVES[1:] if motive in known and people):
        counts = [
            [sum(motive in count_columns(label) for label in side) for side in sides]
            for own in people
            for sides in [([pair.first for pair in own], [pair.second for pair in own])]
        ]
        # For each answer, or people who gave few would make any two coders agree.
        shares = np.array(counts) / np.array([len(own) for own in people])[:, None]
        if result := icc(shares, _count(people)):
            found[motive] = Interval(result[0], *result[1])
    return found


@dataclass(frozen=True)
class Measures:
    """With the second coder as the reference."""

    scorer: Scorer
    values: dict[str, float | None]
    intervals: dict[str, list[float]]
    resampled: str  # participants or answers
    iccs: dict[str, Interval]  # by motive
    people: int  # whom both coded in full
    answers_per_person: float | None

    @property
    def n(self) -> int:
        return int(self.scorer.main.known.sum())

    def get(self, key: str) -> Interval | None:
        value = self.values[key]
        return None if value is None else Interval(value, *self.intervals.get(key, ()))

    @property
    def rows(self) -> list[Measure]:
        names = {}
        for statistic, name in (
            ("kappa", Message("kappa")),
            ("alpha", Message("Krippendorff's alpha")),
        ):
            for aspect in self.scorer.aspects:
                key = statistic if aspect == "code" else f"{aspect}_{statistic}"
                names[key] = Message("{names:, }", names=[name, _ASPECTS[aspect]])
        names["accuracy"] = Message(
            "share with the same {aspect}", aspect=_ASPECTS[self.scorer.scored_on]
        )
        rows = [Measure(key, name, *(self.get(key) or ())) for key, name in names.items()]
        return rows + [
            Measure(f"icc_{m}", Message("person-level ICC, {m}", m=m), *found)
            for m, found in self.iccs.items()
        ]

    def confusion(self, aspect: str | None = None) -> tuple[list[str], list[list[int]]]:
        """The labels, and the counts with the second coder down and the first across."""
        part = self.scorer.aspects[aspect or self.scorer.scored_on]
        matrix = part.matrix().astype(int)
        used = np.flatnonzero(matrix.sum(0) + matrix.sum(1)).tolist()
        used.sort(key=lambda place: _ORDER.get(part.labels[place], len(_ORDER)))
        return [part.labels[place] for place in used], matrix[np.ix_(used, used)].tolist()

    def as_dict(self) -> dict[str, object]:
        labels, counts = self.confusion()
        return {
            **self.scorer.report(),
            **self.values,
            "intervals": self.intervals,
            "resampled": self.resampled,
            "people": self.people,
            "icc": {
                motive: {"value": value, "interval": [end for end in ends if end is not None]}
                for motive, (value, *ends) in self.iccs.items()
            },
            "answers_per_person": self.answers_per_person,
            "confusion": {"labels": labels, "counts": counts},
        }


def measure(pairs: Sequence[Pair], given: Mapping[Person, int]) -> Measures:
    """`given` is how many answers each person gave, for the ICC leaves out fragments of people."""
    first, second = [pair.first for pair in pairs], [pair.second for pair in pairs]
    scorer = scorer_for(first, second)
    units, resampled = resampling_units([pair.person[0] for pair in pairs])
    people = _whole_people(pairs, given)
    return Measures(
        scorer,
        _statistics(scorer),
        bootstrap_intervals(lambda weights: _statistics(scorer, weights), units),
        resampled,
        _iccs(people, available_counts(first) & available_counts(second)),
        _count(people),
        median(map(len, people)) if people else None,
    )
