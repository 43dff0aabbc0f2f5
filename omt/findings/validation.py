"""Which human codes may stand for the answers that no human coded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from omt.corpus import DEFAULT_SEED
from omt.findings.evidence import Evidence
from omt.findings.stats.design import Design
from omt.messages import Message, Plural, Remedy
from omt.study.records import Sample

TOLERANCE = 0.05  # the share of a sample that may be skipped, or known to the model from training
FEWEST_PEOPLE = (
    10  # for a correlation, and for a sample of people to be preferred to one of answers
)
_CLUSTERING = 3  # so many answers of whole people are worth about one drawn on its own

Kind = Literal["all", "random", "people", "none"]


class Progress(NamedTuple):
    """How much of a sample has been coded."""

    sample: Sample
    rows: np.ndarray
    coded: int

    @property
    def skipped(self) -> int:
        return len(self.rows) - self.coded

    @property
    def is_complete(self) -> bool:
        """Coders skip the hard answers, so what is left of a sample is not random."""
        return self.coded > 0 and self.skipped <= TOLERANCE * len(self.rows)


def progress(evidence: Evidence, coded: np.ndarray, samples: Sequence[Sample]) -> list[Progress]:
    found = [(sample, evidence.rows(sample.chances)) for sample in samples]
    return [Progress(sample, rows, int(coded[rows].sum())) for sample, rows in found]


def union(evidence: Evidence, samples: Sequence[Progress]) -> np.ndarray:
    return evidence.mask(row for each in samples for row in each.rows)


def frames(evidence: Evidence, samples: Sequence[Progress]) -> np.ndarray:
    """For each row and sample, whether the answer could have been drawn."""
    return np.column_stack([evidence.mask(evidence.rows(each.sample.frame)) for each in samples])


def unfinished_note(begun: Progress) -> Message:
    return Plural(
        "Only {n} of the blind sample's {size} answers has a blind code. Coders tend to skip the "
        "hard ones, so these are no random sample.",
        "Only {n} of the blind sample's {size} answers have a blind code. Coders tend to skip the "
        "hard ones, so these are no random sample.",
        size=len(begun.rows),
        n=begun.coded,
    )


@dataclass(frozen=True)
class Validation:
    """The human codes as a sampling design. Each array has an entry for every row."""

    kind: Kind  # what was drawn; "all" if nothing needs correcting, "none" if nothing can
    design: Design
    covered: np.ndarray  # the answers that the estimates speak of
    sampled: np.ndarray  # those of the random samples in use, coded or skipped
    samples: list[Progress] = field(default_factory=list)
    unfinished: list[Progress] = field(default_factory=list)  # random, with the most codes first
    unused: int = 0  # human codes of answers that were chosen in no known way
    uses_model: bool = False
    seen: int = 0  # drawn answers that the model was trained on
    suggested: int = 0  # answers whose only human codes were given with another code in view

    @property
    def coded(self) -> int:
        return int((self.sampled & self.design.coded).sum())

    @property
    def skipped(self) -> int:
        return int(self.sampled.sum()) - self.coded

    @cached_property
    def completed(self) -> "Validation":
        """As if the skipped answers had been coded too."""
        gaps = ~self.covered if self.kind == "all" else self.sampled
        design = replace(self.design, coded=self.design.coded | gaps)
        if self.kind == "all":
            design = Design.census(design.people)
        return replace(self, design=design, covered=self.covered | gaps)

    @property
    def people(self) -> int:
        return len(np.unique(self.design.people[self.sampled]))

    @property
    def certain(self) -> int:
        """Answers outside the sample that stand for themselves."""
        return int((self.design.coded & ~self.sampled).sum())

    @property
    def left_out(self) -> int:
        return int((~self.covered).sum())


def _certain(evidence: Evidence, coded: np.ndarray, samples: Sequence[Progress]) -> np.ndarray:
    """Answers that would have been coded whichever random sample had been drawn.

    Doubtful and picked answers are listed by the model's confidence. So all of them up to the
    first gap are a stratum, and those after it are the coder's own choice.
    """
    certain = np.zeros(evidence.size, bool)
    for each in samples:
        if each.sample.is_random:
            certain[each.rows] |= coded[each.rows] & each.is_complete
        elif len(stretch := each.rows[np.logical_and.accumulate(coded[each.rows])]):
            drawn = union(evidence, [other for other in samples if other.sample.is_random])
            certain[stretch] |= not drawn[stretch].all()
    return certain


def _kind(evidence: Evidence, complete: Sequence[Progress]) -> Kind:
    answers, people = (
        union(evidence, [each for each in complete if each.sample.design == design])
        for design in ("random", "people")
    )
    many = len(np.unique(evidence.people[people])) >= FEWEST_PEOPLE
    is_better = many and people.sum() > _CLUSTERING * answers.sum()
    if is_better or (people.any() and not answers.any()):
        return "people"
    return "random" if answers.any() else "none"


def validate(evidence: Evidence, coded: np.ndarray, whole_people: bool = False) -> Validation:
    """`coded` marks the usable human codes. With `whole_people`, only such samples count."""
    nothing, has_guesses = np.zeros(evidence.size, bool), evidence.has_guess.any()
    samples = progress(evidence, coded, evidence.samples)
    if whole_people:
        samples = [each for each in samples if each.sample.design == "people"]
    random = [each for each in samples if each.sample.is_random]
    complete = [each for each in random if each.is_complete]
    unfinished = sorted((s for s in random if not s.is_complete), key=lambda s: -s.coded)
    kind = _kind(evidence, complete)
    suggested = len(evidence.settled.keys() - evidence.human.keys())
    everyone = Design.of_answers(coded, evidence.people, coded)
    census = Validation("all", everyone, coded, nothing, suggested=suggested)
    nearly_all = coded.any() and coded.mean() >= 1 - TOLERANCE
    if nearly_all and (coded.all() or kind == "none"):
        return census
    if kind == "none":
        design = Design.of_answers(nothing, evidence.people)
        unused = int(coded.sum())
        return Validation(
            kind, design, ~nothing, nothing, [], unfinished, unused, suggested=suggested
        )

    used = [each for each in complete if each.sample.design == kind]
    sampled = union(evidence, used)
    others = [each._replace(coded=0) if each.sample.design == kind else each for each in samples]
    certain = _certain(evidence, coded, others)
    # Answers that had a chance in the same draws are one stratum.
    strata = np.where(
        certain, 0, 1 + np.unique(frames(evidence, used), axis=0, return_inverse=True)[1].ravel()
    )
    counted = coded & (sampled | certain)
    counted |= (np.bincount(strata, ~coded) == 0)[strata]
    build = Design.of_people if kind == "people" else Design.of_answers
    design = build(counted, evidence.people, strata)
    if nearly_all and (coded & ~counted).any():
        return census
    seen = int((evidence.seen & design.drawn).sum())
    return Validation(
        *(kind, design, design.chances > 0, sampled, used, unfinished),
        unused=int((coded & ~counted).sum()),
        uses_model=bool(has_guesses and seen <= TOLERANCE * design.drawn.sum()),
        seen=seen,
        suggested=suggested,
    )


def _gaps(validation: Validation) -> list[Message]:
    notes: list[Message] = []
    if validation.skipped:
        notes.append(
            Plural(
                "{n} answer of the sample has no blind code. The intervals of rates, differences "
                "and slopes allow for any code there.",
                "{n} answers of the sample have no blind code. The intervals of rates, differences "
                "and slopes allow for any codes there.",
                n=validation.skipped,
            )
        )
    if validation.left_out and validation.kind == "all":
        notes.append(
            Plural(
                "{n} answer has no blind human code. The intervals of rates, differences and "
                "slopes allow for any code there.",
                "{n} answers have no blind human code. The intervals of rates, differences and "
                "slopes allow for any codes there.",
                n=validation.left_out,
            )
        )
    elif validation.left_out:
        notes.append(
            Plural(
                "{n} answer came after the sample had been drawn. The sample does not cover it, "
                "and it took no part in the estimates.",
                "{n} answers came after the sample had been drawn. The sample does not cover them, "
                "and they took no part in the estimates.",
                n=validation.left_out,
            )
        )
    return notes


def training_note(validation: Validation) -> list[Message]:
    note = Message(
        "The model was trained on {n} of the sample's answers, which would hide its errors. So the "
        "estimates rest on the human codes alone.",
        n=validation.seen,
    )
    return [note] if validation.seen and not validation.uses_model else []


def caveats(validation: Validation) -> list[Message]:
    """What a reader of the estimates must know about the human codes behind them."""
    notes = _gaps(validation)
    if validation.kind == "none":
        notes += [unfinished_note(each) for each in validation.unfinished[:1] if each.coded]
    notes += training_note(validation)
    if not all(each.sample.recorded for each in validation.samples):
        notes.append(
            Message(
                "The workbook did not record how its sample was drawn. Its blind sheet was taken "
                "to be the whole random sample, with no row deleted."
            )
        )
    if validation.suggested:
        notes.append(
            Plural(
                "{n} answer was coded with another code in view. That counts as a prediction, and "
                "not as a human's own code.",
                "{n} answers were coded with another code in view. Those count as predictions, and "
                "not as humans' own codes.",
                n=validation.suggested,
            )
        )
    if validation.unused and validation.kind != "none":
        notes.append(
            Plural(
                "{n} further human code took no part in the estimates, being from no complete "
                "sample or stratum.",
                "{n} further human codes took no part in the estimates, being from no complete "
                "sample or stratum.",
                n=validation.unused,
            )
        )
    return notes


def redraw(validation: Validation) -> Message:
    """With the same seed and share, the new sample holds most of the old one."""
    units, seed = validation.design.units, validation.samples[-1].sample.seed
    drawn, covered = (
        len(np.unique(units[own])) for own in (validation.sampled, validation.covered)
    )
    size = math.ceil(drawn / max(covered, 1) * len(np.unique(units)))
    option = f"--sample{'-people' * (validation.kind == 'people')} {size}"
    return Message(
        "Draw and code a sample of {n} {units}, so that the late answers are covered. Codes that "
        "were given before still count.",
        Remedy("Use omt review {option}.", "Draw it under “Human coding”."),
        n=size,
        units=Message("people") if validation.kind == "people" else Message("answers"),
        option=option if seed in (None, DEFAULT_SEED) else f"{option} --seed {seed}",
    )


def next_steps(evidence: Evidence, validation: Validation) -> list[Message]:
    """What to code, so that every answer is covered."""
    if validation.unfinished and (validation.kind == "none" or validation.unfinished[0].coded):
        rows = validation.unfinished[0].rows.tolist()
        if count := sum(row in evidence.settled and row not in evidence.human for row in rows):
            return [
                Message(
                    "Answers of the blind sample that were coded with another code in view: {n}.",
                    "Have a coder who has not seen those codes code the sample.",
                    n=count,
                )
            ]
        return [
            Plural(
                "Code the remaining {n} answer of the blind sample.",
                "Code the remaining {n} answers of the blind sample.",
                n=validation.unfinished[0].skipped,
            )
        ]
    if validation.kind == "none":
        return [
            Message(
                "Have a trained coder code a blind random sample.",
                Remedy(
                    "Use omt review; for a table, then give the filled workbook with --human.",
                    "Draw it under “Human coding”.",
                ),
            )
        ]
    if validation.left_out and validation.kind != "all":
        return [redraw(validation)]
    return []
