"""The methods paragraph. Each sentence states only what the study has on record."""

from collections.abc import Iterator, Sequence

from omt import __version__
from omt.findings.agreement import FEWEST_ANSWERS, TOO_FEW, Agreement
from omt.findings.estimates import Estimates
from omt.findings.evidence import Evidence
from omt.findings.measures import Measures
from omt.findings.overview import Findings
from omt.findings.validation import Progress, Validation, caveats, progress, union
from omt.messages import Language, Message, Plural, joined
from omt.messages.caveats import notices
from omt.scheme import name_of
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
    "code": Message("codes"),
    "motive": Message("motives"),
    "level": Message("levels"),
}


def _material(evidence: Evidence) -> Iterator[Message]:
    people = len(evidence.participants.names)
    yield Plural(
        "The study has {n} answer to the Operant Motive Test (OMT; Kuhl & Scheffer, "
        "1999){people}{waves}{empty}.",
        "The study has {n} answers to the Operant Motive Test (OMT; Kuhl & Scheffer, "
        "1999){people}{waves}{empty}.",
        n=evidence.size,
        people=Plural(" from {n} person", " from {n} people", n=people) if people else "",
        waves=Message(" in {n} waves", n=len(evidence.waves.names))
        if evidence.waves.names[1:]
        else "",
        empty=Plural(", not counting {n} empty one", ", not counting {n} empty ones", n=empty)
        if (empty := (evidence.store.size - evidence.size))
        else "",
    )


def _model(evidence: Evidence) -> Iterator[Message]:
    guessed = int(evidence.has_guess.sum())
    if guessed and not all(run.source == "model" for run in evidence.runs):
        yield Message(
            "The data do not show whether a model or a human gave {which} codes.",
            which=Message("some of the") if evidence.by_model or evidence.human else Message("the"),
        )
    elif guessed:
        yield Plural(
            "{count} was coded automatically with omt-coder, which follows Villatoro-Tello et al. "
            "(2022).",
            "{count} were coded automatically with omt-coder, which follows Villatoro-Tello et al. "
            "(2022).",
            n=guessed,
            count=Message("All") if guessed == evidence.size > 1 else guessed,
        )
    for run in evidence.runs:
        data = run.training_data
        if not (run.model and str(data)):
            if run.source == "model":
                yield Message(
                    "The data do not record which model it was, or what it was trained on."
                )
        elif run.source == "model":
            yield Message(
                "The model ({digest}) was trained on {data}.", digest=run.model, data=data
            )
        else:
            yield Message(
                "They name a model ({digest}), which was trained on {data}.",
                digest=run.model,
                data=data,
            )
    yield from notices(kind for run in evidence.runs for kind in run.kinds)


def _languages(evidence: Evidence) -> Iterator[Message]:
    if other := int(evidence.flagged("other_language").sum()):
        yield Plural(
            "The model also coded {n} answer identified as not German.",
            "The model also coded {n} answers identified as not German.",
            n=other,
        )
    if (unlearnt := evidence.unlearnt).any():
        yield Plural(
            "The model gave no code to {n} answer identified as being in a language that it had "
            "not learnt; humans coded {coded} of them.",
            "The model gave no code to {n} answers identified as being in a language that it had "
            "not learnt; humans coded {coded} of them.",
            n=int(unlearnt.sum()),
            coded=int((unlearnt & evidence.coded_for()).sum()),
        )
    waiting = unlearnt & ~evidence.coded_for()
    if waiting.any() and evidence.contents.has_participants:
        yield Plural(
            "Person scores are therefore missing for {n} person.",
            "Person scores are therefore missing for {n} people.",
            n=len(set(evidence.people[waiting].tolist())),
        )


def _sample(evidence: Evidence, samples: Sequence[Progress]) -> Message:
    """For one or more samples of the same design."""
    sampled = union(evidence, samples)
    in_sight = int((sampled & evidence.coded_for() & ~evidence.mask(evidence.blind)).sum())
    design = Message("a simple random sample of")
    if len({each.sample.last_answer for each in samples}) > 1:
        design = Message("a random sample, stratified by when they were added, of")
    size: Message = Plural("{n} answer", "{n} answers", n=int(sampled.sum()))
    if samples[0].sample.design == "people":
        size = Plural(
            "{n} person with all their {size}",
            "{n} people with all their {size}",
            n=len(set(evidence.people[sampled].tolist())),
            size=size,
        )
    sight = Message(", blind to the model's codes")
    if in_sight:
        sight = Message("; for {n} of these, the model's code may have been in sight", n=in_sight)
    return Message(
        "{these} {design} {size}{sight}.",
        these=Message("These included")
        if (evidence.coded_for() & ~sampled).any()
        else Message("They came from"),
        design=design,
        size=size,
        sight=sight if evidence.by_model else "",
    )


def _humans(evidence: Evidence, validation: Validation) -> Iterator[Message]:
    if not evidence.human:
        return
    coders: Message = Plural("{n} human coder", "{n} human coders", n=len(evidence.coders))
    if UNNAMED in evidence.coders or not evidence.coders:  # who may be one, or several
        coders = Message("humans")
    yield Plural(
        "{n} answer was coded by {coders}.",
        "{n} answers were coded by {coders}.",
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
        yield Plural(
            "Another one was selected for review because the model was unsure or could not code "
            "it, and was not coded blind.",
            "Another {n} were selected for review because the model was unsure or could not code "
            "them, and were not coded blind.",
            n=count,
        )
    if validation.samples and validation.certain:
        yield Plural(
            "In the estimates, the sample of {units} stood for all uncoded answers; the one other "
            "human code that was used had an inclusion probability of 1.",
            "In the estimates, the sample of {units} stood for all uncoded answers; the other {n} "
            "human codes that were used had an inclusion probability of 1.",
            units=Message("people") if validation.kind == "people" else Message("answers"),
            n=validation.certain,
        )
    if evidence.adjudicated:
        yield Plural(
            "{n} code was settled by adjudication.",
            "{n} codes were settled by adjudication.",
            n=len(evidence.adjudicated),
        )
    if disputed := sum(len(labels) > 1 for labels in evidence.human.values()):
        yield Plural(
            "In {n} unresolved disagreement, the coders' codes entered the estimates in equal "
            "shares.",
            "In {n} unresolved disagreements, the coders' codes entered the estimates in equal "
            "shares.",
            n=disputed,
        )


def _statistics(measures: Measures) -> list[Message]:
    """Kappa for the finest aspect and for motives, and alpha for the finest."""
    finest = measures.scorer.scored_on
    kappa = Message("Cohen's kappa")
    alpha = Message("Krippendorff's alpha")
    wanted = [(kappa, "kappa", finest), (kappa, "motive_kappa", "motive"), (alpha, "alpha", finest)]
    return [
        Message(
            "{name} = {value.estimate} for {what} (95% CI {value.low} to {value.high})",
            name=name,
            value=value,
            what=_COUNTED[aspect],
        )
        for name, key, aspect in wanted
        if (key != "motive_kappa" or finest == "code")
        and (value := measures.get(key))
        and value.low is not None
    ]


def _agreement(found: Agreement, between: Message) -> Iterator[Message]:
    measures = found.measures
    values = _statistics(measures)
    if not values:
        return
    basis = {
        "all": "",
        "random": Message(" drawn at random"),
        "other": Message(", which are no random sample"),
    }
    yield Plural(
        "On {n} answer{basis}, agreement {between} was {values}.",
        "On {n} answers{basis}, agreement {between} was {values}.",
        n=measures.n,
        basis=basis[found.selection.basis],
        between=between,
        values=values,
    )
    if measures.n < FEWEST_ANSWERS:
        yield TOO_FEW
    if found.selection.seen:
        yield Plural(
            "This leaves out {n} answer on which the model had been trained.",
            "This leaves out {n} answers on which the model had been trained.",
            n=found.selection.seen,
        )
    if measures.iccs:
        yield Message(
            "For the {n} sets of one person's answers that were coded in full, the ICC(A,1) of the "
            "counts was {values}.",
            n=measures.people,
            values=[
                Message("{icc} for {m}", icc=each.estimate, m=name_of(motive))
                for motive, each in measures.iccs.items()
            ],
        )


def _agreements(findings: Findings) -> Iterator[Message]:
    agreement, by_model = findings.agreement, findings.evidence.by_model
    between = Message("between two coders")
    for number, pair in enumerate(agreement.humans):
        other = Message("between another pair of coders")
        yield from _agreement(pair, other if number else between)
    if agreement.model and by_model:
        between = Message("between the model and the human codes")
        yield from _agreement(agreement.model, between)
    elif by_model:
        yield Message(
            "The model's agreement with human coders was not measured on unseen answers of this "
            "study."
        )


def _correction(estimates: Estimates) -> Iterator[Message]:
    statuses = {figure.status for figure in estimates.figures}
    if "corrected" in statuses:
        yield Message(
            "Estimates were corrected for the model's errors by prediction-powered inference "
            "(Angelopoulos, Bates, et al., 2023) with power tuning (Angelopoulos, Duchi, & Zrnic, "
            "2023), weighting each human code by its inverse probability of inclusion (Egami et "
            "al., 2023)."
        )
    elif "human" in statuses and estimates.validation.samples:
        yield Message("Estimates weight each human code by its inverse probability of inclusion.")
    elif "human" not in statuses:
        yield Message(
            "The figures are uncorrected counts, since no sufficient random sample was coded by "
            "humans; they may be biased."
        )
    if ("correlation", "corrected") in {(f.topic.quantity, f.status) for f in estimates.figures}:
        yield Message(
            "Correlations were corrected by regression on the sample of whole people, with "
            "jackknife intervals."
        )
    yield from caveats(estimates.validation)


def _intervals(findings: Findings) -> Iterator[Message]:
    figures = findings.estimates.figures
    used = {figure.population for figure in figures}
    if "study" in used:
        yield Message(
            "The 95% intervals of overall rates refer to the value that human coding of all of "
            "this study's answers would give."
        )
    if "people" in used:
        clustered = Message(" and are clustered by person")
        yield Message(
            "{which} intervals refer to the population from which participants were drawn{how}.",
            which=Message("All other") if "study" in used else Message("The 95%"),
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
        Message("These figures were computed with omt-coder {version}.", version=__version__),
    ]
    return joined(sentences).text(language)


def references(paragraph: str) -> list[str]:
    return [reference for name, reference in _REFERENCES.items() if name in paragraph]
