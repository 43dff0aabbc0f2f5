"""Internal consistency, split-half and retest reliability of the person scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from omt.files.sheet import Sheet
from omt.findings.estimates import main_codes
from omt.findings.evidence import Evidence, targets_of
from omt.findings.stats.correlation import pearson
from omt.findings.stats.intervals import Interval
from omt.findings.stats.reliability import cronbach_alpha, split_half
from omt.findings.validation import TOLERANCE
from omt.messages import Message
from omt.study.records import ANSWERED
from omt.study.store import Store

Source = Literal["human", "model", "unknown"]

_FEWEST_PEOPLE = 5
NAMES = {
    "alpha": Message("Cronbach's alpha"),
    "split_half": Message("split-half"),
    "retest": Message("retest"),
}


class Coefficient(NamedTuple):
    measure: str  # one of NAMES
    code: str
    wave: str  # for a retest, both waves
    value: Interval
    people: int

    @property
    def name(self) -> Message:
        return NAMES[self.measure]


@dataclass(frozen=True)
class Reliability:
    source: Source  # never a mixture, whose parts have other base rates
    coefficients: list[Coefficient]
    notes: list[Message]

    def sheet(self) -> Sheet:
        rows = [[*c[:3], *c.value, c.people, self.source] for c in self.coefficients]
        return Sheet(["measure", "code", "wave", "value", "low", "high", "people", "source"], rows)


class _Wave:
    """A table of people by pictures."""

    def __init__(self, evidence: Evidence, rows: np.ndarray) -> None:
        self._rows = rows
        people, self._person = np.unique(evidence.people[rows], return_inverse=True)
        names = evidence.pictures.map(["", *evidence.pictures.names].index, int)
        pictures, self._picture = np.unique(names[rows], return_inverse=True)
        self._shape = len(people), len(pictures)
        answers = self._sums(np.ones(evidence.size))
        self._enough = (answers > 0).mean(1) >= ANSWERED
        self.people, self.answers = people[self._enough], answers[self._enough].sum(1)

    def _sums(self, counts: np.ndarray) -> np.ndarray:
        sums = np.zeros(self._shape)
        np.add.at(sums, (self._person, self._picture), counts[self._rows])
        return sums

    def items(self, counts: np.ndarray) -> np.ndarray:
        return self._sums(counts)[self._enough]


def _coefficients(waves: dict[str, _Wave], code: str, counts: np.ndarray) -> Iterator[Coefficient]:
    items = {name: wave.items(counts) for name, wave in waves.items()}
    for name, own in items.items():
        if alpha := cronbach_alpha(own):
            yield Coefficient("alpha", code, name, alpha, len(own))
        if (halves := split_half(own)) is not None:
            yield Coefficient("split_half", code, name, Interval(halves), len(own))
    for pair in pairwise(waves):
        both = np.intersect1d(*(waves[name].people for name in pair))
        scores = [
            (items[n].sum(1) / waves[n].answers)[np.isin(waves[n].people, both)] for n in pair
        ]
        if len(both) >= _FEWEST_PEOPLE and (found := pearson(*scores)):
            yield Coefficient("retest", code, ", ".join(pair), found, len(both))


def reliability(study: Store | Evidence) -> Reliability:
    evidence = Evidence.of(study)
    coded = evidence.mask(evidence.settled)
    by_humans = not evidence.has_guess.any() or coded.mean() >= 1 - TOLERANCE
    source: Source = "human" if by_humans else "model" if evidence.by_model else "unknown"
    usable = (coded if by_humans else evidence.has_guess) & evidence.pictures.map(bool)
    usable &= evidence.participants.map(bool)
    unlearnt = evidence.unlearnt & ~usable  # these people have no scores
    usable &= ~np.isin(evidence.people, evidence.people[unlearnt])
    spans = {name: usable & evidence.waves.equals(name) for name in evidence.wave_names or [""]}
    waves = {name: _Wave(evidence, rows) for name, rows in spans.items() if rows.any()}
    waves = {name: wave for name, wave in waves.items() if len(wave.people) >= _FEWEST_PEOPLE}
    if not waves:
        note = Message(
            "Reliability needs {n} or more people who answered the same pictures.", n=_FEWEST_PEOPLE
        )
        return Reliability(source, [], [note])
    count = partial(evidence.outcomes, settled=True) if by_humans else evidence.guessed
    labels = evidence.human_labels if by_humans else evidence.guesses.names
    found = [c for m in main_codes(targets_of(labels)) for c in _coefficients(waves, m, count(m))]
    notes = [
        Message(
            "For people who answered at least {share:.0%} of the pictures; an unanswered one "
            "counts 0. Published OMT alphas are about 0.6 to 0.7, and motive researchers dispute "
            "that alpha suits such tests.",
            share=ANSWERED,
        )
    ]
    if source == "model":
        notes.append(
            Message(
                "These are of the model's codes, uncorrected. Its errors lower them, and its "
                "response to writing style may raise them."
            )
        )
    return Reliability(source, found, notes)
