"""Agreement of the model with humans, and among humans, on answers that cannot flatter it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

import numpy as np

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.findings.evidence import Evidence
from omt.findings.measures import Measures, Pair, Person, measure
from omt.findings.stats.reliability import krippendorff_alpha
from omt.findings.validation import TOLERANCE, progress, unfinished_note, union
from omt.messages import Message, Plural, Remedy, verbatim
from omt.scheme import aspects, split_code
from omt.study.records import UNNAMED, Sample
from omt.study.store import Store

Basis = Literal["all", "random", "other"]  # which answers were compared

MODEL, HUMANS = Message("model"), Message("human")
FEWEST_ANSWERS = 30
_MOST_PAIRS = 28  # all those of eight coders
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
        if measures.get("kappa") is None:
            notes.append(
                Message(
                    "Kappa and alpha are undefined, since both gave every answer the same code. "
                    "Chance alone would then agree as well."
                )
            )
        if measures.iccs:
            notes.append(
                Plural(
                    "ICC(A,1) is over {n} person whom both coded in full.",
                    "ICC(A,1) is over {n} people whom both coded in full.",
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
    coders: Sequence[str] = ()  # who could be the reference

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
    everything = coded.all() and evidence.blind.issuperset(both)
    if complete and not (everything and union(evidence, complete).sum() < evidence.size):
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
    return [(name, evidence.waves[row]) for row, name in enumerate(evidence.person_names)]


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


def among_humans(
    evidence: Evidence, reference: str | None
) -> tuple[list[Agreement], list[Message]]:
    """Every pair; or with a `reference`, each other coder with her."""
    coders, found = evidence.coders, []
    pairs = (
        [(one, reference) for one in coders if one != reference]
        if reference
        else combinations(coders, 2)
    )
    shared = {(a, b): both for a, b in pairs if (both := coders[a].keys() & coders[b].keys())}
    largest = sorted(shared, key=lambda pair: -len(shared[pair]))[:_MOST_PAIRS]
    for one, other in (pair for pair in shared if pair in largest):
        chosen = select(evidence, shared[one, other], evidence.samples, evidence.mask(()))
        if chosen.rows:
            measures = measured(evidence, chosen.rows, coders[one], coders[other])
            blind = evidence.blind.issuperset(chosen.rows)
            found.append(Agreement(coder_name(one), coder_name(other), measures, chosen, blind))
    left_out = Message(
        "Of {total} pairs of coders, these are the {n} with the most answers in common.",
        Remedy(
            "For one coder's pairs, name her with --reference.",
            "For one coder's pairs, choose her as the reference.",
        ),
        total=len(shared),
        n=_MOST_PAIRS,
    )
    return found, [left_out] if len(shared) > _MOST_PAIRS else []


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


def _reference(evidence: Evidence, name: str) -> str:
    if (found := evidence.store.log.spelling(name)) not in evidence.coders:
        raise OmtError(
            "{study} has no coder {name!r}.",
            "Choose from {choices}.",
            study=evidence.store.name,
            name=name,
            choices=", ".join(evidence.coders) or "-",
        )
    return found


def study_agreement(study: Store | Evidence, reference: str | None = None) -> StudyAgreement:
    """The model against the humans' code, or one coder's; and the coders against each other."""
    evidence = Evidence.of(study)
    reference = reference and _reference(evidence, reference)
    first, second = (
        guesses(evidence),
        evidence.coders[reference] if reference else references(evidence),
    )
    advised = not second
    second = second or {row: labels[0] for row, labels in evidence.settled.items()}
    foreign = [row for row in second if evidence.unlearnt[row]]
    both = first.keys() & second.keys()
    chosen = select(evidence, both, () if advised else evidence.samples, evidence.seen, foreign)
    if advised:  # there are only codes that were given with a suggestion in view
        chosen = replace(
            chosen, basis="other", notes=list(dict.fromkeys([_NOT_RANDOM, *chosen.notes]))
        )
    humans, notes = among_humans(evidence, reference)
    model, notes = None, [*notes, *_all_coders(evidence)]
    if chosen.rows:
        chosen.notes.extend(in_sight(evidence, chosen) if evidence.by_model else [])
        name = MODEL if evidence.by_model else Message("unknown source")
        measures, blind = (
            measured(evidence, chosen.rows, first, second),
            evidence.blind.issuperset(chosen.rows),
        )
        model = Agreement(
            name, coder_name(reference) if reference else HUMANS, measures, chosen, blind
        )
    elif chosen.seen:
        notes.append(all_seen(chosen.seen))
    return StudyAgreement(model, humans, notes, list(evidence.coders))
