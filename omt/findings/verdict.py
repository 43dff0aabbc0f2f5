"""What a study's codes can be used for, in plain words."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from omt.data.corpus import DESCRIPTIONS
from omt.engines.familiarity import study_warning
from omt.findings import names
from omt.findings.agreement import StudyAgreement
from omt.findings.estimates import TOO_SMALL, Estimates
from omt.findings.evidence import Evidence
from omt.findings.validation import FEWEST_PEOPLE, Validation, caveats, validate
from omt.findings.wording import Note, verbatim

GOOD_ICC, PEOPLE_FOR_ICC = 0.8, 20  # trained coders reach about 0.85 among themselves
FAIR_KAPPA, ANSWERS_FOR_KAPPA = 0.6, 100

Grade = Literal["human", "corrected", "uncorrected"]


class Use(NamedTuple):
    allowed: Literal["yes", "caution", "no"]
    note: Note


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    headline: Note
    uses: list[Use]
    warnings: list[Note]
    next_steps: list[Note]


_HEADLINES = {
    "human": Note(
        "Humans coded this study, so its figures need no correction.",
        "Menschen haben diese Studie kodiert; ihre Zahlen brauchen keine Korrektur.",
    ),
    "corrected": Note(
        "The estimates can be reported. They rest on a random sample coded by humans, and hold "
        "whatever the model's errors.",
        "Die Schätzungen können berichtet werden. Sie stützen sich auf eine von Menschen kodierte "
        "Zufallsstichprobe und gelten unabhängig von den Fehlern des Modells.",
    ),
    "uncorrected": Note(
        "Use these codes only to explore. No complete random sample was coded by humans, so all "
        "figures are uncorrected.",
        "Nutzen Sie diese Codes nur zum Erkunden. Keine vollständige Zufallsstichprobe wurde von "
        "Menschen kodiert; alle Zahlen sind unkorrigiert.",
    ),
}
_GROUPS = Note(
    "Rates, group differences, change and slopes",
    "Anteile, Gruppenunterschiede, Veränderungen und Steigungen",
)
_CORRELATIONS = Note("Correlations", "Korrelationen")
_SCORES = Note("Person scores in analyses of your own", "Personenwerte in eigenen Analysen")
_NEVER = Use(
    "no",
    Note(
        "Decisions about a person, such as hiring or diagnosis: never.",
        "Entscheidungen über eine Person, etwa Auswahl oder Diagnose: nie.",
    ),
)


def _use(allowed: Literal["yes", "caution", "no"], what: Note, why: Note) -> Use:
    return Use(allowed, Note("{what}: {why}", "{what}: {why}", what=what, why=why))


def _groups(estimates: Estimates) -> Use:
    if not estimates.corrected:
        why = Note(
            "a model's counts are biased by an unknown amount.",
            "Die Zählungen eines Modells sind in unbekanntem Maß verzerrt.",
        )
        return _use("no", _GROUPS, why)
    linear = [figure for figure in estimates.figures if figure.topic.quantity != "correlation"]
    if any(figure.status == "unsupported" for figure in linear):
        why = Note(
            "as estimated here, but some rest on too few answers or people to be given.",
            "wie hier geschätzt; für manche reichen die Antworten oder Personen aber nicht.",
        )
        return _use("caution", _GROUPS, why)
    why = Note("as estimated here, with their intervals.", "wie hier geschätzt, mit Intervallen.")
    return _use("yes", _GROUPS, why)


def _correlations(people: Validation) -> Use:
    if people.kind == "all" or people.people >= FEWEST_PEOPLE:
        return _use("yes", _CORRELATIONS, Note("as estimated here.", "wie hier geschätzt."))
    why = Note(
        "the model's errors shrink them. Correcting them takes a sample of whole people.",
        "Die Fehler des Modells verkleinern sie. Ihre Korrektur braucht eine Stichprobe ganzer "
        "Personen.",
    )
    return _use("no", _CORRELATIONS, why)


def _human_scores(agreement: StudyAgreement) -> Use:
    if agreement.humans:
        why = Note(
            "as far as the coders' agreement allows.",
            "soweit die Übereinstimmung der Kodierenden es erlaubt.",
        )
        return _use("yes", _SCORES, why)
    why = Note(
        "no answer has two coders, so their agreement is unknown.",
        "Keine Antwort wurde doppelt kodiert; die Übereinstimmung ist unbekannt.",
    )
    return _use("caution", _SCORES, why)


def _model_scores(agreement: StudyAgreement) -> Use:
    found = agreement.model
    kappa = found and (found.measures.get("motive_kappa") or found.measures.get("kappa"))
    if not (found and kappa) or found.selection.basis == "other":
        why = Note(
            "the model's agreement with humans is not known from a random sample.",
            "Die Übereinstimmung mit Menschen ist aus keiner Zufallsstichprobe bekannt.",
        )
        return _use("no", _SCORES, why)
    measures = found.measures
    lowest = min((each.estimate for each in measures.iccs.values()), default=0.0)
    if measures.people >= PEOPLE_FOR_ICC and lowest >= GOOD_ICC:
        why = Note(
            "the model's scores agree with humans' (ICC {icc} or more). Their means stay biased.",
            "Die Werte des Modells stimmen mit den menschlichen überein (ICC mindestens {icc}). "
            "Ihre Mittelwerte bleiben verzerrt.",
            icc=lowest,
        )
        return _use("yes", _SCORES, why)
    why = Note(
        "they are uncorrected, and kappa with humans is {kappa} on {n} answers. Expect biased "
        "means and weakened effects.",
        "Sie sind unkorrigiert, und Kappa mit Menschen beträgt {kappa} bei {n} Antworten. Rechnen "
        "Sie mit verzerrten Mittelwerten und abgeschwächten Effekten.",
        kappa=kappa.estimate,
        n=measures.n,
    )
    is_fair = kappa.estimate >= FAIR_KAPPA and measures.n >= ANSWERS_FOR_KAPPA
    return _use("caution" if is_fair else "no", _SCORES, why)


def _overlap_is_unknown(evidence: Evidence) -> bool:
    """A table shows only that the check found something, and a copy of a model has no record."""
    return not evidence.seen.any() and any(
        DESCRIPTIONS["table"] in run.training_data and not run.facts.get("overlap_checked")
        for run in evidence.runs
    )


def study_warnings(evidence: Evidence) -> list[Note]:
    """About the model and the table, whatever is computed from them."""
    notes = names.notices(run.training_data for run in evidence.runs)
    notes += map(verbatim, evidence.contents.notes)
    unfamiliar, guessed = int(evidence.flagged("unfamiliar").sum()), int(evidence.has_guess.sum())
    if warning := study_warning(unfamiliar, guessed):
        notes.append(
            Note(
                "{warning}",
                "Diese Studie ähnelt den Trainingsdaten des Modells nicht: {n} von {total} "
                "Antworten sind als unfamiliar markiert, üblich sind wenige Prozent. Codes und "
                "Konfidenzen können weit danebenliegen. Prüfen Sie die Antwortspalten, und lassen "
                "Sie eine Stichprobe von Menschen kodieren.",
                warning=warning,
                n=unfamiliar,
                total=guessed,
            )
        )
    lacking, unlearnt = ~evidence.has_guess & ~evidence.coded_for(), evidence.unlearnt
    if waiting := int((lacking & unlearnt).sum()):
        notes.append(
            Note(
                "In a language that the model did not learn, and so without a code until a human "
                "gives one: {n:answer|answers}. Their writers have no person scores.",
                "In einer Sprache, die das Modell nicht gelernt hat, und daher ohne Code, bis ein "
                "Mensch einen vergibt: {n:Antwort|Antworten}. Wer sie schrieb, hat keine "
                "Personenwerte.",
                n=waiting,
            )
        )
    if guessed and (uncoded := int((lacking & ~unlearnt).sum())):
        notes.append(
            Note(
                "Still without any code: {n:answer|answers}.",
                "Noch ohne Code: {n:Antwort|Antworten}.",
                n=uncoded,
            )
        )
    if _overlap_is_unknown(evidence):
        notes.append(
            Note(
                "The model learnt from a lab's own table, and there is no record here of whether "
                "this study's answers were in it. If they were, its figures are flattered.",
                "Das Modell hat aus einer eigenen Tabelle gelernt, und es ist hier nicht "
                "festgehalten, ob Antworten dieser Studie darin standen. Wenn ja, sind seine "
                "Zahlen geschönt.",
            )
        )
    if disputed := sum(len(labels) > 1 for labels in evidence.human.values()):
        notes.append(
            Note(
                "The coders disagree on {n:answer|answers}. Until someone decides, each coder's "
                "code has an equal share in the estimates, and the first counts for agreement.",
                "Bei {n:Antwort|Antworten} sind die Kodierenden uneins. Bis jemand entscheidet, "
                "zählen ihre Codes in den Schätzungen zu gleichen Teilen, und der erste gilt für "
                "die Übereinstimmung.",
                n=disputed,
            )
        )
    return notes


def verdict(evidence: Evidence, estimates: Estimates, agreement: StudyAgreement) -> Verdict:
    validation = estimates.validation
    grade: Grade = "uncorrected"
    if estimates.corrected:
        grade = "human" if validation.kind == "all" else "corrected"
    too_small = validation.kind != "none" and not estimates.corrected
    uses = [
        _groups(estimates),
        _correlations(validate(evidence, evidence.coded_for(), whole_people=True)),
        _human_scores(agreement) if grade == "human" else _model_scores(agreement),
        _NEVER,
    ]
    warnings = study_warnings(evidence) + caveats(validation)
    return Verdict(
        grade, TOO_SMALL if too_small else _HEADLINES[grade], uses, warnings, estimates.next_steps
    )
