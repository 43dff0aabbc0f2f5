"""The rows that an analysis of person scores can use, and what their human sample supports."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from omt.errors import OmtError
from omt.findings.figures import Status
from omt.findings.formula import check_name
from omt.findings.person_data import PersonData
from omt.findings.stats.resampling import (
    RESAMPLES,
    Draws,
    Inference,
    Resampling,
    Statistic,
    debias,
)
from omt.messages import Message, Plural, Remedy

# The versions of a variable, along its first axis. Only motive scores differ between them.
HUMAN, EXPECTED, MODEL = range(3)
FEWEST_CODED = 20
_FEWEST_IN_STRATUM = 5
_PEOPLE_TO_ASK_FOR = 60


class Sides(NamedTuple):
    """The figures to report, and the same from the model alone and the human sample alone."""

    status: Status
    result: Draws | None = None
    model: Draws | None = None
    human: Draws | None = None

    def inference(self, draws: Draws | None, figure: int, skewed: bool = False) -> Inference | None:
        """An uncorrected figure has no interval, since none would allow for the model's errors."""
        found = draws.inference(figure, skewed) if draws else None
        return Inference(found.estimate) if found and self.status == "uncorrected" else found


def names_of(data: PersonData) -> list[str]:
    """Kept variables come first, and the motives before their levels."""
    return list(dict.fromkeys([*data.known, *sorted([*data.model, *data.human], key=len)]))


def _count(people: np.ndarray) -> int:
    return len(np.unique(people))


def _covered(data: PersonData, sampled: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rows of strata in which five people, or half of them, are in the sample."""
    covered = np.zeros(len(rows), bool)
    for stratum in (data.strata == each for each in np.unique(data.strata)):
        coded, everyone = (_count(data.people[stratum & own]) for own in (sampled, rows))
        covered[stratum] = coded >= min(_FEWEST_IN_STRATUM, everyone / 2)
    return covered


class Cases:
    """The rows that have all of `names`, in the order of people and waves."""

    def __init__(self, data: PersonData, names: Sequence[str], resamples: int = RESAMPLES) -> None:
        for name in names:
            check_name(name, names_of(data))
        self.labels = data.labels
        self.scores = [name for name in names if name not in data.known]
        self._remarks = data.remarks if self.scores else ()
        self._shadowed = [name for name in names if f"kept_{name}" in data.known]
        known = data.known[[name for name in names if name in data.known]]
        scores = np.full((3, len(data.people), len(self.scores)), np.nan)
        for own, frame in zip(scores, (data.human, data.expected, data.model), strict=True):
            if set(self.scores) <= set(frame) and len(frame):
                own[:] = frame[self.scores]
        sampled = data.sampled | (not self.scores)
        usable = np.isfinite(scores).all(2)
        usable[HUMAN] &= sampled
        complete = known.notna().all(axis=1).to_numpy()
        covered = _covered(data, complete & sampled, complete)
        if _count(data.people[usable[HUMAN] & complete & covered]) < FEWEST_CODED:
            usable[HUMAN] &= covered
            covered[:] = True
        rows = np.flatnonzero(complete & covered)
        if not usable[:, complete].any() and not (self.scores and len(rows)):
            raise OmtError("No person has a value for each of {names}.", names=list(names))
        waves = pd.Categorical(data.known.get("wave", np.zeros(len(sampled)))).codes
        rows = rows[np.lexsort((waves[rows], data.people[rows]))]

        self.people, self.sampled, self.usable = data.people[rows], sampled[rows], usable[:, rows]
        self.resampling = Resampling(self.people, self.sampled, data.strata[rows], resamples)
        self.is_whole = bool(self.sampled.all() and self.usable[HUMAN].any())
        self.coded = _count(self.people[self.usable[HUMAN]])
        self.has_waves = _count(self.people) < len(rows)
        self._incomplete = int((~complete).sum())
        self._uncovered = _count(data.people[complete & ~covered])
        self.values: dict[str, np.ndarray] = {}  # of groups, their numbers
        self.groups: dict[str, list[str]] = {}
        for name in known:
            self._add_known(name, known[name].iloc[rows])
        for name, versions in zip(self.scores, np.moveaxis(scores[:, rows], 2, 0), strict=True):
            # A row without a score has no weight. It repeats another's, to stay a number.
            for own, has_score in zip(versions, self.usable, strict=True):
                own[~has_score] = np.resize(own[has_score], (~has_score).sum())
            self.values[name] = versions

    def _add_known(self, name: str, column: pd.Series) -> None:
        if column.nunique() < 2:
            raise OmtError(
                "{name} is the same for everyone who has all values.",
                "Leave it out.",
                name=self.labels.get(name, name),
            )
        if not pd.api.types.is_numeric_dtype(column):
            groups = pd.Categorical(column).remove_unused_categories()
            self.groups[name], column = list(map(str, groups.categories)), groups.codes
        self.values[name] = np.tile(np.asarray(column, float), (3, 1))

    def status(self, least: int = FEWEST_CODED) -> Status:
        """If an analysis needs a sample of `least` people."""
        if self.is_whole:
            return "human"
        if self.coded >= least:
            return "corrected" if self.usable[EXPECTED].any() else "human"
        return "uncorrected" if self.usable[MODEL].any() else "unsupported"

    def _used(self, least: int) -> np.ndarray:
        status = self.status(least)
        if status == "corrected":
            return np.where(self.sampled, self.usable[HUMAN], self.usable[EXPECTED])
        return self.usable[MODEL if status == "uncorrected" else HUMAN]

    def counts(self, least: int = FEWEST_CODED) -> tuple[int, int]:
        """The people whom the figures rest on, and those among them whose human scores count."""
        return _count(self.people[self._used(least)]), self.coded if self.scores else 0

    def of_everyone(
        self, statistic: Statistic, data: Sequence[np.ndarray], version: int, size: int
    ) -> Draws | None:
        """`data` has each version along its first axis. `size` counts what is fitted."""
        rows = self.usable[version]
        if not rows.any():
            return None
        found = self.resampling.of_everyone(statistic, [each[version] for each in data], rows)
        return Draws(found, _count(self.people[rows]) - size)

    def estimate(
        self,
        statistic: Statistic,
        data: Sequence[np.ndarray],
        size: int,
        least: int = FEWEST_CODED,
        with_model: bool = True,
    ) -> Sides:
        status, resampling = self.status(least), self.resampling
        model = self.of_everyone(statistic, data, MODEL, size) if with_model else None
        if status in ("uncorrected", "unsupported"):
            return Sides(status, model, model)
        own, predicted = ([each[version] for each in data] for version in (HUMAN, EXPECTED))
        freedom = self.coded * resampling.efficiency - size
        human = Draws(resampling.of_sample(statistic, own, self.usable[HUMAN]), freedom)
        if status == "human" or not (self.usable[EXPECTED] & self.sampled).any():
            return Sides("human", human, model, human)
        sample = resampling.of_sample(statistic, predicted, self.usable[EXPECTED])
        everyone = resampling.of_everyone(statistic, predicted, self.usable[EXPECTED])
        corrected = Draws(debias(human.values, sample, everyone), human.freedom - 1)
        return Sides(status, corrected, model, human)

    def notes(self, least: int = FEWEST_CODED, count_missing: bool = True) -> list[Message]:
        status, notes = self.status(least), []
        if status in ("uncorrected", "unsupported"):
            notes.append(self._too_few(least, status))
        lacking = ~self._used(least) & (self.sampled | self.usable[EXPECTED].any())
        if count_missing and (missing := self._incomplete + int(lacking.sum())):
            notes.append(
                Plural(
                    "{n} row (a person in one wave) lacks a value and is left out.",
                    "{n} rows (each a person in one wave) lack a value and are left out.",
                    n=missing,
                )
            )
        notes += [
            Message("{name} is omt's score. Your own variable is kept_{name}.", name=name)
            for name in self._shadowed
        ]
        if self._uncovered:
            notes.append(
                Plural(
                    "{n} person is left out, whom the human sample does not stand for.",
                    "{n} people are left out, whom the human sample does not stand for.",
                    "Draw a further sample of people.",
                    n=self._uncovered,
                )
            )
        return notes

    def legend(self) -> list[Message]:
        pooled = Message("The waves are pooled. The intervals allow for a person's several rows.")
        return [*self._remarks, *[pooled] * self.has_waves]

    def _too_few(self, least: int, status: Status) -> Message:
        everyone = _count(self.people)
        what = Message("These figures are the model's own: its errors can hide or create effects.")
        if _count(self.people[self.sampled]) >= least:
            return Message(
                "{what} The sample's codes do not give {names} for enough people.",
                "Have them coded with both motive and level.",
                what=what if status == "uncorrected" else Message("There are no figures yet."),
                names=self.scores,
            )
        return Message(
            "{what} Valid ones need human scores for a random sample of at least {least} people, "
            "and there are {coded}.",
            Remedy(
                "Code a sample of {n} (omt review --sample-people {n:d}).",
                "Code a random sample of {n} people.",
            ),
            what=what if status == "uncorrected" else Message("There are no figures yet."),
            least=min(least, everyone),
            coded=self.coded,
            n=min(everyone, max(_PEOPLE_TO_ASK_FOR, round(1.5 * least))),
        )

    def check_two_groups(self, name: str) -> None:
        if len(self.groups.get(name, ())) > 2:
            raise OmtError(
                "{name} has {n} groups, where a number or two groups are needed.",
                name=name,
                n=len(self.groups[name]),
            )

    def coding(self, names: Sequence[str]) -> list[Message]:
        """For variables of two groups that count as numbers."""
        return [
            Message(
                "For {name}, {one} counts as 1 and {zero} as 0.",
                name=self.labels.get(name) or name,
                one=self.groups[name][1],
                zero=self.groups[name][0],
            )
            for name in names
            if name in self.groups
        ]
