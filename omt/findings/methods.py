"""The methods paragraph. Each sentence states only what the study has on record."""

from collections.abc import Iterator, Sequence

from omt import __version__
from omt.findings import names
from omt.findings.agreement import FEWEST_ANSWERS, TOO_FEW, Agreement
from omt.findings.estimates import Estimates
from omt.findings.evidence import Evidence
from omt.findings.measures import Measures
from omt.findings.overview import Findings
from omt.findings.validation import Progress, Validation, caveats, progress, union
from omt.findings.wording import Language, Note, joined
from omt.study.records import UNNAMED

# By the name with which the paragraph cites them.
_REFERENCES = {
    "Angelopoulos": "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I., & Zrnic, T. "
    "(2023). Prediction-powered inference. Science, 382, 669-674.",
    "Duchi": "Angelopoulos, A. N., Duchi, J. C., & Zrnic, T. (2023). PPI++: Efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Egami": "Egami, N., Hinck, M., Stewart, B. M., & Wei, H. (2023). Using imperfect surrogates "
    "for downstream inference: Design-based supervised learning for social science applications "
    "of large language models. Advances in Neural Information Processing Systems, 36.",
    "Kuhl": "Kuhl, J., & Scheffer, D. (1999). Der operante Multi-Motiv-Test (OMT): Manual. "
    "Universität Osnabrück.",
    "Villatoro-Tello": "Villatoro-Tello, E., Parida, S., Kumar, S., & Motlicek, P. (2022). "
    "Applying attention-based models for detecting cognitive processes and mental health "
    "conditions. Idiap Research Report Idiap-RR-01-2022.",
}
_COUNTED = {
    "code": Note("codes", "Codes"),
    "motive": Note("motives", "Motive"),
    "level": Note("levels", "Ebenen"),
}


def _material(evidence: Evidence) -> Iterator[Note]:
    people = len(evidence.participants.names)
    yield Note(
        "The study has {n:answer|answers} to the Operant Motive Test (OMT; Kuhl & Scheffer, 1999)"
        "{people}{waves}{empty}.",
        "Die Studie umfasst {n:Antwort|Antworten} auf den Operanten Motiv-Test (OMT; Kuhl & "
        "Scheffer, 1999){people}{waves}{empty}.",
        n=evidence.size,
        people=Note(" from {n:person|people}", " von {n:Person|Personen}", n=people)
        if people
        else "",
        waves=Note(" in {n} waves", " in {n} Wellen", n=len(evidence.waves.names))
        if evidence.waves.names[1:]
        else "",
        empty=Note(
            ", not counting {n:empty one|empty ones}",
            ", ohne {n:leere Antwort|leere Antworten}",
            n=empty,
        )
        if (empty := evidence.store.size - evidence.size)
        else "",
    )


def _model(evidence: Evidence) -> Iterator[Note]:
    guessed = int(evidence.has_guess.sum())
    if guessed and not all(run.source == "model" for run in evidence.runs):
        yield Note(
            "The data do not show whether a model or a human gave {which} codes.",
            "Die Daten zeigen nicht, ob ein Modell oder ein Mensch {which} Codes vergab.",
            which=Note("some of the", "manche der")
            if evidence.by_model or evidence.human
            else Note("the", "die"),
        )
    elif guessed:
        yield Note(
            "{n} were coded automatically with omt-coder, which follows Villatoro-Tello et al. "
            "(2022).",
            "{n} wurden automatisch mit omt-coder kodiert, das Villatoro-Tello et al. (2022) "
            "folgt.",
            n=Note("All", "Alle") if guessed == evidence.size else guessed,
        )
    for run in evidence.runs:
        data = names.training_data(run.training_data)
        if not (run.model and run.training_data):
            if run.source == "model":
                yield Note(
                    "The data do not record which model it was, or what it was trained on.",
                    "Die Daten halten nicht fest, welches Modell es war und womit es trainiert "
                    "wurde.",
                )
        elif run.source == "model":
            yield Note(
                "The model ({digest}) was trained on {data}.",
                "Trainingsdaten des Modells ({digest}): {data}.",
                digest=run.model,
                data=data,
            )
        else:
            yield Note(
                "They name a model ({digest}), which was trained on {data}.",
                "Sie nennen ein Modell ({digest}) mit diesen Trainingsdaten: {data}.",
                digest=run.model,
                data=data,
            )
    yield from names.notices(run.training_data for run in evidence.runs)


def _languages(evidence: Evidence) -> Iterator[Note]:
    if other := int(evidence.flagged("other_language").sum()):
        yield Note(
            "The model also coded {n:answer|answers} identified as not German.",
            "Das Modell kodierte auch {n:Antwort|Antworten} in einer anderen Sprache als Deutsch.",
            n=other,
        )
    if (unlearnt := evidence.unlearnt).any():
        yield Note(
            "The model gave no code to {n:answer|answers} identified as being in a language that "
            "it had not learnt; humans coded {coded} of them.",
            "Für {n:Antwort|Antworten} in einer Sprache, die es nicht gelernt hatte, vergab das "
            "Modell keinen Code; Menschen kodierten {coded} davon.",
            n=int(unlearnt.sum()),
            coded=int((unlearnt & evidence.coded_for()).sum()),
        )
    waiting = unlearnt & ~evidence.coded_for()
    if waiting.any() and evidence.contents.has_participants:
        yield Note(
            "Person scores are therefore missing for {n:person|people}.",
            "Für {n:Person|Personen} fehlen daher Personenwerte.",
            n=len(set(evidence.people[waiting].tolist())),
        )


def _sample(evidence: Evidence, samples: Sequence[Progress]) -> Note:
    """For one or more samples of the same design."""
    sampled = union(evidence, samples)
    in_sight = int((sampled & evidence.coded_for() & ~evidence.mask(evidence.blind)).sum())
    design = Note("a simple random sample of", "eine einfache Zufallsstichprobe von")
    if len({each.sample.last_answer for each in samples}) > 1:
        design = Note(
            "a random sample, stratified by when they were added, of",
            "eine nach dem Zeitpunkt der Aufnahme geschichtete Zufallsstichprobe von",
        )
    size = Note("{n:answer|answers}", "{n:Antwort|Antworten}", n=int(sampled.sum()))
    if samples[0].sample.design == "people":
        size = Note(
            "{n:person|people} with all their {size}",
            "{n:Person|Personen} mit allen ihren {size}",
            n=len(set(evidence.people[sampled].tolist())),
            size=size,
        )
    sight = Note(", blind to the model's codes", ", ohne Kenntnis der Codes des Modells")
    if in_sight:
        sight = Note(
            "; for {n} of these, the model's code may have been in sight",
            "; bei {n} davon war der Code des Modells womöglich zu sehen",
            n=in_sight,
        )
    return Note(
        "{these} {design} {size}{sight}.",
        "{these} {design} {size}{sight}.",
        these=Note("These included", "Darunter war")
        if (evidence.coded_for() & ~sampled).any()
        else Note("They came from", "Grundlage war"),
        design=design,
        size=size,
        sight=sight if evidence.by_model else "",
    )


def _humans(evidence: Evidence, validation: Validation) -> Iterator[Note]:
    if not evidence.human:
        return
    coders = Note("{n:human coder|human coders}", "{n:Person|Personen}", n=len(evidence.coders))
    if UNNAMED in evidence.coders or not evidence.coders:  # who may be one, or several
        coders = Note("humans", "Menschen")
    yield Note(
        "{n:answer was|answers were} coded by {coders}.",
        "{n:Antwort wurde|Antworten wurden} von {coders} kodiert.",
        n=len(evidence.human),
        coders=coders,
    )
    drawn = progress(evidence, evidence.coded_for(), evidence.samples)
    for design in ("random", "people"):
        if own := [each for each in drawn if each.sample.design == design and each.is_complete]:
            yield _sample(evidence, own)
    on_purpose = union(evidence, [each for each in drawn if not each.sample.is_random])
    on_purpose &= ~union(evidence, [each for each in drawn if each.sample.is_random])
    if count := int((on_purpose & evidence.coded_for()).sum()):
        yield Note(
            "Another {n} were selected for review by the model's uncertainty, and not coded blind.",
            "Weitere {n} wurden nach der Unsicherheit des Modells ausgewählt und nicht blind "
            "kodiert.",
            n=count,
        )
    if validation.samples and validation.certain:
        yield Note(
            "In the estimates, the sample of {units} stood for all uncoded answers; the other {n} "
            "human codes that were used had an inclusion probability of 1.",
            "In den Schätzungen stand die Stichprobe von {units} für alle nicht kodierten "
            "Antworten; die übrigen {n} verwendeten Codes hatten die Auswahlwahrscheinlichkeit 1.",
            units=Note("people", "Personen")
            if validation.kind == "people"
            else Note("answers", "Antworten"),
            n=validation.certain,
        )
    if evidence.adjudicated:
        yield Note(
            "{n:code was|codes were} settled by adjudication.",
            "{n:Code wurde|Codes wurden} nachträglich entschieden.",
            n=len(evidence.adjudicated),
        )
    if disputed := sum(len(labels) > 1 for labels in evidence.human.values()):
        yield Note(
            "In {n:unresolved disagreement|unresolved disagreements}, the coders' codes entered "
            "the estimates in equal shares.",
            "Bei {n:ungeklärter Abweichung|ungeklärten Abweichungen} gingen die Codes zu gleichen "
            "Teilen in die Schätzungen ein.",
            n=disputed,
        )


def _statistics(measures: Measures) -> list[Note]:
    """Kappa for the finest aspect and for motives, and alpha for the finest."""
    finest = measures.scorer.scored_on
    kappa = Note("Cohen's kappa", "Cohens Kappa")
    alpha = Note("Krippendorff's alpha", "Krippendorffs Alpha")
    wanted = [(kappa, "kappa", finest), (kappa, "motive_kappa", "motive"), (alpha, "alpha", finest)]
    return [
        Note(
            "{name} = {value.estimate} for {what} (95% CI {value.low} to {value.high})",
            "{name} = {value.estimate} für {what} (95-%-KI {value.low} bis {value.high})",
            name=name,
            value=value,
            what=_COUNTED[aspect],
        )
        for name, key, aspect in wanted
        if (key != "motive_kappa" or finest == "code")
        and (value := measures.get(key))
        and value.low is not None
    ]


def _agreement(found: Agreement, between: Note) -> Iterator[Note]:
    measures = found.measures
    values = _statistics(measures)
    if not values:
        return
    basis = {
        "all": "",
        "random": Note(" drawn at random", " aus einer Zufallsstichprobe"),
        "other": Note(", which are no random sample", ", die keine Zufallsstichprobe sind,"),
    }
    yield Note(
        "On {n:answer|answers}{basis}, agreement {between} was {values}.",
        "Bei {n:Antwort|Antworten}{basis} betrug die Übereinstimmung {between} {values}.",
        n=measures.n,
        basis=basis[found.selection.basis],
        between=between,
        values=values,
    )
    if measures.n < FEWEST_ANSWERS:
        yield TOO_FEW
    if found.selection.seen:
        yield Note(
            "This leaves out {n:answer|answers} on which the model had been trained.",
            "Dabei blieben die Antworten unberücksichtigt, mit denen das Modell trainiert worden "
            "war ({n}).",
            n=found.selection.seen,
        )
    if measures.iccs:
        yield Note(
            "For the {n} sets of one person's answers that were coded in full, the ICC(A,1) of "
            "the counts was {values}.",
            "Für die {n} vollständig kodierten Antwortsätze je einer Person betrug die ICC(A,1) "
            "der Häufigkeiten {values}.",
            n=measures.people,
            values=[
                Note("{icc} for {m}", "{icc} für {m}", icc=each.estimate, m=names.name_of(motive))
                for motive, each in measures.iccs.items()
            ],
        )


def _agreements(findings: Findings) -> Iterator[Note]:
    agreement, by_model = findings.agreement, findings.evidence.by_model
    between = Note("between two coders", "zweier Kodierender")
    for number, pair in enumerate(agreement.humans):
        other = Note("between another pair of coders", "eines weiteren Paars")
        yield from _agreement(pair, other if number else between)
    if agreement.model and by_model:
        between = Note("between the model and the human codes", "von Modell und Menschen")
        yield from _agreement(agreement.model, between)
    elif by_model:
        yield Note(
            "The model's agreement with human coders was not measured on unseen answers of this "
            "study.",
            "Die Übereinstimmung des Modells mit Menschen wurde an neuen Antworten dieser Studie "
            "nicht gemessen.",
        )


def _correction(estimates: Estimates) -> Iterator[Note]:
    statuses = {figure.status for figure in estimates.figures}
    if "corrected" in statuses:
        yield Note(
            "Estimates were corrected for the model's errors by prediction-powered inference "
            "(Angelopoulos, Bates, et al., 2023) with power tuning (Angelopoulos, Duchi, & Zrnic, "
            "2023), weighting each human code by its inverse probability of inclusion (Egami et "
            "al., 2023).",
            "Die Schätzungen wurden mit Prediction-Powered Inference (Angelopoulos, Bates et al., "
            "2023) und Power Tuning (Angelopoulos, Duchi & Zrnic, 2023) um die Fehler des Modells "
            "korrigiert; jeder menschliche Code wurde mit dem Kehrwert seiner "
            "Auswahlwahrscheinlichkeit gewichtet (Egami et al., 2023).",
        )
    elif "human" in statuses and estimates.validation.samples:
        yield Note(
            "Estimates weight each human code by its inverse probability of inclusion.",
            "Die Schätzungen gewichten jeden menschlichen Code mit dem Kehrwert seiner "
            "Auswahlwahrscheinlichkeit.",
        )
    elif "human" not in statuses:
        yield Note(
            "The figures are uncorrected counts, since no sufficient random sample was coded by "
            "humans; they may be biased.",
            "Die Zahlen sind unkorrigierte Häufigkeiten, da keine ausreichende Zufallsstichprobe "
            "von Menschen kodiert wurde; sie können verzerrt sein.",
        )
    if ("correlation", "corrected") in {(f.topic.quantity, f.status) for f in estimates.figures}:
        yield Note(
            "Correlations were corrected by regression on the sample of whole people, with "
            "jackknife intervals.",
            "Korrelationen wurden per Regression an der Stichprobe ganzer Personen korrigiert, mit "
            "Jackknife-Intervallen.",
        )
    yield from caveats(estimates.validation)


def _intervals(findings: Findings) -> Iterator[Note]:
    figures = findings.estimates.figures
    used = {figure.population for figure in figures}
    if "study" in used:
        yield Note(
            "The 95% intervals of overall rates refer to the value that human coding of all of "
            "this study's answers would give.",
            "Die 95-%-Intervalle der Gesamtanteile beziehen sich auf den Wert, den eine "
            "menschliche Kodierung aller Antworten dieser Studie ergäbe.",
        )
    if "people" in used:
        clustered = Note(" and are clustered by person", ", und sind nach Personen geclustert")
        yield Note(
            "{which} intervals refer to the population from which participants were drawn{how}.",
            "{which}Intervalle beziehen sich auf die Population, aus der die Teilnehmenden "
            "stammen{how}.",
            which=Note("All other", "Alle übrigen ")
            if "study" in used
            else Note("The 95%", "Die 95-%-"),
            how=clustered if findings.evidence.contents.has_participants else "",
        )


def methods_paragraph(findings: Findings, language: Language = "en") -> str:
    evidence, estimates = findings.evidence, findings.estimates
    sentences = [
        *_material(evidence),
        *_model(evidence),
        *_languages(evidence),
        *_humans(evidence, estimates.validation),
        *_agreements(findings),
        *_correction(estimates),
        *_intervals(findings),
        Note(
            "These figures were computed with omt-coder {version}.",
            "Diese Zahlen wurden mit omt-coder {version} berechnet.",
            version=__version__,
        ),
    ]
    return joined(sentences, language)


def references(paragraph: str) -> list[str]:
    return [reference for name, reference in _REFERENCES.items() if name in paragraph]
