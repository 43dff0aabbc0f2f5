"""Agreement of the model with humans, and among humans, on answers that cannot flatter it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

import numpy as np

from omt.files.sheet import Sheet
from omt.findings.evidence import Evidence
from omt.findings.measures import Measures, Pair, Person, measure
from omt.findings.stats.reliability import krippendorff_alpha
from omt.findings.validation import TOLERANCE, progress, unfinished_note, union
from omt.messages import Message, Plural, verbatim
from omt.scheme import aspects, split_code
from omt.study.records import UNNAMED, Sample
from omt.study.store import Store

Basis = Literal["all", "random", "other"]  # which answers were compared

MODEL, HUMANS = Message("model"), Message("human")
FEWEST_ANSWERS = 30
TOO_FEW = Message("With so few answers, the intervals are too narrow.")
_NOT_RANDOM = Message(
    "These answers are no random sample, so the figures may not hold for the others."
)


@dataclass(frozen=True)
class Selection:
    """Of the answers that two sides have coded, those that count."""

    rows: list[int]
    basis: Basis
    notes: list[Message]
    seen: int = 0  # left out, since the model was trained on them


@dataclass(frozen=True)
class Agreement:
    first: Message
    second: Message
    measures: Measures
    selection: Selection
    is_blind: bool = False  # every human code was given without the model's in sight

    @property
    def title(self) -> Message:
        return Message("{a} and {b}", a=self.first, b=self.second)

    @property
    def notes(self) -> list[Message]:
        measures, sample = self.measures, self.selection.basis == "random"
        where = Message(" of the random sample")
        if self.is_blind:
            where = Message(" of the blind random sample")
        units = Message("answers")
        if measures.resampled == "participants":
            units = Message("participants")
        notes = [
            Plural(
                "Both coded {n} answer{where}. Intervals come from resampling {units}.",
                "Both coded {n} answers{where}. Intervals come from resampling {units}.",
                n=measures.n,
                where=where if sample else "",
                units=units,
            ),
            *self.selection.notes,
        ]
        if measures.n < FEWEST_ANSWERS:
            notes.append(TOO_FEW)
        if measures.iccs:
            notes.append(
                Message(
                    "ICC(A,1) is over {n} sets of one person's answers that both coded in full.",
                    n=measures.people,
                )
            )
        return notes

    def as_dict(self) -> dict[str, object]:
        return {
            "first": str(self.first),
            "second": str(self.second),
            **self.measures.as_dict(),
            "blind_sample": self.selection.basis == "random" and self.is_blind,
            "seen_in_training": self.selection.seen,
            "notes": [str(note) for note in self.notes],
        }


@dataclass(frozen=True)
class StudyAgreement:
    model: Agreement | None
    humans: list[Agreement]
    notes: list[Message] = field(default_factory=list)

    @property
    def pairs(self) -> list[Agreement]:
        return [*filter(None, [self.model]), *self.humans]

    def as_dict(self) -> dict[str, object]:
        """The first pair's figures, with the pairs of humans beside them."""
        return self.pairs[0].as_dict() | {
            "humans": [pair.as_dict() for pair in self.humans],
            "notes": [str(note) for note in (*self.pairs[0].notes, *self.notes)],
        }

    def sheet(self) -> Sheet:
        rows = [
            [str(pair.first), str(pair.second), key, *values, pair.measures.n, pair.selection.basis]
            for pair in self.pairs
            for key, _, *values in pair.measures.rows
        ]
        return Sheet(["first", "second", "measure", "value", "low", "high", "n", "basis"], rows)


def _seen_note(count: int) -> Message:
    return Plural(
        "Left out: {n} answer that the model was trained on.",
        "Left out: {n} answers that the model was trained on.",
        n=count,
    )


def select(
    evidence: Evidence,
    both: Collection[int],
    samples: Sequence[Sample],
    learnt: np.ndarray,
    foreign: Collection[int] = (),
) -> Selection:
    """The complete random samples, if there are any, less the answers that a model `learnt`.

    `foreign` has those that only the human could code, for their language. They were not skipped.
    """
    coded = evidence.mask([*both, *foreign])
    random = progress(evidence, coded, [sample for sample in samples if sample.is_random])
    complete = [each for each in random if each.is_complete]
    begun = max(random, key=lambda each: each.coded, default=None)
    basis: Basis
    if complete and not (coded.all() and union(evidence, complete).sum() < evidence.size):
        basis, within, notes = "random", union(evidence, complete), []
        if skipped := int((within & ~coded).sum()):
            notes.append(Message("Skipped: {n}.", n=skipped))
    elif coded.sum() >= (1 - TOLERANCE) * evidence.size:
        basis, within, notes = "all", coded, []
    elif begun and begun.coded:
        basis, within, notes = "other", evidence.mask(begun.rows), [unfinished_note(begun)]
    else:
        basis, within, notes = "other", coded, [_NOT_RANDOM]
    if count := int((within & evidence.mask(foreign)).sum()):
        notes.append(
            Plural(
                "Left out: {n} answer in a language that the model did not learn.",
                "Left out: {n} answers in a language that the model did not learn.",
                n=count,
            )
        )
    coded = evidence.mask(both)
    seen = within & coded & learnt
    if seen.any():
        notes.append(_seen_note(int(seen.sum())))
    return Selection(np.flatnonzero(within & coded & ~seen).tolist(), basis, notes, int(seen.sum()))


def persons(evidence: Evidence) -> list[Person]:
    return [(evidence.participants[row], evidence.waves[row]) for row in range(evidence.size)]


def measured(
    evidence: Evidence, rows: Sequence[int], first: Mapping[int, str], second: Mapping[int, str]
) -> Measures:
    own = persons(evidence)
    return measure([Pair(own[row], first[row], second[row]) for row in rows], Counter(own))


def guesses(evidence: Evidence) -> dict[int, str]:
    return {row: evidence.guesses[row] for row in np.flatnonzero(evidence.has_guess).tolist()}


def references(evidence: Evidence) -> dict[int, str]:
    """The humans' codes. Leaving out open disputes would flatter, so the first blind one counts."""
    return {row: labels[0] for row, labels in evidence.human.items()}


def coder_name(name: str) -> Message:
    return Message("unnamed coder") if name == UNNAMED else verbatim(name)


def among_humans(evidence: Evidence) -> list[Agreement]:
    found = []
    for (one, first), (other, second) in combinations(evidence.coders.items(), 2):
        chosen = select(evidence, first.keys() & second.keys(), evidence.samples, evidence.mask(()))
        if chosen.rows:
            measures = measured(evidence, chosen.rows, first, second)
            blind = evidence.blind.issuperset(chosen.rows)
            found.append(Agreement(coder_name(one), coder_name(other), measures, chosen, blind))
    return found


def _all_coders(evidence: Evidence) -> list[Message]:
    """One alpha over three or more coders, whoever coded what."""
    coders = evidence.coders.values()
    if len(coders) < 3:
        return []
    whole = all(all(aspects(own.values())) for own in coders)
    part = 0 if all(aspects(own.values())[0] for own in coders) else 1
    given = [(r, c if whole else split_code(c)[part]) for own in coders for r, c in own.items()]
    rows, labels = (np.unique(each, return_inverse=True)[1] for each in zip(*given, strict=True))
    counts = np.zeros((rows.max() + 1, labels.max() + 1))
    np.add.at(counts, (rows, labels), 1)
    alpha = krippendorff_alpha(counts)
    note = Message(
        "Over all {coders} coders and the {n} answers that several coded, Krippendorff's alpha is "
        "{alpha}.",
        coders=len(coders),
        n=int((counts.sum(1) > 1).sum()),
        alpha=alpha,
    )
    return [] if alpha is None else [note]


def all_seen(count: int) -> Message:
    return Plural(
        "The model was trained on the {n} answer that humans coded, so its agreement with them "
        "says nothing.",
        "The model was trained on all {n} answers that humans coded, so its agreement with them "
        "says nothing.",
        "Have new answers coded, and keep them out of training.",
        n=count,
    )


def in_sight(evidence: Evidence, chosen: Selection) -> list[Message]:
    count = len(set(chosen.rows) - evidence.blind)
    note = Message("For {n} of these answers, the coder may have seen the model's code.", n=count)
    return [note] if count else []


def study_agreement(study: Store | Evidence) -> StudyAgreement:
    """The model against the humans' code, and each coder against each other."""
    evidence = Evidence.of(study)
    first, second = guesses(evidence), references(evidence)
    foreign = [row for row in second if evidence.unlearnt[row]]
    both = first.keys() & second.keys()
    chosen = select(evidence, both, evidence.samples, evidence.seen, foreign)
    model, notes = None, _all_coders(evidence)
    if chosen.rows:
        anchored = in_sight(evidence, chosen) if evidence.by_model else []
        chosen.notes.extend(anchored)
        name = MODEL if evidence.by_model else Message("unknown source")
        measures = measured(evidence, chosen.rows, first, second)
        model = Agreement(name, HUMANS, measures, chosen, evidence.blind.issuperset(chosen.rows))
    elif chosen.seen:
        notes.append(all_seen(chosen.seen))
    return StudyAgreement(model, among_humans(evidence), notes)
