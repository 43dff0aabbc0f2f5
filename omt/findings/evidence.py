"""A study's answers as arrays, read once for all statistics. Empty answers are left out."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from omt.scheme import LEVELS, MOTIVES, split_code
from omt.study.persons import COUNTS, DIRECTIONS, available_counts, count_columns
from omt.study.records import SEEN, UNLEARNT, Coding
from omt.study.store import Store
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
        answers = [answer for answer in store.answers() if answer.is_given]
        self.numbers, self.size = np.array([a.number for a in answers], int), len(answers)
        self.participants = Column(a.participant for a in answers)
        self.waves = Column(a.wave for a in answers)
        self.pictures = Column(a.picture for a in answers)
        self.guesses = Column(a.guess for a in answers)
        self.flags = Column(" ".join(a.flags) for a in answers)
        self.kept = {
            variable.name: Column(a.kept.get(variable.name, "") for a in answers)
            for variable in self.contents.variables
        }
        self.codes = sorted({code for run in self.runs for code in run.codes})
        shares = pd.DataFrame([a.probabilities for a in answers], columns=self.codes, dtype=float)
        self.probabilities = shares.fillna(0).to_numpy()
        self.human: dict[int, tuple[str, ...]] = {  # one label, or each one of a dispute
            row: () if a.disputed else (a.human_code,)
            for row, a in enumerate(answers)
            if a.human_code or a.disputed
        }
        self.coders: dict[str, dict[int, str]] = defaultdict(dict)  # without adjudications
        self.blind: set[int] = set()
        self.adjudicated: set[int] = set()
        self._read_codings()

    @classmethod
    def of(cls, study: "Store | Evidence") -> "Evidence":
        return cls(study) if isinstance(study, Store) else study

    def _read_codings(self) -> None:
        codings: dict[int, list[Coding]] = defaultdict(list)
        for coding in self.store.codings():
            for row in self.rows([coding.answer]).tolist() if coding.code else ():
                if coding.kind == "adjudication":
                    self.adjudicated.add(row)
                    continue
                self.coders[coding.coder][row] = coding.code
                codings[row].append(coding)
                if coding.blind:
                    self.blind.add(row)
        for row in [row for row, own in self.human.items() if not own]:  # a blind code comes first
            self.human[row] = tuple(c.code for c in sorted(codings[row], key=lambda c: not c.blind))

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
        """A number for each person. An answer with no participant is a person of its own."""
        own = len(self.participants.distinct) + np.arange(self.size)
        keys = np.where(self.participants.equals(""), own, self.participants.index)
        return np.unique(keys, return_inverse=True)[1]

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
        return sorted({label for own in self.human.values() for label in own})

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

    def outcomes(self, target: str) -> np.ndarray:
        """The humans' count, or NaN. Coders who disagree get an equal share each."""
        shares = {
            own: np.mean([counts_for(label, target) for label in own])
            for own in set(self.human.values())
        }
        values = np.full(self.size, np.nan)
        values[list(self.human)] = [shares[own] for own in self.human.values()]
        return values

    def guessed(self, target: str) -> np.ndarray:
        return self.guesses.map(lambda label: counts_for(label, target), float)

    def predictions(self, target: str) -> np.ndarray:
        """The model's probability, or else its count. A motive stands in for its own codes."""
        if target not in targets_of([*self.guesses.distinct, *self.codes]):
            target = next((part for part in target.split("_")[-1] if part in MOTIVES[1:]), target)
        fitting = np.array([counts_for(code, target) for code in self.codes], float)
        known = self.probabilities.any(1)
        return np.where(known, self.probabilities @ fitting, self.guessed(target))
