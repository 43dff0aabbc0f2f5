"""`omt estimate`: rates, groups, change and slopes, corrected by the human sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import get_args

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.findings import variables
from omt.findings.evidence import TARGETS, Evidence, needed_for, targets_of
from omt.findings.figures import Counts, Figure, Inquiry
from omt.findings.questions import Topic, questions
from omt.findings.stats.intervals import Interval, Population, holm
from omt.findings.validation import Validation, caveats, next_steps, validate
from omt.messages import Language, Message, Plural
from omt.scheme import MOTIVES
from omt.study.store import Store
from omt.study.variables import question as open_question

COLUMNS = {
    "quantity": "rate, mean, difference, change, change_difference, slope or correlation",
    "code": "what is counted, named as in the person scores",
    "estimate": "the figure to report; rates are shares of the answers given",
    "low": "lower end of its 95% interval",
    "high": "upper end of its 95% interval",
    "status": "corrected, human (from human codes alone), uncorrected or unsupported",
    "population": "study: the intervals are for these answers; people: for the people's population",
    "variable": "the kept variable",
    "group": "its value",
    "reference": "the group that is subtracted",
    "wave": "the wave; empty for all waves",
    "baseline": "the wave that is subtracted",
    "model": "the figure from the model's codes alone",
    "human": "the figure from the human sample alone",
    "human_low": "lower end of its 95% interval",
    "human_high": "upper end of its 95% interval",
    "answers": "answers that the figure is about",
    "human_coded": "those of them whose human code was used",
    "note": "what to know about this figure",
    "se": "standard error of the estimate",
    "p": "two-sided p of a comparison, against 0",
    "p_holm": "p with Holm's correction for all comparisons in this table",
    "effect_size": "r; or the estimate in SDs of one answer's count, close to Cohen's h",
}
POPULATIONS = {
    "study": Message(
        "Intervals for the study cover what the human coders would find if they coded all of this "
        "study's answers."
    ),
    "people": Message(
        "Intervals for people cover what the human coders would find in the population that the "
        "participants come from."
    ),
}
UNCORRECTED = Message(
    "These figures are uncorrected: no complete random sample was coded by humans. A model's "
    "counts are biased and its errors shrink differences, so no interval is given."
)
PARTLY_CODED = Message(
    "Use these figures only to explore. They are of the answers that have a code, which are "
    "neither all nor a complete random sample, so no interval is given."
)
TOO_SMALL = Message(
    "The human sample is too small, so no figure can be corrected. Use the codes only to explore."
)
LATE = Message(
    "The human sample does not cover the late answers, so no figure can be corrected yet."
)


def _cells(interval: Interval | None) -> list[float | None]:
    return [None if v is None else round(v, 6) + 0.0 for v in interval or (None, None, None)]


@dataclass(frozen=True)
class Estimates:
    figures: list[Figure]
    notes: list[Message]
    validation: Validation
    steps: list[Message]  # what to code, so that every answer is covered

    @property
    def corrected(self) -> bool:
        """Whether the figures are free of the model's bias."""
        return any(figure.status in ("corrected", "human") for figure in self.figures)

    @property
    def next_steps(self) -> list[Message]:
        """What to code next, for the figures that cannot be given yet."""
        lacking = sorted((f for f in self.figures if f.needs), key=lambda figure: figure.needs)
        largest = {f.topic.quantity == "correlation": f.note for f in lacking if f.note}
        return [*self.steps, *largest.values()]

    def sheet(self, language: Language = "en", in_app: bool = False) -> Sheet:
        rows = [
            [
                *(f.topic.quantity, f.code, *_cells(f.result), f.status, f.population or ""),
                *(*f.topic[1:6], _cells(f.model)[0], *_cells(f.human), f.answers, f.human_coded),
                f.note.text(language, in_app) if f.note else "",
                *(v if v is None else float(f"{v:.6g}") for v in (f.se, f.p, f.p_holm, f.effect)),
            ]
            for f in self.figures
        ]
        return Sheet(list(COLUMNS), rows, COLUMNS)


def by_topic(figures: Sequence[Figure]) -> dict[Topic, list[Figure]]:
    topics: dict[Topic, list[Figure]] = {}
    for figure in figures:
        topics.setdefault(figure.topic, []).append(figure)
    return topics


def main_codes(codes: Sequence[str]) -> list[str]:
    """The motives, or for want of them the levels."""
    return [c for c in codes if c in MOTIVES[1:]] or [c for c in codes if c.startswith("level_")]


def _basis(evidence: Evidence, validation: Validation) -> Message:
    if validation.kind == "none":
        return UNCORRECTED if evidence.has_guess.any() else PARTLY_CODED
    if validation.kind == "all":
        return Message("These figures rest on human codes alone, so they need no correction.")
    return Plural(
        "The estimates rest on {n} human code from a random sample{whole}{further}.",
        "The estimates rest on {n} human codes from a random sample{whole}{further}.",
        n=validation.coded,
        whole=Plural(" of {n} person", " of {n} people", n=validation.people)
        if validation.kind == "people"
        else "",
        further=Plural(
            ", and on {n} more that stands for itself alone",
            ", and on {n} more that stand for themselves alone",
            n=validation.certain,
        )
        if validation.certain
        else "",
    )


def _notes(evidence: Evidence, validation: Validation, figures: Sequence[Figure]) -> list[Message]:
    notes = [_basis(evidence, validation), *caveats(validation)]
    if validation.kind != "none" and all(figure.status == "unsupported" for figure in figures):
        notes[0] = LATE if validation.left_out else TOO_SMALL
    used = {figure.population for figure in figures}
    notes += [note for population, note in POPULATIONS.items() if population in used]
    if "people" in used and not evidence.contents.has_participants:
        notes.append(
            Message(
                "No participants are named, so each answer counts as a person of its own. If "
                "people gave several, the intervals for people are too narrow."
            )
        )
    for flag in ("test_run", "footer", "duplicate_id"):
        if count := int(evidence.flagged(flag).sum()):
            notes.append(
                Plural(
                    "The figures include {n} answer flagged {flag}.",
                    "The figures include {n} answers flagged {flag}.",
                    n=count,
                    flag=flag,
                )
            )
    return notes


def _check(evidence: Evidence, codes: Sequence[str], population: str | None) -> None:
    if population not in (None, *get_args(Population)):
        raise OmtError(
            "The population {population!r} is unknown.",
            "Choose study or people.",
            population=population,
        )
    evidence.check_anyone()
    if not evidence.settled and not evidence.has_guess.any():
        raise OmtError(
            "{study} has no codes.", "Code its answers first.", study=evidence.store.name
        )
    for code in codes:
        if code not in TARGETS:
            raise OmtError(
                "The code {code!r} is unknown.",
                "Write it as in the person scores: A, A1, 0, level_1, approach_A or avoidance_A.",
                code=code,
            )


def estimate(
    study: Store | Evidence,
    by: Sequence[str] = (),
    against: Sequence[str] = (),
    codes: Sequence[str] = (),
    population: Population | None = None,
) -> Estimates:
    """Every code's rate, and for the motives or `codes` all that waves and variables allow."""
    evidence = Evidence.of(study)
    _check(evidence, codes, population)
    groups, measures = variables.chosen(evidence, by, against)
    overall = validate(evidence, evidence.coded_for())
    models = (
        targets_of([*evidence.guesses.names, *evidence.codes]) if evidence.guesses.names else []
    )
    humans = targets_of(evidence.human_labels)

    @cache
    def validation(needs: tuple[bool, bool], whole_people: bool) -> Validation:
        return validate(evidence, evidence.coded_for(needs), whole_people)

    if overall.kind == "none":
        targets = models or humans
    else:  # Where humans left out the levels, the model's levels are not slipped in uncorrected.
        targets = [t for t in humans if validation(needed_for(t), False).kind != "none"]
    if lacking := [code for code in codes if code not in targets]:
        raise OmtError(
            "{study}: the codes do not tell {code}, since too many lack a motive or a level.",
            "Choose from {choices}.",
            study=evidence.store.name,
            choices=", ".join(targets),
            code=lacking[0],
        )
    compared = list(dict.fromkeys(codes)) or main_codes(targets)

    def counts(code: str) -> Counts:
        guessed = evidence.guessed(code) if code in models else None
        outcomes = evidence.outcomes(code, settled=overall.kind == "none")
        return Counts(code, outcomes, evidence.predictions(code), guessed)

    often = {code: counts(code) for code in compared}
    figures = []
    for question in questions(evidence, groups, measures):
        inquiries: dict[tuple[bool, bool], Inquiry] = {}
        for code in targets if question.topic.quantity == "rate" else compared:
            if (needs := needed_for(code)) not in inquiries:
                own = validation(needs, question.topic.quantity == "correlation")
                inquiries[needs] = Inquiry(evidence, question, own, population)
            answer = Inquiry.uncorrected if overall.kind == "none" else Inquiry.figure
            figures.append(answer(inquiries[needs], often.get(code) or counts(code)))
    adjusted = iter(holm([figure.p for figure in figures if figure.p is not None]))
    figures = [f if f.p is None else replace(f, p_holm=next(adjusted)) for f in figures]
    notes = _notes(evidence, overall, figures)
    if not by and not against:  # these variables were passed over
        notes += filter(None, map(open_question, evidence.contents.variables))
    notes += [note for values in groups for note in variables.remarks(values, as_measure=False)]
    notes += [note for values in measures for note in variables.remarks(values, as_measure=True)]
    return Estimates(figures, notes, overall, next_steps(evidence, overall))
