"""A study's answers as arrays, read once for all statistics. Empty answers and
excluded people are left out."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import compress

import numpy as np
import pandas as pd

from omt.errors import OmtError
from omt.files.variables import Variable
from omt.messages import Remedy
from omt.scheme import LEVELS, MOTIVES, split_code
from omt.study.persons import COUNTS, DIRECTIONS, available_counts, count_columns
from omt.study.records import SEEN, UNLEARNT, Coding
from omt.study.store import Store
from omt.study.variables import values
from omt.survey.answers import natural_key

# What can be counted, named as in the person scores, with the counts that each one sums.
TARGETS = {
    **{name: {name} for name in COUNTS},
    **{
        f"{direction}_{motive}": {motive + level for level in levels}
        for direction, levels in DIRECTIONS.items()
        for motive in MOTIVES[1:]
    },
}


def counts_for(label: str, target: str) -> bool:
    return not TARGETS[target].isdisjoint(count_columns(label))


def needed_for(target: str) -> tuple[bool, bool]:
    """Whether a label must name the motive, and the level, to be counted for `target`."""
    label = min(TARGETS[target]).removeprefix("level_")
    return label[0] in MOTIVES[1:], label[-1] in LEVELS[1:]


def targets_of(labels: Iterable[str]) -> list[str]:
    """What these labels can tell: no code without levels, and no motive from levels alone."""
    known = available_counts(labels)
    return [name for name, counts in TARGETS.items() if counts <= known]


def _labels(codings: Sequence[Coding]) -> tuple[str, ...]:
    """The last decision; else each coder's last code, with a blind one first."""
    if decided := [coding.code for coding in codings if coding.kind == "adjudication"]:
        return (decided[-1],)
    last = sorted({c.coder: c for c in codings}.values(), key=lambda coding: not coding.blind)
    labels = tuple(coding.code for coding in last)
    return labels if len(set(labels)) > 1 else labels[:1]


@cache
def _told_by(label: str) -> list[str]:
    return list(TARGETS) if label == "0" else targets_of([label])


class Column:
    """A text for each answer, of which many are the same."""

    def __init__(self, values: Iterable[str]) -> None:
        self.index, distinct = pd.factorize(np.array(list(values), object))
        self.distinct: list[str] = distinct.tolist()  # `index` has each answer's place in it

    @property
    def names(self) -> list[str]:
        """The values that are not empty, with 2 before 10."""
        return sorted(filter(None, self.distinct), key=lambda name: (natural_key(name), name))

    def __getitem__(self, row: int) -> str:
        return self.distinct[self.index[row]]

    def map(self, function: Callable[[str], bool | float], kind: type = bool) -> np.ndarray:
        return np.array([function(value) for value in self.distinct], kind)[self.index]

    def equals(self, value: str) -> np.ndarray:
        return self.map(value.__eq__)


class Evidence:
    """Rows are numbered from 0, in the order of the study."""

    def __init__(self, store: Store) -> None:
        self.store, self.contents = store, store.contents
        self.runs, self.samples = store.current_runs(), store.samples()
        self._all = store.answers()
        self._counts = [answer.is_given and not answer.excluded for answer in self._all]
        self.answers = answers = list(compress(self._all, self._counts))
        self.empty = sum(not answer.is_given and not answer.excluded for answer in self._all)
        self.numbers, self.size = np.array([a.number for a in answers], int), len(answers)
        self.participants = Column(a.participant for a in answers)
        self.waves = Column(a.wave for a in answers)
        self.wave_names = [wave for wave in self.contents.waves if wave in self.waves.distinct]
        self.pictures = Column(a.picture for a in answers)
        self.guesses = Column(a.guess for a in answers)
        self.flags = Column(" ".join(a.flags) for a in answers)
        self.codes = sorted({code for run in self.runs for code in run.codes})
        shares = pd.DataFrame([a.probabilities for a in answers], columns=self.codes, dtype=float)
        self.probabilities = shares.fillna(0).to_numpy()
        # One label, or each one of a dispute. `settled` has the humans' last word. `human` has the
        # truth for the estimates, which no code that was given with a suggestion in view is.
        self.settled: dict[int, tuple[str, ...]] = {}
        self.human: dict[int, tuple[str, ...]] = {}
        self.coders: dict[str, dict[int, str]] = defaultdict(dict)  # each one's own, unsuggested
        self.blind: set[int] = set()  # of `human`, those whose coders cannot have seen a code
        self.adjudicated: set[int] = set()
        self._advised: dict[int, str] = {}  # suggested codes that serve as predictions
        self._read_codings()

    @classmethod
    def of(cls, study: "Store | Evidence") -> "Evidence":
        return cls(study) if isinstance(study, Store) else study

    def _read_codings(self) -> None:
        codings: dict[int, list[Coding]] = defaultdict(list)
        places = {number: row for row, number in enumerate(self.numbers.tolist())}
        for coding in self.store.log.unretracted():
            if coding.code and coding.answer in places:
                codings[places[coding.answer]].append(coding)
        # A prediction must not depend on whether its answer was drawn, so it must precede the draw.
        drawn = min((sample.after for sample in self.samples if sample.is_random), default=0)
        for row, own in sorted(codings.items()):
            self.settled[row] = _labels(own)
            unsuggested = [coding for coding in own if coding.sight != "seen"]
            codes = {coding.coder: coding for coding in unsuggested if coding.kind == "code"}
            for coder, coding in codes.items():
                self.coders[coder][row] = coding.code
            if unsuggested and (codes or all(coding.kind != "code" for coding in own)):
                self.human[row] = _labels(unsuggested)
                self.blind.update([row] * all(c.blind for c in codes.values() or unsuggested))
            if any(coding.kind == "adjudication" for coding in unsuggested) and row in self.human:
                self.adjudicated.add(row)
            if earlier := [c.code for c in own if c.sight == "seen" and c.number <= drawn]:
                self._advised[row] = earlier[-1]
        order = self.store.log.coders()
        self.coders = {coder: self.coders[coder] for coder in order if coder in self.coders}

    def check_anyone(self) -> None:
        if not self.size:
            raise OmtError(
                "{study} has no answer by anyone who is included.",
                Remedy(
                    "omt people {study} says who is excluded.",
                    "See who is excluded under “People and variables”.",
                ),
                study=self.store.name,
            )

    def values(self, variable: Variable) -> Column:
        return Column(compress(values(variable, self._all), self._counts))

    def rows(self, numbers: Iterable[int]) -> np.ndarray:
        """The rows of these answers, in the same order."""
        wanted = np.fromiter(numbers, int)
        places = np.searchsorted(self.numbers, wanted)
        inside = places < self.size
        return places[inside][self.numbers[places[inside]] == wanted[inside]]

    def mask(self, rows: Iterable[int]) -> np.ndarray:
        marked = np.zeros(self.size, bool)
        marked[np.fromiter(rows, int)] = True
        return marked

    def flagged(self, flag: str) -> np.ndarray:
        return self.flags.map(lambda flags: flag in flags.split())

    @cached_property
    def people(self) -> np.ndarray:
        """A number for each person. An answer with no participant is a person of its own.

        The numbers follow the codes and not the ids, so that new ids give the same resamples.
        """
        own: dict[str | int, list[tuple]] = defaultdict(list)
        shares = self.probabilities.round(8)
        for row, a in enumerate(self.answers):
            own[a.participant or row].append(
                (a.wave, a.picture, a.guess, shares[row].tobytes(), a.human_code)
            )
        keys = {name: repr(sorted(answers)).encode() for name, answers in own.items()}
        order = sorted(keys, key=lambda name: hashlib.sha256(keys[name]).digest())
        places = {name: place for place, name in enumerate(order)}
        return np.array([places[a.participant or n] for n, a in enumerate(self.answers)], int)

    @cached_property
    def person_names(self) -> list[str]:
        """For each row, its person's number as text that sorts; "" if it names no participant."""
        named = zip(self.people.tolist(), self.answers, strict=True)
        return [answer.participant and f"{person:07}" for person, answer in named]

    @cached_property
    def has_guess(self) -> np.ndarray:
        return self.guesses.map(bool)

    @cached_property
    def seen(self) -> np.ndarray:
        """The answers that the model was trained on."""
        return self.flagged(SEEN)

    @cached_property
    def unlearnt(self) -> np.ndarray:
        """The answers that the model could not code, for their language."""
        return self.flagged(UNLEARNT) & ~self.has_guess

    @cached_property
    def human_labels(self) -> list[str]:
        return sorted({label for own in self.settled.values() for label in own})

    @property
    def by_model(self) -> bool:
        """Whether the guesses are known to be a model's."""
        return any(run.source == "model" for run in self.runs)

    def coded_for(self, needs: tuple[bool, bool] = (False, False)) -> np.ndarray:
        """The answers with a human's code that names the motive and the level, where needed."""
        enough = {
            own: all(part for label in own for part in compress(split_code(label), needs))
            for own in set(self.human.values())
        }
        return self.mask(row for row, own in self.human.items() if enough[own])

    def outcomes(self, target: str, settled: bool = False) -> np.ndarray:
        """The humans' count, or NaN. Coders who disagree get an equal share each."""
        human = self.settled if settled else self.human
        shares = {
            own: np.mean([counts_for(label, target) for label in own])
            for own in set(human.values())
        }
        found = np.full(self.size, np.nan)
        found[list(human)] = [shares[own] for own in human.values()]
        return found

    def guessed(self, target: str) -> np.ndarray:
        return self.guesses.map(lambda label: counts_for(label, target), float)

    def predictions(self, target: str) -> np.ndarray:
        """The model's probability, or else its count. A motive stands in for its own codes."""
        if target not in targets_of([*self.guesses.distinct, *self.codes]):
            target = next((part for part in target.split("_")[-1] if part in MOTIVES[1:]), target)
        fitting = np.array([counts_for(code, target) for code in self.codes], float)
        known = self.probabilities.any(1)
        found = np.where(known, self.probabilities @ fitting, self.guessed(target))
        for row, label in self._advised.items():
            found[row] = counts_for(label, target) if target in _told_by(label) else found[row]
        return found
