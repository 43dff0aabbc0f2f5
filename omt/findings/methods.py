"""The methods paragraph. Each sentence states only what the study has on record."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from omt import __version__
from omt.findings.agreement import FEWEST_ANSWERS, TOO_FEW, Agreement
from omt.findings.estimates import Estimates
from omt.findings.evidence import Evidence
from omt.findings.figures import OTHER_PICTURES
from omt.findings.measures import Measures
from omt.findings.overview import Findings
from omt.findings.regression import Regression
from omt.findings.validation import Progress, Validation, caveats, frames, progress, union
from omt.messages import Language, Message, Plural, joined
from omt.messages.caveats import notices
from omt.scheme import name_of
from omt.study.cautions import excluded_people, overlap_is_unknown
from omt.study.people import Removed
from omt.study.records import CORRECTED, UNNAMED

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
        waves=Message(" in {n} waves", n=len(evidence.wave_names))
        if evidence.wave_names[1:]
        else "",
        empty=Plural(", not counting {n} empty one", ", not counting {n} empty ones", n=empty)
        if (empty := evidence.empty)
        else "",
    )
    if excluded := excluded_people(evidence.store):
        yield Message(
            "These numbers leave out those who were excluded: {parts:; }.", parts=excluded
        )
    if removed := len(Removed(evidence.store)):
        yield Plural(
            "The data of {n} further person were erased.",
            "The data of {n} further people were erased.",
            n=removed,
        )


def _model(evidence: Evidence) -> Iterator[Message]:
    guessed = int(evidence.has_guess.sum())
    if guessed and not all(run.source == "model" for run in evidence.runs):
        yield Message(
            "The data do not show whether a model or a human gave {which} codes.",
            which=Message("some of the")
            if evidence.by_model or evidence.settled
            else Message("the"),
        )
    elif guessed:
        yield Plural(
            "{count} was coded automatically with omt-coder, which follows Villatoro-Tello et al. "
            "(2021).",
            "{count} were coded automatically with omt-coder, which follows Villatoro-Tello et al. "
            "(2021).",
            n=guessed,
            count=Message("All answers") if guessed == evidence.size > 1 else guessed,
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
                "The model ({digest}) was trained on {data}.",
                digest=", ".join(filter(None, (run.name, run.model))),
                data=data,
            )
        else:
            yield Message(
                "They name a model ({digest}), which was trained on {data}.",
                digest=run.model,
                data=data,
            )
    if seen := int(evidence.seen.sum()):
        yield Message("The model had been trained on {n} of this study's answers.", n=seen)
    if overlap_is_unknown(evidence.store):
        yield Message("It is not known whether its training data included this study's answers.")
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
            coded=int((unlearnt & evidence.mask(evidence.settled)).sum()),
        )
    waiting = unlearnt & ~evidence.mask(evidence.settled)
    if waiting.any() and evidence.contents.has_participants:
        yield Plural(
            "Person scores are therefore missing for {n} person.",
            "Person scores are therefore missing for {n} people.",
            n=len(set(evidence.people[waiting].tolist())),
        )


def _sight(evidence: Evidence, rows: np.ndarray) -> Message | str:
    """What the coders of these answers had been shown."""
    unsuggested = rows & evidence.coded_for()
    seen = int((rows & evidence.mask(evidence.settled) & ~unsuggested).sum())
    possible = int((unsuggested & ~evidence.mask(evidence.blind)).sum())
    if not seen and not possible:
        return Message(", blind to the model's codes") if evidence.by_model else ""
    parts = [
        Message("; for {n} of these, another code was in view", n=seen),
        Message(
            "; for {n} of these, another code may have been in sight, in a table or a list",
            n=possible,
        ),
    ]
    return Message("{one}{other}", one=parts[0] if seen else "", other=parts[1] if possible else "")


def _sample(evidence: Evidence, samples: Sequence[Progress]) -> Message:
    """For one or more samples of the same design."""
    sampled = union(evidence, samples)
    whole = np.isin(evidence.people, people := np.unique(evidence.people[sampled]))
    design = Message("a simple random sample of")
    if len(np.unique(frames(evidence, samples)[sampled], axis=0)) > 1:
        design = Message("a random sample, stratified by when they were added, of")
    size: Message = Plural("{n} answer", "{n} answers", n=int(sampled.sum()))
    if samples[0].sample.design == "people" and (whole & ~sampled).any():
        size = Plural(
            "{n} person with the {size} given by then",
            "{n} people with the {size} that they had given by then",
            n=len(people),
            size=size,
        )
    elif samples[0].sample.design == "people":
        size = Plural(
            "{n} person with all their {size}",
            "{n} people with all their {size}",
            n=len(people),
            size=size,
        )
    return Message(
        "{these} {design} {size}{sight}.",
        these=Message("These included")
        if (evidence.mask(evidence.settled) & ~sampled).any()
        else Message("They came from"),
        design=design,
        size=size,
        sight=_sight(evidence, sampled),
    )


def _humans(evidence: Evidence, validation: Validation) -> Iterator[Message]:
    if not evidence.settled:
        return
    counted, settled = set(evidence.numbers.tolist()), evidence.mask(evidence.settled)
    given = [c for c in evidence.store.log.standing() if c.kind == "code" and c.answer in counted]
    names, times = {c.coder for c in given}, Counter(c.answer for c in given)
    coders: Message = Plural("{n} human coder", "{n} human coders", n=len(names))
    if UNNAMED in names or not names:  # who may be one, or several
        coders = Message("humans")
    elif min(times.values()) < len(names):
        twice = sum(count > 1 for count in times.values())
        coders = Message("{coders} in all, {n} of them by more than one", coders=coders, n=twice)
    yield Plural(
        "{n} answer was coded by {coders}.",
        "{n} answers were coded by {coders}.",
        n=len(evidence.settled),
        coders=coders,
    )
    drawn = progress(evidence, settled, evidence.samples)
    for design in ("random", "people"):
        if own := [each for each in drawn if each.sample.design == design and each.is_complete]:
            yield _sample(evidence, own)
    on_purpose = union(evidence, [each for each in drawn if not each.sample.is_random])
    on_purpose &= ~union(evidence, [each for each in drawn if each.sample.is_random])
    if count := int((on_purpose & settled).sum()):
        yield Plural(
            "Of all these, {n} was selected because the model was unsure or could not code "
            "it{sight}.",
            "Of all these, {n} were selected because the model was unsure or could not code "
            "them{sight}.",
            n=count,
            sight=_sight(evidence, on_purpose),
        )
    described = union(
        evidence, [each for each in drawn if each.is_complete and each.sample.is_random]
    )
    rest = settled & ~on_purpose & ~described
    if rest.any() and (sight := _sight(evidence, rest)):
        yield Plural(
            "Outside any complete sample, humans coded {n} answer{sight}.",
            "Outside any complete sample, humans coded {n} answers{sight}.",
            n=int(rest.sum()),
            sight=sight,
        )
    if corrected := int(evidence.flagged(CORRECTED).sum()):
        yield Plural(
            "The text of {n} answer was corrected after a human had coded it.",
            "The texts of {n} answers were corrected after a human had coded them.",
            n=corrected,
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
        yield Plural(
            "On {n} answer, kappa {between} was undefined, since only one code was given.",
            "On {n} answers, kappa {between} was undefined, since only one code was given.",
            n=measures.n,
            between=between,
        )
        return
    basis = {
        "all": "",
        "random": Message(" drawn at random"),
        "other": Message(", not drawn at random"),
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
            "For the {n} people who were coded in full, the ICC(A,1) of their scores (McGraw & "
            "Wong, 1996) was {values}.",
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
    shown = [*agreement.humans, *filter(None, [agreement.model if by_model else None])]
    if any(_statistics(pair.measures) for pair in shown):
        yield Message("Kappa follows Cohen (1960), and alpha Krippendorff (2004).")


def _correction(evidence: Evidence, estimates: Estimates) -> Iterator[Message]:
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
    compared = [f for f in estimates.figures if f.p is not None]
    if (
        compared
        and evidence.contents.has_pictures
        and not any(f.note is OTHER_PICTURES for f in compared)
    ):
        yield Message("Comparisons were adjusted for the picture.")
    if compared[1:]:
        yield Message(
            "The p values are also given with the correction of Holm (1979) for {n} comparisons.",
            n=len(compared),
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


def _regression(found: Regression) -> Message:
    kind = Message("A logistic regression") if found.is_logistic else Message("A linear regression")
    if found.status != "unsupported" and not any(term.result for term in found.terms[1:]):
        return Message("{kind} could not be estimated from these data.", kind=kind)
    if found.status == "corrected":
        return Message(
            "{kind} on {people} people was corrected by predict-then-debias (Kluger et al., 2025) "
            "with the human scores of {coded} people drawn at random, and {resamples} resamples of "
            "people.",
            kind=kind,
            people=found.people,
            coded=found.human_coded,
            resamples=found.resamples,
        )
    if found.status != "human":
        return Message(
            "{kind} could not be corrected, for want of a sufficient sample of whole people.",
            kind=kind,
        )
    how = Message("intervals from {n} resamples of people", n=found.resamples)
    return Message(
        "{kind} on {people} people used no model's codes, and {how}.",
        kind=kind,
        people=found.people,
        how=how if found.resamples else Message("robust standard errors"),
    )


def methods_paragraph(
    findings: Findings, language: Language = "en", fitted: Sequence[Regression] = ()
) -> str:
    evidence, estimates = findings.evidence, findings.estimates
    sentences = [
        *_material(evidence),
        *_model(evidence),
        *_languages(evidence),
        *_humans(evidence, estimates.validation),
        *_agreements(findings),
        *_correction(evidence, estimates),
        *_intervals(findings),
        *dict.fromkeys(map(_regression, fitted)),
        Message("These figures were computed with omt-coder {version}.", version=__version__),
    ]
    return joined(sentences).text(language)
