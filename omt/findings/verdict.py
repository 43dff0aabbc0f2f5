"""What a study's codes can be used for, in plain words."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from omt.findings.agreement import StudyAgreement
from omt.findings.cases import FEWEST_CODED
from omt.findings.estimates import Estimates
from omt.findings.evidence import Evidence
from omt.findings.validation import FEWEST_PEOPLE, TOLERANCE, caveats, validate
from omt.messages import Message
from omt.study.cautions import cautions

GOOD_ICC, PEOPLE_FOR_ICC = 0.8, 20  # trained coders reach about 0.85 among themselves
FAIR_KAPPA, ANSWERS_FOR_KAPPA = 0.6, 100

Grade = Literal["human", "corrected", "uncorrected"]


class Use(NamedTuple):
    allowed: Literal["yes", "caution", "no"]
    note: Message


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    headline: Message
    uses: list[Use]
    warnings: list[Message]
    next_steps: list[Message]


_HEADLINES = {
    "human": Message("Humans coded this study, so its figures need no correction."),
    "corrected": Message(
        "The estimates can be reported. They rest on a random sample coded by humans, and hold "
        "whatever the model's errors."
    ),
    "uncorrected": Message(
        "Use these codes only to explore. No complete random sample was coded by humans, so all "
        "figures are uncorrected."
    ),
}
_GROUPS = Message("Rates, group differences, change and slopes")
_CORRELATIONS = Message("Correlations and regressions")
_SCORES = Message("Person scores in analyses of your own")
_UNCODED = Message("too many answers have no code that a human gave blind.")
_NEVER = Use(
    "no",
    Message("Decisions about a person, such as hiring or diagnosis: never."),
)


def _use(allowed: Literal["yes", "caution", "no"], what: Message, why: Message) -> Use:
    return Use(allowed, Message("{what}: {why}", what=what, why=why))


def _groups(evidence: Evidence, estimates: Estimates) -> Use:
    if not estimates.corrected:
        why = Message("a model's counts are biased by an unknown amount.")
        return _use("no", _GROUPS, why if evidence.has_guess.any() else _UNCODED)
    linear = [figure for figure in estimates.figures if figure.topic.quantity != "correlation"]
    if any(figure.status == "unsupported" for figure in linear):
        why = Message(
            "as estimated here, but the sample is too small for some, or does not cover their "
            "answers."
        )
        return _use("caution", _GROUPS, why)
    why = Message("as estimated here, with their intervals.")
    return _use("yes", _GROUPS, why)


def _correlations(evidence: Evidence) -> Use:
    people = validate(evidence, evidence.coded_for(), whole_people=True)
    if not evidence.contents.has_participants:
        return _use("no", _CORRELATIONS, Message("the answers name no participants."))
    covers = people.left_out <= TOLERANCE * evidence.size
    if people.kind == "all" or (people.people >= FEWEST_PEOPLE and covers):
        if people.kind != "all" and people.people < FEWEST_CODED:
            why = Message("correlations as estimated here. For regressions, too few are coded.")
            return _use("caution", _CORRELATIONS, why)
        why = Message("where they come with an interval. A larger formula needs more people.")
        return _use("yes", _CORRELATIONS, why)
    if not evidence.has_guess.any():
        return _use("no", _CORRELATIONS, _UNCODED)
    why = Message(
        "the model's errors distort them. Correcting them takes a sample of whole people."
    )
    return _use("no", _CORRELATIONS, why)


def _human_scores(agreement: StudyAgreement) -> Use:
    if agreement.humans:
        why = Message("as far as the coders' agreement allows.")
        return _use("yes", _SCORES, why)
    why = Message("no answer has two coders, so their agreement is unknown.")
    return _use("caution", _SCORES, why)


def _model_scores(agreement: StudyAgreement) -> Use:
    found = agreement.model
    kappa = found and (found.measures.get("motive_kappa") or found.measures.get("kappa"))
    if not (found and kappa) or found.selection.basis == "other":
        why = Message("the model's agreement with humans is not known from a random sample.")
        return _use("no", _SCORES, why)
    measures = found.measures
    lowest = min((each.estimate for each in measures.iccs.values()), default=0.0)
    if measures.people >= PEOPLE_FOR_ICC and lowest >= GOOD_ICC:
        why = Message(
            "the model's scores agree with humans' (ICC {icc} or more). Their means stay biased.",
            icc=lowest,
        )
        return _use("yes", _SCORES, why)
    why = Message(
        "they are uncorrected, and kappa with humans is {kappa} on {n} answers. Expect biased "
        "means and weakened effects; and false ones, if the model errs more in one group.",
        kappa=kappa.estimate,
        n=measures.n,
    )
    is_fair = kappa.estimate >= FAIR_KAPPA and measures.n >= ANSWERS_FOR_KAPPA
    return _use("caution" if is_fair else "no", _SCORES, why)


def verdict(evidence: Evidence, estimates: Estimates, agreement: StudyAgreement) -> Verdict:
    validation = estimates.validation
    grade: Grade = "uncorrected"
    if estimates.corrected:
        grade = "human" if validation.kind == "all" else "corrected"
    headline = _HEADLINES[grade]
    if grade == "uncorrected" and (validation.kind != "none" or not evidence.has_guess.any()):
        headline = estimates.notes[0]
    elif grade == "corrected" and not evidence.has_guess.any():
        headline = Message(
            "The estimates can be reported. They rest on a random sample coded by humans."
        )
    scores = _human_scores(agreement) if grade == "human" else _model_scores(agreement)
    if grade != "human" and not evidence.has_guess.any():
        scores = _use("no", _SCORES, _UNCODED)
    uses = [_groups(evidence, estimates), _correlations(evidence), scores, _NEVER]
    warnings = cautions(evidence.store) + caveats(validation)
    return Verdict(grade, headline, uses, warnings, estimates.next_steps)
